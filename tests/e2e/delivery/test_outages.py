"""While a server is out of reach the slot holds; afterwards delivery resumes by itself."""

import os
import signal
import time
from contextlib import contextmanager

import pytest

from bench.usage import peak_memory_mb
from e2e.delivery.marks import redis_only, slow, transactions_are_slow
from rig.ports import HOST
from rig.proxy import Proxy
from rig.shipper import ExitCode
from rig.writers import Writers

# Enough to fill the window and every socket buffer many times over.
BACKLOG_MB = 200
MEMORY_LIMIT_MB = 80


@contextmanager
def outage(kind, server, proxy):
    begin, end = {
        "stopped": (server.stop, server.start),
        "killed": (server.kill, server.start),
        "frozen": (server.freeze, server.thaw),
        "cut off": (proxy.cut, proxy.mend),
    }[kind]
    begin()
    yield
    end()


def kinds(*quick):
    names = ["stopped", "killed", "frozen", "cut off"]
    return pytest.mark.parametrize(
        "kind", [pytest.param(name, marks=[] if name in quick else slow) for name in names]
    )


@contextmanager
def under_load(stream):
    """Writers are at work, and their records flow, both before and after the body."""

    def await_records():
        before = stream.log_end()
        stream.shipper.wait_for(lambda: stream.log_end() > before + 100, "records to flow", 60)

    with Writers(stream.db):
        await_records()
        yield
        await_records()
    stream.assert_exact()


def await_complaint(stream, timeout_s=40):
    return stream.shipper.wait_for(stream.shipper.warnings, "the shipper to notice", timeout_s)


def assert_slot_holds(stream):
    stream.db.sql(stream.insert())
    committed = stream.db.wal_end()
    await_complaint(stream)
    assert stream.confirmed_lsn() < committed


@kinds()
def test_kafka_outage(stream, kafka, kafka_proxy, kind):
    stream.start({"kafka.brokers": f"{HOST}:{kafka_proxy.port}"})
    with under_load(stream), outage(kind, kafka.brokers[0], kafka_proxy):
        assert_slot_holds(stream)


@redis_only
@kinds("killed")
def test_redis_outage(stream, kind):
    with Proxy(stream.redis.port) as proxy:
        stream.start({"redis.port": proxy.port})
        with under_load(stream), outage(kind, stream.redis, proxy):
            assert_slot_holds(stream)


@kinds("killed")
def test_postgres_outage(stream_from, new_postgres, kind):
    server = new_postgres()
    stream = stream_from(server)
    with Proxy(server.port) as proxy:
        stream.start({"db.port": proxy.port, "db.timeout_ms": 2000})
        with under_load(stream), outage(kind, server, proxy):
            await_complaint(stream)


def test_a_lost_acknowledgement_repeats_nothing(stream, kafka_proxy):
    stream.start({"kafka.brokers": f"{HOST}:{kafka_proxy.port}"})
    with under_load(stream):
        for _ in range(3):
            before = stream.log_end()
            stream.shipper.wait_for(lambda at=before: stream.log_end() > at, "records to flow")
            kafka_proxy.drop_replies()
            stream.shipper.wait_for(lambda: kafka_proxy.dropped_reply_bytes, "a reply to be lost")
            kafka_proxy.mend()


@slow
def test_a_minute_without_kafka_leaves_no_hole_in_a_counter(stream, kafka):
    stream.start()
    stream.ship(stream.insert())
    kafka.brokers[0].stop()
    stream.db.sql("UPDATE t SET v = 'counted'")
    first_undelivered = stream.db.wal_end()
    # Longer than Kafka's own limit on a transaction.
    until = time.monotonic() + 65

    def count_until_then():
        stream.db.sql("UPDATE t SET v = 'counted'")
        assert stream.confirmed_lsn() < first_undelivered
        return time.monotonic() > until

    stream.shipper.wait_for(count_until_then, "the outage to end", timeout_s=90)
    kafka.brokers[0].start()
    stream.assert_exact()


@slow
@pytest.mark.parametrize(
    ("store", "frozen"),
    [("redis", "kafka"), ("redis", "redis"), ("transactions", "kafka")],
    indirect=["store"],
)
def test_a_backlog_behind_a_frozen_server_stays_in_postgres(stream, kafka, frozen):
    server = kafka.brokers[0] if frozen == "kafka" else stream.redis
    stream.start()
    stream.ship(stream.insert(30))
    server.freeze()
    stream.db.sql(stream.insert(BACKLOG_MB * 1000, "repeat('x', 1000)"))
    assert_slot_holds(stream)
    assert peak_memory_mb(stream.shipper.pid) < MEMORY_LIMIT_MB
    server.thaw()
    stream.assert_exact()


def test_a_crash_while_kafka_is_cut_off_loses_nothing(stream, db, kafka_proxy):
    db.sql(f"ALTER DATABASE {db.name} SET wal_sender_timeout = '2s'")
    stream.start({"kafka.brokers": f"{HOST}:{kafka_proxy.port}"})
    stream.ship(stream.insert(30))
    kafka_proxy.cut()
    db.sql(stream.insert(20_000))
    committed = db.wal_end()
    stream.await_answers(seconds=2.5)
    assert stream.confirmed_lsn() < committed

    stream.shipper.kill()
    kafka_proxy.mend()
    stream.start()
    stream.assert_exact()


def test_a_dead_shippers_request_that_a_cut_delayed_does_not_land_later(stream, kafka_proxy):
    stream.start({"kafka.brokers": f"{HOST}:{kafka_proxy.port}", "syncstatus": False})
    stream.db.sql(stream.insert(30))
    stream.shipper.wait_for(lambda: len(stream.delivered()) == 30, "the first rows")
    kafka_proxy.abandon()
    stream.db.sql("UPDATE t SET v = 'delayed'")
    stream.shipper.wait_for(lambda: kafka_proxy.held_request_bytes, "a request to be sent")
    stream.shipper.kill()

    stream.start({"syncstatus": True})
    stream.ship("UPDATE t SET v = 'newer'")
    kafka_proxy.retransmit()
    stream.assert_exact()


@transactions_are_slow
def test_sigterm_with_kafka_silent_ends_in_time_and_loses_nothing(stream, kafka_proxy):
    stream.start({"kafka.brokers": f"{HOST}:{kafka_proxy.port}", "shutdown_timeout_ms": 300})
    stream.ship(stream.insert(30))
    kafka_proxy.abandon()
    stream.db.sql("UPDATE t SET v = 'undelivered'")
    committed = stream.db.wal_end()
    stream.shipper.wait_for(lambda: kafka_proxy.held_request_bytes, "a request to be sent")

    assert stream.shipper.stop(timeout_s=3) == ExitCode.CLEAN
    assert stream.confirmed_lsn() < committed
    kafka_proxy.reset()
    stream.start()
    stream.assert_exact()


@redis_only
def test_a_full_redis_holds_the_slot_until_it_has_room(stream):
    stream.start()
    with under_load(stream):
        stream.redis.client().config_set("maxmemory", 1)
        assert_slot_holds(stream)
        stream.redis.client().config_set("maxmemory", 0)


@slow
def test_a_topic_that_is_deleted_under_the_shipper_is_made_anew(stream, kafka):
    stream.start()
    stream.ship(stream.insert(30))
    kafka.delete_topic(stream.topic("t"))
    stream.ship(stream.insert(30), timeout_s=120)
    stream.crash()
    stream.ship(stream.insert())

    assert sorted(row["id"] for row in stream.rows("t")) == list(range(31, 62))


@slow
@redis_only
def test_a_walsender_that_is_silent_because_it_is_busy_is_waited_for(stream, db):
    db.sql("CREATE TYPE mood AS ENUM ('calm'); ALTER TABLE t ADD mood mood DEFAULT 'calm'")
    stream.start({"db.timeout_ms": 2000})
    reader = db.reader_pid(stream.name)
    os.kill(reader, signal.SIGSTOP)
    db.sql(stream.insert())
    with db.connect() as blocker, blocker.transaction():
        # The walsender needs this catalog to write the row's label.
        blocker.execute("LOCK pg_enum")
        os.kill(reader, signal.SIGCONT)
        waited = "SELECT 1 FROM pg_locks WHERE pid = %s AND now() > waitstart + '5 s'"
        stream.shipper.wait_for(lambda: db.sql(waited, reader), "two timeouts to pass")

    stream.assert_exact()
    assert stream.shipper.warnings() == []


@redis_only
def test_a_forgotten_connection_is_given_up_and_its_walsender_waited_for(stream, db, postgres):
    db.sql(f"ALTER DATABASE {db.name} SET wal_sender_timeout = '5s'")
    with Proxy(postgres.port) as proxy:
        stream.start({"db.port": proxy.port, "db.timeout_ms": 2000})
        stream.ship(stream.insert())
        proxy.abandon()
        stream.assert_exact()

    assert "PostgreSQL has sent nothing" in stream.shipper.log()
    assert "is in use" in stream.shipper.log()


@slow
@redis_only
def test_two_minutes_cut_off_from_postgres_under_default_settings(stream, postgres):
    with Proxy(postgres.port) as proxy:
        stream.start({"db.port": proxy.port})
        stream.ship(stream.insert())
        proxy.cut()
        stream.db.sql(stream.insert(100))
        until = time.monotonic() + 120
        await_complaint(stream, timeout_s=45)
        stream.shipper.wait_for(lambda: time.monotonic() > until, "the cut to end", 130, 0.5)
        proxy.mend()
        stream.assert_exact()
