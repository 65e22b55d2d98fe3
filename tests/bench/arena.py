"""A backlog on the shared servers, and a lane through it for each contestant."""

import itertools
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bench.servers import Access, Servers
from bench.workloads import Workload
from rig.database import Database
from rig.sandbox import Sandbox
from rig.shipper import Settings
from rig.waiting import wait_until

PUBLICATION = "bench"
QUIET_S = 1.0

_PUBLIC_TABLES = """SELECT string_agg(oid::regclass::text, ', ') FROM pg_class
    WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition"""

_numbers = itertools.count(1)


class Arena(Servers):
    def __init__(self, sandbox: Sandbox, shipper_settings: Settings) -> None:
        super().__init__(sandbox)
        self.directory = sandbox.directory
        self.shipper_settings = shipper_settings

    def create_topic(self, name: str, partitions: int) -> None:
        # With indexes of the usual size, the broker's kernel would spend seconds zeroing them.
        settings = {"file.delete.delay.ms": "0", "segment.index.bytes": str(512 << 10)}
        self.kafka.create_topic(name, partitions, settings)

    @contextmanager
    def backlog(self, workload: Workload) -> Iterator[Backlog]:
        """A database whose table was filled after its slot was made."""
        name = f"backlog{next(_numbers)}"
        with self.access(workload) as access, self.postgres.create_database(name) as db:
            workload.create_table(db)
            tables = db.value(_PUBLIC_TABLES)
            db.sql(
                f"CREATE PUBLICATION {PUBLICATION} FOR TABLE {tables} "
                "WITH (publish_via_partition_root)"
            )
            db.sql("SELECT pg_create_logical_replication_slot(%s, 'pgoutput')", db.name)
            workload.fill(db)
            _write_out(db)
            yield Backlog(self, access, workload, db)
        self.postgres.drop_database(name)


@dataclass(frozen=True)
class Backlog:
    arena: Arena
    access: Access
    workload: Workload
    db: Database

    @contextmanager
    def lane(self, plugin: str) -> Iterator[Lane]:
        """A copy of the slot, for one reader."""
        with self.lane_without_slot() as lane:
            copy = "SELECT pg_copy_logical_replication_slot(%s, %s, false, %s)"
            self.db.sql(copy, self.db.name, lane.name, plugin)
            yield lane

    @contextmanager
    def lane_without_slot(self) -> Iterator[Lane]:
        """For a reader that makes its own slot, and so has to copy the table."""
        name = f"lane{next(_numbers)}"
        with Sandbox() as sandbox:
            yield Lane(self.arena, self.access, self.workload, self.db, name, sandbox)
        wait_until(lambda: self.db.reader_pid(name) is None, f"slot {name} to be released")
        self.db.sql("SELECT pg_drop_replication_slot(%s)", name)

    def settle(self) -> None:
        """Spares the tables' first reader the work of setting their hint bits."""
        self.db.sql("VACUUM ANALYZE")
        _write_out(self.db)


@dataclass(frozen=True)
class Lane:
    arena: Arena
    access: Access
    workload: Workload
    db: Database
    # Of both the slot and the topic prefix.
    name: str
    sandbox: Sandbox

    @property
    def topic(self) -> str:
        return f"{self.name}.public.t"

    def create_topic(self) -> None:
        self.arena.create_topic(self.topic, self.workload.topic_partitions)

    def length(self) -> int:
        """How far a read_committed consumer could read, in offsets."""
        return sum(self.end_offsets())

    def has_come_to_rest(self, rows: int) -> bool:
        """Transaction markers take offsets too, so the length alone does not tell."""
        length = self.length()
        time.sleep(QUIET_S)
        return rows <= length == self.length()

    def end_offsets(self) -> list[int]:
        partitions = self.workload.topic_partitions
        return self.arena.kafka.end_offsets(self.topic, partitions, "read_committed")

    def walsender_pid(self) -> int:
        return wait_until(lambda: self.db.reader_pid(self.name), f"a reader of slot {self.name}")

    def server_pids(self) -> list[int]:
        """The server's processes that work for the reader: its walsender and its sessions."""
        others = """SELECT pid FROM pg_stat_activity
                    WHERE datname = current_database() AND pid <> pg_backend_pid()"""
        return [pid for (pid,) in self.db.sql(others)]


def _write_out(db: Database) -> None:
    """Leaves nothing for the server or the kernel to write during a measurement."""
    db.sql("CHECKPOINT")
    os.sync()
