"""A contestant beside a live pgbench: what it costs the primary, and whether its memory grows."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from bench.arena import Arena, Backlog
from bench.audit import audit
from bench.contestants import Contestant
from bench.shapes import PGBENCH
from bench.usage import memory_mb
from rig.pgbench import Pgbench
from rig.process import Process
from rig.sandbox import Sandbox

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
    with _live_backlog(arena) as backlog, ExitStack() as stack:
        if contestant:
            stack.enter_context(_reader(backlog, contestant))
        sandbox = stack.enter_context(Sandbox())
        # The first run warms a JVM up.
        for _run in range(2):
            load = _start_pgbench(sandbox, backlog, f"--time={seconds}")
            _finish(load, seconds)
        return Cost(float(re.findall(r"tps = ([\d.]+)", load.log())[0]))


def measure_endurance(
    arena: Arena, contestants: Mapping[str, Contestant], seconds: int
) -> dict[str, Endurance]:
    """All read the same load at once, since nothing is timed."""
    with _live_backlog(arena) as backlog, ExitStack() as stack:
        readers = {
            name: stack.enter_context(_reader(backlog, each)) for name, each in contestants.items()
        }
        pace = (f"--time={seconds}", f"--rate={ENDURANCE_TRANSACTIONS_PER_S}")
        load = _start_pgbench(stack.enter_context(Sandbox()), backlog, *pace)
        sizes_mb: dict[str, list[float]] = {name: [] for name in readers}
        for share in (0.1, 0.4, 0.5):
            time.sleep(seconds * share)
            for name, reader in readers.items():
                sizes_mb[name].append(memory_mb(reader.pid))
        _finish(load, 0)
    return {name: Endurance(*sizes) for name, sizes in sizes_mb.items()}


@contextmanager
def _live_backlog(arena: Arena) -> Iterator[Backlog]:
    with arena.backlog(PGBENCH.scaled(0)) as backlog:
        backlog.db.sql(f"CREATE SEQUENCE ids START {backlog.workload.rows + 1}")
        yield backlog


@contextmanager
def _reader(backlog: Backlog, contestant: Contestant) -> Iterator[Process]:
    """Afterwards checks that all that was written has arrived."""
    with backlog.lane(contestant.plugin) as lane:
        lane.create_topic()
        reader = contestant.prepare(lane, "throughput")
        reader.start()
        reader.wait_for(lane.length, "the first record", _PATIENCE_S)
        yield reader
        written = replace(PGBENCH, rows=lane.db.value("SELECT count(*) FROM t"))
        reader.wait_for(lambda: lane.has_come_to_rest(written.rows), "the last row", _PATIENCE_S)
        reader.stop()
        audit(replace(lane, workload=written), "c")


def _start_pgbench(sandbox: Sandbox, backlog: Backlog, *pace: str) -> Pgbench:
    script = sandbox.directory / "transaction.sql"
    script.write_text(_TRANSACTION)
    options = ["--no-vacuum", "--protocol=prepared", f"--client={CLIENTS}", f"--file={script}"]
    load = sandbox.own(
        "pgbench", lambda home: Pgbench(home, backlog.arena.postgres, backlog.db, [*options, *pace])
    )
    load.start()
    return load


def _finish(load: Pgbench, seconds: int) -> None:
    time.sleep(seconds)
    if load.wait(_PATIENCE_S) != 0:
        raise RuntimeError(f"pgbench failed:\n{load.log()}")
