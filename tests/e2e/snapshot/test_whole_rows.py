"""`output.whole_rows` reads from the table the values that a change lacks."""

import pytest

from e2e.snapshot.ways import both_sources_and_modes
from rig.copying_pipeline import PACED_ROWS
from rig.shipper import ExitCode

pytestmark = pytest.mark.usefixtures("table_t")


@pytest.fixture
def copier(copier):
    copier.configure({"snapshot.mode": "never", "output.whole_rows": True})
    return copier


def commit_while_stopped(copier, *transactions):
    copier.start()
    copier.stop()
    for transaction in transactions:
        copier.db.sql(transaction)
    copier.start()
    copier.catch_up()


@both_sources_and_modes
def test_updates_and_key_changes_carry_every_column_and_keep_their_order(copier):
    copier.start()
    copier.ship("UPDATE t SET version = 1 WHERE id > 2; UPDATE t SET id = 1 WHERE id = 2")
    copier.ship("UPDATE t SET id = 3, version = 2 WHERE id = 600")

    copier.assert_mirrors()
    records = copier.records("t")
    assert not [record for record in records if record.value and "unchanged" in record.value]
    assert [record.key["id"] for record in records] == [*range(4, 601, 2), 2, 2, 1, 600, 600, 3]


def test_values_are_read_in_batches(copier, db, postgres):
    db.sql("UPDATE t SET body = repeat(md5(id::text), 100)")
    db.sql(f"ALTER DATABASE {db.name} SET log_statement = 'all'")
    logged = len(postgres.log())
    commit_while_stopped(copier, "UPDATE t SET version = 1")

    reads = postgres.log()[logged:].count('"body"')
    assert 0 < reads < PACED_ROWS / 10
    copier.assert_mirrors()


def test_tables_that_are_written_in_turn_are_still_read_in_batches(copier, db, postgres):
    db.sql("UPDATE t SET body = repeat(md5(id::text), 100)")
    db.sql("CREATE TABLE u (LIKE t INCLUDING ALL)")
    db.sql("INSERT INTO u SELECT id, 0, reverse(body) FROM t")
    db.sql(f"ALTER DATABASE {db.name} SET log_statement = 'all'")
    logged = len(postgres.log())
    commit_while_stopped(
        copier,
        f"""DO $$ BEGIN FOR n IN 1..{PACED_ROWS} LOOP UPDATE t SET version = 1 WHERE id = 2 * n;
            UPDATE u SET version = 1 WHERE id = 2 * n; END LOOP; END $$""",
    )

    assert 0 < postgres.log()[logged:].count('"body"') < PACED_ROWS / 2
    copier.assert_mirrors("t")
    copier.assert_mirrors("u")


@both_sources_and_modes
def test_values_are_read_from_partitions_with_dots_in_their_names(copier, db):
    db.sql("""
        CREATE SCHEMA "a.b"; CREATE SCHEMA a;
        CREATE TABLE p (LIKE t INCLUDING ALL) PARTITION BY RANGE (id);
        CREATE TABLE "a.b"."c.d" PARTITION OF p FOR VALUES FROM (0) TO (300);
        CREATE TABLE a."c.d" PARTITION OF p DEFAULT;
        INSERT INTO p SELECT * FROM t""")
    copier.start()
    copier.ship("UPDATE p SET version = 1")

    assert not [record for record in copier.records("p") if "unchanged" in record.value]
    copier.assert_mirrors("p")


def test_script_sees_the_value_that_was_read(copier):
    copier.start_script("return { [topic] = 0 }, { length = #fields.body, body = REMOVE }")
    copier.ship("UPDATE t SET version = 1 WHERE id = 20")

    assert copier.rows("t") == [{"id": 20, "version": 1, "length": 3200}]


def test_value_may_be_newer_than_the_change_and_that_of_a_deleted_row_stays_flagged(copier):
    commit_while_stopped(
        copier,
        "UPDATE t SET version = 1 WHERE id IN (20, 40)",
        "UPDATE t SET version = 2, body = 'newer' WHERE id = 20; DELETE FROM t WHERE id = 40",
    )

    newer, gone = (record.value for record in copier.records("t")[:2])
    assert newer["after"] == {"id": 20, "version": 1, "body": "newer"}
    assert (gone["after"], gone["unchanged"]) == ({"id": 40, "version": 1}, ["body"])


def test_column_or_table_that_is_gone_does_not_stop_the_stream(copier, db):
    db.sql("CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u SELECT * FROM t WHERE id = 20")
    commit_while_stopped(
        copier,
        "UPDATE t SET version = 1 WHERE id = 20; UPDATE u SET version = 1",
        "ALTER TABLE t DROP body; DROP TABLE u",
    )

    for table in ("t", "u"):
        assert [record.value["unchanged"] for record in copier.records(table)] == [["body"]]


def test_values_of_other_types_are_found_by_a_composite_key(copier, db):
    db.sql("""
        CREATE TABLE u (a text, b date, n int, list int[], raw bytea, PRIMARY KEY (b, a));
        ALTER TABLE u ALTER list SET STORAGE EXTERNAL, ALTER raw SET STORAGE EXTERNAL""")
    copier.start()
    copier.ship(
        r"""INSERT INTO u
            SELECT a, b, 0, array_fill(length(a), '{5000}'), repeat(b::text, 900)::bytea
            FROM unnest(ARRAY['it''s', E'"\\,{']) a, unnest('{2024-01-01,infinity}'::date[]) b""",
        "UPDATE u SET n = n",
    )

    rows = copier.rows("u")
    assert len(rows) == 8
    assert rows[4:] == rows[:4]


def test_value_that_the_role_may_not_read_is_an_error(copier, db, reader):
    copier.configure({"db.user": reader})
    db.sql(f"GRANT SELECT ON t TO {reader}")
    copier.start()
    db.sql("ALTER TABLE t ENABLE ROW LEVEL SECURITY; UPDATE t SET version = 1 WHERE id = 20")

    assert copier.shipper.wait() == ExitCode.CONFIGURATION, copier.shipper.log()
    assert "public.t" in copier.shipper.error()
    assert copier.records("t") == []
