"""The programs that carry a lane's slot to its topic."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

from bench.arena import PUBLICATION, Lane
from bench.mq_bridge import MqBridgeRoute
from rig.process import Process
from rig.shipper import Settings, Shipper, minimal_settings

Goal = Literal["throughput", "latency", "snapshot"]


class Contestant(Protocol):
    @property
    def plugin(self) -> str: ...

    def prepare(self, lane: Lane, goal: Goal) -> Process:
        """Returns a process that is ready to start."""

    def from_pgoutput(self) -> Contestant:
        """The same program, where the server has no plugin but its own."""


@dataclass(frozen=True)
class Pgsluice:
    """Has the same settings whatever the goal."""

    with_redis: bool
    settings: Settings = field(default_factory=dict)
    plugin: str = "pgsluice"

    def prepare(self, lane: Lane, goal: Goal) -> Shipper:
        arena = lane.arena
        redis = arena.redis if self.with_redis else None
        required = minimal_settings(lane.name, lane.db, arena.kafka, redis)
        required["slot.plugin"] = self.plugin
        if self.plugin == "pgoutput":
            required["slot.publication"] = PUBLICATION
        if goal == "snapshot":
            required["snapshot.mode"] = "initial"
        required |= {
            key: value
            for key, value in lane.access.shipper.items()
            if self.with_redis or not key.startswith("redis.")
        }
        shipper = lane.sandbox.shipper(required | self.settings | arena.shipper_settings)
        if goal != "snapshot" and shipper.run_to_end("adopt") != 0:
            raise RuntimeError(f"pgsluice did not adopt the slot:\n{shipper.log()}")
        return shipper

    def from_pgoutput(self) -> Contestant:
        return replace(self, plugin="pgoutput")


_DEBEZIUM_JAVA = ("-Xms2g", "-Xmx2g", "-XX:+UseParallelGC")
_DEBEZIUM_TUNING = {
    "publication.name": PUBLICATION,
    "publication.autocreate.mode": "disabled",
    "snapshot.mode": "no_data",
    "extended.headers.enabled": "false",
    "statistics.metrics.enabled": "false",
    "key.converter.schemas.enable": "false",
    "value.converter.schemas.enable": "false",
    "max.batch.size": 16384,
    "max.queue.size": 131072,
    "producer.override.batch.size": 524288,
    "producer.override.buffer.memory": 268435456,
    "producer.override.compression.type": "lz4",
    "producer.override.enable.idempotence": "true",
    "producer.override.max.in.flight.requests.per.connection": 5,
}
_DEBEZIUM_BATCHING = {"poll.interval.ms": 10, "producer.override.linger.ms": 50}
_DEBEZIUM_GOALS: Mapping[Goal, Mapping[str, object]] = {
    "throughput": _DEBEZIUM_BATCHING,
    "snapshot": {**_DEBEZIUM_BATCHING, "snapshot.mode": "initial"},
    "latency": {"poll.interval.ms": 1, "producer.override.linger.ms": 0},
}


@dataclass(frozen=True)
class TunedDebezium:
    """Is tuned for each goal separately."""

    plugin: str = "pgoutput"

    def prepare(self, lane: Lane, goal: Goal) -> Process:
        settings = {"plugin.name": self.plugin, **_DEBEZIUM_TUNING, **_DEBEZIUM_GOALS[goal]}
        settings |= lane.access.debezium
        return lane.sandbox.debezium(lane.name, lane.db, lane.arena.kafka, settings, _DEBEZIUM_JAVA)

    def from_pgoutput(self) -> Contestant:
        return self


_ROUTING_SCRIPT = """
function Process(op, table, fields, extra, meta)
  local shard = (fields.id + (fields.qty or 0)) % 16
  return { [extra.topic] = meta.hash % Partitions(extra.topic) }, { shard = shard }
end
"""


@dataclass(frozen=True)
class ScriptedPgsluice:
    """Routes each row by its hash, reads two fields and adds one."""

    with_redis: bool
    plugin: str = "pgsluice"

    def prepare(self, lane: Lane, goal: Goal) -> Process:
        script = {"script.body": _ROUTING_SCRIPT, "script.extra.topic": lane.topic}
        return Pgsluice(self.with_redis, script, self.plugin).prepare(lane, goal)

    def from_pgoutput(self) -> Contestant:
        return replace(self, plugin="pgoutput")


@dataclass(frozen=True)
class MqBridge:
    """A native peer, which writes flat rows."""

    plugin: str = "pgoutput"

    def prepare(self, lane: Lane, goal: Goal) -> Process:
        return lane.sandbox.own("mq-bridge", lambda home: MqBridgeRoute(home, lane))

    def from_pgoutput(self) -> Contestant:
        return self


BASELINE = "debezium"
MODES = {"redis": Pgsluice(with_redis=True), "transactions": Pgsluice(with_redis=False)}

CONTESTANTS: Mapping[str, Contestant] = {
    BASELINE: TunedDebezium(),
    **MODES,
    "flat": Pgsluice(with_redis=True, settings={"output.envelope": "flat"}),
    "flat-transactions": Pgsluice(with_redis=False, settings={"output.envelope": "flat"}),
    "mq-bridge": MqBridge(),
    "script": ScriptedPgsluice(with_redis=True),
    "script-transactions": ScriptedPgsluice(with_redis=False),
}
PEERS = (BASELINE, "mq-bridge")
DEFAULT_CONTESTANTS = (BASELINE, *MODES)
# Whom each is to be compared with, where that is not the baseline.
RIVALS = {
    "flat": "mq-bridge",
    "flat-transactions": "mq-bridge",
    "script": "redis",
    "script-transactions": "transactions",
}
