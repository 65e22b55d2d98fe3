"""How long the shipper takes to get going, and what it holds when there is nothing to do."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from bench.arena import Backlog
from bench.audit import audit
from bench.contestants import Pgsluice
from bench.usage import memory_mb
from rig.shipper import Shipper

_INTERVAL_S = 0.002
_PATIENCE_S = 120
_IDLE_S = 2


@dataclass(frozen=True)
class Start:
    check_s: float
    first_record_s: float
    status_s: float
    idle_mb: float


@dataclass(frozen=True)
class Recovery:
    next_record_s: float


def measure_start(backlog: Backlog, contestant: Pgsluice) -> Start:
    with backlog.lane(contestant.plugin) as lane:
        lane.create_topic()
        shipper = contestant.prepare(lane, "latency")
        check_s = _time_command(shipper, "check")
        first_record_s = _time_start(shipper, lane.length)
        status_s = _time_command(lane.sandbox.shipper(shipper.settings), "status")
        time.sleep(_IDLE_S)
        idle_mb = memory_mb(shipper.pid)
        shipper.stop()
        audit(lane, "c")
    return Start(check_s, first_record_s, status_s, idle_mb)


def measure_recovery(backlog: Backlog, contestant: Pgsluice) -> Recovery:
    """Kills the shipper a third of the way through the backlog."""
    rows = backlog.workload.records
    with backlog.lane(contestant.plugin) as lane:
        lane.create_topic()
        shipper = contestant.prepare(lane, "throughput")
        shipper.start()
        shipper.wait_for(lambda: lane.length() > rows / 3, "a third of the rows", _PATIENCE_S)
        shipper.kill()
        shipper.spawn()
        began = time.monotonic()
        # Until then, what the killed one had sent can still lengthen the topic.
        shipper.wait_for(shipper.is_ready, "the stream to resume", _PATIENCE_S, _INTERVAL_S)
        length = lane.length()
        shipper.wait_for(lambda: lane.length() > length, "a new record", _PATIENCE_S, _INTERVAL_S)
        next_record_s = time.monotonic() - began
        shipper.wait_for(lambda: lane.has_come_to_rest(rows), "the last row", _PATIENCE_S)
        shipper.stop()
        audit(lane, "c")
        lane.arena.kafka.delete_topic(lane.topic)
    return Recovery(next_record_s)


def _time_start(shipper: Shipper, has_arrived: Callable[[], object]) -> float:
    began = time.monotonic()
    shipper.spawn()
    shipper.wait_for(has_arrived, "the first record", _PATIENCE_S, _INTERVAL_S)
    return time.monotonic() - began


def _time_command(shipper: Shipper, command: str) -> float:
    began = time.monotonic()
    if shipper.run_to_end(command) != 0:
        raise RuntimeError(f"pgsluice {command} failed:\n{shipper.log()}")
    return time.monotonic() - began
