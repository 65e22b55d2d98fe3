"""What a copy sends, and what it passes through on the way."""

import pytest

from e2e.snapshot.ways import both_sources_and_modes, every_way
from rig.copying_pipeline import PACED_ROWS
from rig.shipper import ExitCode
from rig.topics import read_topic


@every_way
@pytest.mark.usefixtures("table_t", "table_k")
def test_existing_rows_are_copied_by_default_and_only_once(copier):
    copier.copy()
    copier.stop()
    copier.start()
    copier.ship("INSERT INTO t VALUES (1); INSERT INTO k VALUES (-1)")

    for table in ("t", "k"):
        assert copier.assert_mirrors(table).ops == {"r": PACED_ROWS, "c": 1}
    assert "copying" not in copier.shipper.log()


@pytest.mark.usefixtures("table_t")
def test_mode_never_copies_nothing(copier):
    copier.start({"snapshot.mode": "never"})
    copier.ship("INSERT INTO t VALUES (1)")

    assert copier.outline("t") == [("c", {"id": 1})]
    assert "copying" not in copier.shipper.log()


@pytest.mark.parametrize("key", ["PRIMARY KEY", ""], ids=["key", "no key"])
def test_first_and_last_row_of_each_table_are_marked(copier, db, key):
    # Around the size of a chunk, where the last row is known to be the last only afterwards.
    sizes = [0, 1, 2, 3, 4, 6]
    for rows in sizes:
        db.sql(f"""CREATE TABLE t{rows} (id int {key}); ALTER TABLE t{rows} REPLICA IDENTITY FULL;
                   INSERT INTO t{rows} SELECT generate_series(1, {rows})""")
    copier.copy({"snapshot.max_chunk_rows": 3})

    marks = [[r.value["source"]["snapshot"] for r in copier.records(f"t{n}")] for n in sizes]
    assert marks == [[], ["last"], *(["first", *["true"] * (n - 2), "last"] for n in sizes[2:])]
    assert "copied public.t0" in copier.shipper.log()


def test_copied_row_names_its_table_and_its_copy(copier, db):
    db.sql("""
        CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a');
        CREATE TABLE k AS VALUES (7), (7); ALTER TABLE k REPLICA IDENTITY FULL""")
    copier.copy()

    [record] = copier.records("t")
    value, source = record.value, record.value["source"]
    assert (value["op"], value["before"], value["after"]) == ("r", None, {"id": 1, "v": "a"})
    assert (source["db"], source["schema"], source["table"]) == (db.name, "public", "t")

    system_id = db.value("SELECT system_identifier::text FROM pg_control_system()")
    records = [record, *copier.records("k")]
    identities = [each.headers["pgsluice.id"].decode().split(";") for each in records]
    for identity in identities:
        assert identity[:3] == ["1", system_id, copier.name]
        assert identity[3].startswith("copy:")
    keyed, first, second = identities
    assert keyed[5] == '{"id":1}'
    assert keyed[3] != first[3] == second[3]
    assert int(second[5].removeprefix("#")) == int(first[5].removeprefix("#")) + 1


@both_sources_and_modes
def test_copy_obeys_the_table_and_column_filters(copier, db):
    db.sql("""
        CREATE TABLE users (id int PRIMARY KEY, password text, name text);
        INSERT INTO users VALUES (1, 'secret', 'Ada');
        CREATE TABLE audit (id int PRIMARY KEY); INSERT INTO audit VALUES (1);
        CREATE VIEW names AS SELECT name FROM users;
        CREATE UNLOGGED TABLE scratch (id int PRIMARY KEY); INSERT INTO scratch VALUES (1);
        CREATE SCHEMA other; CREATE TABLE other.users AS SELECT 1 AS id""")
    copier.copy(
        {"tables.exclude": ["public.audit"], "tables.exclude_columns": ["public.users.password"]}
    )

    assert copier.rows("users") == [{"id": 1, "name": "Ada"}]
    topics = {topic for topic in copier.kafka.topics() if topic.startswith(f"{copier.name}.")}
    assert topics == {copier.topic("users")}


@pytest.mark.usefixtures("table_t")
def test_script_filters_routes_and_changes_copied_rows(copier):
    copier.kafka.create_topic(copier.topic("t"), partitions=3)
    copier.start_script("""
        if fields.id > 6 then return nil end
        return { [topic] = fields.id % 3 },
          { op = op, copied = not not meta.snapshot, body = REMOVE, version = REMOVE }""")
    copier.finish()
    copier.ship("INSERT INTO t VALUES (3)")

    assert [(record.partition, record.value["after"]) for record in copier.records("t")] == [
        (0, {"id": 6, "op": 0, "copied": True}),
        (0, {"id": 3, "op": 0, "copied": False}),
        (1, {"id": 4, "op": 0, "copied": True}),
        (2, {"id": 2, "op": 0, "copied": True}),
    ]


@pytest.mark.usefixtures("table_t")
def test_script_error_stops_the_copy_and_a_mended_script_goes_on(copier):
    copier.configure({"snapshot.max_chunk_rows": 40})
    copier.configure(
        {
            "script.body": f"""
        function Process(op, table, fields, extra)
          assert(fields.id ~= extra.bad)
          return {{ ["{copier.topic("t")}"] = 0 }}
        end""",
            "script.extra.bad": 300,
        }
    )

    assert copier.shipper.run_to_end("run") == ExitCode.UNDELIVERABLE, copier.shipper.log()
    assert "public.t" in copier.shipper.error()
    copier.copy({"script.extra.bad": 0})
    assert copier.assert_mirrors().ops == {"r": PACED_ROWS}


@pytest.mark.usefixtures("table_t")
def test_copied_row_that_is_too_large_becomes_a_dead_letter(copier, kafka):
    copier.db.sql("UPDATE t SET body = repeat('x', 2000000) WHERE id = 300")
    letters = f"{copier.name}-dead"
    copier.copy({"dead_letter.topic": letters, "dead_letter.content": "key"})

    [letter] = read_topic(kafka, letters)
    assert b"300" in letter.value_bytes
    copier.db.sql("DELETE FROM t WHERE id = 300")
    assert copier.assert_mirrors().ops["r"] == PACED_ROWS - 1
