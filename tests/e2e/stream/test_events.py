"""Routes, skipped operations, heartbeats, transaction records, logical messages and the outbox."""

import base64
import json

import pytest

from e2e.stream.sources import both_sources, pgoutput_is_slow
from rig.topics import read_topic
from rig.waiting import wait_until

pytestmark = pytest.mark.usefixtures("table_t")


def topic_of(pipeline, suffix):
    return read_topic(pipeline.kafka, f"{pipeline.name}.{suffix}")


def test_routes_merge_tables_and_skipped_operations_are_counted(pipeline, db):
    db.sql("CREATE TABLE t_2 (id bigint PRIMARY KEY)")
    pipeline.start(
        {
            "events.routes": [r"(\w+)\.public\.([a-z]+)(_\d+)? -> $1.all.$2"],
            "events.skip": ["update", "delete"],
            "events.truncates": "skip",
        }
    )
    pipeline.ship(
        "INSERT INTO t VALUES (1); UPDATE t SET v = 'x'; UPDATE t SET id = 2; DELETE FROM t",
        "TRUNCATE t; INSERT INTO t_2 VALUES (3)",
    )
    records = topic_of(pipeline, "all.t")
    assert sorted((record.key["id"], record.value["op"]) for record in records) == [
        (1, "c"),
        (2, "c"),
        (3, "c"),
    ]
    assert pipeline.topic("t") not in pipeline.kafka.topics()


def test_heartbeats_come_while_idle_and_run_their_query(either_mode, db):
    either_mode.start(
        {
            "heartbeat.interval_ms": 50,
            "heartbeat.query": "INSERT INTO t SELECT count(*) FROM t",
        }
    )
    topic = f"__debezium-heartbeat.{either_mode.name}"
    wait_until(lambda: len(either_mode.records("t")) >= 3, "three runs of the query")
    beats = read_topic(either_mode.kafka, topic)
    assert len(beats) >= 3
    assert {(beat.partition, beat.key["serverName"]) for beat in beats} == {(0, either_mode.name)}
    assert beats[0].value["ts_ms"] + 50 <= beats[1].value["ts_ms"]


@pgoutput_is_slow
def test_transaction_records_count_events_across_a_kill(pipeline, db):
    db.sql("CREATE TABLE u (id int PRIMARY KEY)")
    pipeline.start({"events.transactions": True, "events.skip": ["update"]})
    db.sql("""INSERT INTO u VALUES (1); UPDATE u SET id = 2;
              INSERT INTO t SELECT generate_series(1, 20000)""")
    wait_until(lambda: pipeline.topic("t") in pipeline.kafka.topics(), "the first rows")
    pipeline.shipper.kill()
    pipeline.start()
    pipeline.ship("UPDATE t SET v = '' WHERE id = 1", "DELETE FROM u")

    values = [record.value for record in topic_of(pipeline, "transaction")]
    values.sort(key=lambda value: (int(value["id"].split(":")[0]), value["status"]))
    assert [(value["status"], value["event_count"]) for value in values] == [
        ("BEGIN", None),
        ("END", 20003),
        ("BEGIN", None),
        ("END", 1),
    ]
    assert sorted(values[1]["data_collections"], key=lambda table: table["event_count"]) == [
        {"data_collection": "public.u", "event_count": 3},
        {"data_collection": "public.t", "event_count": 20000},
    ]
    places = [(record.key["id"], record.value["transaction"]) for record in pipeline.records("t")]
    assert sorted((key, at["total_order"], at["data_collection_order"]) for key, at in places) == [
        (key, key + 3, key) for key in range(1, 20001)
    ]


@both_sources
def test_logical_messages_arrive_once_and_in_order(pipeline, db):
    def emit(transactional, prefix, content):
        return f"SELECT pg_logical_emit_message({transactional}, '{prefix}', '{content}');"

    pipeline.start({"events.include_messages": ["app*"], "events.exclude_messages": ["app.x"]})
    pipeline.ship(
        emit(True, "app", "1") + emit(True, "app.x", "no") + emit(True, "other", "no"),
        "BEGIN;" + emit(True, "app", "no") + emit(False, "app", "2") + "ROLLBACK",
        emit(False, "app", "3") + emit(True, "app", "4") + "INSERT INTO t VALUES (1)",
    )
    pipeline.shipper.kill()
    pipeline.start()
    pipeline.ship(emit(False, "app", "5") + "INSERT INTO t VALUES (2)")

    records = topic_of(pipeline, "message")
    contents = [base64.b64decode(record.value["message"]["content"]) for record in records]
    assert contents == [b"1", b"2", b"3", b"4", b"5"]
    assert [record.key for record in records] == [{"prefix": "app"}] * 5
    assert [record.value["source"]["txId"] is None for record in records] == [
        False,
        True,
        True,
        False,
        True,
    ]
    pipeline.assert_replays("t")


@pgoutput_is_slow
def test_outbox_events_from_a_table_and_from_messages_share_their_place(pipeline, db):
    db.sql("""CREATE TABLE outbox (
        id uuid PRIMARY KEY, aggregatetype text, aggregateid int, payload jsonb)""")
    pipeline.start(
        {
            "outbox.tables": ["public.outbox"],
            "outbox.messages": ["outbox"],
            "outbox.topic": f"{pipeline.name}.{{}}",
            "kafka.partitioner": "pg_hash_bytes",
        }
    )
    uuid = "00000000-0000-0000-0000-00000000000"
    insert = f"INSERT INTO outbox SELECT '{uuid}{{0}}', 'order', 7, json_build_object('n', {{0}})"
    message = {"id": "m", "aggregatetype": "order", "aggregateid": 7, "payload": {"n": 3}}
    pipeline.ship(
        *(insert.format(n) for n in (1, 2)),
        "UPDATE outbox SET payload = NULL; DELETE FROM outbox; TRUNCATE outbox",
        f"SELECT pg_logical_emit_message(true, 'outbox', '{json.dumps(message)}')",
    )
    records = topic_of(pipeline, "order")
    assert [
        (record.key_bytes, record.value, record.headers["id"].decode()) for record in records
    ] == [
        (b"7", {"n": 1}, f"{uuid}1"),
        (b"7", {"n": 2}, f"{uuid}2"),
        (b"7", {"n": 3}, "m"),
    ]
    assert len({record.partition for record in records}) == 1
    assert pipeline.topic("outbox") not in pipeline.kafka.topics()
