"""Reads a slot in both ways that the server offers: through SQL, and as a stream."""

import select
import struct
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import psycopg
from psycopg import pq

from e2e.plugin.wire import Op, Received, RowMessage
from rig.database import Database, parse_lsn
from rig.waiting import wait_until

# Keyword arguments stand for options: exclude_tables is exclude-tables.
Options = Mapping[str, object]
BATCH = {"batch_protocol": 1}


def option_pairs(options: Options) -> list[tuple[str, str]]:
    return [(name.replace("_", "-"), str(value)) for name, value in options.items()]


class Stream:
    """A replication connection. It confirms only what it is told to."""

    def __init__(self, db: Database, slot: str, options: Options) -> None:
        self._connection = pq.PGconn.connect(
            f"{db.conninfo} replication=database client_encoding=UTF8".encode()
        )
        self._confirmed = 0
        self.keepalive_lsn = 0
        self.received = Received()
        quoted = ", ".join(
            f""""{name}" '{value.replace("'", "''")}'""" for name, value in option_pairs(options)
        )
        command = f"START_REPLICATION SLOT {slot} LOGICAL 0/0 {f'({quoted})' if quoted else ''}"
        result = self._connection.exec_(command.encode())
        if result.status != pq.ExecStatus.COPY_BOTH:
            self.close()
            raise psycopg.errors.error_from_result(result)
        self.pid = self._connection.backend_pid

    def close(self) -> None:
        self._connection.finish()

    def confirm(self, lsn: int) -> None:
        self._confirmed = max(self._confirmed, lsn)
        # With a position of 0 the server would take the reader for one that never confirms.
        position = max(self._confirmed, 1)
        self._connection.put_copy_data(
            struct.pack(">cQQQq?", b"r", position, position, 0, 0, False)
        )
        self._connection.flush()

    def writes(
        self, done: Callable[[], object], timeout_s: float = 60
    ) -> Iterator[tuple[int, bytes]]:
        """Yields the LSN and payload of each write, until done() is true."""
        deadline = time.monotonic() + timeout_s
        while not done():
            size, data = self._connection.get_copy_data(1)
            if size < 0:
                raise psycopg.errors.error_from_result(self._connection.get_result())
            if size == 0:
                if time.monotonic() > deadline:
                    raise TimeoutError("the stream did not bring what was expected")
                select.select([self._connection.socket], [], [], 0.05)
                self._connection.consume_input()
            elif data[:1] == b"w":
                yield struct.unpack_from(">Q", data, 1)[0], bytes(data[25:])
            else:
                self.keepalive_lsn, _, wants_reply = struct.unpack_from(">Qq?", data, 1)
                if wants_reply:
                    self.confirm(0)

    def read_until(self, done: Callable[[Received], object]) -> Received:
        """For the batch protocol."""
        for _, payload in self.writes(lambda: done(self.received)):
            self.received.add(payload)
        return self.received

    def read_to(self, lsn: int) -> Received:
        """For the batch protocol."""
        return self.read_until(lambda received: received.progress >= lsn)

    def writes_to(self, lsn: int) -> list[tuple[int, bytes]]:
        """For the row protocol, where a keepalive follows all that came before its LSN."""
        return list(self.writes(lambda: self.keepalive_lsn >= lsn))


class Slot:
    """Reading does not move it, so the same changes can be read in several ways."""

    def __init__(self, db: Database, name: str | None = None, plugin: str = "pgsluice") -> None:
        self.db = db
        self.name = name or db.name
        self._streams: list[Stream] = []
        db.sql("SELECT pg_create_logical_replication_slot(%s, %s)", self.name, plugin)

    def flushed_end(self) -> int:
        """An LSN after all that has been written, which a commit makes readable."""
        self.db.sql("SELECT pg_current_xact_id(), pg_create_restore_point('flush')")
        return self.db.wal_end()

    def peek(self, **options: object) -> list[tuple[int, bytes]]:
        rows = self.db.sql(
            "SELECT lsn::text, data"
            " FROM pg_logical_slot_peek_binary_changes(%s, NULL, NULL, VARIADIC %s::text[])",
            self.name,
            [part for pair in option_pairs(options) for part in pair],
        )
        return [(parse_lsn(lsn), data) for lsn, data in rows]

    def batches(self, **options: object) -> Received:
        return Received.of(data for _, data in self.peek(**BATCH, **options))

    def messages(self, **options: object) -> list[Any]:
        """Every RowMessage."""
        return [RowMessage.FromString(data) for _, data in self.peek(**options)]

    def row_messages(self, **options: object) -> list[Any]:
        """Every RowMessage but BEGIN and COMMIT."""
        return [m for m in self.messages(**options) if m.op not in (Op.BEGIN, Op.COMMIT)]

    def stream(self, **options: object) -> Stream:
        """Ends the previous stream, and starts another."""
        self.release()
        self._streams.append(Stream(self.db, self.name, options))
        return self._streams[-1]

    def streamed_batches(self, **options: object) -> Received:
        end = self.flushed_end()
        received = self.stream(**BATCH, **options).read_to(end)
        self.release()
        return received

    def streamed_writes(self, **options: object) -> list[tuple[int, bytes]]:
        end = self.flushed_end()
        writes = self.stream(**options).writes_to(end)
        self.release()
        return writes

    def release(self) -> None:
        if self._streams:
            self._streams.pop().close()
            wait_until(lambda: self.db.reader_pid(self.name) is None, "the slot", interval_s=0.002)

    def skip_to_end(self) -> None:
        self.db.sql("SELECT pg_replication_slot_advance(%s, pg_current_wal_flush_lsn())", self.name)

    def set_option(self, name: str, value: str) -> None:
        self.db.sql("SELECT pgsluice.set_option(%s, %s, %s)", self.name, name, value)
