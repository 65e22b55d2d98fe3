"""How fast a contestant drains a backlog or copies its table, and at what cost.

Progress is what a read_committed consumer could see. While the clock runs, only the topic's end
offsets are asked for, and often only near the two moments that count.
"""

import time
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.arena import QUIET_S, Backlog, Lane
from bench.audit import audit
from bench.ceilings import save_sample
from bench.contestants import Contestant, Goal
from bench.usage import CpuMeter, peak_memory_mb
from rig.process import Process

# The rows before the clock starts, which give a JVM time to warm up.
_WARM_UP_SHARE = 0.35

_FINE_INTERVAL_S = 0.005
_COARSE_INTERVAL_S = 0.1
_PATIENCE_S = 120


@dataclass(frozen=True)
class Drain:
    rows_per_s: float
    cpu_us_per_row: float
    server_us_per_row: float
    broker_us_per_row: float
    peak_mb: float
    # What the measuring itself took, as a share of one core.
    observer_load: float
    # From the start of the process, so with all that it does before the clock starts.
    total_s: float


@dataclass(frozen=True)
class _Sample:
    time_s: float
    end_offsets: Sequence[int]
    # Of the contestant, its PostgreSQL processes and the broker.
    cpu_s: Sequence[float]
    observer_cpu_s: float


def drain(
    backlog: Backlog,
    contestant: Contestant,
    goal: Goal = "throughput",
    sample_file: Path | None = None,
) -> Drain:
    """Saves some of the records in `sample_file`."""
    rows = backlog.workload.records
    kafka = backlog.arena.kafka
    copies = goal == "snapshot"
    with backlog.lane_without_slot() if copies else backlog.lane(contestant.plugin) as lane:
        lane.create_topic()
        process = contestant.prepare(lane, goal)
        # Debezium is not ready, in that it holds no slot, until its snapshot is over.
        process.spawn()
        spawned_at = time.monotonic()
        samples = _watch(lane, process, rows)
        peak_mb = peak_memory_mb(process.pid)
        process.stop()
        offsets = audit(lane, "r" if copies else "c")
        if sample_file:
            save_sample(lane, sample_file)
        kafka.delete_topic(lane.topic)

    # Transaction markers take offsets too, so only now is it known how many rows a sample saw.
    seen = [
        (sum(map(bisect_left, offsets, sample.end_offsets, strict=True)), sample)
        for sample in samples
    ]
    rows_before, first = next(pair for pair in seen if pair[0] >= rows * _WARM_UP_SHARE)
    last = next((sample for count, sample in seen if count == rows), None)
    if last is None:
        raise RuntimeError(f"{process} paused for over {QUIET_S} s just before its last rows")
    if last is first:
        raise RuntimeError("the backlog was gone between two samples: raise --scale")

    timed_rows = rows - rows_before
    elapsed_s = last.time_s - first.time_s
    own, server, broker = (
        (after - before) * 1e6 / timed_rows
        for before, after in zip(first.cpu_s, last.cpu_s, strict=True)
    )
    observer_load = (last.observer_cpu_s - first.observer_cpu_s) / elapsed_s
    total_s = last.time_s - spawned_at
    return Drain(timed_rows / elapsed_s, own, server, broker, peak_mb, observer_load, total_s)


def _watch(lane: Lane, process: Process, rows: int) -> list[_Sample]:
    """Takes a sample whenever the topic has grown, until it is long enough and at rest."""
    kafka = lane.arena.kafka
    samples: list[_Sample] = []
    meters: list[CpuMeter] = []
    length = 0
    grown_at = time.monotonic()
    while True:
        end_offsets = lane.end_offsets()
        now = time.monotonic()
        if not process.is_running():
            raise RuntimeError(f"{process} exited:\n{process.log()[-4000:]}")
        if sum(end_offsets) > length:
            length, grown_at = sum(end_offsets), now
            # Not earlier, because Debezium reconnects once before its first row.
            meters = meters or [
                CpuMeter(pids)
                for pids in ([process.pid], lane.server_pids(), [kafka.brokers[0].pid])
            ]
            cpu_s = [meter.seconds() for meter in meters]
            samples.append(_Sample(now, end_offsets, cpu_s, time.process_time()))
        elif length >= rows and now - grown_at > QUIET_S:
            return samples
        elif now - grown_at > _PATIENCE_S:
            raise TimeoutError(f"{process} stalled at {length} of {rows}:\n{process.log()[-4000:]}")
        time.sleep(_pause_s(samples, rows))


def _pause_s(samples: Sequence[_Sample], rows: int) -> float:
    """Short when, at the rate so far, the clock is about to start or stop."""
    if len(samples) < 2:
        return _COARSE_INTERVAL_S / 4
    first, last = samples[0], samples[-1]
    length = sum(last.end_offsets)
    rate = (length - sum(first.end_offsets)) / (last.time_s - first.time_s)
    milestone = rows * _WARM_UP_SHARE if length < rows * _WARM_UP_SHARE else rows
    due_in_s = last.time_s + (milestone - length) / rate - time.monotonic()
    return min(max(due_in_s / 4, _FINE_INTERVAL_S), _COARSE_INTERVAL_S)
