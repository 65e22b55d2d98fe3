"""A pipeline that ships the table of rig.history, and can tell whether it kept its guarantee."""

from confluent_kafka import KafkaException

from rig import history
from rig.database import Database
from rig.history import Audit, Delivered
from rig.kafka import Isolation, Kafka
from rig.pipeline import Pipeline
from rig.redis_server import Redis
from rig.sandbox import Sandbox
from rig.shipper import Settings
from rig.topics import scan_topic
from rig.waiting import wait_until

PARTITIONS = 3

# A row whose v is "stall" holds the shipper in its script, where it writes no checkpoint.
_SCRIPT = """
    if extra.stall and op ~= 2 and fields.v == "stall" then
        Print("stalled")
        while true do end
    end
"""


class AuditedPipeline(Pipeline):
    def __init__(
        self, sandbox: Sandbox, name: str, db: Database, kafka: Kafka, redis: Redis | None
    ) -> None:
        super().__init__(sandbox, name, db, kafka, redis)
        self.sandbox = sandbox
        # Where the slot is, if that is not where the writes go.
        self.slot_db: Database | None = None
        self._last_key = 0
        db.sql(history.TABLE)
        kafka.create_topic(self.topic("t"), PARTITIONS)

    @property
    def isolation(self) -> Isolation:
        """The laxest consumer that the present mode makes its promise to."""
        return "read_uncommitted" if self.redis else "read_committed"

    def confirmed_lsn(self) -> int | None:
        return (self.slot_db or self.db).confirmed_lsn(self.name)

    def insert(self, rows: int = 1, v: str = "NULL") -> str:
        """A statement that inserts the next keys, from 1 up. v is an SQL expression."""
        first, self._last_key = self._last_key + 1, self._last_key + rows
        return (
            f"INSERT INTO t (id, v) SELECT g, {v} FROM generate_series({first}, {self._last_key}) g"
        )

    def delivered(self, topic: str | None = None) -> list[Delivered]:
        """What a consumer of the topic, by default table t's, gets from the shipper."""
        messages = scan_topic(self.kafka, topic or self.topic("t"), self.isolation)
        return [(m.partition() or 0, m.key(), m.value()) for m in messages if m.headers()]

    def audit(self, topic: str | None = None) -> Audit:
        return history.audit(history.committed_history(self.db), self.delivered(topic))

    def assert_exact(self, topic: str | None = None) -> None:
        """Waits for the running shipper to catch up, and then audits the topic."""
        self.ship(self.insert(), timeout_s=90)
        result = self.audit(topic)
        assert result.faults == 0, result

    def log_end(self, topic: str | None = None) -> int:
        """How many offsets the topic has used, whether or not their records are committed."""
        name = topic or self.topic("t")

        def ends() -> list[int] | None:
            try:
                partitions = self.kafka.partition_count(name)
                return self.kafka.end_offsets(name, partitions) if partitions else None
            except KafkaException:
                # A broker that is back from a fault refuses for a moment, while leaders change.
                return None

        return sum(wait_until(ends, f"the end of {name}"))

    def await_log(self, text: str, timeout_s: float = 30) -> None:
        self.shipper.wait_for(lambda: text in self.shipper.log(), f'"{text}" in the log', timeout_s)

    def await_answers(self, seconds: float) -> None:
        """Waits until the shipper has kept answering its present walsender for that long."""
        reader, since = self.db.reader_pid(self.name), self.db.value("SELECT now()")
        answered = """SELECT reply_time > %s + make_interval(secs => %s)
            FROM pg_stat_replication WHERE pid = %s"""
        self.shipper.wait_for(lambda: self.db.value(answered, since, seconds, reader), "answers")

    def crash(self) -> None:
        self.shipper.kill()
        self.shipper.start()

    def start_stallable(
        self, statements: str = "return { [topic] = -1 }", settings: Settings | None = None
    ) -> None:
        """Starts a shipper for crash_after(), and has it use every partition once."""
        stallable = {"script.extra.stall": True, "script.time_limit_ms": 60_000}
        self.start_script(_SCRIPT + statements, stallable | (settings or {}))
        self.ship(self.insert(30))

    def stall_after(self, transaction: str, records: int) -> None:
        """Leaves the transaction's records in Kafka, the last of them past the checkpoint."""
        before = self.log_end()
        self.db.sql(f"{transaction}; {self.insert(1, repr('stall'))}")
        self.await_log("stalled")
        self.shipper.wait_for(lambda: self.log_end() >= before + records, "the records")
        self.configure({"script.extra.stall": False})

    def crash_after(self, transaction: str, records: int) -> None:
        """Like stall_after(), and kills the shipper there."""
        self.stall_after(transaction, records)
        self.shipper.kill()

    def counters(self) -> dict[str, int]:
        """Stops the shipper, and returns the totals that it logs."""
        self.stop()
        totals = self.shipper.log().rpartition("stopped: ")[2].split()
        return {name: int(count) for name, count in (total.split("=") for total in totals)}
