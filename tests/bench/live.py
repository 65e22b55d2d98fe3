"""A contestant beside a live pgbench: what it costs the primary, and whether its memory grows."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from bench.arena import Arena, Lane
from bench.audit import audit
from bench.contestants import Contestant
from bench.shapes import PGBENCH
from bench.usage import memory_mb
from rig.pgbench import Pgbench
from rig.process import Process

CLIENTS = 8
ENDURANCE_TRANSACTIONS_PER_S = 500

_TRANSACTION = """\\set aid random(1, 100000)
\\set tid random(1, 10)
\\set delta random(-5000, 5000)
BEGIN;
UPDATE accounts SET balance = balance + :delta WHERE aid = :aid;
SELECT balance FROM accounts WHERE aid = :aid;
UPDATE tellers SET balance = balance + :delta WHERE tid = :tid;
UPDATE branches SET balance = balance + :delta WHERE bid = 1;
INSERT INTO t VALUES (nextval('ids'), :tid, 1, :aid, :delta, now());
END;
"""
_PATIENCE_S = 300


@dataclass(frozen=True)
class Cost:
    transactions_per_s: float


@dataclass(frozen=True)
class Endurance:
    early_mb: float
    middle_mb: float
    last_mb: float


def measure_cost(arena: Arena, contestant: Contestant | None, seconds: int) -> Cost:
    with _live_lane(arena, contestant) as (lane, _):
        # The first run warms a JVM up.
        for _run in range(2):
            load = _start_pgbench(lane, f"--time={seconds}")
            _finish(load, seconds)
        return Cost(float(re.findall(r"tps = ([\d.]+)", load.log())[0]))


def measure_endurance(arena: Arena, contestant: Contestant, seconds: int) -> Endurance:
    with _live_lane(arena, contestant) as (lane, reader):
        assert reader is not None
        load = _start_pgbench(lane, f"--time={seconds}", f"--rate={ENDURANCE_TRANSACTIONS_PER_S}")
        sizes_mb = []
        for share in (0.1, 0.4, 0.5):
            time.sleep(seconds * share)
            sizes_mb.append(memory_mb(reader.pid))
        _finish(load, 0)
    return Endurance(*sizes_mb)


@contextmanager
def _live_lane(
    arena: Arena, contestant: Contestant | None
) -> Iterator[tuple[Lane, Process | None]]:
    """Afterwards checks that all that was written has arrived."""
    plugin = contestant.plugin if contestant else "pgoutput"
    with arena.backlog(PGBENCH.scaled(0)) as backlog, backlog.lane(plugin) as lane:
        lane.db.sql(f"CREATE SEQUENCE ids START {backlog.workload.rows + 1}")
        if contestant is None:
            yield lane, None
            return
        lane.create_topic()
        reader = contestant.prepare(lane, "throughput")
        reader.start()
        reader.wait_for(lane.length, "the first record", _PATIENCE_S)
        yield lane, reader
        written = replace(PGBENCH, rows=lane.db.value("SELECT count(*) FROM t"))
        reader.wait_for(lambda: lane.has_come_to_rest(written.rows), "the last row", _PATIENCE_S)
        reader.stop()
        audit(replace(lane, workload=written), "c")


def _start_pgbench(lane: Lane, *pace: str) -> Pgbench:
    script = lane.sandbox.directory / "transaction.sql"
    script.write_text(_TRANSACTION)
    options = ["--no-vacuum", "--protocol=prepared", f"--client={CLIENTS}", f"--file={script}"]
    load = lane.sandbox.own(
        "pgbench", lambda home: Pgbench(home, lane.arena.postgres, lane.db, [*options, *pace])
    )
    load.start()
    return load


def _finish(load: Pgbench, seconds: int) -> None:
    time.sleep(seconds)
    if load.wait(_PATIENCE_S) != 0:
        raise RuntimeError(f"pgbench failed:\n{load.log()}")
