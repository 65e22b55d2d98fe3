"""A physical standby of a throwaway PostgreSQL server."""

import os
from collections.abc import Mapping
from pathlib import Path

from rig.database import parse_lsn
from rig.postgres import Postgres
from rig.process import run_tool
from rig.sandbox import Sandbox


class Standby(Postgres):
    """Follows its primary through a physical slot, named as the standby is."""

    def __init__(self, directory: Path, primary: Postgres, settings: Mapping[str, str]) -> None:
        self.primary = primary
        self.name = directory.name.replace("-", "_")
        following = {
            "primary_conninfo": f"{primary.conninfo()} application_name={self.name}",
            "primary_slot_name": self.name,
            "hot_standby_feedback": "on",
            "wal_retrieve_retry_interval": "100ms",
        }
        super().__init__(directory, primary.installation, following | dict(settings))

    def catch_up(self) -> None:
        with self.primary.database() as primary, self.database() as own:
            end = primary.wal_end()
            self.wait_for(
                lambda: parse_lsn(own.value("SELECT pg_last_wal_replay_lsn()::text")) >= end,
                f"{self} to catch up",
            )

    def promote(self) -> None:
        with self.database() as own:
            if not own.value("SELECT pg_promote()"):
                raise TimeoutError(f"{self} was not promoted")

    def _initdb(self) -> None:
        self.data_directory.mkdir(mode=0o700)
        if self.user:
            os.chown(self.data_directory, self.user.pw_uid, self.user.pw_gid)
        source = ["--dbname", self.primary.conninfo(), "--create-slot", "--slot", self.name]
        options = ["--checkpoint=fast", "--no-sync", "--no-manifest", f"-D{self.data_directory}"]
        run_tool([self.program("pg_basebackup"), *source, *options], self.user)
        (self.data_directory / "standby.signal").touch()


def start_standby(
    sandbox: Sandbox, primary: Postgres, settings: Mapping[str, str] | None = None
) -> Standby:
    standby = sandbox.own("standby", lambda home: Standby(home, primary, settings or {}))
    standby.start()
    return standby
