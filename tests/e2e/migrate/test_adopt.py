"""pgsluice adopt --from and --copy-slot, with an offset for each place where a reader can stop."""

import json
from dataclasses import dataclass

import pytest
from confluent_kafka import Producer

from rig.database import parse_lsn
from rig.kafka import client_settings
from rig.shipper import ExitCode


@dataclass
class Event:
    lsn: int
    xid: int
    text: str


@pytest.fixture
def events(pipeline, db):
    """The slot "old" holds these commits: row 2; row 1, rows 3 to 5 at one LSN; a delete of 2."""
    db.sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (0)")
    db.sql("CREATE TABLE p (id int PRIMARY KEY) PARTITION BY LIST (id)")
    db.sql("CREATE TABLE p1 (LIKE p); INSERT INTO p1 VALUES (0)")
    db.sql("ALTER TABLE p ATTACH PARTITION p1 DEFAULT")
    db.sql("SELECT pg_create_logical_replication_slot(%s, 'test_decoding')", old_slot(pipeline))
    with db.connect() as longer, longer.transaction():
        longer.execute("INSERT INTO t VALUES (1)")
        db.sql("INSERT INTO t VALUES (2)")
        with longer.cursor().copy("COPY t FROM STDIN") as copy:
            copy.write("3\n4\n5\n")
    db.sql("DELETE FROM t WHERE id = 2")
    pipeline.configure({"snapshot.mode": "initial"})
    rows = db.sql(
        "SELECT lsn::text, xid::text::bigint, data"
        " FROM pg_logical_slot_peek_changes(%s, NULL, NULL, 'skip-empty-xacts', 'on')",
        old_slot(pipeline),
    )
    return [Event(parse_lsn(lsn), xid, text) for lsn, xid, text in rows]


def old_slot(pipeline):
    return f"{pipeline.name}_old"


def offset_after(events, count):
    *earlier, last = events[:count]
    kind = last.text.split(": ")[1] if last.text.startswith("table") else last.text.split()[0]
    offset = {"lsn": last.lsn, "lsn_proc": last.lsn, "txId": last.xid, "messageType": kind}
    offset["lsn_events_processed"] = 1 + sum(
        e.lsn == last.lsn and "table" in e.text for e in earlier
    )
    commits = [event.lsn for event in events[:count] if event.text.startswith("COMMIT")]
    return offset | ({"lsn_commit": commits[-1]} if commits else {})


def adopt(pipeline, offset, *options):
    arguments = ["adopt", "--copy-slot", old_slot(pipeline), "--from", json.dumps(offset), *options]
    return pipeline.shipper.run_to_end(*arguments)


def rest_of_stream(pipeline):
    pipeline.start()
    pipeline.ship("INSERT INTO t VALUES (9)")
    outline = pipeline.outline("t")
    assert pipeline.records("p") == []
    return " ".join(f"{op[0]}{key['id']}" for op, key in outline)


@pytest.mark.parametrize(
    ("count", "without", "rest"),
    [
        pytest.param(2, None, "c1 c3 c4 c5 d2 t2 c9", id="before a commit with an earlier row"),
        pytest.param(3, None, "c1 c3 c4 c5 d2 t2 c9", id="at a commit", marks=pytest.mark.slow),
        pytest.param(4, None, "c1 c3 c4 c5 d2 t2 c9", id="at a begin"),
        pytest.param(7, None, "c5 d2 t2 c9", id="inside a copy"),
        pytest.param(
            7, "lsn_events_processed", "c4 c5 d2 t2 c9", id="no count", marks=pytest.mark.slow
        ),
    ],
)
def test_stream_goes_on_after_the_offset_with_no_snapshot(pipeline, events, count, without, rest):
    offset = offset_after(events, count)
    offset.pop(without, None)
    assert adopt(pipeline, offset) == ExitCode.CLEAN, pipeline.shipper.log()
    assert f"SELECT pg_drop_replication_slot('{old_slot(pipeline)}');" in pipeline.shipper.log()
    assert rest_of_stream(pipeline) == rest


@pytest.mark.parametrize("form", ["rest api", "offsets topic", "lsn"])
def test_offset_is_read_in_each_form(pipeline, events, tmp_path, form):
    offset = offset_after(events, 9)
    entries = [(pipeline.name, offset_after(events, 2)), (pipeline.name, offset), ("other", {})]
    if form == "rest api":
        listed = [{"partition": {"server": name}, "offset": each} for name, each in entries[1:]]
        text = json.dumps({"offsets": listed})
    else:
        text = "".join(
            f'["c",{{"server":"{name}"}}]\t{json.dumps(each)}\n' for name, each in entries
        )
    (tmp_path / "offset").write_text(text)
    given = f"0/{offset['lsn']:X}" if form == "lsn" else str(tmp_path / "offset")

    arguments = ["adopt", "--copy-slot", old_slot(pipeline), "--from", given]
    assert pipeline.shipper.run_to_end(*arguments) == ExitCode.CLEAN, pipeline.shipper.log()
    assert rest_of_stream(pipeline) == "d2 t2 c9"


@pytest.mark.parametrize(
    ("sent", "checkpoint_redis"),
    [(0, "redis"), (1, "redis"), (1, "transactions"), (2, "redis")],
    indirect=["checkpoint_redis"],
)
def test_offsets_delete_is_completed_from_what_kafka_has(
    pipeline, kafka, events, sent, checkpoint_redis
):
    if checkpoint_redis is None:
        pipeline.configure({"redis.host": None, "redis.port": None})
    kafka.create_topic(pipeline.topic("t"), 1)
    producer = Producer(client_settings(kafka.bootstrap))
    for value in [b'{"op":"d","before":{"id":2},"after":null}', None][:sent]:
        producer.produce(pipeline.topic("t"), value, b'{"id":2}')
    assert producer.flush(30) == 0

    assert adopt(pipeline, offset_after(events, 11)) == ExitCode.CLEAN, pipeline.shipper.log()
    assert rest_of_stream(pipeline) == "d2 t2 c9"


def test_unusable_offset_is_refused_and_leaves_no_copy(pipeline, db, events):
    offset = offset_after(events, 2)
    db.sql("SELECT pg_replication_slot_advance(%s, pg_current_wal_lsn())", old_slot(pipeline))
    others = {"offsets": [{"partition": {"server": "other"}, "offset": offset}]}
    for given, code, words in [
        (others, ExitCode.CONFIGURATION, "but for: other"),
        ({"offsets": []}, ExitCode.CONFIGURATION, "there is no offset"),
        ({"offsets": [1]}, ExitCode.CONFIGURATION, "shape"),
        (offset | {"lsn": 1.5e10}, ExitCode.CONFIGURATION, "not a whole number"),
        (offset | {"snapshot": "INITIAL"}, ExitCode.CONFIGURATION, "end of its snapshot"),
        (offset | {"lsn": 2**60}, ExitCode.CONFIGURATION, "another server"),
        (offset, ExitCode.POSSIBLE_GAP, "past the offset"),
    ]:
        assert adopt(pipeline, given) == code, pipeline.shipper.log()
        assert words in pipeline.shipper.error()
        assert pipeline.confirmed_lsn() is None

    assert adopt(pipeline, offset, "--accept-gap") == ExitCode.CLEAN
    assert rest_of_stream(pipeline) == "c9"


def test_partitions_keep_their_own_topics_in_a_copied_slot(pipeline, db):
    db.sql("CREATE TABLE p (id int PRIMARY KEY) PARTITION BY LIST (id)")
    db.sql("CREATE TABLE p1 PARTITION OF p DEFAULT; INSERT INTO p VALUES (0)")
    db.sql("CREATE PUBLICATION dbz_publication FOR ALL TABLES")
    db.sql("SELECT pg_create_logical_replication_slot(%s, 'pgoutput')", old_slot(pipeline))
    db.sql("INSERT INTO p VALUES (1)")
    kept = {"slot.name": old_slot(pipeline), "slot.plugin": "pgoutput", "snapshot.mode": "initial"}
    refusal = pipeline.refusal(
        ExitCode.CONFIGURATION, kept | {"slot.publication": "dbz_publication"}, "adopt"
    )
    assert "publish_via_partition_root" in refusal

    leaves = {"slot.options.partition-names": "leaf"}
    pipeline.configure({"slot.name": pipeline.name, "slot.plugin": "pgsluice"} | leaves)
    assert pipeline.shipper.run_to_end("adopt", "--copy-slot", old_slot(pipeline)) == ExitCode.CLEAN
    pipeline.start()
    pipeline.ship("INSERT INTO p VALUES (2)")
    assert pipeline.rows("p1") == [{"id": 1}, {"id": 2}]
