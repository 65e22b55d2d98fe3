"""pgbench as a load that runs beside the caller."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rig.database import Database
from rig.postgres import Postgres
from rig.process import Command, Process


class Pgbench(Process):
    def __init__(
        self, directory: Path, postgres: Postgres, db: Database, arguments: Sequence[str]
    ) -> None:
        super().__init__(directory)
        self._postgres = postgres
        self._arguments = [*arguments, db.name]

    def command(self) -> Command:
        return [self._postgres.program("pgbench"), *self._arguments]

    def environment(self) -> Mapping[str, str]:
        return self._postgres.client_environment()
