"""Rebuilding a table from its topic, as a strict consumer would."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from rig.database import Database
from rig.topics import Record, parse_json

Row = dict[str, Any]


@dataclass(frozen=True)
class Event:
    """What a record says, whichever envelope it has."""

    op: str
    row: Row
    unchanged: list[str]

    @staticmethod
    def of(value: Row) -> Event:
        if "__op" in value:
            row = {name: field for name, field in value.items() if not name.startswith("__")}
            return Event(value["__op"], row, value.get("__unchanged", []))
        row = value.get("after") or value.get("before") or {}
        return Event(value["op"], row, value.get("unchanged", []))


def replay(records: Iterable[Record]) -> list[Row]:
    """The rows that the records leave, sorted.

    Each partition is replayed alone, so a key that changes partition fails, as does an insert of
    a row that exists, or an update or delete of one that does not.
    """
    partitions: dict[int, dict[object, Row]] = {}
    for record in records:
        if record.value is not None:
            _apply(record, partitions.setdefault(record.partition, {}))
    return _sorted(row for rows in partitions.values() for row in rows.values())


def table_rows(db: Database, table: str) -> list[Row]:
    """The table's rows, sorted. Comparable with replay() for integers, text and timestamps."""
    rows = db.sql(f"SELECT row_to_json(whole_row)::text FROM {table} whole_row")
    return _sorted(parse_json(text) for (text,) in rows)


def _apply(record: Record, rows: dict[object, Row]) -> None:
    event = Event.of(record.value)
    if event.op == "t":
        rows.clear()
        return
    key = record.offset if record.key_bytes is None else record.key_bytes
    if (key in rows) != (event.op in ("u", "d")):
        raise AssertionError(f"{record} does not follow from the records before it")
    if event.op == "d":
        del rows[key]
    elif event.op == "u":
        rows[key] = event.row | {name: rows[key][name] for name in event.unchanged}
    else:
        rows[key] = event.row


def _sorted(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: repr(sorted(row.items())))
