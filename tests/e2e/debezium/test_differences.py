"""Where the shipper departs from Debezium on purpose, as docs/types.md lists, and what it adds."""

import base64

import pytest

from rig.shipper import ExitCode


def b64(text):
    return base64.b64encode(text.encode()).decode()


def fields_of(record, part="after"):
    [row] = [each for each in record.value["schema"]["fields"] if each["field"] == part]
    return {each.pop("field"): each for each in row["fields"]}


def test_what_was_logged_is_kept(pipeline, db):
    db.sql("""CREATE TABLE t (id int PRIMARY KEY, n int DEFAULT 5, place pg_lsn, prices money[],
                              grid int[], clock time, big float8[], blob bytea);
              ALTER TABLE t ALTER big SET STORAGE EXTERNAL, ALTER blob SET STORAGE EXTERNAL;
              CREATE TABLE u (id int PRIMARY KEY, code int NOT NULL);
              CREATE UNIQUE INDEX code ON u (code);
              ALTER TABLE u REPLICA IDENTITY USING INDEX code""")
    pipeline.start({"output.times": "isostring", "output.binary": "base64"})
    pipeline.ship(
        """INSERT INTO t VALUES (1, NULL, '0/1', '{1.5}', '{{1,2},{3,NULL}}', '24:00',
                                 array_fill(1, '{999}'), repeat('a', 9000)::bytea)""",
        "UPDATE t SET n = NULL; DELETE FROM t",
        "INSERT INTO u VALUES (1, 7); DELETE FROM u",
    )
    _, update, delete, _ = pipeline.records("t")
    assert update.value["after"] == {
        "id": 1,
        "n": None,
        "place": b64("0/1"),
        "prices": ["AJY="],
        "grid": [[1, 2], [3, None]],
        "clock": "24:00:00Z",
        "big": None,
        "blob": b64("__debezium_unavailable_value"),
    }
    assert update.headers["pgsluice.unchanged"] == b"big"
    assert delete.value["before"]["n"] == 5
    assert pipeline.outline("u") == [(op, {"code": 7}) for op in ("c", "d", "tombstone")]


def test_a_value_with_no_form_is_undeliverable(pipeline, db):
    db.sql("""CREATE TABLE t (id int PRIMARY KEY, n numeric, grid int[], at timestamp,
                              span interval, big float8[] NOT NULL DEFAULT '{}');
              ALTER TABLE t ALTER big SET STORAGE EXTERNAL""")
    dead = pipeline.topic("dead")
    pipeline.start({"output.encoding": "json-with-schema", "dead_letter.topic": dead})
    pipeline.ship(
        "INSERT INTO t (id, n) VALUES (1, 'NaN')",
        "INSERT INTO t (id, grid) VALUES (2, '{{1}}')",
        "INSERT INTO t (id, at) VALUES (3, '294276-01-01')",
        "INSERT INTO t (id, span) VALUES (4, '999999 years')",
        "INSERT INTO t (id, big) VALUES (5, array_fill(1, '{999}'))",
        "UPDATE t SET n = 1 WHERE id = 5",
    )
    causes = [record.value["cause"] for record in pipeline.records("dead")]
    for cause, column in zip(causes, ["n", "grid", "at", "span", "big"], strict=True):
        assert f"column {column}: " in cause
    assert len(pipeline.records("t")) == 1


def test_a_schema_admits_rows_that_are_older_than_the_catalog(pipeline, db):
    db.sql("""CREATE TYPE old AS ENUM ('a'); CREATE TYPE kept AS ENUM ('b');
              CREATE TABLE t (id int PRIMARY KEY, n int, e old, list kept[])""")
    pipeline.start({"output.encoding": "json-with-schema", "slot.plugin": "pgoutput"})
    pipeline.stop()
    db.sql("INSERT INTO t VALUES (1, NULL, 'a', '{b,NULL}')")
    db.sql("ALTER TABLE t ALTER n TYPE int USING 0, ALTER n SET NOT NULL; DROP TYPE old CASCADE")
    pipeline.start()
    pipeline.ship()
    [record] = pipeline.records("t")
    assert record.value["payload"]["after"] == {"id": 1, "n": None, "e": "a", "list": ["b", None]}
    fields = fields_of(record)
    assert fields["n"]["optional"]
    assert fields["list"]["items"]["optional"]


def test_edits_and_masks_shape_the_schema_and_hide_the_originals(pipeline, db):
    db.sql("""CREATE TABLE t (id int PRIMARY KEY, price numeric(5, 2), n int2, day date NOT NULL,
                              card text DEFAULT 'secret', gone text);
              ALTER TABLE t REPLICA IDENTITY FULL""")
    pipeline.start_script(
        """return {[topic] = 0},
                  {id = fields.id + 100, price = 1.5, n = 70000, day = 'x', gone = REMOVE}""",
        {"output.encoding": "json-with-schema", "columns.mask": {"public.t.card": 2}},
    )
    pipeline.ship(
        "INSERT INTO t VALUES (1, 7, 7, '2020-01-01', 'secret', 'secret')",
        "UPDATE t SET n = 8; UPDATE t SET id = 2",
    )
    _, update, delete, _, insert = records = pipeline.records("t")
    edited = {"id": 101, "price": "AJY=", "n": 70000, "day": "x", "card": "**"}
    assert update.value["payload"]["after"] == edited == delete.value["payload"]["before"]
    assert update.value["payload"]["before"] == {
        "id": 0,
        "price": None,
        "n": None,
        "day": "",
        "card": "**",
    }
    assert [each["type"] for each in fields_of(update).values()] == [
        "int32",
        "bytes",
        "int64",
        "string",
        "string",
    ]
    assert delete.headers["__debezium.newkey"] == b'{"id":102}'
    assert insert.headers["__debezium.oldkey"] == b'{"id":101}'
    assert not any(b"secret" in (record.value_bytes or b"") for record in records)


@pytest.mark.parametrize("values", ["readable", "debezium"])
def test_the_flat_envelope_and_the_headers_of_a_key_change(pipeline, db, values):
    db.sql("CREATE TABLE t (id int PRIMARY KEY, day date)")
    pipeline.start({"output.values": values, "output.envelope": "flat"})
    pipeline.ship("INSERT INTO t VALUES (1, '1970-01-03')", "UPDATE t SET id = 2")
    _, delete, tombstone, insert = pipeline.records("t")
    day = 2 if values == "debezium" else "1970-01-03"
    assert insert.value == {"id": 2, "day": day, "__op": "c", "__table": "public.t"}
    assert (
        delete.headers["__debezium.newkey"] == tombstone.headers["__debezium.newkey"] == b'{"id":2}'
    )
    assert insert.headers["__debezium.oldkey"] == b'{"id":1}'


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"output.values": "readable", "output.encoding": "avro"}, "has no schema"),
        ({"output.values": None, "output.decimals": "string"}, "one of Debezium's modes"),
        ({"unwrap.deletes": "drop"}, "is not unwrapped"),
        ({"output.envelope": "unwrapped", "unwrap.add_fields": ["tabel"]}, '"tabel"'),
        ({"output.placeholder": "hex:ff"}, "output.placeholder"),
        ({"output.encoding": "avro"}, "needs registry.url"),
        ({"output.encoding": "avro", "registry.url": "http://u:s3cret@127.0.0.1"}, "registry.user"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_a_slot_is_made(pipeline, settings, words):
    assert words in pipeline.refusal(ExitCode.CONFIGURATION, settings)
    assert "s3cret" not in pipeline.shipper.log()
