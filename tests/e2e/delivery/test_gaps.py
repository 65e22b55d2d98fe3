"""Whatever may have cost a change stops the shipper before it produces, until a person agrees."""

import re
import shutil

import pytest

from e2e.delivery.marks import transactions_are_slow
from rig.audited_pipeline import PARTITIONS
from rig.checkpoint import head
from rig.process import run_tool
from rig.shipper import ExitCode
from rig.standby import start_standby

pytestmark = transactions_are_slow


def deliver_and_stop(stream, rows=10):
    stream.start()
    stream.ship(stream.insert(rows))
    stream.stop()


def assert_gap(stream, cause):
    """The shipper stops and keeps stopping; only adopt --accept-gap makes it go on."""
    end, position = stream.log_end(), head(stream)["position"]
    message = stream.refusal(ExitCode.POSSIBLE_GAP)
    assert cause in message
    assert f"checkpoint is at {position}" in message
    assert re.search(rf'slot "{stream.name}" is at ([0-9A-F]+/[0-9A-F]+|no position)', message)
    assert "adopt --accept-gap" in message
    for command in (["run"], ["adopt"], ["skip", position]):
        assert cause in stream.refusal(ExitCode.POSSIBLE_GAP, None, *command)
    assert stream.log_end() == end

    assert stream.shipper.run_to_end("adopt", "--accept-gap") == ExitCode.CLEAN
    assert any("accepting a gap" in line and cause in line for line in stream.shipper.warnings())
    stream.start()
    stream.ship("INSERT INTO t (id) VALUES (-1)")
    stream.crash()
    stream.ship("INSERT INTO t (id) VALUES (-2)")
    assert sorted(row["id"] for row in stream.rows("t") if row["id"] in (-1, -2)) == [-2, -1]


DROP = "SELECT pg_drop_replication_slot(%s)"
CREATE = "SELECT pg_create_logical_replication_slot(%s, 'pgsluice')"
ADVANCE = "SELECT pg_replication_slot_advance(%s, pg_current_wal_lsn())"
CONSUME = "SELECT count(*) FROM pg_logical_slot_get_binary_changes(%s, NULL, NULL)"


@pytest.mark.parametrize(
    ("statements", "cause"),
    [
        ([DROP], "no longer exists"),
        ([DROP, CREATE], "ahead of the checkpoint"),
        ([ADVANCE], "ahead of the checkpoint"),
        ([CONSUME], "ahead of the checkpoint"),
    ],
    ids=["lost", "recreated", "advanced", "read by another"],
)
def test_a_slot_that_has_passed_an_undelivered_row(stream, db, statements, cause):
    deliver_and_stop(stream)
    db.sql(stream.insert())
    for statement in statements:
        db.sql(statement, stream.name)
    db.sql(stream.insert())
    assert_gap(stream, cause)


def test_a_slot_that_is_recreated_under_a_running_shipper(stream, db):
    stream.start()
    stream.ship(stream.insert())
    stream.shipper.freeze()
    db.sql("SELECT pg_terminate_backend(%s, 10000)", db.reader_pid(stream.name))
    db.sql(stream.insert())
    db.sql(DROP, stream.name)
    db.sql(CREATE, stream.name)
    stream.shipper.thaw()

    assert stream.shipper.wait() == ExitCode.POSSIBLE_GAP
    assert len(stream.delivered()) == 1


def outrun_the_slot(stream):
    for _ in range(3):
        stream.db.sql(stream.insert())
        stream.db.sql("SELECT pg_switch_wal()")
    stream.db.sql("CHECKPOINT")
    assert stream.db.value("SELECT wal_status FROM pg_replication_slots") == "lost"


def test_an_invalidated_slot(stream_from, new_postgres):
    stream = stream_from(new_postgres({"max_slot_wal_keep_size": "16MB"}))
    deliver_and_stop(stream)
    outrun_the_slot(stream)
    assert_gap(stream, "max_slot_wal_keep_size")


def test_a_slot_that_is_invalidated_under_a_running_shipper(stream_from, new_postgres):
    stream = stream_from(new_postgres({"max_slot_wal_keep_size": "16MB"}))
    stream.start()
    stream.shipper.freeze()
    outrun_the_slot(stream)
    stream.shipper.thaw()

    assert stream.shipper.wait() == ExitCode.POSSIBLE_GAP
    assert "max_slot_wal_keep_size" in stream.shipper.error()


def point_at(stream, server):
    stream.db = server.database()
    stream.configure({"db.port": server.port})


@pytest.mark.parametrize("has_slot", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_another_cluster(stream, new_postgres, has_slot):
    deliver_and_stop(stream)
    point_at(stream, new_postgres())
    stream.configure({"db.dbname": "postgres"})
    stream.db.sql("CREATE TABLE t (id bigint PRIMARY KEY)")
    if has_slot:
        stream.db.sql(CREATE, stream.name)
    assert_gap(stream, "another cluster")


def take_cold_copy(server):
    """Returns a function that restores it."""
    copy = server.directory / "copy"
    server.stop()
    run_tool(["cp", "--archive", server.data_directory, copy])
    server.start()

    def restore():
        server.stop()
        shutil.rmtree(server.data_directory)
        copy.rename(server.data_directory)
        server.start()

    return restore


@pytest.fixture
def copied(stream_from, new_postgres):
    """A stopped stream, its server, and a function that takes the server back to this moment."""
    server = new_postgres()
    stream = stream_from(server)
    deliver_and_stop(stream)
    return stream, server, take_cold_copy(server)


@pytest.mark.parametrize(
    "rewrite",
    [
        "INSERT INTO t (id) VALUES (-7)",
        "INSERT INTO t (id) SELECT -g FROM generate_series(10, 5000) g",
        "DO $$ BEGIN FOR g IN 10..5000 LOOP INSERT INTO t VALUES (-g); COMMIT; END LOOP; END $$",
    ],
    ids=["short of the checkpoint", "past it at once", "past it by small steps"],
)
def test_a_restored_cold_copy(copied, rewrite):
    stream, _, restore = copied
    deliver_and_stop(stream, rows=1000)
    restore()
    stream.db.sql(rewrite)
    assert_gap(stream, "restored from an older copy")


def test_a_restored_copy_whose_new_rows_lie_where_the_old_history_was_idle(copied):
    stream, server, restore = copied
    noise = "CREATE TABLE noise AS SELECT generate_series(1, {})"
    stream.start()
    with server.database("template1") as other:
        other.sql(noise.format(10_000))
        stream.ship()
        stream.stop()
        restore()
        stream.db.sql(stream.insert())
        other.sql(noise.format(30_000))
    assert_gap(stream, "restored from an older copy")


def test_a_restored_copy_that_lacks_only_records_past_the_checkpoint(stream_from, new_postgres):
    server = new_postgres()
    stream = stream_from(server)
    stream.start_stallable()
    restore = take_cold_copy(server)
    stream.shipper.wait_for(lambda: stream.shipper.log().count("streaming from") > 1, "a session")
    # A new producer sends one record to each partition, and awaits its receipt.
    stream.crash_after(stream.insert(30), records=PARTITIONS)
    restore()
    stream.db.sql("INSERT INTO t (id) SELECT -g FROM generate_series(10, 5000) g")
    if stream.redis:
        assert_gap(stream, "restored from an older copy")
    else:
        # Those records were never committed, so no consumer holds what the copy lacks.
        stream.start()
        stream.assert_exact()


def test_a_promoted_standby_that_lacks_the_slot(stream_from, new_postgres, sandbox):
    primary = new_postgres()
    stream = stream_from(primary)
    standby = start_standby(sandbox, primary)
    deliver_and_stop(stream)
    standby.catch_up()
    primary.stop()
    standby.promote()
    point_at(stream, standby)
    assert_gap(stream, "no longer exists")


def test_a_recovery_to_a_point_before_delivered_changes(copied):
    stream, server, restore = copied
    deliver_and_stop(stream, rows=1000)
    restore()
    recover_to_a_new_timeline(server)
    stream.db.sql("INSERT INTO t (id) SELECT -g FROM generate_series(10, 5000) g")
    assert_gap(stream, "timeline 2 forked")


def test_the_old_timeline_after_the_new_one_was_followed(copied):
    stream, server, restore = copied
    recover_to_a_new_timeline(server)
    stream.start()
    stream.assert_exact()
    stream.stop()

    restore()
    stream.db.sql(stream.insert(5000))
    assert_gap(stream, "timeline 2 is not in the history")


def recover_to_a_new_timeline(server):
    server.stop()
    (server.data_directory / "recovery.signal").touch()
    server.settings |= {"restore_command": "false", "hot_standby": "off"}
    server.start()


def test_adopt_changes_nothing_where_there_is_no_gap(stream):
    deliver_and_stop(stream)
    stream.db.sql(stream.insert())
    assert stream.shipper.run_to_end("adopt", "--accept-gap") == ExitCode.CLEAN
    assert "nothing changed" in stream.shipper.log()
    stream.start()
    stream.assert_exact()
