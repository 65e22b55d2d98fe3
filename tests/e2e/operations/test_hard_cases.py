"""The operator's view of cases that take long to set up."""

import contextlib
import socket
import time

import pytest
from confluent_kafka.admin import NewTopic

from rig.operator import Pages, command, status
from rig.pipeline import Pipeline
from rig.ports import HOST
from rig.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("plugin", ["pgsluice", "pgoutput"])
def test_10000_tables_cost_no_more_queries_than_one(new_postgres, sandbox, name, kafka, plugin):
    server = new_postgres({"max_locks_per_transaction": "1024"})
    db = server.database()
    db.sql("CREATE TABLE t (id int PRIMARY KEY)")
    pipeline = Pipeline(sandbox, name, db, kafka, None)
    pipeline.configure({"slot.plugin": plugin, "kafka.max_created_topics": 20_000})

    def statements(word):
        shipper = pipeline.shipper
        shipper.settings["db.url"] = "options='-c log_statement=all'"
        before = server.log().count("LOG:")
        if word == "run":
            pipeline.start()
            pipeline.ship("INSERT INTO t SELECT count(*) FROM t")
        else:
            assert command(shipper, word).returncode == 0
        return server.log().count("LOG:") - before

    pipeline.configure({"snapshot.mode": "initial"})
    few = statements("check")
    db.sql("""DO $$ BEGIN FOR i IN 1..10000 LOOP
                EXECUTE format('CREATE TABLE t%s (id int)', i);
                EXECUTE format('ALTER TABLE t%s REPLICA IDENTITY FULL', i);
              END LOOP; END $$""")
    assert statements("check") <= few + 5
    pipeline.configure({"snapshot.mode": "never"})
    assert statements("run") < 200
    assert statements("status") < 20
    pipeline.stop()
    assert statements("status") < 20
    db.close()


@pytest.mark.usefixtures("table_t")
def test_sessions_that_keep_failing_at_one_row_never_look_well(sandbox, name, db, redis):
    kafka = sandbox.kafka(
        settings={"default.replication.factor": 3, "transaction.state.log.replication.factor": 3}
    )
    checkpoints = f"__pgsluice.{name}.{name}"
    kafka.admin.create_topics([NewTopic(checkpoints, 1, 1)])[checkpoints].result(30)
    wait_until(lambda: checkpoints in kafka.topics(), "the checkpoint's topic")
    db.sql('CREATE TABLE a_b (id int PRIMARY KEY); CREATE TABLE "a.b" (id int PRIMARY KEY)')
    found = command(Pipeline(sandbox, name, db, kafka, None).shipper, "check").stdout
    for words in ("transactions need 3", "can create none", "is not compacted", "cannot have both"):
        assert words in found

    pipeline = Pipeline(sandbox, name, db, kafka, redis)
    pages = Pages(pipeline.shipper)
    pipeline.start()
    db.sql("INSERT INTO t VALUES (1, 'its topic cannot be created')")
    pipeline.shipper.wait_for(lambda: len(pipeline.shipper.warnings()) >= 2, "two failures")
    while pipeline.shipper.log().count("streaming from") < 7:
        assert pages.codes() == (503, 503)
        time.sleep(0.01)
    assert status(pipeline.shipper)["lag_seconds"] > 1


def test_pages_answer_while_postgres_hangs_and_clients_idle(new_postgres, sandbox, name, kafka):
    server = new_postgres()
    with server.database() as db:
        db.sql("CREATE TABLE t (id int PRIMARY KEY)")
        pipeline = Pipeline(sandbox, name, db, kafka, None)
        pages = Pages(pipeline.shipper)
        pipeline.start({"http.stall_timeout_ms": 2000})
        pipeline.ship("INSERT INTO t VALUES (1)")
    assert "pgsluice_retained_wal_bytes" in pages.metrics()

    server.freeze()
    try:
        with contextlib.ExitStack() as clients:
            for _ in range(10):
                clients.enter_context(socket.create_connection((HOST, pages.port)))
            pages.wait_for("stalled")
            metrics, state = pages.metrics(), status(pipeline.shipper)["state"]
    finally:
        server.thaw()
    assert (metrics["pgsluice_healthy"], state) == (0, "stalled")
    assert "pgsluice_retained_wal_bytes" not in metrics
    pages.wait_for("streaming")
