"""When Redis forgets, Kafka's copy of the checkpoint takes its place."""

import pytest

from e2e.delivery.marks import redis_only
from rig.checkpoint import checkpoint_topic, redis_key
from rig.shipper import ExitCode
from rig.waiting import wait_until
from rig.writers import Writers

pytestmark = redis_only


def remember(stream, age):
    """Returns a function that puts the checkpoint back as it is now, or removes it."""
    client, key = stream.redis.client(), redis_key(stream)
    saved = client.hgetall(key)

    def forget():
        with client.pipeline() as at_once:
            at_once.delete(key)
            if age == "older":
                at_once.hset(key, mapping=saved)
            at_once.execute()

    return forget


def delete_topic_copy(stream):
    topic = checkpoint_topic(stream)
    stream.kafka.delete_topic(topic)
    wait_until(lambda: topic not in stream.kafka.topics(), "the topic to go")


@pytest.mark.parametrize(("age", "words"), [("older", "an older"), ("empty", "no")])
def test_a_crash_that_also_costs_redis_its_data_loses_and_repeats_nothing(stream, age, words):
    stream.start_stallable()
    forget = remember(stream, age)
    stream.ship(stream.insert(10))
    stream.crash_after("UPDATE t SET v = 'new'", records=40)
    forget()

    stream.start()
    stream.assert_exact()
    assert f"Redis holds {words} checkpoint" in stream.shipper.log()


@pytest.mark.parametrize("age", ["older", "empty"])
def test_a_running_shipper_recovers_unattended(stream, age):
    stream.start({"syncstatus": False})
    forget = remember(stream, age)
    with Writers(stream.db):
        stream.shipper.wait_for(lambda: stream.log_end() > 500, "some records")
        forget()
        stream.await_log("no longer holds the last checkpoint")
        stream.shipper.wait_for(lambda: stream.shipper.log().count("streaming from") > 1, "a start")
    stream.stop()
    stream.start({"syncstatus": True})
    stream.assert_exact()


def test_redis_alone_is_enough_when_the_topics_copy_is_gone(stream):
    stream.start_stallable()
    stream.crash_after("UPDATE t SET v = 'new'", records=30)
    delete_topic_copy(stream)

    stream.start()
    stream.assert_exact()


@pytest.mark.parametrize(
    ("age", "advice"), [("older", "adopt --accept-gap"), ("empty", "pgsluice adopt")]
)
def test_without_the_topics_copy_a_forgetful_redis_stops_the_shipper(stream, age, advice):
    stream.start()
    forget = remember(stream, age)
    stream.ship(stream.insert(10))
    stream.stop()
    forget()
    delete_topic_copy(stream)
    stream.db.sql(stream.insert())

    assert advice in stream.refusal(ExitCode.POSSIBLE_GAP)
    assert stream.log_end() == 10
