"""Checks that a topic holds each record of a backlog exactly once."""

import re
from array import array
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer

from bench.arena import Lane
from rig.replay import Event
from rig.topics import parse_json, scan_topic

# Every key is read. Of the values, parsing all would take longer than the whole benchmark.
_VALUE_STRIDE = 997
# Each contestant's keys in JSON end with the id.
_ID = re.compile(rb"(\d+)\D*$")
_COLUMNS = "SELECT attname FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0"
_AVRO_MAGIC = 0
_AVRO_HEADER_BYTES = 5


def audit(lane: Lane, op: str) -> Sequence[Sequence[int]]:
    """Returns, for each partition, the offsets of its records."""
    workload, kafka = lane.workload, lane.arena.kafka
    columns = [name for (name,) in lane.db.sql(_COLUMNS)]
    offsets = [array("q") for _ in range(workload.topic_partitions)]
    copies = bytearray(workload.rows + 1)
    for message in scan_topic(kafka, lane.topic):
        row_id = _id_in(message.key() or b"")
        copies[row_id] += 1
        offsets[message.partition() or 0].append(message.offset() or 0)
        if row_id % _VALUE_STRIDE == 1 and (value := message.value()):
            event = _event(_parse(lane, value), op)
            is_whole = all(event.row.get(column) is not None for column in columns)
            is_op_right = event.op == op or workload.records_per_row > 1
            if abs(event.row["id"]) != row_id or not is_op_right or not is_whole:
                raise AssertionError(f"{lane.topic} has {event} for row {row_id}")

    if wrong := workload.rows - copies.count(workload.records_per_row, 1):
        raise AssertionError(f"{lane.topic} lacks or repeats {wrong} of {workload.rows} rows")
    for table in workload.side_tables:
        topic = f"{lane.name}.public.{table}"
        if (count := sum(1 for _ in scan_topic(kafka, topic))) != workload.rows:
            raise AssertionError(f"{topic} has {count} records for {workload.rows} changes")
    return offsets


def _id_in(key: bytes) -> int:
    if key[0] != _AVRO_MAGIC:
        return int(_ID.findall(key[-14:])[0])
    zigzag = sum((byte & 0x7F) << 7 * n for n, byte in enumerate(key[_AVRO_HEADER_BYTES:]))
    return (zigzag + 1) // 2


def _parse(lane: Lane, value: bytes) -> Any:
    if value[0] != _AVRO_MAGIC:
        return parse_json(value)
    return _avro_reader(lane.access.shipper["registry.url"])(value)


@cache
def _avro_reader(url: str) -> Callable[[bytes], Any]:
    client = SchemaRegistryClient({"url": url})
    reader: Callable[[bytes], Any] = AvroDeserializer(
        client, conf={"subject.name.strategy.type": "TOPIC"}
    )
    return reader


def _event(value: dict[str, Any], op: str) -> Event:
    if "id" in value and "__op" not in value:
        return Event(op, value, [])
    return Event.of(value.get("payload", value))
