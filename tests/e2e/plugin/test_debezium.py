"""Stock Debezium runs on the library that is built under the name decoderbufs."""

import shutil
from contextlib import ExitStack
from dataclasses import dataclass
from pprint import pformat
from random import Random

import pytest

from e2e.plugin.original import has_decoderbufs
from e2e.plugin.samples import SAMPLES, USER_TYPES
from rig import paths
from rig.database import Database
from rig.debezium import Debezium
from rig.installation import Installation
from rig.topics import read_topic

SETTINGS = {
    "plugin.name": "decoderbufs",
    "snapshot.mode": "no_data",
    "include.unknown.datatypes": "true",
    "poll.interval.ms": 10,
    "retriable.restart.connector.wait.ms": 100,
    # As text, numeric's special values can be compared too.
    "decimal.handling.mode": "string",
}
# Where and when a record was made differs between two servers.
VARYING = {"ts_ms", "ts_us", "ts_ns", "sequence", "txId", "lsn"}
# On either library, Debezium stops at the two vectors and writes a Java address for a name.
READABLE = [s for s in SAMPLES if s.type not in ("int2vector", "oidvector", "name")]
TABLES = ["every", "full_rows", "keyless", "marks"]


@dataclass
class Side:
    name: str
    db: Database
    debezium: Debezium


def without_varying(value):
    if not isinstance(value, dict):
        return value
    return {name: without_varying(item) for name, item in value.items() if name not in VARYING}


def records(kafka, side, table):
    return [
        pformat((record.key, without_varying(record.value))).replace(side.name, "prefix")
        for record in read_topic(kafka, f"{side.name}.public.{table}")
    ]


@pytest.fixture
def sides(sandbox, shared_sandbox, postgres, kafka, name):
    """Two like servers, each with a Debezium: one on the original library, and one on ours."""
    if not has_decoderbufs(postgres):
        pytest.skip("decoderbufs is not installed for this PostgreSQL")
    staged = sandbox.directory / "staged"
    shutil.copytree(paths.STAGED_EXTENSION, staged)
    [library] = staged.rglob("pgsluice.so")
    shutil.copy(
        paths.built(paths.BUILD / "plugin/decoderbufs.so", "plugin-decoderbufs"), library.parent
    )
    installations = {
        f"{name}_original": shared_sandbox.installation,
        f"{name}_renamed": Installation(sandbox.directory / "renamed", paths.PG_CONFIG, staged),
    }
    with ExitStack() as connections:
        made = []
        for side_name, installation in installations.items():
            db = connections.enter_context(sandbox.postgres({}, installation).database())
            made.append(Side(side_name, db, sandbox.debezium(side_name, db, kafka, SETTINGS)))
        yield made


def test_debezium_writes_the_same_records_across_restarts(sides, kafka):
    original, renamed = sides
    columns = ", ".join(f"c{index} {sample.type}" for index, sample in enumerate(READABLE))
    rng = Random(1)

    def on_both(statements):
        for side in sides:
            side.db.sql(statements)

    def start():
        for side in sides:
            side.debezium.spawn()
        for side in sides:
            side.debezium.wait_ready()

    def has_mark(side, number):
        assert "unrecoverable exception" not in side.debezium.log()
        return len(records(kafka, side, "marks")) >= number

    def wait_for_mark(number):
        on_both(f"INSERT INTO marks VALUES ({number})")
        for side in sides:
            side.debezium.wait_for(lambda side=side: has_mark(side, number), "the mark", 90, 0.2)

    on_both(f"""{USER_TYPES};
                CREATE TABLE every (id int PRIMARY KEY, {columns});
                CREATE TABLE full_rows (id int PRIMARY KEY, n int, body text);
                ALTER TABLE full_rows ALTER body SET STORAGE EXTERNAL, REPLICA IDENTITY FULL;
                CREATE TABLE keyless (a int); CREATE TABLE marks (n int PRIMARY KEY)""")
    start()
    for number in range(20):
        values = ", ".join(sample.random_literal(rng) for sample in READABLE)
        on_both(f"INSERT INTO every VALUES ({number}, {values})")
    on_both("UPDATE every SET c0 = NOT c0; UPDATE every SET id = -id; DELETE FROM every")
    on_both("INSERT INTO keyless VALUES (1); UPDATE keyless SET a = 2; DELETE FROM keyless")
    on_both("INSERT INTO full_rows VALUES (1, 0, repeat('z', 9000)); UPDATE full_rows SET n = 1")
    wait_for_mark(1)
    for side in sides:
        side.debezium.stop()

    # These come before the place where Debezium resumes, and it does not know them.
    on_both("SELECT pg_logical_emit_message(false, 'p', 'outside') FROM generate_series(1, 2)")
    on_both("TRUNCATE keyless; SELECT pg_logical_emit_message(true, 'p', 'inside')")
    on_both("ALTER TABLE full_rows ADD later int; DELETE FROM full_rows")
    start()
    wait_for_mark(2)
    for table in TABLES:
        expected = records(kafka, original, table)
        assert expected
        for ours, theirs in zip(records(kafka, renamed, table), expected, strict=True):
            assert ours.splitlines() == theirs.splitlines()
    assert len(records(kafka, renamed, "marks")) == 2

    renamed.db.sql("CREATE EXTENSION pgsluice")
    renamed.db.sql("SELECT pgsluice.set_option(%s, 'keyless-updates', 'on')", renamed.name)
    reader = renamed.db.reader_pid(renamed.name)
    assert renamed.db.value("SELECT pgsluice.reconnect(%s)", renamed.name)
    renamed.debezium.wait_for(
        lambda: renamed.db.reader_pid(renamed.name) not in (None, reader), "a new connection", 90
    )
    on_both("INSERT INTO keyless VALUES (3); UPDATE keyless SET a = 4")
    wait_for_mark(3)
    assert "{'a': 4}" in records(kafka, renamed, "keyless")[-1]
    assert "{'a': 4}" not in records(kafka, original, "keyless")[-1]
