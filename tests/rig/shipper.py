"""The shipper as a process, and its configuration file."""

import re
from collections.abc import Mapping
from enum import IntEnum
from pathlib import Path
from typing import Any

import tomli_w

from rig import paths
from rig.database import Database
from rig.kafka import Kafka
from rig.ports import HOST
from rig.postgres import SUPERUSER, environment_without_libpq
from rig.process import Command, Process
from rig.redis_server import Redis

# Keys are dotted, as in "kafka.topic_prefix". A value of None leaves the key out.
Settings = dict[str, Any]


class ExitCode(IntEnum):
    CLEAN = 0
    FAILURE = 1
    CONFIGURATION = 2
    POSSIBLE_GAP = 3
    UNDELIVERABLE = 4


def minimal_settings(name: str, db: Database, kafka: Kafka, redis: Redis | None) -> Settings:
    """Ships db's public tables, with name as both slot and topic prefix."""
    settings: Settings = {
        "db.host": HOST,
        "db.port": db.port,
        "db.user": SUPERUSER,
        "db.dbname": db.name,
        "slot.name": name,
        "slot.plugin": "pgsluice",
        "tables.include": ["public.*"],
        "snapshot.mode": "never",
        "kafka.brokers": kafka.bootstrap,
        "kafka.topic_prefix": name,
    }
    if redis is not None:
        settings |= {"redis.host": HOST, "redis.port": redis.port}
    return settings


def to_toml(settings: Settings) -> str:
    document: dict[str, Any] = {}
    for key, value in settings.items():
        if value is not None:
            section, _, name = key.rpartition(".")
            table = document
            for part in filter(None, section.split(".")):
                table = table.setdefault(part, {})
            table[name] = value
    return tomli_w.dumps(document)


class Shipper(Process):
    """Changes to settings, arguments and variables apply at the next start."""

    def __init__(self, directory: Path, settings: Settings) -> None:
        super().__init__(directory)
        self.settings = settings
        self.config_path = directory / "pgsluice.toml"
        self.arguments = ["run", "--config", str(self.config_path)]
        self.variables: dict[str, str] = {}

    def command(self) -> Command:
        return [paths.built(paths.SHIPPER, "shipper"), *self.arguments]

    def environment(self) -> Mapping[str, str]:
        inherited = environment_without_libpq().items()
        return {k: v for k, v in inherited if not k.startswith("GBZ_")} | self.variables

    def spawn(self) -> None:
        self.config_path.write_text(to_toml(self.settings))
        super().spawn()

    def is_ready(self) -> bool:
        return "streaming from" in self.log()

    def run_to_end(self, *command: str) -> int:
        """Runs a command such as "adopt" on this configuration and returns its exit code."""
        usual = self.arguments
        self.arguments = [*command, "--config", str(self.config_path)]
        try:
            self.spawn()
        finally:
            self.arguments = usual
        return self.wait()

    def error(self) -> str:
        """The error that ended the last run, with its hint. There must be exactly one."""
        errors = self._entries("error")
        if len(errors) != 1:
            raise AssertionError(f"expected one error in the log:\n{self.log()}")
        return errors[0]

    def warnings(self) -> list[str]:
        return self._entries("warning")

    def _entries(self, level: str) -> list[str]:
        """An entry is a line with time and level, and any indented lines after it."""
        return re.findall(rf"^\S+ {level}: (.*(?:\n .*)*)", self.log(), re.MULTILINE)
