"""pgsluice import-debezium."""

import json
import tomllib
from dataclasses import dataclass
from typing import Any

import pytest

from rig.shipper import ExitCode

JSON = "org.apache.kafka.connect.json.JsonConverter"
SECRET = "s3cr3t"
LEAST = {
    "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
    "topic.prefix": "shop",
    "database.password": SECRET,
}
PGOUTPUT = {"plugin.name": "pgoutput"}


def transform(kind, **settings):
    named = {f"transforms.x.{name.replace('_', '.')}": value for name, value in settings.items()}
    return {"transforms": "x", "transforms.x.type": f"io.example.{kind}"} | named


@dataclass
class Imported:
    code: int
    log: str
    toml: dict[str, Any]

    def get(self, setting):
        section, name = setting.split(".")
        return self.toml.get(section, {}).get(name)


@pytest.fixture
def import_text(pgsluice, tmp_path):
    def run(text, *options):
        (tmp_path / "connector").write_bytes(text.encode())
        result = pgsluice("import-debezium", "connector", *options)
        assert SECRET not in result.stderr
        if result.stdout:
            (tmp_path / "a.toml").write_text(result.stdout)
            (tmp_path / "rows").write_text('{"table": "a.b", "op": "truncate"}')
            loaded = pgsluice("test", "rows", "--config", "a.toml")
            assert loaded.returncode == ExitCode.CLEAN, loaded.stderr
        return Imported(result.returncode, result.stderr, tomllib.loads(result.stdout))

    return run


@pytest.fixture
def import_json(import_text):
    return lambda settings, *options: import_text(
        json.dumps({"name": "c", "config": LEAST | settings}), *options
    )


def test_defaults_are_debeziums(import_json):
    imported = import_json({})
    assert imported.code == ExitCode.CLEAN
    assert "--copy-slot debezium" in imported.log
    assert imported.toml == {
        "db": {"password": SECRET},
        "kafka": {"topic_prefix": "shop"},
        "output": {"values": "debezium", "encoding": "json-with-schema"},
        "slot": {
            "name": "debezium_pgsluice",
            "plugin": "pgsluice",
            "options": {"partition-names": "leaf"},
        },
        "snapshot": {"mode": "initial"},
        "tables": {"include": ["*.*"]},
    }


CARRIED = [
    (
        PGOUTPUT | {"snapshot.mode": "no_data", "database.port": 5433, "tasks.max": 1},
        {
            "slot.name": "debezium",
            "slot.publication": "dbz_publication",
            "snapshot.mode": "never",
            "db.port": "5433",
            "events.include_messages": ["*"],
            "events.truncates": None,
        },
    ),
    (
        {"topic.prefix": None, "database.server.name": "old", "table.whitelist": r"a.b, c.d{1\,2}"},
        {"kafka.topic_prefix": "old", "tables.include": ["re:(?i)a.b", "re:(?i)c.d{1,2}"]},
    ),
    (
        {"decimal.handling.mode": "STRING", "tombstones.on.delete": False},
        {"output.decimals": "string", "output.tombstones": False},
    ),
    (
        PGOUTPUT | {"skipped.operations": "u, d"},
        {"events.skip": ["update", "delete"], "events.truncates": "send"},
    ),
    (
        {"heartbeat.interval.ms": "500", "heartbeat.topics.prefix": "hb"},
        {"heartbeat.interval_ms": 500, "heartbeat.topic": "hb.shop"},
    ),
    (
        {
            "column.mask.with.3.chars": "a.b.c",
            f"column.mask.hash.v2.SHA-256.with.salt.{SECRET}": "a.b.d",
            "message.key.columns": "a.b:y,x; a.c:z",
        },
        {
            "columns.mask": {"re:(?i)a.b.c": "3"},
            "columns.hash": {"re:(?i)a.b.d": f"SHA-256:{SECRET}"},
            "columns.key": [r"re:(?i)a.b\.y", r"re:(?i)a.b\.x", r"re:(?i)a.c\.z"],
        },
    ),
    (
        transform("RegexRouter", regex=r"shop\.(.*)", replacement="cdc.$1"),
        {"events.routes": [r"shop\.(.*) -> cdc.$1"]},
    ),
    (
        transform(
            "ExtractNewRecordState",
            delete_handling_mode="rewrite",
            add_fields="op,table",
            add_fields_prefix="",
        ),
        {
            "output.envelope": "unwrapped",
            "unwrap.deletes": "rewrite",
            "unwrap.add_fields": ["op", "table"],
            "unwrap.field_prefix": "",
        },
    ),
    (
        transform(
            "EventRouter",
            route_topic_replacement="${routedByValue}.events",
            table_fields_additional_placement="type:header:kind",
        )
        | {"key.converter": "org.apache.kafka.connect.storage.StringConverter"},
        {
            "outbox.topic": "{}.events",
            "outbox.headers": {"id": "id", "kind": "type"},
            "outbox.key_format": "raw",
            "outbox.payload_format": "encoded",
        },
    ),
    (
        {
            "key.converter": JSON,
            "key.converter.schemas.enable": "false",
            "value.converter": "io.confluent.connect.avro.AvroConverter",
            "value.converter.schema.registry.url": "http://127.0.0.1:1",
            "value.converter.basic.auth.user.info": f"u:{SECRET}:2",
        },
        {
            "output.encoding": "avro",
            "output.key_encoding": "json",
            "registry.password": f"{SECRET}:2",
        },
    ),
    ({"database.password": "${file:/run/secrets:db}"}, {"db.password": None}),
    ({"database.password": "'\"\\\n é #"}, {"db.password": "'\"\\\n é #"}),
]


@pytest.mark.parametrize(("settings", "expected"), CARRIED)
def test_setting_is_carried_over(import_json, settings, expected):
    imported = import_json(settings)
    assert imported.code == ExitCode.CLEAN, imported.log
    assert {name: imported.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"never.heard.of": SECRET}, "never.heard.of"),
        ({"a\n[db]": "1"}, "a?[db]"),
        ({"include.unknown.datatypes": "true"}, "include.unknown.datatypes"),
        ({"snapshot.mode": "always"}, "snapshot.mode"),
        ({"decimal.handling.mode": "other"}, "decimal.handling.mode"),
        ({"heartbeat.interval.ms": "soon"}, "heartbeat.interval.ms"),
        ({"table.include.list": r"\Qa.b\E"}, "table.include.list"),
        ({"table.include.list": "${env:TABLES}"}, "table.include.list"),
        ({"column.mask.with.3.chars": "(?!a).*"}, "column.mask.with.3.chars"),
        ({f"column.mask.hash.MD5.with.salt.{SECRET}": "a.b.c"}, "column.mask.hash.MD5"),
        ({"producer.override.partitioner.class": "a.B"}, "producer.override.partitioner.class"),
        ({"value.converter": "io.example.ProtobufConverter"}, "value.converter"),
        (transform("Filter", condition="true"), "transforms.x.type"),
        (transform("RegexRouter", regex="a", replacement="b", predicate="p"), "transforms.x.pred"),
    ],
)
def test_setting_that_changes_the_output_fails_the_import(import_json, settings, named):
    imported = import_json(settings)
    assert imported.code == ExitCode.CONFIGURATION
    assert f"CHANGES THE OUTPUT: {named}" in imported.log
    assert imported.get("kafka.topic_prefix") == "shop"


def test_another_databases_connector_is_refused_by_name(import_json):
    imported = import_json({"connector.class": "io.debezium.connector.mysql.MySqlConnector"})
    assert (imported.code, imported.toml) == (ExitCode.CONFIGURATION, {})
    assert "MySqlConnector" in imported.log


def test_worker_gives_the_brokers_and_the_converters_that_the_connector_does_not_name(
    import_json, tmp_path
):
    (tmp_path / "worker").write_text(
        f"""bootstrap.servers=a:1,b:2
        group.id=connect
        key.converter={JSON}
        value.converter={JSON}
        value.converter.schemas.enable=false"""
    )
    imported = import_json({"key.converter.schemas.enable": "false"}, "--worker", "worker")
    assert imported.code == ExitCode.CLEAN
    assert imported.get("kafka.brokers") == "a:1,b:2"
    assert imported.get("output.encoding") == "json"
    assert imported.get("output.key_encoding") == "json-with-schema"


def test_properties_are_read_as_java_reads_them(import_text):
    lines = [
        "\ufeff! a comment that does not go on \\",
        "connector.class : PostgresConnector ",
        "  topic.prefix shop",
        r"database.password=a=\u00e9\ud83d\ude42\t\\#" + '"\t',
        "table.include.list=a\\\\.b,\\",
        r"    c\.d",
    ]
    imported = import_text("\r\n".join(lines))
    assert imported.get("db.password") == 'a=é🙂\t\\#"\t'
    assert imported.get("tables.include") == [r"re:(?i)a\.b", "re:(?i)c.d"]


@pytest.mark.parametrize(
    "text",
    [f'{{\n"database.password": {SECRET}}}', f"database.password=\n{SECRET}", f"\na={SECRET}\\u12"],
)
def test_malformed_file_is_refused_with_its_line_and_without_its_text(import_text, text):
    imported = import_text(text)
    assert imported.code == ExitCode.CONFIGURATION
    assert "connector:2: " in imported.log


def test_lists_choose_the_same_tables_and_columns_on_the_server(import_json, pipeline, db):
    db.sql("CREATE SCHEMA other")
    for table in ['public."Orders"', "public.orders_old", "other.orders"]:
        db.sql(f"CREATE TABLE {table} (id int PRIMARY KEY, total int, total_card text)")
    lists = {
        "schema.include.list": "^public$",
        "table.include.list": ",".join([r".*\.orders", *(f"public.t{n}" for n in range(500))]),
        "column.include.list": r".*\.id,.*\.total",
    }
    tables = import_json(lists).toml["tables"]
    pipeline.start({f"tables.{name}": patterns for name, patterns in tables.items()})
    pipeline.ship(
        *(f"INSERT INTO {t} VALUES (1, 2, 'c')" for t in ["orders_old", "other.orders", '"Orders"'])
    )
    assert pipeline.rows("Orders") == [{"id": 1, "total": 2}]
    assert pipeline.records("orders_old") == pipeline.records("orders", "other") == []
