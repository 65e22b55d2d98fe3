"""What each output plugin costs the server, with the same reader: one that discards everything."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.arena import Backlog, Lane
from bench.usage import bytes_written, cpu_seconds
from rig.process import Command, Process


@dataclass(frozen=True)
class Output:
    plugin: str
    options: Sequence[str] = ()
    sends_rows: bool = True


BASELINE_OUTPUT = "stock decoderbufs"
# What decoding alone costs, which no reader of a slot can beat.
NOTHING = Output("pgsluice", ["batch-protocol=1", "exclude-tables=*"], sends_rows=False)

OUTPUTS: Mapping[str, Output] = {
    BASELINE_OUTPUT: Output("decoderbufs"),
    "pgsluice, drop-in": Output("pgsluice"),
    "pgsluice, batch protocol": Output("pgsluice", ["batch-protocol=1"]),
}


@dataclass(frozen=True)
class Decoding:
    cpu_us_per_row: float
    bytes_per_row: float


class _Discarder(Process):
    def __init__(self, directory: Path, lane: Lane, output: Output) -> None:
        super().__init__(directory)
        self._lane = lane
        self._output = output

    def command(self) -> Command:
        lane = self._lane
        return [
            lane.arena.postgres.program("pg_recvlogical"),
            *("--start", "--no-loop", "--fsync-interval=0", f"--file={os.devnull}"),
            *(f"--dbname={lane.db.conninfo}", f"--slot={lane.name}"),
            *(f"--option={option}" for option in self._output.options),
        ]

    def environment(self) -> Mapping[str, str]:
        return self._lane.arena.postgres.client_environment()

    def is_ready(self) -> bool:
        return self._lane.db.reader_pid(self._lane.name) is not None


def is_installed(backlog: Backlog, output: Output) -> bool:
    return (backlog.arena.postgres.installation.pkglibdir / f"{output.plugin}.so").exists()


def decode(backlog: Backlog, output: Output) -> Decoding:
    db, rows = backlog.db, backlog.workload.records
    wal_end = db.wal_end()
    with backlog.lane(output.plugin) as lane:
        reader = lane.sandbox.own("pg_recvlogical", lambda home: _Discarder(home, lane, output))
        reader.start()
        pid = lane.walsender_pid()
        # A walsender that has caught up sleeps, so noticing it late adds nothing to its CPU time.
        has_sent_all = "SELECT 1 FROM pg_stat_replication WHERE pid = %s AND sent_lsn - '0/0' >= %s"
        reader.wait_for(
            lambda: db.sql(has_sent_all, pid, wal_end), "the end of the WAL", 1800, interval_s=0.2
        )
        result = Decoding(cpu_seconds(pid) * 1e6 / rows, bytes_written(reader.pid) / rows)
    if output.sends_rows and result.bytes_per_row < 8:
        raise AssertionError(f"{output} sent too little to hold even each row's id: {result}")
    return result
