"""The time from a commit to a read_committed consumer, under a light and steady load."""

import statistics
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bench.arena import Arena, Lane
from bench.contestants import Contestant
from bench.workloads import SINGLE
from rig.pgbench import Pgbench
from rig.replay import Event
from rig.topics import consumer_of, parse_json

TRANSACTIONS_PER_S = 1000

# The first half warms a JVM up, and is not counted.
_TRANSACTIONS = 20 * TRANSACTIONS_PER_S
_PATIENCE_S = 60


@dataclass(frozen=True)
class Latency:
    median_ms: float
    p99_ms: float


def measure_latency(arena: Arena, contestant: Contestant, scale: float) -> Latency:
    transactions = max(round(_TRANSACTIONS * scale), TRANSACTIONS_PER_S)
    with arena.backlog(SINGLE.scaled(0)) as backlog, backlog.lane(contestant.plugin) as lane:
        lane.create_topic()
        process = contestant.prepare(lane, "latency")
        process.start()
        arrivals = _consume_under_load(lane, backlog.workload.rows, transactions)
        process.stop()

    delays_ms = [delay for _, delay in sorted(_delays_ms(arrivals).items())]
    if len(delays_ms) != len(arrivals):
        raise AssertionError(f"{lane.topic} repeats {len(arrivals) - len(delays_ms)} rows")
    percentiles = statistics.quantiles(delays_ms[len(delays_ms) // 2 :], n=100)
    return Latency(percentiles[49], percentiles[98])


def _consume_under_load(lane: Lane, old_rows: int, transactions: int) -> list[tuple[int, bytes]]:
    """Each record's value, with the time of its arrival in nanoseconds since 1970."""
    lane.db.sql(f"CREATE SEQUENCE ids START {old_rows + 1}")
    load = lane.sandbox.own("pgbench", lambda home: _steady_load(home, lane, transactions))
    arrivals: list[tuple[int, bytes]] = []
    long_poll = {"fetch.wait.max.ms": 500}
    with consumer_of(lane.arena.kafka, lane.topic, "read_committed", long_poll) as consumer:
        while len(arrivals) < old_rows + transactions:
            message = consumer.poll(_PATIENCE_S)
            if message is None or message.error():
                raise TimeoutError(f"{lane.topic} stopped growing at {len(arrivals)} rows")
            arrivals.append((time.time_ns(), message.value() or b""))
            # The rows that were already there show that the whole path is open.
            if len(arrivals) == old_rows:
                load.start()
    return arrivals


def _steady_load(directory: Path, lane: Lane, transactions: int) -> Pgbench:
    script = directory / "insert.sql"
    script.write_text(f"INSERT INTO t SELECT {SINGLE.values} FROM nextval('ids') g;")
    pace = [f"--rate={TRANSACTIONS_PER_S}", f"--transactions={transactions}"]
    arguments = ["--no-vacuum", "--protocol=prepared", f"--file={script}", *pace]
    return Pgbench(directory, lane.arena.postgres, lane.db, arguments)


def _delays_ms(arrivals: list[tuple[int, bytes]]) -> Mapping[int, float]:
    """By row id."""
    delays = {}
    for arrived_ns, text in arrivals:
        value = parse_json(text)
        delays[Event.of(value).row["id"]] = (arrived_ns / 1000 - value["source"]["ts_us"]) / 1000
    return delays
