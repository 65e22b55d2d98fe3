"""A pipeline that copies its tables as well as streaming them."""

from rig.database import Database
from rig.kafka import Isolation, Kafka
from rig.mirror import Mirror
from rig.pipeline import Pipeline
from rig.redis_server import Redis
from rig.replay import Event
from rig.sandbox import Sandbox
from rig.shipper import ExitCode, Settings, Shipper
from rig.topics import Record, scan_topic

ALL_DONE = "all copies are done"

# A table of this size, copied at this pace, leaves a test seconds to act in mid-copy.
PACED_ROWS = 300
_PACE: Settings = {"snapshot.max_rows_per_second": 150, "snapshot.max_chunk_rows": 10}


class CopyingPipeline(Pipeline):
    def __init__(
        self,
        sandbox: Sandbox,
        name: str,
        db: Database,
        kafka: Kafka,
        redis: Redis | None,
        plugin: str,
    ) -> None:
        super().__init__(sandbox, name, db, kafka, redis)
        self.plugin = plugin
        self._sandbox = sandbox
        self.configure(
            {"slot.plugin": plugin, "snapshot.mode": None, "snapshot.scan_interval_ms": 200}
        )

    def copy(self, settings: Settings | None = None) -> None:
        """Starts, and waits until every table is in Kafka."""
        self.start(settings)
        self.finish()

    def start_paced(self, table: str = "t", settings: Settings | None = None) -> None:
        """Starts a slow copy, and waits for its first rows."""
        before = self.length(table)
        self.start(_PACE | (settings or {}))
        self.shipper.wait_for(lambda: self.length(table) > before, f"rows of {table}")

    def resume(self, settings: Settings | None = None) -> None:
        """Starts again, at full speed, and waits until every table is in Kafka."""
        self.copy({"snapshot.max_rows_per_second": None} | (settings or {}))

    def finish(self, timeout_s: float = 30) -> None:
        self.await_log(ALL_DONE, timeout_s=timeout_s)
        self.catch_up(timeout_s)

    def catch_up(self, timeout_s: float = 30) -> None:
        self.ship("SELECT pg_logical_emit_message(true, 'rig', '')", timeout_s=timeout_s)

    def await_log(self, text: str, count: int = 1, timeout_s: float = 30) -> None:
        self.shipper.wait_for(
            lambda: self.shipper.log().count(text) >= count, f'"{text}" in the log', timeout_s
        )

    def await_copy(self, table: str, count: int = 1) -> None:
        """Waits until this run has copied the table count times."""
        self.await_log(f"copied public.{table}", count)
        self.catch_up()

    def assert_mid_copy(self, table: str = "t") -> None:
        log = self.shipper.log()
        assert f"copying public.{table}" in log, log
        assert f"copied public.{table}" not in log, log

    def request(self, *arguments: str) -> Shipper:
        """Runs `pgsluice snapshot` to its end beside the running shipper."""
        command = self._sandbox.shipper(dict(self.shipper.settings))
        command.run_to_end("snapshot", *arguments)
        return command

    def copy_again(self, table: str, *options: str) -> None:
        earlier = self.shipper.log().count(f"copied public.{table}")
        command = self.request(f"public.{table}", *options)
        assert command.wait() == ExitCode.CLEAN, command.log()
        self.await_copy(table, earlier + 1)

    def length(self, table: str) -> int:
        """The offsets of the table's topic that a read_committed consumer can reach."""
        topic = self.topic(table)
        return self.kafka.length(topic, "read_committed")

    def copied(self, table: str) -> list[Record]:
        return [r for r in self.records(table) if r.value and Event.of(r.value).op == "r"]

    def assert_mirrors(self, table: str = "t") -> Mirror:
        """Audits the topic as the laxest consumer that this mode makes its promise to."""
        isolation: Isolation = "read_uncommitted" if self.redis else "read_committed"
        mirror = Mirror()
        for message in scan_topic(self.kafka, self.topic(table), isolation):
            identity = dict(message.headers() or ())["pgsluice.id"]
            assert isinstance(identity, bytes)
            mirror.apply(message.partition() or 0, message.key(), message.value(), identity)
        mirror.assert_equals(self.db, table)
        return mirror
