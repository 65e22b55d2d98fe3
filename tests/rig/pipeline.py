"""One database, one shipper and its topics, as a test drives them."""

import re
from dataclasses import dataclass
from typing import Any

from rig.database import Database, parse_lsn
from rig.kafka import Kafka
from rig.redis_server import Redis
from rig.replay import Event, Row, replay, table_rows
from rig.sandbox import Sandbox
from rig.shipper import ExitCode, Settings, minimal_settings
from rig.topics import Record, read_topic

_LSN = "[0-9A-F]+/[0-9A-F]+"
_POSITION = re.compile(rf"({_LSN}):{_LSN}:\d+")


@dataclass(frozen=True)
class Stop:
    """How the shipper reported a change that it cannot deliver."""

    message: str
    position: str


class Pipeline:
    """name is both the slot and the topic prefix. Without redis, it uses Kafka transactions."""

    def __init__(
        self, sandbox: Sandbox, name: str, db: Database, kafka: Kafka, redis: Redis | None
    ) -> None:
        self.name = name
        self.db = db
        self.kafka = kafka
        self.redis = redis
        # With syncstatus, the slot shows at once how far delivery has come.
        settings = minimal_settings(name, db, kafka, redis) | {"syncstatus": True}
        self.shipper = sandbox.shipper(settings)

    def configure(self, settings: Settings | None) -> None:
        self.shipper.settings.update(settings or {})

    def start(self, settings: Settings | None = None) -> None:
        self.configure(settings)
        self.shipper.start()

    def start_script(self, statements: str, settings: Settings | None = None) -> None:
        """Starts with statements as the body of Process. In them, `topic` is table t's topic."""
        script = f"""local topic = "{self.topic("t")}"
            function Process(op, table, fields, extra, meta) {statements} end"""
        self.start({"script.body": script} | (settings or {}))

    def stop(self) -> None:
        assert self.shipper.stop() == ExitCode.CLEAN, self.shipper.log()

    def ship(self, *transactions: str, timeout_s: float = 30) -> None:
        """Commits each, and waits until the shipper has dealt with them all.

        A shipper may take 10 s to report progress that brought it no record. So it is quicker if
        the last transaction makes one.
        """
        for transaction in transactions:
            self.db.sql(transaction)
        end = self.db.wal_end()
        self.shipper.wait_for(
            lambda: (self.confirmed_lsn() or 0) >= end, "the slot to be confirmed", timeout_s, 0.005
        )

    def confirmed_lsn(self) -> int | None:
        return self.db.confirmed_lsn(self.name)

    def topic(self, table: str, schema: str = "public") -> str:
        return f"{self.name}.{schema}.{table}"

    def records(self, table: str, schema: str = "public") -> list[Record]:
        return read_topic(self.kafka, self.topic(table, schema))

    def rows(self, table: str) -> list[Row]:
        """The row in each record that is not a tombstone: the new one, or a delete's old one."""
        return [Event.of(record.value).row for record in self.records(table) if record.value]

    def outline(self, table: str) -> list[tuple[str, Any]]:
        """Each record's op, or "tombstone", and its key."""
        return [
            (Event.of(record.value).op if record.value else "tombstone", record.key)
            for record in self.records(table)
        ]

    def assert_replays(self, table: str) -> None:
        assert replay(self.records(table)) == table_rows(self.db, table)

    def refusal(self, code: ExitCode, settings: Settings | None = None, *command: str) -> str:
        """Runs a shipper that must exit with code and leave the slot alone. Returns its message."""
        self.configure(settings)
        before = self.confirmed_lsn()
        assert self.shipper.run_to_end(*(command or ["run"])) == code, self.shipper.log()
        assert self.confirmed_lsn() == before
        return self.shipper.error()

    def stop_at(self, transaction: str, code: ExitCode = ExitCode.UNDELIVERABLE) -> Stop:
        """Commits a change that must stop the running shipper, with the slot still before it."""
        self.db.sql(transaction)
        assert self.shipper.wait() == code, self.shipper.log()
        message = self.shipper.error()
        position = _POSITION.search(message)
        assert position, message
        confirmed = self.confirmed_lsn()
        assert confirmed is not None
        assert confirmed <= parse_lsn(position[1])
        return Stop(message, position[0])
