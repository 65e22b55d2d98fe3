"""Promoted standbys, failover slots, and reading from a standby."""

import pytest

from e2e.delivery.marks import slow, transactions_are_slow
from rig.ports import HOST
from rig.process import run_tool
from rig.shipper import ExitCode
from rig.standby import start_standby
from rig.writers import Writers

with_failover_slots = pytest.mark.parametrize("version", [17, 18])
with_decoding_on_standbys = pytest.mark.parametrize("version", [16, 18])


@pytest.fixture
def primary(sandbox, installation, version):
    return sandbox.postgres({}, installation(version))


def hosts(*servers):
    return {"db.host": [HOST] * len(servers), "db.port": [server.port for server in servers]}


def promote(stream, standby):
    standby.promote()
    stream.db = standby.database()


def await_synced_slot(stream, standby):
    with standby.database() as db:

        def is_synced():
            # The copy is of use only once the primary's slot has passed the standby's position.
            stream.db.sql("SELECT pg_log_standby_snapshot()")
            stream.ship(stream.insert())
            return db.sql("SELECT 1 FROM pg_replication_slots WHERE synced AND NOT temporary")

        standby.wait_for(is_synced, "the slot to be synced", 60, 0.1)


def start_syncing_standby(sandbox, stream, primary):
    standby = start_standby(sandbox, primary, {"sync_replication_slots": "on"})
    stream.start(hosts(primary, standby))
    assert stream.db.value("SELECT failover FROM pg_replication_slots WHERE plugin IS NOT NULL")
    await_synced_slot(stream, standby)
    return standby


@transactions_are_slow
@pytest.mark.parametrize("end", ["kill", pytest.param("freeze", marks=slow)])
def test_the_new_primary_is_found_and_a_slot_copied_to_it_resumes(
    stream_from, new_postgres, sandbox, end
):
    """The slot gets to the standby as Patroni takes it there: as a file, with a restart."""
    primary = new_postgres()
    stream = stream_from(primary)
    standby = start_standby(sandbox, primary)
    # A frozen server accepts connections, so it is in the way only if it comes first.
    order = (primary, standby) if end == "freeze" else (standby, primary)
    stream.start(hosts(*order) | {"db.timeout_ms": 2000})
    stream.ship(stream.insert(10))
    stream.db.sql("CHECKPOINT")
    standby.catch_up()
    standby.stop()
    slots = [server.data_directory / "pg_replslot" for server in (primary, standby)]
    run_tool(["cp", "--archive", slots[0] / stream.name, slots[1]])
    standby.start()

    stream.ship("UPDATE t SET v = 'before'")
    standby.catch_up()
    getattr(primary, end)()
    promote(stream, standby)
    stream.db.sql("UPDATE t SET v = 'after'")
    stream.assert_exact()
    assert stream.counters()["changes_before_checkpoint"] >= 10


@slow
@with_failover_slots
@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_failover_slot_resumes_on_the_promoted_standby(stream_from, primary, sandbox, end):
    stream = stream_from(primary)
    standby = start_syncing_standby(sandbox, stream, primary)
    stream.db.sql(f"ALTER SYSTEM SET synchronized_standby_slots = '{standby.name}'")
    stream.db.sql("SELECT pg_reload_conf()")
    with Writers(primary.database()):
        stream.shipper.wait_for(lambda: stream.log_end() > 2000, "some records")
        getattr(primary, end)()
    promote(stream, standby)
    stream.db.sql("UPDATE t SET v = 'after'")

    stream.assert_exact()
    stream.crash()
    stream.assert_exact()


@slow
@with_failover_slots
def test_a_promoted_standby_that_lacks_delivered_changes_is_a_gap(stream_from, primary, sandbox):
    stream = stream_from(primary)
    standby = start_syncing_standby(sandbox, stream, primary)
    standby.stop()
    stream.ship(stream.insert(100))
    primary.kill()
    delivered = stream.log_end()
    standby.start()
    promote(stream, standby)
    stream.db.sql(stream.insert(5000))

    assert stream.shipper.wait() == ExitCode.POSSIBLE_GAP
    assert "timeline 2 forked" in stream.shipper.error()
    assert stream.log_end() == delivered


@slow
@with_failover_slots
def test_a_promoted_standby_that_lacks_only_other_databases_wal_is_no_gap(
    stream_from, primary, sandbox
):
    stream = stream_from(primary)
    standby = start_syncing_standby(sandbox, stream, primary)
    standby.catch_up()
    standby.stop()
    with primary.database("template1") as other:
        other.sql("CREATE TABLE noise AS SELECT generate_series(1, 50000)")
    stream.ship()
    primary.kill()
    standby.start()
    promote(stream, standby)
    stream.db.sql("UPDATE t SET v = 'at positions that the old timeline had passed'")

    stream.assert_exact()


def start_on_standby(stream, primary, standby, attributes):
    # With "any", a primary in the list would be taken while the standby is down, and lack the slot.
    servers = [standby] if attributes == "any" else [standby, primary]
    stream.configure(hosts(*servers) | {"db.target_session_attrs": attributes})
    stream.shipper.spawn()

    def is_streaming():
        stream.db.sql("SELECT pg_log_standby_snapshot()")
        return stream.shipper.is_ready()

    stream.shipper.wait_for(is_streaming, "the slot to be made", interval_s=0.1)
    stream.slot_db = standby.database()


@slow
@with_decoding_on_standbys
def test_reading_from_a_standby_outlasts_crashes_and_its_promotion(stream_from, primary, sandbox):
    stream = stream_from(primary)
    standby = start_standby(sandbox, primary)
    start_on_standby(stream, primary, standby, "any")
    assert stream.db.confirmed_lsn(stream.name) is None
    with Writers(stream.db):
        for victim in (stream.shipper, standby):
            wanted = stream.log_end() + 500
            stream.shipper.wait_for(lambda at=wanted: stream.log_end() > at, "more records")
            victim.kill()
            victim.start()
    stream.assert_exact()

    primary.kill()
    promote(stream, standby)
    stream.ship("UPDATE t SET v = 'after'")
    stream.crash()
    stream.assert_exact()


@slow
@with_decoding_on_standbys
def test_a_standbys_slot_that_a_vacuum_invalidates_is_a_gap(stream_from, primary, sandbox):
    stream = stream_from(primary)
    standby = start_standby(sandbox, primary, {"hot_standby_feedback": "off"})
    start_on_standby(stream, primary, standby, "standby")
    stream.ship(stream.insert())
    stream.shipper.freeze()
    stream.db.sql("CREATE TABLE brief (n int)")
    stream.db.sql("DROP TABLE brief")
    stream.db.sql("VACUUM pg_class")
    standby.catch_up()
    stream.shipper.thaw()

    assert stream.shipper.wait() == ExitCode.POSSIBLE_GAP
    assert "invalidated" in stream.shipper.error()
