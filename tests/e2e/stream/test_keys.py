"""Keys, tombstones, key changes and truncates."""

import pytest

from e2e.stream.sources import both_sources, pgoutput_is_slow
from rig.replay import Event
from rig.topics import read_topic


@both_sources
def test_key_has_the_primary_keys_columns_in_its_order(pipeline):
    pipeline.db.sql("CREATE TABLE k (a int, note text, b text, PRIMARY KEY (b, a) INCLUDE (note))")
    pipeline.start()
    pipeline.ship("INSERT INTO k VALUES (1, 'n', 'x')")

    assert [record.key_bytes for record in pipeline.records("k")] == [b'{"b":"x","a":1}']


@pytest.mark.parametrize(
    ("identity", "key", "deleted_row"),
    [
        ("DEFAULT", b'{"id":1}', {"id": 1}),
        ("FULL", b'{"id":1}', {"id": 1, "code": "a", "region": "south"}),
        ("USING INDEX u_code_key", b'{"code":"a"}', {"code": "a"}),
    ],
)
@both_sources
def test_all_changes_of_a_row_have_the_same_key_bytes(pipeline, identity, key, deleted_row):
    pipeline.db.sql(f"""
        CREATE TABLE u (id int PRIMARY KEY, code text NOT NULL UNIQUE, region text NOT NULL);
        ALTER TABLE u REPLICA IDENTITY {identity}""")
    pipeline.start()
    pipeline.ship(
        "INSERT INTO u VALUES (1, 'a', 'north')", "UPDATE u SET region = 'south'", "DELETE FROM u"
    )

    records = pipeline.records("u")
    assert [record.key_bytes for record in records] == [key] * 4
    assert records[2].value["before"] == deleted_row


@pgoutput_is_slow
def test_primary_key_is_an_ordinary_column_under_an_identity_index(pipeline):
    pipeline.db.sql("""
        CREATE TABLE u (id int PRIMARY KEY, code text NOT NULL UNIQUE);
        ALTER TABLE u REPLICA IDENTITY USING INDEX u_code_key""")
    pipeline.start()
    pipeline.ship("INSERT INTO u VALUES (1, 'a')", "UPDATE u SET id = 2")

    assert pipeline.outline("u") == [("c", {"code": "a"}), ("u", {"code": "a"})]


@pytest.mark.parametrize(
    ("definition", "key"),
    [
        ("CREATE TABLE k (a int, b int)", None),
        ("CREATE TABLE k (a int PRIMARY KEY DEFERRABLE, b int)", {"a": 1}),
        (
            "CREATE TABLE k (a int PRIMARY KEY, b int); ALTER TABLE k REPLICA IDENTITY NOTHING",
            {"a": 1},
        ),
    ],
    ids=["no key", "deferrable key", "identity nothing"],
)
def test_table_without_an_identity_loses_no_change(pipeline, definition, key):
    pipeline.db.sql(definition)
    pipeline.start()
    pipeline.ship("INSERT INTO k VALUES (1, 1)", "UPDATE k SET b = 2", "DELETE FROM k")

    assert pipeline.outline("k") == [("c", key), ("u", key), ("d", None)]
    assert pipeline.rows("k") == [{"a": 1, "b": 1}, {"a": 1, "b": 2}, {}]
    pipeline.stop()
    assert any("public.k" in warning for warning in pipeline.shipper.warnings())
    assert "keyless_deletes=1" in pipeline.shipper.log().split()


@both_sources
def test_keyless_table_with_full_identity_gives_old_rows_and_no_tombstone(pipeline):
    pipeline.db.sql("CREATE TABLE k (a int, b int); ALTER TABLE k REPLICA IDENTITY FULL")
    pipeline.start()
    pipeline.ship("INSERT INTO k VALUES (1, 1)", "UPDATE k SET a = 2", "DELETE FROM k")

    assert pipeline.outline("k") == [("c", None), ("u", None), ("d", None)]
    assert pipeline.rows("k")[-1] == {"a": 2, "b": 1}


@pytest.mark.usefixtures("table_t")
@pytest.mark.parametrize("identity", ["DEFAULT", "FULL"])
@both_sources
def test_key_change_is_a_delete_and_a_create(pipeline, identity):
    pipeline.db.sql(f"ALTER TABLE t REPLICA IDENTITY {identity}")
    pipeline.start()
    pipeline.ship("INSERT INTO t VALUES (1, 'a')", "UPDATE t SET id = 2")

    old, new = {"id": 1}, {"id": 2}
    assert pipeline.outline("t") == [("c", old), ("d", old), ("tombstone", old), ("c", new)]
    assert pipeline.rows("t")[-1] == {"id": 2, "v": "a"}


@both_sources
def test_update_of_a_row_with_an_out_of_line_key_is_no_key_change(pipeline):
    pipeline.db.sql("""
        CREATE TABLE k (id text PRIMARY KEY, n int);
        ALTER TABLE k ALTER id SET STORAGE EXTERNAL""")
    pipeline.start()
    pipeline.ship("INSERT INTO k VALUES (repeat('k', 2500), 1)", "UPDATE k SET n = 2")

    key = {"id": "k" * 2500}
    assert pipeline.outline("k") == [("c", key), ("u", key)]
    assert pipeline.rows("k")[-1] == key | {"n": 2}


@pytest.mark.usefixtures("table_t")
@pgoutput_is_slow
def test_truncate_reaches_every_partition_of_a_compacted_topic_in_order(either_mode):
    pipeline = either_mode
    pipeline.kafka.create_topic(pipeline.topic("t"), 6, {"cleanup.policy": "compact"})
    pipeline.start()
    pipeline.ship(
        "INSERT INTO t SELECT g, 'old' FROM generate_series(1, 100) g",
        "TRUNCATE t; INSERT INTO t SELECT g, 'new' FROM generate_series(51, 150) g",
    )

    truncates = [record for record in pipeline.records("t") if record.value["op"] == "t"]
    assert [record.partition for record in truncates] == list(range(6))
    assert all(record.key == {"__table": "public.t"} for record in truncates)
    pipeline.assert_replays("t")


@pytest.mark.usefixtures("table_t")
def test_truncate_reaches_each_table_that_it_cascades_to(pipeline):
    pipeline.db.sql("CREATE TABLE child (id bigint REFERENCES t)")
    pipeline.start()
    pipeline.ship("INSERT INTO t VALUES (1); INSERT INTO child VALUES (1)", "TRUNCATE t CASCADE")

    assert pipeline.outline("t")[1:] == [("t", {"__table": "public.t"})]
    assert pipeline.outline("child")[1:] == [("t", {"__table": "public.child"})]


@pytest.mark.usefixtures("table_t")
@pgoutput_is_slow
def test_truncate_reaches_topics_that_a_script_chose_before_a_restart(either_mode):
    pipeline = either_mode
    topics = [f"{pipeline.name}-even", f"{pipeline.name}-odd"]
    for topic in topics:
        pipeline.kafka.create_topic(topic, partitions=2)
    script = "function Process(op, t, row, extra) return {[extra.topics[1 + row.id % 2]] = 0} end"
    pipeline.start({"script.body": script, "script.extra.topics": topics})
    pipeline.ship("INSERT INTO t VALUES (1), (2)")
    pipeline.stop()
    pipeline.start()
    pipeline.ship("TRUNCATE t")

    for topic in topics:
        records = read_topic(pipeline.kafka, topic)
        ops = [(record.partition, Event.of(record.value).op) for record in records]
        assert ops == [(0, "c"), (0, "t"), (1, "t")]
