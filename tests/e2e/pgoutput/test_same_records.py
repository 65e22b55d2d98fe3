"""A row has the same key, partition, hints and bytes from the plugin, from pgoutput and copied."""

from contextlib import suppress

import psycopg
import pytest

from e2e.stream.test_values import CASES, COLUMNS, TYPES, UNUSUAL_SETTINGS
from rig.copying_pipeline import CopyingPipeline
from rig.sandbox import Sandbox
from rig.shipper import ExitCode
from rig.topics import read_topic

PARTITIONS = 7

# The shipper must compute PostgreSQL's partition hash for keys of these types.
USUAL_KEY_TYPES = ["int2", "int4", "int8", "text", "varchar(5)", "uuid", "date", "timestamptz"]

# Sends every table to one topic, as each partitioner would, and shows the hints.
SHOW_HINTS = """
    function Process(op, table, fields, extra, meta)
      return { [extra.topic] = -1 }, { hash = meta.hash, partition_hash = meta.partition_hash }
    end"""


def by_each_route(sandbox, name, db, kafka, redis, fill, settings):
    """The records of table t's topic, in flat form: from the plugin, from pgoutput, and copied."""

    def prepare(route, plugin, mode):
        pipeline = CopyingPipeline(sandbox, f"{name}_{route}", db, kafka, redis, plugin)
        topic = pipeline.topic("t")
        kafka.create_topic(topic, PARTITIONS)
        script = {"script.extra.topic": topic} if "script.body" in settings else {}
        pipeline.configure({"output.envelope": "flat", "snapshot.mode": mode} | script | settings)
        return pipeline

    streams = [prepare(plugin, plugin, "never") for plugin in ("pgsluice", "pgoutput")]
    for stream in streams:
        stream.start()
    fill()
    copier = prepare("copy", "pgsluice", "initial")
    # One row at a time, so that each key has to be sent back to the server.
    copier.copy({"snapshot.max_chunk_rows": 1})
    for stream in streams:
        stream.catch_up()
    return [read_topic(kafka, pipeline.topic("t")) for pipeline in (*streams, copier)]


def essence(records, op):
    """Everything but the op, which must be the given one."""
    mark = b'"__op":"%s"' % op.encode()
    assert all(mark in record.value_bytes for record in records)
    return sorted((r.key_bytes, r.partition, r.value_bytes.replace(mark, b"")) for r in records)


def assert_alike(plugin, pgoutput, copy, rows):
    assert len(plugin) == rows
    assert essence(pgoutput, "c") == essence(plugin, "c")
    assert essence(copy, "r") == essence(plugin, "c")


@pytest.fixture
def routes(name, db, kafka, redis, sandbox):
    def send(statements, settings=None):
        def fill():
            db.sql(statements)

        return by_each_route(sandbox, name, db, kafka, redis, fill, settings or {})

    return send


@pytest.mark.parametrize("server", [{}, UNUSUAL_SETTINGS], ids=["usual", "unusual settings"])
def test_row_of_every_type_is_the_same(name, db, kafka, redis, sandbox, server):
    columns = ", ".join(f"{column} {type_name}" for type_name, column in COLUMNS.items())
    db.sql(f"{TYPES}; CREATE TABLE t (id int PRIMARY KEY, {columns})")
    for setting, value in server.items():
        db.sql(f"ALTER DATABASE {name} SET {setting} = '{value}'")
    cells = [(COLUMNS[kind], text) for kind, cases in CASES.items() for text, _ in cases]

    def fill():
        for number, (column, text) in enumerate(cells):
            db.sql(f"INSERT INTO t (id, {column}) VALUES (%s, %s)", number, text)

    assert_alike(*by_each_route(sandbox, name, db, kafka, redis, fill, {}), len(cells))


@pytest.fixture(scope="module")
def keyed(postgres, kafka, redis):
    """For each type that can be a key, the records of a table with that key, by each route."""
    with postgres.create_database("keyed") as db, Sandbox() as sandbox:
        db.sql(TYPES)
        tables = {}
        for type_name, table in COLUMNS.items():
            with suppress(psycopg.errors.UndefinedObject, psycopg.errors.UndefinedFunction):
                # An array of a type with no order passes as a key, until it gets a second row.
                db.sql(f"SELECT NULL::{type_name} ORDER BY 1")
                db.sql(f"CREATE TABLE {table} (id {type_name} PRIMARY KEY)")
                tables[type_name] = table

        def fill():
            for type_name, table in tables.items():
                for text, _ in CASES[type_name]:
                    db.sql(f"INSERT INTO {table} VALUES (%s)", text)

        script = {"script.body": SHOW_HINTS}
        routes = by_each_route(sandbox, "keyed", db, kafka, redis, fill, script)
    postgres.drop_database("keyed")
    return {
        type_name: [
            [r for r in route if r.value["__table"] == f"public.{table}"] for route in routes
        ]
        for type_name, table in tables.items()
    }


def test_key_of_every_type_has_the_same_bytes_partition_and_hash(keyed):
    def facts(records):
        return sorted((r.key_bytes, r.partition, r.value["hash"]) for r in records)

    assert len(keyed) > len(CASES) / 2
    for type_name, (plugin, pgoutput, copy) in keyed.items():
        assert len(plugin) == len(CASES[type_name])
        assert facts(pgoutput) == facts(copy) == facts(plugin), type_name


def test_partition_hash_is_the_plugins_or_absent_and_usual_keys_have_it(keyed):
    def hashes(records):
        return {r.key_bytes: r.value.get("partition_hash") for r in records}

    for type_name, (plugin, pgoutput, copy) in keyed.items():
        assert hashes(copy) == hashes(plugin), type_name
        if type_name in USUAL_KEY_TYPES:
            assert None not in hashes(pgoutput).values(), type_name
        if set(hashes(pgoutput).values()) != {None}:
            assert hashes(pgoutput) == hashes(plugin), type_name


@pytest.mark.parametrize(
    ("partitioning", "settings"),
    [
        ("", {"kafka.partitioner": "pg_hash_bytes"}),
        ("PARTITION BY HASH (tenant)", {"kafka.partitioner": "pg_partition"}),
        ("", {"script.body": SHOW_HINTS, "slot.options": {"hash-columns": "public.t.tenant"}}),
    ],
    ids=["composite key", "hash partitions", "hash-columns"],
)
def test_hints_over_several_or_chosen_columns_are_the_same(routes, db, partitioning, settings):
    db.sql(f"CREATE TABLE t (id int, tenant text, PRIMARY KEY (tenant, id)) {partitioning}")
    if partitioning:
        db.sql("CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0)")
    rows = "INSERT INTO t SELECT g - 20, 'é' || g % 13 FROM generate_series(1, 40) g"

    assert_alike(*routes(rows, settings), 40)


@pytest.mark.parametrize(
    ("db", "text"),
    [
        ("ENCODING 'LATIN1' TEMPLATE template0", "chr(233)"),
        ("ENCODING 'SQL_ASCII' TEMPLATE template0", r"E'\xfe'"),
    ],
    ids=["LATIN1", "SQL_ASCII"],
    indirect=["db"],
)
def test_text_in_another_encoding_is_the_same(routes, db, text):
    db.sql('CREATE TABLE t ("clé" text PRIMARY KEY, list text[])')
    rows = f"INSERT INTO t SELECT {text} || g, ARRAY[{text}] FROM generate_series(1, 3) g"
    script = SHOW_HINTS.replace(", partition_hash = meta.partition_hash", "")

    assert_alike(*routes(rows, {"script.body": script}), 3)


def test_key_type_whose_partition_hash_is_unknown_is_refused_by_name(pipeline, db):
    db.sql("CREATE TABLE spans (during tstzrange PRIMARY KEY)")
    message = pipeline.refusal(ExitCode.CONFIGURATION, {"kafka.partitioner": "pg_partition"})

    for word in ("public.spans", "tstzrange", "pg_partition"):
        assert word in message
