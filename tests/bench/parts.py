"""Each part of the benchmark: who runs on what, and which table is printed."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from bench import report
from bench.arena import Arena, Backlog
from bench.ceilings import Ceiling, producer_ceiling, server_ceiling
from bench.contestants import CONTESTANTS, MODES
from bench.drain import Drain, drain
from bench.latency import measure_latency
from bench.live import measure_cost, measure_endurance
from bench.report import NO_READER, Figures
from bench.shapes import many_partitions, many_tables
from bench.starts import measure_recovery, measure_start
from bench.walsender import OUTPUTS, decode, is_installed
from bench.workloads import NARROW, ORDERS, Workload

_SERVER = "the server alone"
_PRODUCER = "a bare producer"
_WARM_UP_ROUNDS = 4
_COST_S = 10
_ENDURANCE_S = 30 * 60

_GROWTH = {
    "rows, 0.8 to 8 million": [replace(NARROW, rows=rows) for rows in (800_000, 8_000_000)],
    "tables, 200 to 2,000": [replace(many_tables(n), rows=1_000_000) for n in (200, 2000)],
    "a table's partitions, 50 to 500": [many_partitions(n) for n in (50, 500)],
    "a topic's partitions, 20 to 200": [replace(NARROW, topic_partitions=n) for n in (20, 200)],
    "a transaction's rows, 0.2 to 2 million": [
        replace(NARROW, rows_per_transaction=rows) for rows in (200_000, 2_000_000)
    ],
}


@dataclass
class Parts:
    arena: Arena
    contestants: Sequence[str]
    scale: float
    repeats: int
    # By workload, for the chart.
    drains: dict[str, dict[str, Drain]] = field(default_factory=dict)

    def warm_up(self, backlog: Backlog) -> None:
        """A new broker spends its first millions of records compiling, on the same cores."""
        for contestant in [*MODES.values()] * _WARM_UP_ROUNDS:
            drain(backlog, contestant)

    def drain(self, backlog: Backlog) -> None:
        workload = backlog.workload
        sample = self.arena.directory / f"{backlog.db.name}.sample"

        def measure(name: str) -> Drain | Ceiling:
            if name == _SERVER:
                return server_ceiling(backlog)
            if name == _PRODUCER:
                return producer_ceiling(backlog, sample)
            saves = name in MODES and not sample.exists()
            return drain(backlog, CONTESTANTS[name], sample_file=sample if saves else None)

        names = [*self.contestants, _SERVER, *([_PRODUCER] if self._modes else [])]
        results = self._in_turns(names, measure).items()
        drains = {name: each for name, each in results if isinstance(each, Drain)}
        ceilings = {name: each for name, each in results if isinstance(each, Ceiling)}
        self.drains[workload.name] = drains
        print(report.drain_table(f"Draining `{workload.name}`", workload.records, drains))
        print(report.ceiling_table(ceilings, {name: drains[name] for name in self._modes}))

    def pgoutput(self, backlog: Backlog) -> None:
        results = self._in_turns(
            self.contestants, lambda name: drain(backlog, CONTESTANTS[name].from_pgoutput())
        )
        task = f"Draining `{backlog.workload.name}` from pgoutput"
        print(report.drain_table(task, backlog.workload.rows, results))

    def walsender(self, backlog: Backlog) -> None:
        names = [name for name, output in OUTPUTS.items() if is_installed(backlog, output)]
        for name in OUTPUTS.keys() - names:
            print(f"This PostgreSQL has no {name} to measure.")
        results = self._in_turns(names, lambda name: decode(backlog, OUTPUTS[name]))
        print(report.decoding_table(backlog.workload.name, results))

    def snapshot(self, backlog: Backlog) -> None:
        backlog.settle()
        results = self._in_turns(
            self.contestants, lambda name: drain(backlog, CONTESTANTS[name], "snapshot")
        )
        task = f"Copying `{backlog.workload.name}`"
        print(report.drain_table(task, backlog.workload.rows, results))

    def tables(self) -> None:
        """What each table or partition costs once: its description, and its copy."""
        for workload in (
            replace(many_tables(self._scaled(2000)), rows=200_000),
            many_partitions(self._scaled(500)),
        ):
            with self.arena.backlog(workload.scaled(self.scale)) as backlog:
                self.pgoutput(backlog)
                self.snapshot(backlog)

    def latency(self) -> None:
        results = self._in_turns(
            self.contestants,
            lambda name: measure_latency(self.arena, CONTESTANTS[name], self.scale),
        )
        print(report.latency_table(results))

    def starts(self) -> None:
        for tables in (1, round(10_000 * self.scale)):
            with self.arena.backlog(replace(many_tables(tables), rows=1)) as backlog:
                starts = self._in_turns(self._modes, lambda n: measure_start(backlog, MODES[n]))
            print(report.start_table(tables, starts))
        with self.arena.backlog(ORDERS.scaled(self.scale)) as backlog:
            results = self._in_turns(self._modes, lambda n: measure_recovery(backlog, MODES[n]))
        print(report.recovery_table(results))

    def growth(self) -> None:
        with self.arena.backlog(NARROW.scaled(self.scale)) as backlog:
            self.warm_up(backlog)
        results: dict[str, list[Drain]] = {}
        for what, (small, large) in _GROWTH.items():
            for mode, drains in self._at_both_sizes(small, large).items():
                results[f"{what}; {mode}"] = drains
        print(report.growth_table(results))

    def cost(self) -> None:
        seconds = self._scaled(_COST_S)
        results = self._in_turns(
            [NO_READER, *self.contestants],
            lambda name: measure_cost(self.arena, CONTESTANTS.get(name), seconds),
        )
        print(report.cost_table(results))

    def endurance(self) -> None:
        seconds = self._scaled(_ENDURANCE_S)
        results = measure_endurance(self.arena, {n: MODES[n] for n in self._modes}, seconds)
        print(report.endurance_table(seconds, results))

    def _scaled(self, count: int) -> int:
        return max(round(count * self.scale), 1)

    def _at_both_sizes(self, small: Workload, large: Workload) -> dict[str, list[Drain]]:
        """The sizes take turns too, so that the machine's drift is not taken for growth."""
        with (
            self.arena.backlog(small.scaled(self.scale)) as first,
            self.arena.backlog(large.scaled(self.scale)) as second,
        ):
            runs = {
                f"{mode}, {size}": (backlog, MODES[mode])
                for mode in self._modes
                for size, backlog in (("small", first), ("large", second))
            }
            drains = self._in_turns(list(runs), lambda name: drain(*runs[name]))
        return {mode: [drains[f"{mode}, small"], drains[f"{mode}, large"]] for mode in self._modes}

    @property
    def _modes(self) -> list[str]:
        return [name for name in self.contestants if name in MODES]

    def _in_turns[Result: Figures](
        self, names: Sequence[str], measure: Callable[[str], Result]
    ) -> dict[str, Result]:
        """Alternates between the names, so that a slow spell of the machine hits them all alike."""
        runs: dict[str, list[Result]] = {name: [] for name in names}
        for _ in range(self.repeats):
            for name in names:
                print(f"  {name} ...", file=sys.stderr)
                runs[name].append(measure(name))
        return report.medians(runs)
