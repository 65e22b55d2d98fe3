"""`make chaos`: exits with 1 unless every committed change arrived once and in order."""

import argparse
import random
import sys
import time
from functools import partial

from chaos.run import run_chaos
from rig.audited_pipeline import AuditedPipeline
from rig.checkpoint import checkpoint_topic
from rig.proxied_kafka import proxied_kafka
from rig.sandbox import Sandbox, run_program

MODES = ["redis", "transactions"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make chaos CHAOS_ARGS=", description=__doc__)
    parser.add_argument("--faults", type=int, default=200, help="for each mode (default: 200)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="to repeat a run")
    parser.add_argument("--mode", choices=MODES, help="default: one after the other")
    return parser.parse_args()


def explain(stream: AuditedPipeline) -> None:
    """Prints what shows why delivery has not resumed, before the servers are gone."""
    for process in (stream.shipper, *stream.kafka.brokers):
        print(f"The log of {process} ends:\n{process.log()[-4000:]}", file=sys.stderr)
    topic = checkpoint_topic(stream)
    [end] = stream.kafka.end_offsets(topic, 1)
    [stable] = stream.kafka.end_offsets(topic, 1, "read_committed")
    print(f"{topic} ends at {end}; no transaction is open before {stable}", file=sys.stderr)


def main(arguments: argparse.Namespace, sandbox: Sandbox) -> int:
    summaries, faults = [], 0
    with proxied_kafka(sandbox) as (kafka, kafka_proxy):
        for mode in [arguments.mode] if arguments.mode else MODES:
            print(f"{mode} mode, {arguments.faults} faults, seed {arguments.seed}", flush=True)
            started = time.monotonic()
            postgres = sandbox.postgres()
            redis = sandbox.redis() if mode == "redis" else None
            stream = AuditedPipeline(sandbox, mode, postgres.database(), kafka, redis)
            try:
                report = partial(print, flush=True)
                audit = run_chaos(
                    stream, postgres, kafka_proxy, arguments.faults, arguments.seed, report
                )
            except Exception:
                explain(stream)
                raise
            postgres.stop()
            faults += audit.faults
            summaries.append(
                f"{mode} mode, read as {stream.isolation}, {arguments.faults} faults,"
                f" seed {arguments.seed}, {time.monotonic() - started:.0f} s: {audit}"
            )
    print("", *summaries, sep="\n")
    return 1 if faults else 0


run_program(partial(main, parse_arguments()))
