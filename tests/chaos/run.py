"""One run: a pipeline behind proxies, writers, and a seeded series of faults."""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from chaos.faults import Fault, redis_data_faults, server_faults, shipper_faults
from rig.audited_pipeline import AuditedPipeline
from rig.history import Audit
from rig.ports import HOST
from rig.postgres import Postgres
from rig.proxy import Proxy
from rig.writers import Writers

_LONGEST_FAULT_S = 0.8
_RECOVERY_LIMIT_S = 90
# The share of faults in which the shipper crashes as well, and of those that the next one follows
# before delivery has resumed.
_CRASH_SHARE = 0.25
_HASTE_SHARE = 0.2


def run_chaos(
    stream: AuditedPipeline,
    postgres: Postgres,
    kafka_proxy: Proxy,
    count: int,
    seed: int,
    report: Callable[[str], None] = print,
) -> Audit:
    """The seed fixes the faults, their lengths and the writers' choices, but not the timing."""
    with ExitStack() as stack:
        postgres_proxy = stack.enter_context(Proxy(postgres.port))
        stream.configure(
            {
                "syncstatus": False,
                "db.port": postgres_proxy.port,
                "kafka.brokers": f"{HOST}:{kafka_proxy.port}",
            }
        )
        faults = [
            *shipper_faults(stream),
            *server_faults("PostgreSQL", postgres, postgres_proxy),
            *server_faults("Kafka", stream.kafka.brokers[0], kafka_proxy),
            *redis_data_faults(stream),
        ]
        if stream.redis is not None:
            redis_proxy = stack.enter_context(Proxy(stream.redis.port))
            stream.configure({"redis.port": redis_proxy.port})
            faults += server_faults("Redis", stream.redis, redis_proxy)

        stream.start()
        chance = random.Random(seed)
        with Writers(stream.db, seed=seed, pause_s=0.03):
            _await_records(stream)
            for number in range(1, count + 1):
                started = time.monotonic()
                name = _inject(stream, faults, chance)
                report(f"{number:4} {name} ({time.monotonic() - started:.1f} s)")
        stream.ship(stream.insert(), timeout_s=_RECOVERY_LIMIT_S)
        stream.stop()
    return stream.audit()


def _inject(stream: AuditedPipeline, faults: Sequence[Fault], chance: random.Random) -> str:
    [fault] = chance.choices(faults, [fault.weight for fault in faults])
    crashes = chance.random() < _CRASH_SHARE and not fault.name.startswith("shipper")
    with fault.during():
        time.sleep(chance.uniform(0, _LONGEST_FAULT_S))
        if crashes:
            _require_running(stream)
            stream.shipper.kill()
            stream.shipper.spawn()
    if chance.random() >= _HASTE_SHARE:
        _await_records(stream)
    _require_running(stream)
    return fault.name + (", and the shipper killed" if crashes else "")


def _require_running(stream: AuditedPipeline) -> None:
    if not stream.shipper.is_running():
        raise RuntimeError(f"the shipper has exited by itself:\n{stream.shipper.log()}")


def _await_records(stream: AuditedPipeline) -> None:
    before = stream.log_end()
    stream.shipper.wait_for(
        lambda: stream.log_end() > before + 50, "delivery to resume", _RECOVERY_LIMIT_S, 0.05
    )
