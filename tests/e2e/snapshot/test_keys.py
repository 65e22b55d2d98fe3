"""Any key orders a copy, and a table without one is copied in one read."""

import re

import pytest

from e2e.snapshot.ways import both_sources_and_modes, every_way
from rig.copying_pipeline import PACED_ROWS
from rig.pgbench import Pgbench
from rig.shipper import ExitCode
from rig.waiting import wait_until

# For each table, its definition and one row as expressions over g.
KEYED = {
    "composite": ("(a int, b text, PRIMARY KEY (b, a))", "g / 7, 'b' || g % 7"),
    "uuids": ("(id uuid PRIMARY KEY)", "md5(g::text)::uuid"),
    "mixed_kinds": (
        "(v text, d date, n inet, s int2, c char(4), PRIMARY KEY (s, d, n, c))",
        "'v', date '2024-01-01' + g / 4 % 2, inet '10.0.0.9' + g / 2 % 2, g / 8 - 3, g % 2",
    ),
    "awkward": ("(id text PRIMARY KEY)", r"""substr(E'''"\\\n;% é注🙂', 1 + g % 11) || g / 11"""),
    "by_index": ("(id int PRIMARY KEY, code text NOT NULL)", "g, md5(g::text)"),
    "descending": ("(a int NOT NULL, b int NOT NULL)", "g / 7, g % 7"),
    '"Odd ""name"""': ('("select" int, "a b" int, PRIMARY KEY ("select", "a b"))', "g / 7, g % 7"),
}
IDENTITIES = """
    CREATE UNIQUE INDEX code ON by_index (code text_pattern_ops);
    ALTER TABLE by_index REPLICA IDENTITY USING INDEX code;
    CREATE UNIQUE INDEX mixed ON descending (a DESC, b);
    ALTER TABLE descending REPLICA IDENTITY USING INDEX mixed
"""


def test_keys_of_every_shape_are_copied_once_across_chunks(copier, db):
    for table, (columns, row) in KEYED.items():
        db.sql(f"CREATE TABLE {table} {columns}")
        db.sql(f"INSERT INTO {table} SELECT {row} FROM generate_series(0, 39) g")
    db.sql(IDENTITIES)
    copier.copy({"snapshot.max_chunk_rows": 3})

    for table in list(KEYED)[:-1]:
        assert copier.assert_mirrors(table).ops == {"r": 40}
    assert len({record.key_bytes for record in copier.records("Odd__name_")}) == 40


def test_numeric_key_is_followed_by_value_and_not_as_text(copier, db):
    db.sql("CREATE TABLE t (id numeric PRIMARY KEY); INSERT INTO t SELECT generate_series(-5, 20)")
    copier.copy({"snapshot.max_chunk_rows": 3})

    assert [record.key["id"] for record in copier.records("t")] == [str(n) for n in range(-5, 21)]


@pytest.mark.parametrize(
    "collation",
    ["locale = 'da'", "locale = 'und-u-kn-ks-level1', deterministic = false"],
    ids=["danish", "numeric and blind to case"],
)
def test_text_key_under_a_collation_survives_changes_and_a_kill(copier, db, collation):
    if not db.sql("SELECT 1 FROM pg_collation WHERE collprovider = 'i' LIMIT 1"):
        pytest.skip("this PostgreSQL has no ICU")
    db.sql(f"""
        CREATE COLLATION chosen (provider = icu, {collation});
        CREATE TABLE t (id text COLLATE chosen PRIMARY KEY, version int);
        INSERT INTO t SELECT (ARRAY['aa', 'B', 'c', 'Z', 'é', '_'])[1 + g % 6] || g, 0
          FROM generate_series(1, {PACED_ROWS}) g""")
    copier.start_paced()
    db.sql("UPDATE t SET version = 1 WHERE right(id, 1) COLLATE \"C\" = '1'")
    db.sql("UPDATE t SET id = upper(id), version = 2 WHERE right(id, 1) COLLATE \"C\" = '2'")
    copier.shipper.kill()
    copier.assert_mid_copy()
    copier.resume()

    copier.assert_mirrors()


def test_key_that_is_excluded_is_refused_as_it_is_in_the_stream(copier, db):
    db.sql("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0), (2, 0)")
    copier.configure({"tables.exclude_columns": ["public.t.id"]})

    assert copier.shipper.run_to_end("run") == ExitCode.CONFIGURATION, copier.shipper.log()
    assert "public.t" in copier.shipper.error()
    assert "column id is part of the key" in copier.shipper.error()
    assert copier.records("t") == []


@both_sources_and_modes
@pytest.mark.usefixtures("table_k")
def test_changes_to_a_keyless_table_in_mid_copy_arrive_once(copier, db):
    copier.start_paced("k")
    db.sql("INSERT INTO k VALUES (0, 'old'), (999, 'new')")
    db.sql("UPDATE k SET b = 'changed' WHERE a IN (1, 140); DELETE FROM k WHERE a IN (2, 141)")
    copier.assert_mid_copy("k")
    copier.finish()

    assert copier.assert_mirrors("k").ops["t"] == 0


@every_way
@pytest.mark.usefixtures("table_k")
def test_keyless_copy_that_starts_again_sends_a_truncate_first(copier, db):
    copier.start_paced("k")
    copier.shipper.kill()
    copier.assert_mid_copy("k")
    db.sql("DELETE FROM k WHERE a < 3; INSERT INTO k VALUES (999, 'new')")
    copier.resume()

    copier.assert_mirrors("k")
    ops = "".join(op for op, _ in copier.outline("k"))
    assert re.fullmatch(f"r+tr{{{PACED_ROWS - 5}}}", ops)


@pytest.mark.usefixtures("table_t")
def test_keyless_table_that_waits_its_turn_gets_each_row_once(copier, db):
    db.sql("CREATE TABLE z AS SELECT 1 AS a; ALTER TABLE z REPLICA IDENTITY FULL")
    copier.start_paced()
    copier.ship("INSERT INTO z VALUES (2), (3); DELETE FROM z WHERE a = 1")
    copier.assert_mid_copy()
    copier.finish()

    copier.assert_mirrors("z")


@both_sources_and_modes
@pytest.mark.usefixtures("table_k")
def test_keyless_table_under_constant_inserts_gets_each_row_once(copier, db, postgres, sandbox):
    script = sandbox.directory / "insert.sql"
    script.write_text("INSERT INTO k VALUES (txid_current(), 'new');")
    arguments = ["--no-vacuum", f"--file={script}", "--client=3", "--rate=1500", "--time=120"]
    load = sandbox.own("pgbench", lambda home: Pgbench(home, postgres, db, arguments))
    load.start()
    copier.copy()
    load.stop()
    in_use = "SELECT 1 FROM pg_stat_activity WHERE application_name = 'pgbench'"
    wait_until(lambda: not db.sql(in_use), "the last insert")
    copier.catch_up()

    ops = copier.assert_mirrors("k").ops
    assert ops["r"] > PACED_ROWS
    assert ops["c"] > 0
