"""SQL on one database of a throwaway server."""

from typing import Any, Self

import psycopg

Connection = psycopg.Connection[tuple[Any, ...]]


def parse_lsn(text: str) -> int:
    high, low = text.split("/")
    return int(high, 16) << 32 | int(low, 16)


class Database:
    """Holds one autocommit connection, and opens a new one after the server has restarted."""

    def __init__(self, name: str, port: int, conninfo: str) -> None:
        self.name = name
        self.port = port
        self.conninfo = conninfo
        self._connection: Connection | None = None

    def connect(self) -> Connection:
        """A further autocommit connection, for the caller to close."""
        return psycopg.connect(
            self.conninfo, autocommit=True, client_encoding="UTF8", prepare_threshold=None
        )

    def sql(self, statements: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Returns the first statement's rows. Several statements make one transaction."""
        cursor = self._live_connection().execute(statements.encode(), parameters or None)
        return cursor.fetchall() if cursor.description is not None else []

    def value(self, query: str, *parameters: object) -> Any:
        """The only column of the only row."""
        [(value,)] = self.sql(query, *parameters)
        return value

    def copy_in(self, target: str, text: str) -> None:
        with self._live_connection().cursor().copy(f"COPY {target} FROM STDIN".encode()) as copy:
            copy.write(text)

    def wal_end(self) -> int:
        return parse_lsn(self.value("SELECT pg_current_wal_flush_lsn()::text"))

    def confirmed_lsn(self, slot: str) -> int | None:
        """The slot's confirmed_flush_lsn, or None if there is no such slot yet."""
        rows = self.sql(
            "SELECT confirmed_flush_lsn::text FROM pg_replication_slots"
            " WHERE slot_name = %s AND confirmed_flush_lsn IS NOT NULL",
            slot,
        )
        return parse_lsn(rows[0][0]) if rows else None

    def reader_pid(self, slot: str) -> int | None:
        """The process that holds the slot, if any."""
        rows = self.sql("SELECT active_pid FROM pg_replication_slots WHERE slot_name = %s", slot)
        return rows[0][0] if rows else None

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _live_connection(self) -> Connection:
        if self._connection is not None:
            try:
                # A server that went away left its last words and an end of file, in that order.
                self._connection.pgconn.consume_input()
                self._connection.pgconn.consume_input()
            except psycopg.OperationalError:
                self.close()
        if self._connection is None:
            self._connection = self.connect()
        return self._connection
