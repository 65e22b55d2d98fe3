"""Ships the same rows with pgsluice and with tuned Debezium, and checks what arrives.

The contestants `redis` and `transactions` are pgsluice's two modes, with default settings.
The part `drain` reads our plugin, `pgoutput` drains `orders` without it, and `snapshot` copies
`narrow` and `orders`. docs/performance.md describes them all.
"""

import argparse
import sys
from collections.abc import Collection
from pathlib import Path

from bench import chart, report
from bench.arena import Arena
from bench.contestants import CONTESTANTS, DEFAULT_CONTESTANTS
from bench.parts import Parts
from bench.shapes import SHAPES
from bench.workloads import NARROW, ORDERS, WORKLOADS
from rig.sandbox import Sandbox, run_program
from rig.topics import parse_json

DEFAULT_PARTS = ("drain", "pgoutput", "snapshot", "walsender", "latency")
PARTS = (*DEFAULT_PARTS, "tables", "starts", "growth", "cost", "endurance")
ALL_WORKLOADS = WORKLOADS | SHAPES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench BENCH_ARGS=...", description=__doc__)

    def choose(option: str, choices: Collection[str], default: Collection[str]) -> None:
        help_text = f"any of: {' '.join(choices)} (default: {' '.join(default)})"
        parser.add_argument(
            option, nargs="+", choices=choices, default=default, metavar="NAME", help=help_text
        )

    choose("--parts", PARTS, DEFAULT_PARTS)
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
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the drains, in SVG")
    options = parser.parse_args()
    if options.chart and "drain" not in options.parts:
        parser.error("--chart needs the part drain")
    if options.scale <= 0 or options.repeats < 1:
        parser.error("--scale and --repeats must be positive")
    if "latency" in options.parts and any(
        "flat" in name or name == "mq-bridge" for name in options.contestants
    ):
        parser.error("flat rows carry no commit time: leave latency out of --parts")
    return options


def main(sandbox: Sandbox) -> int:
    options = parse_arguments()
    arena = Arena(sandbox, options.set)
    with arena.postgres.database() as db:
        print(f"{report.describe_machine()}, PostgreSQL {db.value('SHOW server_version')}")
    parts = Parts(arena, options.contestants, options.scale, options.repeats)

    # Each part with its workloads. Snapshots come last, since their VACUUM lengthens the backlog.
    on_backlogs = {
        "drain": (parts.drain, options.workloads),
        "pgoutput": (parts.pgoutput, [ORDERS.name]),
        "walsender": (parts.walsender, [ORDERS.name]),
        "snapshot": (parts.snapshot, {NARROW.name, ORDERS.name}.intersection(options.workloads)),
    }
    chosen = [each for part, each in on_backlogs.items() if part in options.parts]
    for number, name in enumerate(dict.fromkeys(name for _, names in chosen for name in names)):
        print(f"Filling {name} ...", file=sys.stderr)
        with arena.backlog(ALL_WORKLOADS[name].scaled(options.scale)) as backlog:
            if number == 0 and set(options.parts) != {"walsender"}:
                parts.warm_up(backlog)
            for compare, names in chosen:
                if name in names:
                    compare(backlog)
    for part in options.parts:
        if part not in on_backlogs:
            getattr(parts, part)()
    if options.chart:
        options.chart.write_text(chart.draw(parts.drains))
    return 0


if __name__ == "__main__":
    run_program(main)
