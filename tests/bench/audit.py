"""Checks that a topic holds each record of a backlog exactly once."""

import re
from array import array
from collections.abc import Sequence
from typing import Any

from bench.arena import Lane
from rig.replay import Event
from rig.topics import parse_json, scan_topic

# Every key is read. Of the values, parsing all would take longer than the whole benchmark.
_VALUE_STRIDE = 997
# Each contestant's keys end with the id.
_ID = re.compile(rb"(\d+)\D*$")
_COLUMNS = "SELECT attname FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0"


def audit(lane: Lane, op: str) -> Sequence[Sequence[int]]:
    """Returns, for each partition, the offsets of its records."""
    workload = lane.workload
    columns = [name for (name,) in lane.db.sql(_COLUMNS)]
    offsets = [array("q") for _ in range(workload.topic_partitions)]
    copies = bytearray(workload.rows + 1)
    for message in scan_topic(lane.arena.kafka, lane.topic):
        row_id = int(_ID.findall((message.key() or b"")[-14:])[0])
        copies[row_id] += 1
        offsets[message.partition() or 0].append(message.offset() or 0)
        if row_id % _VALUE_STRIDE == 1 and (value := message.value()):
            event = _event(parse_json(value), op)
            is_whole = all(event.row.get(column) is not None for column in columns)
            is_op_right = event.op == op or workload.records_per_row > 1
            if abs(event.row["id"]) != row_id or not is_op_right or not is_whole:
                raise AssertionError(f"{lane.topic} has {event} for row {row_id}")

    if wrong := workload.rows - copies.count(workload.records_per_row, 1):
        raise AssertionError(f"{lane.topic} lacks or repeats {wrong} of {workload.rows} rows")
    return offsets


def _event(value: dict[str, Any], op: str) -> Event:
    if "id" in value and "__op" not in value:
        return Event(op, value, [])
    return Event.of(value.get("payload", value))
