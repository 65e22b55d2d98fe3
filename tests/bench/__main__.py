"""Ships the same rows with pgsluice and with tuned Debezium, and checks what arrives.

The contestants `redis` and `transactions` are pgsluice's two modes, with default settings.
The part `drain` reads our plugin, `pgoutput` drains `orders` without it, and `snapshot` copies
`narrow` and `orders`.
"""

import argparse
import sys
from collections.abc import Callable, Collection, Sequence

from bench import report
from bench.arena import Arena, Backlog
from bench.contestants import CONTESTANTS, DEFAULT_CONTESTANTS
from bench.drain import drain
from bench.latency import measure_latency
from bench.report import Result
from bench.shapes import SHAPES
from bench.walsender import NOTHING, OUTPUTS, decode, is_installed
from bench.workloads import NARROW, ORDERS, WORKLOADS
from rig.sandbox import Sandbox, run_program
from rig.topics import parse_json

PARTS = ("drain", "pgoutput", "snapshot", "walsender", "latency")
ALL_WORKLOADS = WORKLOADS | SHAPES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench BENCH_ARGS=...", description=__doc__)

    def choose(option: str, choices: Collection[str], default: Collection[str]) -> None:
        help_text = f"any of: {' '.join(choices)} (default: {' '.join(default)})"
        parser.add_argument(
            option, nargs="+", choices=choices, default=default, metavar="NAME", help=help_text
        )

    choose("--parts", PARTS, PARTS)
    choose("--workloads", ALL_WORKLOADS, WORKLOADS)
    choose("--contestants", CONTESTANTS, DEFAULT_CONTESTANTS)
    parser.add_argument(
        "--shapes",
        action="store_const",
        const=list(SHAPES),
        dest="workloads",
        help="take all the other workloads",
    )
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of rows")
    parser.add_argument("--repeats", type=int, default=1, help="runs to take the median of")
    parser.add_argument(
        "--set",
        type=parse_json,
        default={},
        metavar="JSON",
        help='further settings for pgsluice, such as {"kafka.window_mb":32}',
    )
    options = parser.parse_args()
    if options.scale <= 0 or options.repeats < 1:
        parser.error("--scale and --repeats must be positive")
    if "latency" in options.parts and any(
        "flat" in name or name == "mq-bridge" for name in options.contestants
    ):
        parser.error("flat rows carry no commit time: leave latency out of --parts")
    return options


def in_turns(
    names: Sequence[str], repeats: int, measure: Callable[[str], Result]
) -> dict[str, Result]:
    """Alternates between the names, so that a slow spell of the machine hits them all alike."""
    runs: dict[str, list[Result]] = {name: [] for name in names}
    for _ in range(repeats):
        for name in names:
            print(f"  {name} ...", file=sys.stderr, flush=True)
            runs[name].append(measure(name))
    return report.medians(runs)


def compare_drains(backlog: Backlog, options: argparse.Namespace) -> None:
    results = in_turns(
        options.contestants, options.repeats, lambda name: drain(backlog, CONTESTANTS[name])
    )
    workload = backlog.workload
    print(report.drain_table(f"Draining `{workload.name}`", workload.records, results))
    ceiling = 1e6 / decode(backlog, NOTHING).cpu_us_per_row
    print(
        f"With every row filtered out, the server passes {ceiling:,.0f} per second of its CPU.",
        flush=True,
    )


def compare_pgoutput_drains(backlog: Backlog, options: argparse.Namespace) -> None:
    results = in_turns(
        options.contestants,
        options.repeats,
        lambda name: drain(backlog, CONTESTANTS[name].from_pgoutput()),
    )
    task = f"Draining `{backlog.workload.name}` from pgoutput"
    print(report.drain_table(task, backlog.workload.rows, results))


def compare_snapshots(backlog: Backlog, options: argparse.Namespace) -> None:
    backlog.settle()
    results = in_turns(
        options.contestants,
        options.repeats,
        lambda name: drain(backlog, CONTESTANTS[name], "snapshot"),
    )
    print(report.drain_table(f"Copying `{backlog.workload.name}`", backlog.workload.rows, results))


def compare_plugins(backlog: Backlog, options: argparse.Namespace) -> None:
    names = [name for name, output in OUTPUTS.items() if is_installed(backlog, output)]
    for name in OUTPUTS.keys() - names:
        print(f"This PostgreSQL has no {name} to measure.")
    results = in_turns(names, options.repeats, lambda name: decode(backlog, OUTPUTS[name]))
    print(report.decoding_table(backlog.workload.name, results))


def compare_latencies(arena: Arena, options: argparse.Namespace) -> None:
    results = in_turns(
        options.contestants,
        options.repeats,
        lambda name: measure_latency(arena, CONTESTANTS[name], options.scale),
    )
    print(report.latency_table(results))


def main(sandbox: Sandbox) -> int:
    options = parse_arguments()
    arena = Arena(sandbox, options.set)
    with arena.postgres.database() as db:
        print(f"{report.describe_machine()}, PostgreSQL {db.value('SHOW server_version')}")

    # Each part with its workloads. Snapshots come last, since their VACUUM lengthens the backlog.
    comparisons = {
        "drain": (compare_drains, options.workloads),
        "pgoutput": (compare_pgoutput_drains, [ORDERS.name]),
        "walsender": (compare_plugins, [ORDERS.name]),
        "snapshot": (
            compare_snapshots,
            [name for name in (NARROW.name, ORDERS.name) if name in options.workloads],
        ),
    }
    chosen = [comparison for part, comparison in comparisons.items() if part in options.parts]
    for number, name in enumerate(dict.fromkeys(name for _, names in chosen for name in names)):
        print(f"Filling {name} ...", file=sys.stderr, flush=True)
        with arena.backlog(ALL_WORKLOADS[name].scaled(options.scale)) as backlog:
            if number == 0 and set(options.parts) != {"walsender"}:
                # Uncounted, so that the first contestant does not meet a cold broker.
                drain(backlog, CONTESTANTS[options.contestants[-1]])
            for compare, names in chosen:
                if name in names:
                    compare(backlog, options)
    if "latency" in options.parts:
        compare_latencies(arena, options)
    return 0


if __name__ == "__main__":
    run_program(main)
