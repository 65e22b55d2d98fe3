"""Tables that change shape, are partitioned, or have generated columns."""

import pytest

from e2e.stream.sources import both_sources


@pytest.mark.usefixtures("table_t")
def test_each_row_has_the_shape_and_name_that_its_table_had(pipeline, db):
    pipeline.start()
    pipeline.stop()
    steps = [
        "INSERT INTO t VALUES (1, 'abc')",
        "ALTER TABLE t ALTER v TYPE int USING length(v)",
        "INSERT INTO t VALUES (2, 2)",
        "ALTER TABLE t ADD flag bool DEFAULT true; INSERT INTO t VALUES (3, 3)",
        "VACUUM FULL t",
        "ALTER TABLE t DROP v; ALTER TABLE t RENAME flag TO done; INSERT INTO t VALUES (4, false)",
        "CREATE TABLE t2 (LIKE t INCLUDING ALL)",
        "ALTER TABLE t RENAME TO t_old; ALTER TABLE t2 RENAME TO t",
        "INSERT INTO t VALUES (5); INSERT INTO t_old VALUES (6)",
    ]
    for step in steps:
        db.sql(step)
    pipeline.start()
    pipeline.ship("TRUNCATE t, t_old")

    assert pipeline.rows("t") == [
        {"id": 1, "v": "abc"},
        {"id": 2, "v": 2},
        {"id": 3, "v": 3, "flag": True},
        {"id": 4, "done": False},
        {"id": 5, "done": True},
        {},
    ]
    assert pipeline.outline("t_old") == [("c", {"id": 6}), ("t", {"__table": "public.t_old"})]
    topics = {topic for topic in pipeline.kafka.topics() if topic.startswith(f"{pipeline.name}.")}
    assert topics == {pipeline.topic("t"), pipeline.topic("t_old")}


def test_key_follows_a_new_primary_key(pipeline):
    pipeline.start()
    pipeline.ship(
        "CREATE TABLE k (a int, b int); INSERT INTO k VALUES (1, 1)",
        "ALTER TABLE k ADD PRIMARY KEY (b); INSERT INTO k VALUES (2, 2)",
    )

    assert pipeline.outline("k") == [("c", None), ("c", {"b": 2})]


@both_sources
def test_partitions_appear_under_their_root_while_they_are_attached(pipeline, db):
    db.sql("""
        CREATE TABLE p (id int, zone int, note text, PRIMARY KEY (id, zone))
            PARTITION BY LIST (zone);
        CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1)""")
    pipeline.start({"tables.include": ["public.p"]})
    pipeline.ship(
        "CREATE TABLE p2 (note text, zone int NOT NULL, id int NOT NULL)",
        "INSERT INTO p2 VALUES ('before attach', 2, 5)",
        "ALTER TABLE p ATTACH PARTITION p2 FOR VALUES IN (2)",
        "INSERT INTO p VALUES (1, 1, 'moves')",
        "UPDATE p SET zone = 2 WHERE id = 1",
        "ALTER TABLE p DETACH PARTITION p2",
        "INSERT INTO p2 VALUES ('after detach', 2, 6)",
        "INSERT INTO p VALUES (7, 1, 'last')",
    )

    old, new, last = {"id": 1, "zone": 1}, {"id": 1, "zone": 2}, {"id": 7, "zone": 1}
    assert pipeline.outline("p") == [
        ("c", old),
        ("d", old),
        ("tombstone", old),
        ("c", new),
        ("c", last),
    ]
    assert list(pipeline.rows("p")[2].items()) == [("id", 1), ("zone", 2), ("note", "moves")]
    assert pipeline.records("p1") == pipeline.records("p2") == []


@both_sources
def test_truncate_of_a_partitioned_table_empties_its_replay(pipeline, db):
    db.sql("""
        CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF p FOR VALUES FROM (0) TO (10);
        CREATE TABLE high PARTITION OF p FOR VALUES FROM (10) TO (20)""")
    pipeline.start()
    pipeline.ship("INSERT INTO p VALUES (1), (11)", "TRUNCATE p", "INSERT INTO p VALUES (2)")

    assert [op for op, _ in pipeline.outline("p")] == ["c", "c", "t", "c"]
    pipeline.assert_replays("p")


def test_stored_generated_column_has_its_value(pipeline, db):
    db.sql("CREATE TABLE g (id int PRIMARY KEY, q int, dbl int GENERATED ALWAYS AS (q * 2) STORED)")
    pipeline.start()
    pipeline.ship("INSERT INTO g VALUES (1, 4)", "UPDATE g SET q = 5")

    assert [row["dbl"] for row in pipeline.rows("g")] == [8, 10]


def test_virtual_column_is_left_out(pipeline, db):
    if int(db.value("SHOW server_version_num")) < 180000:
        pytest.skip("virtual columns need PostgreSQL 18")
    db.sql("CREATE TABLE g (q int, dbl int GENERATED ALWAYS AS (q * 2) VIRTUAL)")
    pipeline.start()
    pipeline.ship("INSERT INTO g VALUES (4)")

    assert pipeline.rows("g") == [{"q": 4}]
