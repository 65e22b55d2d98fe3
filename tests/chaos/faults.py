"""The faults that a run draws from. Each begins at its with block and is over after it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import cast

from rig.audited_pipeline import AuditedPipeline
from rig.checkpoint import redis_key
from rig.process import Process
from rig.proxy import Proxy


@dataclass(frozen=True)
class Fault:
    name: str
    weight: int
    during: Callable[[], AbstractContextManager[None]]


@contextmanager
def _between(begin: Callable[[], object], end: Callable[[], object]) -> Iterator[None]:
    begin()
    yield
    end()


def _fault(name: str, weight: int, begin: Callable[[], object], end: Callable[[], object]) -> Fault:
    return Fault(name, weight, partial(_between, begin, end))


def _nothing() -> None:
    pass


def server_faults(name: str, server: Process, proxy: Proxy) -> list[Fault]:
    return [
        _fault(f"{name} stopped", 2, server.stop, server.start),
        _fault(f"{name} killed", 3, server.kill, server.start),
        _fault(f"{name} frozen", 3, server.freeze, server.thaw),
        _fault(f"{name} cut off", 3, proxy.cut, proxy.mend),
        _fault(f"{name}'s connections reset", 2, proxy.reset, _nothing),
        _fault(f"{name}'s replies lost", 3, proxy.drop_replies, proxy.mend),
    ]


def shipper_faults(stream: AuditedPipeline) -> list[Fault]:
    def at_present(action: Callable[[Process], None]) -> Callable[[], None]:
        # A takeover makes another process the stream's shipper.
        return lambda: action(stream.shipper)

    def ensure_running() -> None:
        if not stream.shipper.is_running():
            stream.shipper.spawn()

    def restart() -> None:
        stream.shipper.kill()
        stream.shipper.spawn()

    def stop_and_change_syncstatus() -> None:
        # A signal that comes before its handler is set ends the process as any other crash.
        stream.shipper.stop()
        stream.configure({"syncstatus": not stream.shipper.settings["syncstatus"]})

    @contextmanager
    def taken_over() -> Iterator[None]:
        second = stream.sandbox.shipper(stream.shipper.settings)
        second.spawn()
        yield
        stream.shipper.kill()
        stream.shipper = second

    def end_walsender() -> None:
        stream.db.sql("SELECT pg_terminate_backend(%s)", stream.db.reader_pid(stream.name))

    return [
        _fault("shipper killed", 18, at_present(Process.kill), ensure_running),
        _fault("shipper killed again as it starts", 8, restart, restart),
        _fault("shipper stopped", 5, stop_and_change_syncstatus, ensure_running),
        _fault("shipper frozen", 3, at_present(Process.freeze), at_present(Process.thaw)),
        Fault("shipper killed beside a standby", 6, taken_over),
        _fault("walsender terminated", 3, end_walsender, _nothing),
    ]


def redis_data_faults(stream: AuditedPipeline) -> list[Fault]:
    if stream.redis is None:
        return []
    connect, key = stream.redis.client, redis_key(stream)

    @contextmanager
    def rolled_back() -> Iterator[None]:
        older = cast(dict[str, str], connect().hgetall(key))
        yield
        with connect().pipeline() as at_once:
            at_once.delete(key)
            for name, value in older.items():
                at_once.hset(key, name, value)
            at_once.execute()

    return [
        _fault("Redis emptied", 4, lambda: connect().flushall(), _nothing),
        Fault("Redis rolled back", 4, rolled_back),
    ]
