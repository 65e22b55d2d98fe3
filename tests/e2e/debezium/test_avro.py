"""Avro in Confluent's wire format, with its schemas in a registry."""

import datetime as dt
import json
import ssl
from decimal import Decimal

import pytest

from e2e.debezium.avro_records import read_avro
from rig.certificates import Authority
from rig.registry import Registry
from rig.shipper import ExitCode
from rig.topics import read_topic


@pytest.fixture
def avro(pipeline, registry, db):
    db.sql("CREATE TABLE t (id serial PRIMARY KEY, v text)")
    pipeline.configure(
        {"output.values": None, "output.encoding": "avro", "registry.url": registry.url}
    )
    return pipeline


def afters(pipeline, url, table="t", **client_settings):
    records = read_avro(pipeline.kafka, pipeline.topic(table), url, **client_settings)
    return [value["after"] for _, value in records if value]


def test_schemas_follow_the_columns_until_the_registry_refuses_one(avro, registry, db):
    avro.start({"dead_letter.topic": f"{avro.name}.dead"})
    avro.ship("INSERT INTO t VALUES (1, 'a')")
    avro.ship(
        "ALTER TABLE t ADD price numeric(5, 2) NOT NULL DEFAULT -1.5", "INSERT INTO t VALUES (2)"
    )
    avro.ship(
        "ALTER TABLE t DROP v", "INSERT INTO t VALUES (3, 9.99)", "DELETE FROM t WHERE id = 1"
    )
    assert afters(avro, registry.url) == [
        {"id": 1, "v": "a"},
        {"id": 2, "v": None, "price": Decimal("-1.5")},
        {"id": 3, "price": Decimal("9.99")},
        None,
    ]
    assert read_avro(avro.kafka, avro.topic("t"), registry.url)[-1] == ({"id": 1}, None)
    topic = avro.topic("t")
    assert len(registry.subjects[f"{topic}-value"]) == 3
    assert [json.loads(schema) for schema in registry.subjects[f"{topic}-key"]] == [
        {
            "type": "record",
            "name": "Key",
            "namespace": topic,
            "fields": [{"name": "id", "type": {"type": "int", "connect.default": 0}, "default": 0}],
            "connect.name": f"{topic}.Key",
        }
    ]

    db.sql("""ALTER TABLE t ALTER price DROP DEFAULT, ALTER price TYPE bool USING true;
              INSERT INTO t VALUES (4, true)""")
    assert avro.shipper.wait() == ExitCode.FAILURE
    assert f"409 for the subject {topic}-value" in avro.shipper.error()
    assert "missing_union_branch" in avro.shipper.error()
    registry.subjects[f"{topic}-value"].clear()
    avro.start()
    avro.ship()
    assert afters(avro, registry.url)[4:] == [{"id": 4, "price": True}]


def test_an_absent_registry_is_waited_for(avro, registry, db):
    registry.is_away = True
    avro.start()
    db.sql("INSERT INTO t VALUES (1, 'a')")
    avro.shipper.wait_for(lambda: "answered 503" in avro.shipper.log(), "a retry")
    registry.is_away = False
    avro.ship()
    assert afters(avro, registry.url) == [{"id": 1, "v": "a"}]


def test_basic_authentication_and_tls(avro, db, tmp_path):
    authority = Authority(tmp_path / "authority")
    server, client = authority.issue("registry"), authority.issue("shipper")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority.own.file)
    tls.load_cert_chain(server.file, server.key)
    tls.verify_mode = ssl.CERT_REQUIRED
    with Registry("cdc:s3cret", tls) as registry:
        avro.start(
            {
                "registry.url": registry.url,
                "registry.user": "cdc",
                "registry.password": "mistaken",
                "registry.cert_file": str(client.file),
                "registry.key_file": str(client.key),
            }
        )
        db.sql("INSERT INTO t VALUES (1, 'a')")
        assert avro.shipper.wait() == ExitCode.CONFIGURATION
        assert "is not trusted" in avro.shipper.error()

        trust = {"registry.ca_file": str(authority.own.file)}
        avro.configure(trust | {"registry.url": registry.url.replace("127.0.0.1", "localhost")})
        assert avro.shipper.run_to_end("run") == ExitCode.CONFIGURATION
        assert "is not trusted" in avro.shipper.error()

        avro.configure({"registry.url": registry.url})
        assert avro.shipper.run_to_end("run") == ExitCode.CONFIGURATION
        assert "answered 401" in avro.shipper.error()
        assert "mistaken" not in avro.shipper.log()

        avro.start({"registry.password": "s3cret"})
        avro.ship()
        assert sorted(registry.subjects) == [
            f"{avro.topic('t')}-{part}" for part in ("key", "value")
        ]
        [record] = read_topic(avro.kafka, avro.topic("t"))
        assert record.key_bytes == b"\0\0\0\0\1\2"


def test_odd_names_connect_times_and_a_scripts_fields(avro, registry, db):
    db.sql("""CREATE TABLE "2 odd" ("1st-key" int PRIMARY KEY, day date, at timestamp, clock time,
                                    secret text NOT NULL, n int NOT NULL, gone text)""")
    avro.start_script(
        """return {[topic] = 0}, {secret = 'x', n = NULL, gone = REMOVE, unknown = NULL,
                                  ratio = op == 0 and 0.5 or 2, flag = true, ['a b'] = 'c'}""",
        {"output.times": "connect"},
    )
    avro.ship(
        """INSERT INTO "2 odd" VALUES (1, '2024-02-29', '2024-02-29 01:02:03.5',
                                       '04:05', 's', 1, 'g')""",
        'UPDATE "2 odd" SET n = 2',
    )
    row = {
        "_1st_key": 1,
        "day": dt.date(2024, 2, 29),
        "at": dt.datetime(2024, 2, 29, 1, 2, 3, 500_000, dt.UTC),
        "clock": dt.time(4, 5),
        "secret": "x",
        "n": None,
        "a_b": "c",
        "flag": True,
    }
    assert afters(avro, registry.url) == [row | {"ratio": 0.5}, row | {"ratio": 2.0}]
    assert len(registry.subjects[f"{avro.topic('t')}-value"]) == 1
