"""The shipper holds no WAL without need, and keeps neither commits nor a shutdown waiting."""

import time

import pytest

from e2e.delivery.marks import redis_only, slow
from rig.database import parse_lsn
from rig.shipper import ExitCode
from rig.waiting import wait_until

SHUTDOWN_LIMIT_S = 10
FOLLOW_LIMIT_S = 20


def write_elsewhere(server):
    with server.database("template1") as other:
        other.sql("CREATE TABLE IF NOT EXISTS noise (n int)")
        other.sql("INSERT INTO noise SELECT generate_series(1, 20000)")


def slot_lsn(stream, column):
    query = f"SELECT {column}::text FROM pg_replication_slots WHERE slot_name = %s"
    return parse_lsn(stream.db.value(query, stream.name))


@slow
@pytest.mark.parametrize(
    "settings",
    [{}, {"tables.exclude": ["public.t"]}, {"script.body": "function Process() end"}],
    ids=["another database", "excluded table", "dropped rows"],
)
def test_an_idle_slot_releases_wal_and_a_restart_sees_no_gap(stream_from, new_postgres, settings):
    server = new_postgres()
    stream = stream_from(server)
    stream.start({"syncstatus": False} | settings)
    if settings:
        stream.db.sql(stream.insert(20_000))
    else:
        write_elsewhere(server)
    end = stream.db.wal_end()

    stream.shipper.wait_for(lambda: stream.confirmed_lsn() >= end, "the slot", FOLLOW_LIMIT_S)

    def is_released():
        # The server moves restart_lsn only to a list of running transactions, as these log.
        stream.db.sql("SELECT pg_current_xact_id()")
        stream.db.sql("CHECKPOINT")
        return slot_lsn(stream, "restart_lsn") >= end

    stream.shipper.wait_for(is_released, "restart_lsn to follow", 2 * FOLLOW_LIMIT_S, 0.5)
    stream.crash()
    assert stream.delivered() == []


def assert_stops_in_time(server):
    started = time.monotonic()
    assert server.stop(SHUTDOWN_LIMIT_S) == 0
    print(f"the server stopped in {time.monotonic() - started:.1f} s")


def test_fast_shutdown_after_writes_to_another_database(stream_from, new_postgres):
    server = new_postgres()
    stream = stream_from(server)
    stream.start({"syncstatus": False})
    write_elsewhere(server)
    assert_stops_in_time(server)

    server.start()
    stream.stop()
    stream.start({"syncstatus": True})
    stream.assert_exact()


@pytest.mark.parametrize(
    ("store", "frozen", "rows"),
    [
        ("redis", "kafka", 10),
        ("transactions", "kafka", 10),
        pytest.param("redis", "kafka", 0, marks=slow),
        pytest.param("transactions", "kafka", 0, marks=slow),
        pytest.param("redis", "kafka", 200_000, marks=slow),
        pytest.param("transactions", "kafka", 200_000, marks=slow),
        pytest.param("redis", "redis", 10, marks=slow),
    ],
    indirect=["store"],
)
def test_fast_shutdown_with_a_frozen_server_confirms_nothing_falsely(
    stream_from, new_postgres, kafka, frozen, rows
):
    server = new_postgres()
    stream = stream_from(server)
    stream.start()
    stream.ship(stream.insert(30))
    victim = kafka.brokers[0] if frozen == "kafka" else stream.redis
    victim.freeze()
    stream.db.sql(stream.insert(rows, "repeat('x', 200)"))
    write_elsewhere(server)
    assert_stops_in_time(server)

    stream.shipper.kill()
    victim.thaw()
    server.start()
    stream.start()
    stream.assert_exact()


@redis_only
def test_fast_shutdown_while_the_script_is_stuck(stream_from, new_postgres):
    server = new_postgres()
    stream = stream_from(server)
    stream.start_stallable()
    stream.stall_after(stream.insert(), records=1)
    assert_stops_in_time(server)


@redis_only
@pytest.mark.parametrize("names", ["*", "PgSluice", 'ANY 1 (other, "pgsluice")', "2 (other, *)"])
def test_a_server_that_would_wait_for_the_shipper_is_refused(stream, db, names):
    try:
        set_standby_names(db, names)
        assert "synchronous_standby_names" in stream.refusal(ExitCode.CONFIGURATION)
    finally:
        set_standby_names(db, "")
    assert stream.confirmed_lsn() is None


@redis_only
def test_other_synchronous_standbys_are_no_obstacle(stream_from, new_postgres):
    settings = {"synchronous_standby_names": "pgsluice_2", "synchronous_commit": "local"}
    stream = stream_from(new_postgres(settings))
    stream.start()
    stream.assert_exact()
    assert stream.db.value("SELECT sync_state FROM pg_stat_replication") == "async"


@slow
@redis_only
def test_a_reload_that_makes_the_shipper_synchronous_stops_it(stream_from, new_postgres):
    stream = stream_from(new_postgres())
    stream.start()
    set_standby_names(stream.db, "*")

    assert stream.shipper.wait(45) == ExitCode.CONFIGURATION
    assert "synchronous_standby_names" in stream.shipper.error()


def set_standby_names(db, names):
    db.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{names}'")
    db.sql("SELECT pg_reload_conf()")
    wait_until(lambda: db.value("SHOW synchronous_standby_names") == names, "the reload")
