"""Replays changes, and asks the server what the result should be."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from e2e.plugin.wire import BINARY_FORMAT, INTEGER_TYPES, UNCHANGED, Change, Op, Row
from rig.database import Database


def replay(changes: Iterable[Change]) -> dict[int, dict[int, Row]]:
    """The rows of each table, by the table's OID and the column id."""
    tables: dict[int, dict[int, Row]] = defaultdict(dict)
    for change in changes:
        if change.op == Op.MESSAGE:
            continue
        rows = tables[change.table.oid]
        if change.op == Op.TRUNCATE:
            rows.clear()
            continue
        before = {} if change.op == Op.INSERT else rows.pop((change.old or change.new)["id"])
        if change.new is not None:
            assert change.new["id"] not in rows
            rows[change.new["id"]] = {
                name: before[name] if value is UNCHANGED else value
                for name, value in change.new.items()
            }
    return tables


def _as_sent(db: Database, column: Any) -> str:
    name = f'"{column.name}"'
    if column.type_oid in INTEGER_TYPES:
        return f"{name}::int8"
    if column.format == BINARY_FORMAT:
        send = db.value("SELECT typsend::text FROM pg_type WHERE oid = %s", column.type_oid)
        return f"{send}({name})"
    # format() gives the output text, which a cast to text does not for every type.
    return f"CASE WHEN num_nonnulls({name}) = 1 THEN format('%s', {name}) END"


def table_contents(db: Database, table: Any) -> dict[int, Row]:
    """The rows that a described table has now, by id, in the form that the plugin sends."""
    names = [column.name for column in table.columns]
    values = ", ".join(_as_sent(db, column) for column in table.columns)
    source = db.value("SELECT %s::oid::regclass::text", table.oid)
    rows = (dict(zip(names, row, strict=True)) for row in db.sql(f"SELECT {values} FROM {source}"))
    return {row["id"]: row for row in rows}
