"""The mirror that the other tests rely on notices what it is there to notice."""

import json

import pytest

from rig.mirror import Mirror


def mirror_of(*changes):
    """Each change is an op, a version and any further fields, all for the row with id 1."""
    mirror = Mirror()
    for number, (op, version, *fields) in enumerate(changes):
        value = {"__op": op, "id": 1, "version": version, **dict(fields)}
        place = "copy:1" if op == "r" else "0/1:0/1:0"
        identity = f"1;1;slot;{place};{number}".encode()
        mirror.apply(0, b'{"id":1}', json.dumps(value).encode(), identity)
    return mirror


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ([("u", 1), ("r", 0)], "follows a newer change"),
        ([("d", None), ("r", 0)], "follows a newer change"),
        ([("u", 1), ("d", None), ("r", 1)], "follows a newer change"),
        ([("r", 0), ("r", 0)], "copied twice"),
        ([("u", 2), ("u", 1)], "out of order"),
    ],
)
def test_impossible_history_is_rejected(changes, complaint):
    with pytest.raises(AssertionError, match=complaint):
        mirror_of(*changes)


def test_repeated_identity_is_rejected():
    mirror = Mirror()
    mirror.apply(0, b"1", None, b"same")
    with pytest.raises(AssertionError, match="repeated"):
        mirror.apply(1, b"2", None, b"same")


def test_mirror_differs_from_the_table_until_it_has_every_column(db):
    db.sql("CREATE TABLE t AS SELECT 1 AS id, 1 AS version, 'long' AS body")
    update, body = ("u", 1, ("__unchanged", ["body"])), ("body", "long")

    for history in ([], [update], [("r", 0, body)], [("r", 0, body), update, ("d", None)]):
        with pytest.raises(AssertionError, match="lacks 1 rows"):
            mirror_of(*history).assert_equals(db, "t")
    mirror_of(("r", 0, body), update).assert_equals(db, "t")
    mirror_of(update, ("r", 1, body)).assert_equals(db, "t")
    db.sql("DELETE FROM t")
    with pytest.raises(AssertionError, match="has 1 that"):
        mirror_of(("r", 1, body)).assert_equals(db, "t")
