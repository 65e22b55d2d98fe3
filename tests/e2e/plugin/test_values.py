"""Every storable value arrives as it is, and none stops the slot."""

import json
import random
import struct

import pytest

from e2e.plugin.reader import Slot
from e2e.plugin.replica import replay, table_contents
from e2e.plugin.samples import ALL_COLUMNS, SAMPLES, USER_TYPES, insert_edges
from e2e.plugin.wire import BINARY_FORMAT, UNCHANGED, UNLOGGED, Op, tuple_values

READS = [Slot.batches, Slot.streamed_batches]
INCOMPRESSIBLE = "(SELECT string_agg(md5(g::text), '') FROM generate_series(1, 5000) g)"


def in_encoding(name):
    options = f"ENCODING '{name}' LOCALE 'C' TEMPLATE template0"
    return pytest.mark.parametrize("db", [options], indirect=True, ids=[name])


def test_the_samples_cover_every_built_in_type(db):
    db.sql(USER_TYPES)
    missing = db.sql(
        """SELECT typname FROM pg_type
           WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype IN ('b', 'r', 'm')
             AND typarray <> 0 AND oid <> ALL (%s::text[]::regtype[])""",
        [sample.type for sample in SAMPLES],
    )
    assert missing == [("gtsvector",)], "which has no input function"


@pytest.mark.parametrize("read", READS)
def test_every_type_arrives_as_the_server_writes_it(db, slot, read):
    db.sql(f"{USER_TYPES}; CREATE TABLE every (id int PRIMARY KEY, {ALL_COLUMNS})")
    count = insert_edges(db, "every")
    received = read(slot)
    [table] = received.descriptions
    assert len(received.changes) == count
    assert replay(received.changes)[table.oid] == table_contents(db, table)


def random_json(dice, depth):
    def text():
        characters = dice.choice(["ab ", 'ab"\\/\x7fé東😀' + "".join(map(chr, range(1, 32)))])
        return json.dumps("".join(dice.choices(characters, k=dice.randrange(6))))

    items = range(dice.choice([0, 1, 2, 3, 40 if depth == 1 else 4]))
    match dice.randrange(5 if depth else 3):
        case 0:
            return text()
        case 1:
            return dice.choice(["null", "true", "false"])
        case 2:
            return dice.choice(["0", "-1", "1.50", "1e40", "-1e-40", str(dice.getrandbits(90))])
        case 3:
            return f"[{','.join(random_json(dice, depth - 1) for _ in items)}]"
    return "{" + ",".join(f"{text()}:{random_json(dice, depth - 1)}" for _ in items) + "}"


def test_any_jsonb_arrives_as_the_server_writes_it(db, slot):
    dice = random.Random(1)
    documents = [random_json(dice, dice.randrange(5)) for _ in range(3000)]
    documents += ["[" * 2000 + "]" * 2000, json.dumps({"long": "x" * 100_000, "odd": "\n" * 9000})]
    db.sql("CREATE TABLE j (id bigint PRIMARY KEY, body jsonb)")
    db.sql(
        "INSERT INTO j SELECT n, d::jsonb FROM unnest(%s::text[]) WITH ORDINALITY u (d, n)",
        documents,
    )
    expected = [text for (text,) in db.sql("SELECT body::text FROM j ORDER BY id")]
    assert [row["body"] for row in slot.batches().rows()] == expected


def test_descriptions_resolve_domains_and_name_array_elements(db, slot):
    db.sql(f"""{USER_TYPES};
               CREATE TABLE d (a small_counter NOT NULL, b amount, c counters, d box[], e money[],
                               f int2vector, g varchar(5)[], h amount[], i mood);
               INSERT INTO d VALUES (1)""")
    a, b, c, d, e, f, g, h, i = slot.batches().descriptions[0].columns
    assert (a.type_oid, a.format, a.not_null, a.type_name) == (
        23,
        BINARY_FORMAT,
        True,
        "small_counter",
    )
    assert (b.type_oid, b.type_modifier, b.not_null) == (1700, (12 << 16 | 2) + 4, False)
    assert (c.element_oid, chr(c.element_delimiter)) == (23, ",")
    assert (d.element_oid, chr(d.element_delimiter)) == (603, ";")
    assert (e.element_oid, e.money_scale) == (790, 2)
    assert not f.HasField("element_oid")
    assert (g.element_oid, g.type_modifier, g.type_name) == (1043, 9, "character varying(5)[]")
    assert (h.element_oid, h.type_modifier) == (1700, b.type_modifier)
    assert i.type_oid == db.value("SELECT 'mood'::regtype::oid")


def test_infinite_times_keep_their_sign(db, slot):
    db.sql("""CREATE TABLE i (a timestamp, b timestamptz, c date);
              INSERT INTO i VALUES ('infinity', 'infinity', 'infinity'),
                                   ('-infinity', '-infinity', '-infinity')""")
    numbers = [struct.unpack(">qqi", b"".join(row.values())) for row in slot.batches().rows()]
    assert numbers == [(2**63 - 1, 2**63 - 1, 2**31 - 1), (-(2**63), -(2**63), -(2**31))]
    assert [list(tuple_values(m.new_tuple).values()) for m in slot.row_messages()] == [
        [2**63 - 1, 2**63 - 1, -2147472692],
        [-(2**63), -(2**63), -2147472691],
    ]


@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize(
    ("column", "storage", "value"),
    [
        ("text", "EXTERNAL", "repeat('z', 200000)"),
        ("jsonb", "EXTENDED", f"to_jsonb(repeat('z', 900000) || {INCOMPRESSIBLE})"),
    ],
    ids=["external", "compressed"],
)
def test_toast_that_vacuum_removed_is_never_read(db, slot, read, column, storage, value):
    db.sql(f"""CREATE TABLE big (id int PRIMARY KEY, n int, body {column});
               ALTER TABLE big ALTER body SET STORAGE {storage};
               INSERT INTO big VALUES (1, 0, {value})""")
    text = db.value("SELECT body::text FROM big")
    for statement in ("UPDATE big SET n = 1", "DELETE FROM big", "VACUUM big"):
        db.sql(statement)
    assert (
        db.value("SELECT pg_relation_size(reltoastrelid) FROM pg_class WHERE relname = 'big'") == 0
    )

    insert, update, delete = read(slot, hash_columns="public.big.id").changes
    assert (insert.new["body"], update.new["body"], delete.old["body"]) == (
        text,
        UNCHANGED,
        UNLOGGED,
    )
    bodies = [tuple_values(m.new_tuple or m.old_tuple)["body"] for m in slot.row_messages()]
    assert bodies == [text, UNCHANGED, UNLOGGED]


@pytest.mark.parametrize("identity", ["DEFAULT", "FULL"])
@pytest.mark.parametrize(
    ("column", "value", "empty", "sent_empty"),
    [
        ("text", INCOMPRESSIBLE, "", ""),
        ("bytea", f"{INCOMPRESSIBLE}::bytea", "", b""),
        ("text[]", f"ARRAY[{INCOMPRESSIBLE}]", "{}", "{}"),
    ],
    ids=["text", "bytea", "array"],
)
def test_unchanged_empty_and_null_differ(db, slot, identity, column, value, empty, sent_empty):
    db.sql(f"""CREATE TABLE big (id int PRIMARY KEY, n int, body {column});
               ALTER TABLE big REPLICA IDENTITY {identity};
               INSERT INTO big VALUES (1, 0, {value}); UPDATE big SET n = 2;
               UPDATE big SET body = '{empty}'; UPDATE big SET body = NULL""")
    whole, *updated = (row["body"] for row in slot.batches().rows())
    assert len(whole) >= 160000
    assert updated == [whole if identity == "FULL" else UNCHANGED, sent_empty, None]
    members = [message.new_tuple[2].WhichOneof("datum") for message in slot.row_messages()]
    assert members[1:] == ["datum_missing", members[0], None]


def test_a_stored_generated_column_is_sent(db, slot):
    db.sql("""CREATE TABLE g (id int PRIMARY KEY, q int,
                              dbl int GENERATED ALWAYS AS (q * 2) STORED);
              INSERT INTO g VALUES (1, 4); UPDATE g SET q = 5""")
    assert [row["dbl"] for row in slot.batches().rows()] == [8, 10]
    assert [tuple_values(m.new_tuple)["dbl"] for m in slot.row_messages()] == [8, 10]


def test_a_virtual_generated_column_is_never_shown_as_null(db, slot):
    if int(db.value("SHOW server_version_num")) < 180000:
        pytest.skip("virtual columns need PostgreSQL 18")
    db.sql("""CREATE TABLE g (dbl int GENERATED ALWAYS AS (id * 2) VIRTUAL, id int PRIMARY KEY);
              ALTER TABLE g REPLICA IDENTITY FULL; INSERT INTO g (id) VALUES (4); DELETE FROM g""")
    insert, delete = slot.batches().changes
    assert (insert.new, delete.old, insert.key_names) == ({"id": 4}, {"id": 4}, ["id"])
    assert tuple_values(slot.row_messages()[0].new_tuple) == {"dbl": UNLOGGED, "id": 4}


def test_an_enum_has_the_label_of_its_time(db, slot):
    db.sql("CREATE TYPE st AS ENUM ('new'); CREATE TABLE e (s st); INSERT INTO e VALUES ('new')")
    db.sql("ALTER TYPE st RENAME VALUE 'new' TO 'open'")
    db.sql("INSERT INTO e VALUES ('open')")
    db.sql("DROP TYPE st CASCADE")
    assert slot.streamed_batches().rows() == [{"s": "new"}, {"s": "open"}]


@in_encoding("LATIN1")
def test_text_and_names_are_converted_to_utf8(db, slot):
    db.sql("""CREATE TABLE "é" ("ü" text PRIMARY KEY, a text[]);
              INSERT INTO "é" VALUES ('ß', '{ø}')""")
    db.sql("SELECT pg_logical_emit_message(false, 'ñ', 'x')")
    row, message = slot.streamed_batches(include_tables="public.é", include_messages="?").changes
    assert (row.name, row.new, message.message) == ("public.é", {"ü": "ß", "a": "{ø}"}, ("ñ", b"x"))
    sent = slot.row_messages()[0]
    assert sent.table == 'public."é"'
    assert tuple_values(sent.new_tuple) == {'"ü"': "ß", "a": "{ø}".encode()}


@pytest.mark.parametrize(
    ("db", "stray"),
    [
        ("ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0", b"\xfe"),
        ("ENCODING 'WIN1252' LOCALE 'C' TEMPLATE template0", b"\x81"),
    ],
    indirect=["db"],
    ids=["SQL_ASCII", "WIN1252"],
)
def test_text_with_no_utf8_form_travels_as_bytes(db, slot, stray):
    text = f"E'a\\x{stray.hex()}'"
    db.sql(f"INSERT INTO t VALUES (1, {text}), (2, 'é')")
    db.sql(f"""DO $$ BEGIN EXECUTE format('CREATE TABLE %I AS SELECT 1 AS a', {text}); END $$""")
    *rows, named = slot.streamed_batches().changes
    assert [change.new["v"] for change in rows] == [b"a" + stray, "é"]
    assert named.name == f"public.a\\x{stray.hex()}"
    assert [tuple_values(m.new_tuple)["v"] for m in slot.row_messages()[:2]] == [b"a" + stray, "é"]


def test_a_char_with_its_high_bit_set_does_not_break_the_utf8(db, slot):
    db.sql("""CREATE TABLE c AS SELECT (-23)::"char" AS a""")
    [change] = slot.batches().changes
    assert change.op == Op.INSERT
    assert change.new["a"] in ("\\351", b"\xe9")
    assert tuple_values(slot.row_messages()[0].new_tuple) == change.new


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "America/Los_Angeles"])
def test_the_ends_of_time_have_text_in_any_zone(db, slot, zone):
    db.sql("""CREATE TABLE w AS
              SELECT '{4714-11-24 00:00Z BC, 294276-12-31 23:59:59.999999Z}'::timestamptz[] AS a""")
    db.sql(f"SET TimeZone = '{zone}'")
    assert slot.batches().rows() == [{"a": db.value("SELECT a::text FROM w")}]
