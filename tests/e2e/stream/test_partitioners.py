"""Which partition a row goes to, checked against the thing that each partitioner imitates."""

import pytest

from e2e.stream.sources import pgoutput_is_slow
from rig.java import java
from rig.process import run_tool
from rig.topics import read_topic

PARTITIONS = 6


def placement(records, column="id"):
    return {record.key[column]: record.partition for record in records}


def start_with(pipeline, partitioner, *tables):
    for table in tables:
        pipeline.kafka.create_topic(pipeline.topic(table), PARTITIONS)
    pipeline.start({"kafka.partitioner": partitioner})


def test_default_placement_is_that_of_kafkas_java_producer(pipeline, kafka):
    pipeline.db.sql("CREATE TABLE k (id text PRIMARY KEY)")
    start_with(pipeline, None, "k")
    # Every length modulo 4, with bytes above 127 in the tail, where ports of murmur2 go wrong.
    pipeline.ship("INSERT INTO k SELECT g || repeat('é', g % 4) FROM generate_series(1, 1000) g")
    ours = pipeline.records("k")

    reference = f"{pipeline.name}-java"
    kafka.create_topic(reference, PARTITIONS)
    producer = java(
        "org.apache.kafka.tools.ConsoleProducer",
        *("--bootstrap-server", kafka.bootstrap, "--topic", reference),
        *("--reader-property", "parse.key=true"),
    )
    run_tool(producer, stdin="".join(f"{record.key_bytes.decode()}\t0\n" for record in ours))

    assert len(ours) == 1000
    assert placement(ours) == placement(read_topic(kafka, reference))


@pytest.mark.parametrize("key_type", ["bigint", "text"])
@pgoutput_is_slow
def test_pg_hash_bytes_places_rows_as_hashtext_does(pipeline, db, key_type):
    db.sql(f"CREATE TABLE k (id {key_type} PRIMARY KEY)")
    start_with(pipeline, "pg_hash_bytes", "k")
    pipeline.ship("INSERT INTO k SELECT g * 1000003 FROM generate_series(-200, 200) g")

    expected = db.sql(f"SELECT id, (hashtext(id::text) & 4294967295) % {PARTITIONS} FROM k")
    assert placement(pipeline.records("k")) == dict(expected)


@pytest.mark.parametrize("hashed", ["id", "tenant", "tenant, id"])
@pgoutput_is_slow
def test_pg_partition_mirrors_a_hash_partitioned_table(pipeline, db, hashed):
    db.sql(f"""CREATE TABLE h (id bigint, tenant text, PRIMARY KEY (id, tenant))
               PARTITION BY HASH ({hashed})""")
    for number in range(PARTITIONS):
        db.sql(f"""CREATE TABLE h{number} PARTITION OF h
                   FOR VALUES WITH (MODULUS {PARTITIONS}, REMAINDER {number})""")
    start_with(pipeline, "pg_partition", "h")
    pipeline.ship("INSERT INTO h SELECT g, 'tenant ' || g % 50 FROM generate_series(-200, 200) g")

    expected = db.sql("SELECT id, right(tableoid::regclass::text, 1)::int FROM h")
    assert placement(pipeline.records("h")) == dict(expected)


@pytest.mark.usefixtures("table_t")
@pytest.mark.parametrize("partitioner", ["murmur2", "pg_hash_bytes", "pg_partition"])
@pgoutput_is_slow
def test_all_records_of_a_key_share_a_partition(pipeline, partitioner):
    start_with(pipeline, partitioner, "t")
    pipeline.ship(
        "INSERT INTO t SELECT g, 'a' FROM generate_series(1, 100) g",
        "UPDATE t SET id = id + 1000",
        "UPDATE t SET v = 'b'",
        "DELETE FROM t WHERE id % 2 = 0",
    )

    records = pipeline.records("t")
    assert len({(record.key_bytes, record.partition) for record in records}) == 200
    assert sum(record.value is None for record in records) == 100 + 50
    assert {record.partition for record in records} == set(range(PARTITIONS))
    pipeline.assert_replays("t")
