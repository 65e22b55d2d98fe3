"""Checks that a topic holds each row of a backlog exactly once."""

from array import array
from collections.abc import Sequence

from bench.arena import PARTITIONS, Lane
from rig.replay import Event
from rig.topics import parse_json, scan_topic

# Every key is read. Of the values, parsing all would take longer than the whole benchmark.
_VALUE_STRIDE = 997


def audit(lane: Lane, rows: int, op: str) -> Sequence[Sequence[int]]:
    """Returns, for each partition, the offsets of its rows."""
    columns = parse_json(lane.db.value("SELECT row_to_json(t)::text FROM t LIMIT 1")).keys()
    offsets = [array("q") for _ in range(PARTITIONS)]
    copies = bytearray(rows + 1)
    for message in scan_topic(lane.arena.kafka, lane.topic):
        row_id = int((message.key() or b"").removeprefix(b'{"id":').removesuffix(b"}"))
        copies[row_id] += 1
        offsets[message.partition() or 0].append(message.offset() or 0)
        if row_id % _VALUE_STRIDE == 1:
            event = Event.of(parse_json(message.value() or b""))
            is_whole = all(event.row.get(column) is not None for column in columns)
            if (event.op, event.row["id"]) != (op, row_id) or not is_whole:
                raise AssertionError(f"{lane.topic} has {event} for row {row_id}")

    once, missing = copies.count(1, 1), copies.count(0, 1)
    if once != rows:
        repeated = rows - once - missing
        raise AssertionError(f"{lane.topic} lacks {missing} of {rows} rows and repeats {repeated}")
    return offsets
