"""The shape of a record's value and headers."""

import time

import pytest

from e2e.stream.sources import both_sources, pgoutput_is_slow
from rig.database import parse_lsn

pytestmark = pytest.mark.usefixtures("table_t")

LIFE_OF_A_ROW = ("INSERT INTO t VALUES (1, 'a')", "UPDATE t SET v = NULL", "DELETE FROM t")


def images(record):
    return record.value and (record.value["op"], record.value["before"], record.value["after"])


@pgoutput_is_slow
def test_debezium_envelope_follows_a_row_through_its_life(either_mode):
    either_mode.start()
    either_mode.ship(*LIFE_OF_A_ROW)

    records = either_mode.records("t")
    assert [record.key_bytes for record in records] == [b'{"id":1}'] * 4
    assert [images(record) for record in records] == [
        ("c", None, {"id": 1, "v": "a"}),
        ("u", None, {"id": 1, "v": None}),
        ("d", {"id": 1}, None),
        None,
    ]


@both_sources
def test_replica_identity_full_gives_whole_old_rows(pipeline):
    pipeline.db.sql("ALTER TABLE t REPLICA IDENTITY FULL")
    pipeline.start()
    pipeline.ship(*LIFE_OF_A_ROW)

    assert [images(record) for record in pipeline.records("t")[1:3]] == [
        ("u", {"id": 1, "v": "a"}, {"id": 1, "v": None}),
        ("d", {"id": 1, "v": None}, None),
    ]


@both_sources
def test_source_says_where_and_when_the_change_was_made(pipeline, db):
    pipeline.start()
    started_us = time.time_ns() // 1000
    wal_before = parse_lsn(db.value("SELECT pg_current_wal_insert_lsn()::text"))
    xid = db.value("INSERT INTO t VALUES (1, 'a') RETURNING xmin::text::bigint")
    committed_us = time.time_ns() // 1000
    pipeline.ship()

    [record] = pipeline.records("t")
    source = record.value["source"]
    expected = {
        "connector": "postgresql",
        "name": pipeline.name,
        "db": db.name,
        "schema": "public",
        "table": "t",
        "snapshot": "false",
        "txId": xid,
    }
    assert {name: source[name] for name in expected} == expected
    assert wal_before <= source["lsn"] < db.wal_end()
    assert started_us <= source["ts_us"] <= committed_us
    assert source["ts_ms"] == source["ts_us"] // 1000
    assert started_us // 1000 <= record.value["ts_ms"] <= time.time() * 1000


@both_sources
def test_flat_envelope_is_the_row_with_its_op_and_table(pipeline):
    pipeline.start({"output.envelope": "flat"})
    pipeline.ship(*LIFE_OF_A_ROW, "TRUNCATE t")

    table = {"__table": "public.t"}
    assert [(record.key, record.value) for record in pipeline.records("t")] == [
        ({"id": 1}, {"id": 1, "v": "a", "__op": "c", **table}),
        ({"id": 1}, {"id": 1, "v": None, "__op": "u", **table}),
        ({"id": 1}, {"id": 1, "__op": "d", **table}),
        ({"id": 1}, None),
        (table, {"__op": "t", **table}),
    ]


@both_sources
def test_every_record_has_an_identity_of_its_own(pipeline, db):
    pipeline.start()
    # Rows of one COPY share an LSN, and a key change makes three records out of one change.
    db.copy_in("t", "".join(f"{n}\tcopied\n" for n in range(100)))
    pipeline.ship("UPDATE t SET id = -1 WHERE id = 0", "TRUNCATE t")

    identities = [record.headers["pgsluice.id"] for record in pipeline.records("t")]
    assert len(set(identities)) == len(identities) == 100 + 3 + 1
    system_id = db.value("SELECT system_identifier FROM pg_control_system()")
    assert all(f";{system_id};{pipeline.name};".encode() in each for each in identities)


@pgoutput_is_slow
def test_column_names_are_escaped_and_keep_their_order(pipeline):
    pipeline.db.sql(r'CREATE TABLE odd ("z ""q"" \" int PRIMARY KEY, "注文" int, "Select" int)')
    pipeline.start()
    pipeline.ship("INSERT INTO odd VALUES (1, 2, 3)")

    [record] = pipeline.records("odd")
    assert record.key == {'z "q" \\': 1}
    assert list(record.value["after"].items()) == [('z "q" \\', 1), ("注文", 2), ("Select", 3)]
