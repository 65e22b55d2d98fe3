"""Debezium's PostgreSQL connector in a standalone Kafka Connect worker."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rig import paths
from rig.database import Database
from rig.java import QUICK_START, java, write_properties
from rig.kafka import Kafka
from rig.ports import HOST, free_port
from rig.postgres import SUPERUSER
from rig.process import Command, Process

JSON_CONVERTER = "org.apache.kafka.connect.json.JsonConverter"


class Debezium(Process):
    """Streams db with name as both slot and topic prefix. Ready once it holds the slot."""

    def __init__(
        self,
        directory: Path,
        name: str,
        db: Database,
        kafka: Kafka,
        settings: Mapping[str, object],
        java_options: Sequence[str] = QUICK_START,
    ) -> None:
        super().__init__(directory)
        self._slots: list[str] = []
        self._db = db
        self._java_options = java_options
        plugins = directory / "plugins"
        plugins.mkdir()
        (plugins / "debezium").symlink_to(paths.built(paths.DEBEZIUM_JARS, "debezium-jars"))
        worker = {
            "bootstrap.servers": kafka.bootstrap,
            "listeners": f"http://{HOST}:{free_port()}",
            # A task that is cancelled does not store its last offset.
            "task.shutdown.graceful.timeout.ms": 60_000,
            "plugin.path": plugins,
            "plugin.discovery": "service_load",
            "offset.storage.file.filename": directory / "offsets",
            "key.converter": JSON_CONVERTER,
            "value.converter": JSON_CONVERTER,
        }
        self._files = [write_properties(directory / "worker.properties", worker)]
        self.add_connector(name, settings)

    def add_connector(self, name: str, settings: Mapping[str, object]) -> None:
        """A further connector in the same worker, from its next start."""
        connector = {
            "name": name,
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "database.hostname": HOST,
            "database.port": self._db.port,
            "database.user": SUPERUSER,
            "database.dbname": self._db.name,
            "slot.name": name,
            "topic.prefix": name,
            "topic.creation.default.partitions": -1,
            "topic.creation.default.replication.factor": -1,
            "key.converter": JSON_CONVERTER,
            "value.converter": JSON_CONVERTER,
            **settings,
        }
        self._slots.append(str(connector["slot.name"]))
        self._files.append(write_properties(self.directory / f"{name}.properties", connector))

    def command(self) -> Command:
        # At the level warn it logs for many rows, which slows it.
        return java(
            "org.apache.kafka.connect.cli.ConnectStandalone",
            *self._files,
            options=self._java_options,
            log_level="error",
        )

    def is_ready(self) -> bool:
        return all(self._db.reader_pid(slot) is not None for slot in self._slots)
