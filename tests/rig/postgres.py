"""A throwaway PostgreSQL server, set up for logical decoding."""

import os
import signal
from collections.abc import Mapping
from pathlib import Path

import psycopg

from rig.database import Database
from rig.installation import Installation
from rig.ports import HOST, free_port
from rig.process import Command, Process, run_tool, unprivileged_user

SUPERUSER = "postgres"

# Members of this role must give their password. Everyone else is trusted.
PASSWORD_ROLE = "needs_password"

_DEFAULT_SETTINGS = {
    "listen_addresses": HOST,
    "unix_socket_directories": "",
    "wal_level": "logical",
    "max_replication_slots": "32",
    "max_wal_senders": "32",
    "fsync": "off",
    "autovacuum": "off",
    "timezone": "UTC",
    "log_timezone": "UTC",
}
_ALLOWED_PLUGINS = "pgoutput, test_decoding, pgsluice, decoderbufs"

_CLIENT_RULES = f"""\
host all +{PASSWORD_ROLE} {HOST}/32 scram-sha-256
host all all {HOST}/32 trust
host replication all {HOST}/32 trust
"""


def environment_without_libpq() -> dict[str, str]:
    """Our environment less the PG* variables, which could point a client at a real server."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PG")}


class Postgres(Process):
    """stop() is a fast shutdown and kill() an immediate one. Changed settings apply at start()."""

    stop_signal = signal.SIGINT
    kill_signal = signal.SIGQUIT

    def __init__(
        self, directory: Path, installation: Installation, settings: Mapping[str, str]
    ) -> None:
        super().__init__(directory)
        self.installation = installation
        self.user = unprivileged_user()
        self.port = free_port()
        self.data_directory = directory / "data"
        self.settings = {**_DEFAULT_SETTINGS, "port": str(self.port)}
        if installation.has_plugin_allow_list:
            self.settings["output_plugin_libraries"] = _ALLOWED_PLUGINS
        self.settings.update(settings)
        self._initdb()

    def command(self) -> Command:
        return [self.program("postgres"), "-D", self.data_directory]

    def environment(self) -> Mapping[str, str]:
        return environment_without_libpq()

    def spawn(self) -> None:
        # In the file rather than on the command line, so that ALTER SYSTEM can override them.
        lines = (f"{name} = {_quoted(value)}\n" for name, value in self.settings.items())
        (self.data_directory / "postgresql.conf").write_text("".join(lines))
        super().spawn()

    def is_ready(self) -> bool:
        return psycopg.pq.PGconn.ping(self.conninfo().encode()) == psycopg.pq.Ping.OK

    def program(self, name: str) -> Path:
        """A program of this server's version, such as psql, pgbench or pg_recvlogical."""
        return self.installation.bindir / name

    def conninfo(self, dbname: str = "postgres") -> str:
        return f"host={HOST} port={self.port} user={SUPERUSER} dbname={dbname}"

    def client_environment(self) -> dict[str, str]:
        """An environment in which libpq's programs connect to this server."""
        server = {"PGHOST": HOST, "PGPORT": str(self.port), "PGUSER": SUPERUSER}
        return environment_without_libpq() | server

    def database(self, name: str = "postgres") -> Database:
        return Database(name, self.port, self.conninfo(name))

    def create_database(self, name: str, options: str = "") -> Database:
        """options is the rest of CREATE DATABASE, such as an encoding."""
        with self.database() as maintenance:
            maintenance.sql(f"CREATE DATABASE {name} {options}")
        return self.database(name)

    def drop_database(self, name: str) -> None:
        """Drops the database and its slots, whoever is still connected."""
        with self.database() as maintenance:
            maintenance.sql(
                "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = %s",
                name,
            )
            maintenance.sql(f"DROP DATABASE {name}")

    def _initdb(self) -> None:
        self.data_directory.mkdir(mode=0o700)
        if self.user:
            os.chown(self.data_directory, self.user.pw_uid, self.user.pw_gid)
        options = ["--no-sync", "--auth=trust", "--encoding=UTF8", "--locale=C", "-U", SUPERUSER]
        run_tool([self.program("initdb"), *options, "-D", self.data_directory], self.user)
        (self.data_directory / "pg_hba.conf").write_text(_CLIENT_RULES)


def _quoted(value: str) -> str:
    return "'" + value.replace("\\", "\\\\").replace("'", "''") + "'"
