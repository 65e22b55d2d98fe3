"""`pgsluice tap` shows what would be produced, and leaves nothing behind."""

import json

import pytest

from rig.operator import command
from rig.ports import HOST, free_port
from rig.waiting import wait_until

pytestmark = pytest.mark.usefixtures("table_t")


def start_tap(pipeline, sandbox, *options):
    """On the pipeline's settings, but with nothing where Kafka and Redis should be."""
    absent = {"kafka.brokers": f"{HOST}:{free_port()}", "redis.port": free_port()}
    tap = sandbox.shipper(pipeline.shipper.settings | absent)
    tap.arguments = ["tap", *options, "--config", str(tap.config_path)]
    tap.spawn()
    return tap


def shown(tap):
    return [json.loads(line) for line in tap.log().splitlines() if line.startswith("{")]


def traces(db):
    return db.sql("""SELECT slot_name FROM pg_replication_slots WHERE database = current_database()
                     UNION ALL SELECT pubname FROM pg_publication""")


@pytest.mark.parametrize("plugin", ["pgsluice", "pgoutput"])
def test_it_shows_the_records_that_the_real_slot_then_sends(pipeline, sandbox, db, kafka, plugin):
    kafka.create_topic(pipeline.topic("t"), 4)
    pipeline.configure({"slot.plugin": plugin, "output.envelope": "flat"})
    pipeline.start_script("return {[topic] = -1}, {partitions = Partitions(topic)}")
    pipeline.stop()
    before = traces(db), pipeline.confirmed_lsn()
    tap = start_tap(pipeline, sandbox, "--partitions", "4", "--limit", "7")
    tap.wait_ready()
    db.sql(
        "INSERT INTO t SELECT i, 'é\"\n' FROM generate_series(1, 5) i; DELETE FROM t WHERE id = 2"
    )

    assert tap.wait() == 0
    wait_until(lambda: (traces(db), pipeline.confirmed_lsn()) == before, "the tap's slot to go")
    pipeline.start()
    pipeline.shipper.wait_for(lambda: len(pipeline.records("t")) == 7, "the records")
    sent = [
        {"topic": pipeline.topic("t"), "partition": r.partition, "key": r.key, "value": r.value}
        for r in pipeline.records("t")
    ]
    assert sorted(shown(tap), key=lambda record: record["partition"]) == sorted(
        sent, key=lambda record: record["partition"]
    )


def test_what_a_dba_has_excluded_stays_hidden_and_nothing_is_written(pipeline, sandbox, db):
    db.sql("CREATE EXTENSION pgsluice; INSERT INTO t VALUES (1, 'secret')")
    db.sql("SELECT pgsluice.set_option(%s, 'exclude-columns', 'public.t.v')", pipeline.name)
    pipeline.configure({"heartbeat.interval_ms": 50, "heartbeat.query": "DELETE FROM t"})
    tap = start_tap(pipeline, sandbox, "--snapshot")

    def rows():
        return [r["value"]["after"] for r in shown(tap) if r["topic"] == pipeline.topic("t")]

    tap.wait_for(rows, "the copied row")
    db.sql("INSERT INTO t VALUES (2, 'secret')")
    tap.wait_for(lambda: len(rows()) == 2 and len(shown(tap)) > 3, "the change and heartbeats")

    assert tap.stop() == 0
    assert rows() == [{"id": 1}, {"id": 2}]
    assert db.value("SELECT count(*) FROM t") == 2


def test_its_publication_goes_after_a_signal_or_with_the_next_tap(pipeline, sandbox, db):
    pipeline.configure({"slot.plugin": "pgoutput"})
    killed = start_tap(pipeline, sandbox)
    killed.wait_ready()
    killed.kill()
    left = "SELECT 1 FROM pg_stat_activity WHERE application_name = 'pgsluice' AND datname = %s"
    wait_until(lambda: not db.sql(left, db.name), "the server to notice")
    [abandoned] = traces(db)

    with db.connect() as other, other.transaction():
        other.execute("SELECT pg_current_xact_id()")
        tap = start_tap(pipeline, sandbox)
        tap.wait_for(lambda: len(traces(db)) == 2, "a slot that waits, and its publication")
        assert abandoned not in traces(db)
        assert tap.stop() == 0
        assert db.sql("SELECT 1 FROM pg_publication") == []
    wait_until(lambda: traces(db) == [], "the tap's slot to go")


def test_a_bad_count_is_refused(pipeline):
    result = command(pipeline.shipper, "tap", "--limit", "0")

    assert (result.returncode, "--limit" in result.stderr) == (2, True)
