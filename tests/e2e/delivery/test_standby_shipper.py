"""Two shippers on one slot: only one ever produces, and the other is ready to."""

import time

import pytest

from e2e.delivery.marks import redis_only, slow
from rig.checkpoint import head, position_of, topic_heads
from rig.ports import HOST
from rig.shipper import ExitCode
from rig.writers import Writers

TAKEOVER_LIMIT_S = 5
STANDING_BY = "waiting as a standby"


def start_second(stream, settings=None):
    """Returns the first shipper. From here on, the stream's is the second."""
    first = stream.shipper
    stream.shipper = stream.sandbox.shipper(first.settings | (settings or {}))
    stream.shipper.spawn()
    stream.await_log(STANDING_BY)
    return first


def assert_takes_over_in_time(stream, first):
    died = time.monotonic()
    first.kill()
    stream.shipper.wait_ready()
    stream.ship(stream.insert())
    seconds = time.monotonic() - died
    print(f"a new row was delivered {seconds:.1f} s after the kill")
    assert seconds < TAKEOVER_LIMIT_S


def test_the_standby_takes_over_soon_after_a_kill(stream):
    stream.start()
    with Writers(stream.db):
        first = start_second(stream)
        assert "streaming from" not in stream.shipper.log()
        assert_takes_over_in_time(stream, first)
    stream.assert_exact()


@slow
@redis_only
def test_the_standby_takes_over_as_soon_after_earlier_outages(stream):
    stream.start()
    first, redis = stream.shipper, stream.redis
    stream.shipper = stream.sandbox.shipper(dict(first.settings))
    redis.stop()
    stream.db.sql(stream.insert())
    stream.shipper.spawn()
    stream.shipper.wait_for(lambda: len(stream.shipper.warnings()) >= 6, "the backoff to grow")
    stream.shipper.freeze()
    redis.start()
    first.wait_for(lambda: first.log().count("streaming from") > 1, "the first to reconnect")
    stream.shipper.thaw()
    stream.await_log(STANDING_BY)
    # As a server does with clients that have been idle for too long.
    first.freeze()
    assert redis.client().client_kill_filter(_type="normal") >= 1

    assert_takes_over_in_time(stream, first)


@slow
def test_a_standby_that_another_overtook_sees_no_gap(stream, db, kafka_proxy):
    stream.start()
    direct = dict(stream.shipper.settings)
    first = start_second(stream, {"kafka.brokers": f"{HOST}:{kafka_proxy.port}"})
    laggard = stream.shipper
    kafka_proxy.cut()
    reader = db.reader_pid(stream.name)
    first.kill()
    walsenders = (
        "SELECT 1 FROM pg_stat_activity WHERE query = 'IDENTIFY_SYSTEM' AND state = 'idle'"
        " AND datname = current_database() AND pid <> %s"
    )
    laggard.wait_for(lambda: db.sql(walsenders, reader), "the standby to begin its takeover")

    stream.shipper = stream.sandbox.shipper(direct)
    stream.start()
    stream.ship(stream.insert(10))
    stream.stop()
    stream.shipper = laggard
    kafka_proxy.mend()
    laggard.wait_ready()
    stream.assert_exact()


def test_shippers_that_start_together_make_one_slot_and_one_stream(stream):
    shippers = [stream.shipper, stream.sandbox.shipper(dict(stream.shipper.settings))]
    for shipper in shippers:
        shipper.spawn()
    for shipper in shippers:
        shipper.wait_for(lambda s=shipper: s.is_ready() or STANDING_BY in s.log(), "a role")

    [stream.shipper] = (shipper for shipper in shippers if shipper.is_ready())
    stream.assert_exact()


@pytest.mark.parametrize(
    ("store", "forgetful"),
    [("redis", False), ("transactions", False), pytest.param("redis", True, marks=slow)],
    indirect=["store"],
)
def test_a_frozen_shipper_that_wakes_up_moves_nothing_back(stream, db, forgetful):
    db.sql(f"ALTER DATABASE {db.name} SET wal_sender_timeout = '2s'")
    stream.start()
    stream.ship(stream.insert(30))
    stream.shipper.freeze()
    # These wait in its socket, and it will read them when it wakes.
    db.sql("UPDATE t SET v = 'unread'")
    first, stream.shipper = stream.shipper, stream.sandbox.shipper(dict(stream.shipper.settings))
    stream.start()
    stream.ship("UPDATE t SET v = 'newer'")
    newest = head(stream)
    if forgetful:
        stream.redis.client().flushall()

    first.thaw()
    first.wait_for(first.warnings, "the first shipper to give up its session")
    first.kill()
    heads = [stored for stored in topic_heads(stream) if stored["position"]]
    assert heads == sorted(heads, key=lambda stored: (stored["epoch"], position_of(stored)))
    stream.assert_exact()
    assert position_of(head(stream)) > position_of(newest)


@redis_only
@pytest.mark.parametrize(
    "command", [["adopt", "--accept-gap"], ["skip", "0/1:0/1:0"]], ids=" ".join
)
@slow
def test_commands_that_change_the_checkpoint_refuse_a_slot_in_use(stream, command):
    stream.start()
    other = stream.sandbox.shipper(dict(stream.shipper.settings))

    assert other.run_to_end(*command) == ExitCode.FAILURE
    assert "is in use" in other.error()
    stream.assert_exact()
    assert stream.shipper.warnings() == []
