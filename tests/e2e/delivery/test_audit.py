"""The audit that the other tests rely on finds each kind of fault."""

import json

import pytest

from e2e.delivery.marks import redis_only
from rig.checkpoint import write_record
from rig.history import audit

HISTORY = {1: [0, 1, 2, "d", "tombstone"]}


def record(step, partition=0, key=1):
    event = {"op": "d"} if step == "d" else {"op": "u", "after": {"version": step}}
    return partition, json.dumps({"id": key}), None if step == "tombstone" else json.dumps(event)


def counts(result):
    return result.lost, result.repeated, result.out_of_order, result.invented


@pytest.mark.parametrize(
    ("steps", "found"),
    [
        ([0, 1, 2, "d", "tombstone"], (0, 0, 0, 0)),
        ([0, 2, "d"], (2, 0, 0, 0)),
        ([], (5, 0, 0, 0)),
        ([0, 1, 0, 1, 2, "d", "tombstone"], (0, 2, 0, 0)),
        ([0, 2, 1, "tombstone", "d"], (0, 0, 2, 0)),
        ([0, 1, 2, 3, "d", "tombstone"], (0, 0, 0, 1)),
    ],
)
def test_each_kind_of_fault_is_counted(steps, found):
    assert counts(audit(HISTORY, map(record, steps))) == found


def test_a_key_that_was_never_committed_is_invented():
    assert counts(audit({}, [record(0, key=7)])) == (0, 0, 0, 1)


@pytest.mark.parametrize(("partitions", "out_of_order"), [([1, 1, 0], 0), ([0, 1, 0], 1)])
def test_a_key_may_move_to_another_partition_but_not_back(partitions, out_of_order):
    result = audit({1: [0, 1, 2]}, map(record, range(3), partitions, strict=True))
    assert counts(result) == (0, 0, out_of_order, 0)


@redis_only
def test_a_real_topic_with_a_missing_and_a_doubled_record_fails(stream, kafka):
    stream.start_script("if fields.id ~= 2 then return { [topic] = 0 } end")
    stream.ship(stream.insert(3))
    first = stream.records("t")[0]
    write_record(kafka, stream.topic("t"), first.key_bytes, first.value_bytes, first.headers)

    with pytest.raises(AssertionError, match="1 lost, 1 repeated, 0 out of order"):
        stream.assert_exact()
