"""Both hints agree with the server itself."""

from random import Random

import psycopg
import pytest

from e2e.plugin.samples import SAMPLES, USER_TYPES, Sample
from e2e.plugin.wire import Op

SEED = 20270104
ROWS = 25
# Two coprime moduli check 61 of the partition hash's 64 bits.
MODULI = (2**31 - 1, 2**30)
CANONICAL = "SET DateStyle = ISO; SET IntervalStyle = iso_8601; SET TimeZone = UTC"
ODD_SETTINGS = {
    "DateStyle": "German",
    "IntervalStyle": "sql_standard",
    "TimeZone": "Asia/Kathmandu",
    "extra_float_digits": "-3",
    "bytea_output": "escape",
}
BY_TYPE = {sample.type: sample for sample in SAMPLES}


def create_hashed(db, name, columns, key):
    db.sql(f"""CREATE TABLE {name} (id int, {columns}) PARTITION BY HASH ({key})""")
    for remainder in range(3):
        db.sql(f"""CREATE TABLE {name}_{remainder} PARTITION OF {name}
                     FOR VALUES WITH (MODULUS 3, REMAINDER {remainder});
                   ALTER TABLE {name}_{remainder} REPLICA IDENTITY FULL""")


def create_icu_collations(db):
    try:
        db.sql("""CREATE COLLATION german (provider = icu, locale = 'de');
                  CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2',
                                             deterministic = false)""")
    except psycopg.errors.FeatureNotSupported:
        pytest.skip("this PostgreSQL was built without ICU")


def fill(db, rng, name, samples):
    rows = (
        f"({number}, {', '.join(sample.random_literal(rng) for sample in samples)})"
        for number in range(ROWS)
    )
    db.sql(f"INSERT INTO {name} VALUES {', '.join(rows)}")


def hints_by_table(slot, **options):
    """Each table's hints in the order of the ids, which both protocols must agree on."""
    changes = slot.streamed_batches(**options).changes
    messages = slot.row_messages(**options)
    assert [c.new_hints for c in changes] == [
        tuple(getattr(m, f) if m.HasField(f) else None for f in ("new_hash", "new_partition_hash"))
        for m in messages
    ]
    tables = {}
    for change in sorted(changes, key=lambda change: change.new["id"]):
        tables.setdefault(change.table.name, []).append(change.new_hints)
    return tables


def server_hashes(db, table, columns):
    texts = [f"format('%s', {column})" for column in columns]
    if len(texts) == 1:
        hashed = f'hashtext({texts[0]} COLLATE "C")'
    else:
        # Text cannot hold a zero byte. An array of one element hashes to 31 more than the element.
        joined = " || '\\x00'::bytea || ".join(f"convert_to({text}, 'UTF8')" for text in texts)
        hashed = f"hash_array(ARRAY[{joined}])::int8 - 31"
    return [value % 2**32 for (value,) in db.sql(f"SELECT {hashed} FROM {table} ORDER BY id")]


def assert_partition_hashes(db, table, key, hints):
    assert len(hints) == ROWS
    for modulus in MODULI:
        remainders = [partition_hash % modulus for _, partition_hash in hints]
        agree = f"""SELECT count(*) FROM {table} WHERE satisfies_hash_partition(
                      '{table}'::regclass, {modulus}, (ARRAY{remainders})[id + 1], {key})"""
        assert db.value(agree) == ROWS, f"{table} ({key})"


def hashable_samples(db):
    def is_hashable(sample):
        try:
            db.sql(f"""CREATE TABLE probe (a {sample.type}) PARTITION BY HASH (a);
                       SELECT satisfies_hash_partition('probe'::regclass, 2, 0,
                                                       {sample.literal(sample.edges[0])});
                       DROP TABLE probe""")
        except psycopg.errors.UndefinedObject, psycopg.errors.UndefinedFunction:
            return False
        return True

    return [sample for sample in SAMPLES if is_hashable(sample)]


def check_random_keys(db, slot, rng, keys):
    """Each key is a list of samples. It is tried as a partition key and as hash-columns."""
    for number, samples in enumerate(keys):
        columns = ", ".join(f"k{i} {sample.type}" for i, sample in enumerate(samples))
        key = ", ".join(f"k{i}" for i in range(len(samples)))
        create_hashed(db, f"h{number}", columns, key)
        fill(db, rng, f"h{number}", samples)
        db.sql(f"""CREATE TABLE plain{number} (LIKE h{number});
                   ALTER TABLE plain{number} REPLICA IDENTITY FULL;
                   INSERT INTO plain{number} SELECT * FROM h{number}""")
    for setting, value in ODD_SETTINGS.items():
        db.sql(f"ALTER DATABASE {db.name} SET {setting} = '{value}'")
    tables = hints_by_table(slot, hash_columns="*.k?")

    for number, samples in enumerate(keys):
        table, names = f"h{number}", [f"k{i}" for i in range(len(samples))]
        hints, key = tables[table], ", ".join(names)
        in_sql = (
            f"SELECT pgsluice.hash({key}), pgsluice.partition_hash({key}) FROM {table} ORDER BY id"
        )
        assert db.sql(in_sql) == hints == tables[f"plain{number}"], samples
        db.sql(CANONICAL)
        assert [text_hash for text_hash, _ in hints] == server_hashes(db, table, names), samples
        assert_partition_hashes(db, table, key, hints)
        db.sql("RESET ALL")


def test_hints_match_the_server_for_every_hashable_type(db, slot):
    db.sql(f"CREATE EXTENSION pgsluice; {USER_TYPES}")
    samples = hashable_samples(db)
    assert len(samples) > 60
    check_random_keys(db, slot, Random(SEED), [[sample] for sample in samples])


def test_hints_match_the_server_for_keys_of_several_columns(db, slot):
    db.sql(f"CREATE EXTENSION pgsluice; {USER_TYPES}")
    rng, samples = Random(SEED), hashable_samples(db)
    check_random_keys(db, slot, rng, [rng.choices(samples, k=rng.randint(2, 6)) for _ in range(30)])


def test_hints_match_the_server_under_any_collation(db, slot):
    create_icu_collations(db)
    db.sql("""CREATE EXTENSION pgsluice;
              CREATE DOMAIN in_c AS text COLLATE "C";
              CREATE DOMAIN in_german AS varchar COLLATE german;
              CREATE DOMAIN in_caseless AS text COLLATE caseless""")
    text = BY_TYPE["varchar(20)"]
    samples = [Sample(name, text.edges, text.draw) for name in ("in_c", "in_german", "in_caseless")]
    check_random_keys(db, slot, Random(SEED), [*([sample] for sample in samples), samples])


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("(a / 7)", "a / 7"),
        ("lower(b), a, (length(b) + 1)", "lower(b), a, length(b) + 1"),
        ("(coalesce(b, 'none') || a::text)", "coalesce(b, 'none') || a::text"),
        ("lpad(b, 5)", "lpad(b, 5)"),
        ("(c ->> 'n'), (CASE WHEN a > 0 THEN a END)", "c ->> 'n', CASE WHEN a > 0 THEN a END"),
        ("b COLLATE caseless", "b"),
        ("b text_pattern_ops", "b"),
    ],
)
def test_the_partition_hash_follows_the_partition_key(db, slot, key, values):
    if "COLLATE" in key:
        create_icu_collations(db)
    db.sql(f"""CREATE TABLE h (id int, a int, b text, c jsonb) PARTITION BY HASH ({key});
               CREATE TABLE h0 (gone int, c jsonb, b text, a int, id int);
               ALTER TABLE h0 DROP gone, REPLICA IDENTITY FULL;
               ALTER TABLE h ATTACH PARTITION h0 FOR VALUES WITH (MODULUS 1, REMAINDER 0)""")
    fill(db, Random(SEED), "h", [BY_TYPE[name] for name in ("int4", "text", "jsonb")])
    assert_partition_hashes(db, "h", values, hints_by_table(slot)["h"])


def test_a_row_is_hashed_to_the_partition_that_holds_it(db, slot):
    create_hashed(db, "h", "tenant text", "tenant")
    db.sql("ALTER TABLE h ADD PRIMARY KEY (id, tenant)")
    db.sql("INSERT INTO h SELECT g, 'tenant ' || g FROM generate_series(1, 200) g")
    changes = slot.batches().changes
    assert len(changes) == 200
    assert all(c.table.partition == f"public.h_{c.new_hints[1] % 3}" for c in changes)


@pytest.mark.parametrize(
    ("identity", "options"),
    [("DEFAULT", {}), ("FULL", {}), ("FULL", {"hash_columns": "public.t.v,public.t.id"})],
    ids=str,
)
def test_insert_update_and_delete_get_the_same_hints(db, slot, identity, options):
    db.sql(f"""ALTER TABLE t ADD n int, ALTER v SET STORAGE EXTERNAL, REPLICA IDENTITY {identity};
               INSERT INTO t VALUES (123456789, repeat('z', 9000)); UPDATE t SET n = 1""")
    [expected] = server_hashes(db, "t", ["v", "id"] if options else ["id"])
    db.sql("DELETE FROM t")
    insert, update, delete = slot.batches(**options).changes
    assert insert.new_hints == update.new_hints == delete.old_hints
    assert insert.new_hints[0] == expected
    message = slot.row_messages(**options)[2]
    assert (message.old_hash, message.old_partition_hash) == insert.new_hints


@pytest.mark.parametrize("db", ["ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0"], indirect=True)
def test_the_hash_is_over_utf8_in_any_encoding(db, slot, postgres):
    db.sql("CREATE TABLE k (id text PRIMARY KEY); INSERT INTO k VALUES ('é')")
    with postgres.database() as utf8:
        assert slot.batches().changes[0].new_hints[0] == utf8.value("SELECT hashtext('é')") % 2**32


def test_hints_can_be_turned_off(db, slot):
    db.sql("INSERT INTO t VALUES (1)")
    assert hints_by_table(slot, hints="off") == {"t": [(None, None)]}


def test_hash_columns_that_a_delete_would_lack_are_refused(db, slot):
    refusal = 'column "v" of public.t, which a delete would lack'
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=refusal):
        slot.stream(hash_columns="public.t.v")


def test_stored_hash_columns_that_stop_being_logged_only_cost_the_hints(db, slot):
    db.sql("CREATE EXTENSION pgsluice; ALTER TABLE t REPLICA IDENTITY FULL")
    slot.set_option("hash-columns", "public.t.v")
    db.sql("INSERT INTO t VALUES (1, 'a')")
    db.sql("ALTER TABLE t REPLICA IDENTITY DEFAULT; INSERT INTO t VALUES (2, 'a')")
    before, after = slot.streamed_batches().changes
    assert None not in before.new_hints
    assert after.new_hints == (None, None)
    assert "outside the replica identity" in after.table.hint_problem


def test_a_partition_key_that_deletes_lack_gives_no_partition_hash(db, slot):
    db.sql("""CREATE TABLE h (id int, tenant int) PARTITION BY HASH (tenant);
              CREATE TABLE h0 PARTITION OF h (PRIMARY KEY (id))
                FOR VALUES WITH (MODULUS 1, REMAINDER 0);
              INSERT INTO h VALUES (1, 2); DELETE FROM h""")
    insert, delete = slot.batches().changes
    assert insert.new_hints == delete.old_hints == (db.value("SELECT hashtext('1')") % 2**32, None)
    assert '"tenant" is outside the replica identity' in insert.table.hint_problem


@pytest.mark.parametrize("kind", ["money", "point", "json[]", "varbit"])
def test_a_type_with_no_hash_function_still_gets_the_text_hash(db, slot, kind):
    db.sql(f"CREATE TABLE k (id int, a {kind}); ALTER TABLE k REPLICA IDENTITY FULL")
    value = {"point": "(1,2)", "json[]": "{1}"}.get(kind, "1")
    db.sql(f"INSERT INTO k VALUES (1, '{value}')")
    [change] = slot.batches(hash_columns="public.k.a").changes
    assert change.new_hints == (server_hashes(db, "k", ["a"])[0], None)
    assert "no hash function" in change.table.hint_problem


def test_a_table_owners_function_is_never_run(db, slot):
    db.sql("""CREATE FUNCTION mine(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql
                AS 'BEGIN RETURN n; END'""")
    create_hashed(db, "h", "a int", "(a + mine(1))")
    db.sql("INSERT INTO h VALUES (1, 1)")
    [change] = slot.streamed_batches().changes
    assert change.new_hints == (None, None)
    assert "neither built in nor written in C" in change.table.hint_problem


@pytest.mark.parametrize("streamed", [False, True])
def test_a_key_expression_that_fails_costs_only_that_rows_hint(db, slot, streamed):
    define = """CREATE OR REPLACE FUNCTION number(int, int) RETURNS int IMMUTABLE STRICT
                LANGUAGE internal AS '{}'"""
    db.sql(define.format("int4pl"))
    create_hashed(db, "h", "a int", "number(100, a)")
    db.sql("INSERT INTO h VALUES (1, 0), (2, 5)")
    db.sql(define.format("int4div"))
    slot.skip_to_end()
    db.sql("DELETE FROM h WHERE id = 1; DELETE FROM h")
    failed, fine = (slot.streamed_batches() if streamed else slot.batches()).changes
    assert (failed.op, failed.old["a"], failed.old_hints[1]) == (Op.DELETE, 0, None)
    assert fine.old_hints[1] is not None
