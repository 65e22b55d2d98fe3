"""The replay that other tests rely on notices what it is there to notice."""

import json

import pytest

from rig.replay import replay
from rig.topics import Record


def records(*changes):
    return [
        Record(partition, offset, b"%d" % key, json.dumps({"__op": op, "id": key}).encode(), {})
        for offset, (partition, op, key) in enumerate(changes)
    ]


def test_truncate_empties_only_its_own_partition():
    assert replay(records((0, "c", 1), (1, "c", 2), (0, "t", 0))) == [{"id": 2}]


@pytest.mark.parametrize(
    "changes",
    [
        [(0, "c", 1), (0, "c", 1)],
        [(0, "u", 1)],
        [(0, "c", 1), (0, "d", 1), (0, "d", 1)],
        [(0, "c", 1), (1, "u", 1)],
    ],
    ids=["repeated insert", "lost insert", "repeated delete", "key on two partitions"],
)
def test_impossible_history_is_rejected(changes):
    with pytest.raises(AssertionError, match="does not follow"):
        replay(records(*changes))
