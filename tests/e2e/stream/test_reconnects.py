"""The shipper outlives a restart of each server, and waits for one that is not up yet."""

import re
from contextlib import contextmanager

import pytest

from e2e.stream.sources import pgoutput_is_slow

pytestmark = pytest.mark.usefixtures("table_t")


@contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


def await_complaints(shipper, count):
    """Waits until the shipper has logged count further warnings."""
    before = len(shipper.warnings())
    shipper.wait_for(lambda: len(shipper.warnings()) >= before + count, "the shipper to retry")


def assert_delivers_next(pipeline, number):
    pipeline.ship(f"INSERT INTO t VALUES ({number})")
    assert [row["id"] for row in pipeline.rows("t")] == list(range(1, number + 1))


@pgoutput_is_slow
def test_shipper_reconnects_to_postgres(either_mode, postgres):
    either_mode.start()
    assert_delivers_next(either_mode, 1)
    with stopped(postgres):
        await_complaints(either_mode.shipper, 2)
    assert_delivers_next(either_mode, 2)


@pgoutput_is_slow
def test_shipper_reconnects_when_its_walsender_is_terminated(pipeline, db):
    pipeline.start()
    assert_delivers_next(pipeline, 1)
    assert db.value("SELECT pg_terminate_backend(%s, 10000)", db.reader_pid(pipeline.name))
    assert_delivers_next(pipeline, 2)


def test_shipper_reconnects_to_redis_and_holds_the_slot_meanwhile(pipeline, db, redis):
    pipeline.start()
    assert_delivers_next(pipeline, 1)
    with stopped(redis):
        db.sql("INSERT INTO t VALUES (2)")
        committed = db.wal_end()
        await_complaints(pipeline.shipper, 2)
        assert pipeline.confirmed_lsn() < committed
    assert_delivers_next(pipeline, 3)


def test_shipper_reconnects_to_kafka_and_holds_the_slot_meanwhile(either_mode, db, kafka):
    either_mode.start()
    assert_delivers_next(either_mode, 1)
    with stopped(kafka.brokers[0]):
        db.sql("INSERT INTO t VALUES (2)")
        committed = db.wal_end()
        either_mode.shipper.wait_for(either_mode.shipper.warnings, "a warning about Kafka")
        assert either_mode.confirmed_lsn() < committed
    assert_delivers_next(either_mode, 3)


@pytest.mark.parametrize("server", ["postgres", "redis"])
def test_shipper_waits_for_a_server_that_is_not_up_yet(request, pipeline, server):
    with stopped(request.getfixturevalue(server)):
        pipeline.shipper.spawn()
        await_complaints(pipeline.shipper, 2)
    pipeline.shipper.wait_ready()
    assert_delivers_next(pipeline, 1)


def test_pauses_between_attempts_grow_exponentially(pipeline, postgres):
    with stopped(postgres):
        pipeline.shipper.spawn()
        await_complaints(pipeline.shipper, 4)
        pipeline.stop()

    pauses = [int(ms) for ms in re.findall(r"retrying in (\d+) ms", pipeline.shipper.log())]
    assert pauses[:4] == [pauses[0] * 2**attempt for attempt in range(4)]
    assert pauses[0] > 0


def test_shipper_waits_for_kafka_and_sigterm_ends_the_wait(pipeline, kafka):
    with stopped(kafka.brokers[0]):
        pipeline.shipper.spawn()
        await_complaints(pipeline.shipper, 1)
        pipeline.stop()
        pipeline.shipper.spawn()
        await_complaints(pipeline.shipper, 1)
    pipeline.shipper.wait_ready()
    assert_delivers_next(pipeline, 1)
