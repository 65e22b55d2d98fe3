"""The results as Markdown tables. Each figure is the median of its repeats."""

import os
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple
from pathlib import Path

from bench.ceilings import Ceiling
from bench.contestants import BASELINE, RIVALS
from bench.drain import Drain
from bench.latency import TRANSACTIONS_PER_S, Latency
from bench.live import CLIENTS, ENDURANCE_TRANSACTIONS_PER_S, Cost, Endurance
from bench.starts import Recovery, Start
from bench.walsender import BASELINE_OUTPUT, Decoding

type Figures = Drain | Ceiling | Decoding | Latency | Start | Recovery | Cost

NO_READER = "no reader"


def medians[Result: Figures](
    runs: Mapping[str, Sequence[Result]],
) -> dict[str, Result]:
    def median_of(results: Sequence[Result]) -> Result:
        columns = zip(*map(astuple, results), strict=True)
        make: Callable[..., Result] = type(results[0])
        return make(*map(statistics.median, columns))

    return {name: median_of(results) for name, results in runs.items()}


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{len(os.sched_getaffinity(0))} cores ({next(models, os.uname().machine)})"


def drain_table(task: str, rows: int, results: Mapping[str, Drain]) -> str:
    def ratio(name: str) -> str:
        rival = RIVALS.get(name, BASELINE)
        if rival == name or rival not in results:
            return "-"
        return f"{results[name].rows_per_s / results[rival].rows_per_s:.2f} x {rival}"

    return _table(
        f"{task}, {rows:,} rows; CPU in microseconds per row",
        ["", "rows/s", "ratio", "own CPU", "server", "broker", "peak MB", "observer", "in all, s"],
        (
            [
                name,
                f"{result.rows_per_s:,.0f}",
                ratio(name),
                f"{result.cpu_us_per_row:.2f}",
                f"{result.server_us_per_row:.2f}",
                f"{result.broker_us_per_row:.2f}",
                f"{result.peak_mb:,.0f}",
                f"{result.observer_load:.1%}",
                f"{result.total_s:.1f}",
            ]
            for name, result in results.items()
        ),
    )


def ceiling_table(ceilings: Mapping[str, Ceiling], drains: Mapping[str, Drain]) -> str:
    return _table(
        "The ceilings, and the share of each that was reached",
        ["", "rows/s", *drains],
        (
            [
                name,
                f"{ceiling.rows_per_s:,.0f}",
                *(f"{each.rows_per_s / ceiling.rows_per_s:.0%}" for each in drains.values()),
            ]
            for name, ceiling in ceilings.items()
        ),
    )


def decoding_table(workload: str, results: Mapping[str, Decoding]) -> str:
    baseline = results.get(BASELINE_OUTPUT)
    return _table(
        f"The walsender's cost per `{workload}` row, read by pg_recvlogical",
        ["", "CPU, us", "x decoderbufs", "bytes"],
        (
            [
                name,
                f"{result.cpu_us_per_row:.2f}",
                _ratio(result.cpu_us_per_row, baseline.cpu_us_per_row if baseline else None),
                f"{result.bytes_per_row:.0f}",
            ]
            for name, result in results.items()
        ),
    )


def latency_table(results: Mapping[str, Latency]) -> str:
    baseline = results.get(BASELINE)
    return _table(
        f"Commit to consumer at {TRANSACTIONS_PER_S:,} one-row transactions per second",
        ["", "median ms", "x Debezium", "p99 ms"],
        (
            [
                name,
                f"{result.median_ms:.2f}",
                _ratio(result.median_ms, baseline.median_ms if baseline else None),
                f"{result.p99_ms:.2f}",
            ]
            for name, result in results.items()
        ),
    )


def start_table(tables: int, results: Mapping[str, Start]) -> str:
    return _table(
        f"With {tables:,} table(s); times in seconds",
        ["", "check", "first record", "status", "idle MB"],
        ([name, *(f"{figure:.2f}" for figure in astuple(each))] for name, each in results.items()),
    )


def recovery_table(results: Mapping[str, Recovery]) -> str:
    return _table(
        "After a kill in the middle of a backlog",
        ["", "seconds to the next record"],
        ([name, f"{result.next_record_s:.2f}"] for name, result in results.items()),
    )


def growth_table(results: Mapping[str, Sequence[Drain]]) -> str:
    return _table(
        "At ten times the size",
        ["", "time per row", "peak MB"],
        (
            [
                name,
                f"{small.rows_per_s / large.rows_per_s - 1:+.0%}",
                f"{small.peak_mb:.0f} to {large.peak_mb:.0f}",
            ]
            for name, (small, large) in results.items()
        ),
    )


def cost_table(results: Mapping[str, Cost]) -> str:
    alone = results[NO_READER].transactions_per_s
    return _table(
        f"pgbench's rate with {CLIENTS} clients",
        ["", "transactions/s", "share"],
        (
            [name, f"{each.transactions_per_s:,.0f}", f"{each.transactions_per_s / alone:.0%}"]
            for name, each in results.items()
        ),
    )


def endurance_table(seconds: int, results: Mapping[str, Endurance]) -> str:
    return _table(
        f"MB over {seconds:,} s at {ENDURANCE_TRANSACTIONS_PER_S} pgbench transactions per second",
        ["", "after a tenth", "after half", "at the end"],
        ([name, *(f"{figure:.1f}" for figure in astuple(each))] for name, each in results.items()),
    )


def _ratio(value: float, baseline: float | None) -> str:
    return f"{value / baseline:.2f}" if baseline else "-"


def _table(title: str, heading: Sequence[str], body: Iterable[Sequence[str]]) -> str:
    rows = [heading, *body]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = (
        " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)])
        for row in rows
    )
    return f"\n{title}\n\n" + "".join(f"| {line} |\n" for line in lines)
