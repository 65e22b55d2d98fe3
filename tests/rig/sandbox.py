"""The owner of a run's processes and files."""

import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import NoReturn, Self

from rig import paths
from rig.database import Database
from rig.debezium import Debezium
from rig.installation import Installation
from rig.java import QUICK_START
from rig.kafka import Broker, Kafka
from rig.postgres import Postgres
from rig.process import Process
from rig.redis_server import Redis
from rig.shipper import Settings, Shipper


def treat_termination_as_interrupt() -> None:
    """Makes SIGTERM and SIGHUP unwind the stack as Ctrl-C does, so that sandboxes get closed."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)


class Sandbox:
    """Leaving the with block ends all that was started in it and removes its files.

    Servers come back running. Shippers and Debezium come back for the caller to start.
    """

    def __init__(self) -> None:
        self.processes: list[Process] = []
        self._cleanup = ExitStack()
        # Outside the checkout, which PostgreSQL's user may be unable to read.
        self.directory = Path(tempfile.mkdtemp(prefix="pgsluice-"))
        self._cleanup.callback(shutil.rmtree, self.directory, ignore_errors=True)
        self.directory.chmod(0o711)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    @cached_property
    def installation(self) -> Installation:
        """The PostgreSQL that PG_CONFIG names, with the staged extension."""
        extension = paths.built(paths.STAGED_EXTENSION, "stage")
        return Installation(self.directory / "installation", paths.PG_CONFIG, extension)

    def postgres(
        self, settings: Mapping[str, str] | None = None, installation: Installation | None = None
    ) -> Postgres:
        chosen = installation or self.installation
        server = self.own("postgres", lambda home: Postgres(home, chosen, settings or {}))
        server.start()
        return server

    def redis(self, *arguments: str) -> Redis:
        server = self.own("redis", lambda home: Redis(home, *arguments))
        server.start()
        return server

    def kafka(
        self,
        brokers: int = 1,
        settings: Mapping[str, object] | None = None,
        java_options: Sequence[str] = QUICK_START,
    ) -> Kafka:
        def broker(node_id: int) -> Broker:
            return self.own("kafka", lambda home: Broker(home, node_id, java_options))

        cluster = Kafka([broker(node_id) for node_id in range(1, brokers + 1)], settings or {})
        cluster.start()
        return cluster

    def shipper(self, settings: Settings) -> Shipper:
        return self.own("shipper", lambda home: Shipper(home, settings))

    def debezium(
        self,
        name: str,
        db: Database,
        kafka: Kafka,
        settings: Mapping[str, object],
        java_options: Sequence[str] = QUICK_START,
    ) -> Debezium:
        return self.own(
            "debezium", lambda home: Debezium(home, name, db, kafka, settings, java_options)
        )

    def own[P: Process](self, kind: str, make: Callable[[Path], P]) -> P:
        """Calls make with a new directory, and sees to it that the process ends with us."""
        home = self.directory / f"{kind}-{len(self.processes) + 1}"
        home.mkdir()
        home.chmod(0o711)
        process = make(home)
        self.processes.append(process)
        self._cleanup.callback(process.kill)
        return process


def run_program(main: Callable[[Sandbox], int]) -> NoReturn:
    """Calls main with a sandbox, closes that whatever happens, and exits with main's result."""
    treat_termination_as_interrupt()
    try:
        with Sandbox() as sandbox:
            sys.exit(main(sandbox))
    except KeyboardInterrupt:
        print("\nInterrupted. Everything that was started has been stopped.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
