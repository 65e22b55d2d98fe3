"""The plugin's messages, parsed as docs/wire.md describes and checked against its rules."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, IntEnum, IntFlag
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from rig import paths


def _message_classes(*names: str) -> list[Any]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "descriptors")
        source = paths.CHECKOUT / "proto"
        subprocess.run(["protoc", f"-I{source}", f"-o{output}", "pgsluice.proto"], check=True)
        [file] = descriptor_pb2.FileDescriptorSet.FromString(output.read_bytes()).file
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return [
        message_factory.GetMessageClass(pool.FindMessageTypeByName(f"pgsluice.{name}"))
        for name in names
    ]


RowMessage, Batch = _message_classes("RowMessage", "Batch")


class Op(IntEnum):
    INSERT = 0
    UPDATE = 1
    DELETE = 2
    BEGIN = 3
    COMMIT = 4
    TRUNCATE = 5
    MESSAGE = 6


class Flag(IntFlag):
    OLD_ROW = 1
    NEW_ROW = 2
    OLD_HASH = 4
    NEW_HASH = 8
    OLD_PARTITION_HASH = 16
    NEW_PARTITION_HASH = 32
    TOO_LARGE = 64


class Absent(Enum):
    UNCHANGED = 1
    UNLOGGED = 2


UNCHANGED, UNLOGGED = Absent
BINARY_FORMAT = 1
INTEGER_TYPES = {20, 21, 23}
_FIRST_BYTES_CODE = 3

# Text is str, an integer is int, and any other binary value, or text with no UTF-8 form, is bytes.
Row = dict[str, Any]
Hints = tuple[int | None, int | None]


@dataclass
class Transaction:
    commit_lsn: int
    commit_time: int
    xid: int


@dataclass
class Change:
    transaction: Transaction
    lsn: int
    lsn_index: int
    op: Op
    too_large: bool
    table: Any = None
    old: Row | None = None
    new: Row | None = None
    old_hints: Hints = (None, None)
    new_hints: Hints = (None, None)
    message: tuple[str | bytes, bytes] | None = None

    @property
    def position(self) -> tuple[int, int, int]:
        return self.transaction.commit_lsn, self.lsn, self.lsn_index

    @property
    def name(self) -> str:
        return f"{self.table.schema}.{self.table.name}"

    @property
    def key_names(self) -> list[str]:
        return [self.table.columns[index].name for index in self.table.key]


class _Values:
    def __init__(self, batch: Any) -> None:
        self._codes = enumerate(batch.value_codes)
        self._bytes = batch.values
        self._offset = 0
        self._unconverted = set(batch.unconverted_values)

    def take(self, is_text: bool) -> Any:
        index, code = next(self._codes)
        if code < _FIRST_BYTES_CODE:
            return Absent(code) if code else None
        start, self._offset = self._offset, self._offset + code - _FIRST_BYTES_CODE
        value = self._bytes[start : self._offset]
        return value.decode() if is_text and index not in self._unconverted else value

    def take_row(self, table: Any) -> Row:
        row = {}
        for column in table.columns:
            value = self.take(column.format != BINARY_FORMAT)
            if column.type_oid in INTEGER_TYPES and isinstance(value, bytes):
                value = int.from_bytes(value, "big", signed=True)
            row[column.name] = value
        return row

    def is_used_up(self) -> bool:
        return self._offset == len(self._bytes) and next(self._codes, None) is None


@dataclass
class Received:
    """All that one connection, or one call of an SQL function, has sent in the batch protocol."""

    batches: list[Any] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    transactions: list[Transaction] = field(default_factory=list)
    tables: dict[int, Any] = field(default_factory=dict)
    descriptions: list[Any] = field(default_factory=list)
    progress: int = 0
    filtered: int = 0

    @classmethod
    def of(cls, payloads: Iterable[bytes]) -> Received:
        received = cls()
        for payload in payloads:
            received.add(payload)
        return received

    def add(self, payload: bytes) -> None:
        batch = Batch.FromString(payload)
        self.batches.append(batch)
        for table in batch.tables:
            assert table.id not in self.tables, "a table id was used again"
            self.tables[table.id] = table
            self.descriptions.append(table)
        for change in self._changes_of(batch):
            assert change.transaction.commit_lsn >= self.progress, "a marker passed a change"
            assert not self.changes or change.position > self.changes[-1].position
            self.changes.append(change)
        for table_id in batch.retired_table_ids:
            assert self.tables[table_id] is not None
            self.tables[table_id] = None
        self.progress = max(self.progress, batch.progress_lsn)
        self.filtered += batch.filtered_changes

    def rows(self) -> list[Row | None]:
        return [change.new for change in self.changes]

    def summary(self) -> list[tuple[str, str]]:
        return [(change.op.name, change.name) for change in self.changes]

    def _owners(self, batch: Any) -> Iterator[Transaction]:
        entries = zip(batch.commit_lsns, batch.commit_times, batch.xids, strict=True)
        for entry, count in zip(entries, batch.change_counts, strict=True):
            transaction = Transaction(*entry)
            if transaction not in self.transactions[-1:]:
                self.transactions.append(transaction)
            yield from [transaction] * count

    def _changes_of(self, batch: Any) -> Iterator[Change]:
        values = _Values(batch)
        hashes, partition_hashes = iter(batch.hashes), iter(batch.partition_hashes)

        def take_hints(flags: int) -> Hints:
            return (
                next(hashes) if flags & Flag.OLD_HASH.value else None,
                next(partition_hashes) if flags & Flag.OLD_PARTITION_HASH.value else None,
            )

        arrays = (batch.lsns, batch.lsn_indexes, batch.ops, batch.flags, batch.table_ids)
        for owner, lsn, index, op, flags, table_id in zip(
            self._owners(batch), *arrays, strict=True
        ):
            change = Change(owner, lsn, index, Op(op), bool(flags & Flag.TOO_LARGE.value))
            if op != Op.MESSAGE:
                change.table = self.tables[table_id]
                assert change.table is not None, "a change names a retired table"
            elif not change.too_large:
                change.message = values.take(is_text=True), values.take(is_text=False)
            if flags & Flag.OLD_ROW.value:
                change.old, change.old_hints = values.take_row(change.table), take_hints(flags)
            if flags & Flag.NEW_ROW.value:
                change.new, change.new_hints = values.take_row(change.table), take_hints(flags >> 1)
            yield change
        assert values.is_used_up()
        assert next(hashes, None) is None
        assert next(partition_hashes, None) is None


def datum_value(datum: Any) -> Any:
    member = datum.WhichOneof("datum")
    if member == "datum_missing":
        return UNCHANGED
    if member is None:
        return UNLOGGED if datum.unavailable else None
    return getattr(datum, member)


def tuple_values(datums: Iterable[Any]) -> Row:
    """One tuple of a RowMessage."""
    return {datum.column_name: datum_value(datum) for datum in datums}
