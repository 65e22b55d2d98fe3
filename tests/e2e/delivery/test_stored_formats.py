"""What a newer build has stored is refused, and so is what something else has damaged."""

import json
import re

import pytest

from e2e.delivery.marks import redis_only
from rig.checkpoint import checkpoint_topic, head, redis_key, write_record
from rig.shipper import ExitCode


def store_head(stream, copy, text):
    if copy == "redis":
        stream.redis.client().hset(redis_key(stream), "head", text)
    else:
        write_record(stream.kafka, checkpoint_topic(stream), "head", text)


@pytest.fixture
def stopped(stream):
    """With one row delivered and one waiting."""
    stream.start()
    stream.ship(stream.insert())
    stream.stop()
    stream.db.sql(stream.insert())
    return stream


def test_the_checkpoint_and_the_identity_carry_their_version(stopped, db):
    system = db.value("SELECT system_identifier FROM pg_control_system()")
    [record] = stopped.records("t")
    lsn = "[0-9A-F]+/[0-9A-F]+"

    assert re.fullmatch(
        f"1;{system};{stopped.name};{lsn}:{lsn}:0;r0", record.headers["pgsluice.id"].decode()
    )
    assert (head(stopped)["version"], head(stopped)["system_id"]) == (1, str(system))


@pytest.mark.parametrize(
    ("store", "copy"),
    [("redis", "redis"), ("redis", "topic"), ("transactions", "topic")],
    indirect=["store"],
)
def test_a_checkpoint_that_is_too_new_is_refused_by_every_command(stopped, copy):
    store_head(stopped, copy, json.dumps({"version": 2, "anything": "else"}))

    for command in (["run"], ["adopt", "--accept-gap"]):
        message = stopped.refusal(ExitCode.FAILURE, None, *command)
        assert "format 2" in message
        assert "newer pgsluice" in message
    assert len(stopped.delivered()) == 1


@redis_only
def test_a_damaged_checkpoint_is_refused_and_its_hint_works(stopped):
    store_head(stopped, "redis", '{"version": 1, "slot')
    assert "Delete the damaged copy" in stopped.refusal(ExitCode.FAILURE)

    stopped.redis.client().delete(redis_key(stopped))
    stopped.start()
    stopped.assert_exact()


@redis_only
def test_an_identity_that_is_too_new_is_refused_when_it_is_read_back(stream, kafka):
    stream.start()
    stream.ship(stream.insert())
    stream.shipper.kill()
    [record] = stream.records("t")
    newer = b"2" + record.headers["pgsluice.id"][1:]
    write_record(kafka, stream.topic("t"), "key", "value", {"pgsluice.id": newer})

    assert "identity format 2" in stream.refusal(ExitCode.FAILURE)
