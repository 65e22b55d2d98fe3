"""Records that reached Kafka after the last checkpoint are neither repeated nor lost."""

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewPartitions

from e2e.delivery.marks import redis_only, slow
from rig.checkpoint import write_record
from rig.history import audit, committed_history
from rig.kafka import client_settings
from rig.topics import read_topic
from rig.waiting import wait_until

UPDATE_ALL = "UPDATE t SET v = 'new'"


def grow(stream, partitions):
    topic = stream.topic("t")
    stream.kafka.admin.create_partitions([NewPartitions(topic, partitions)])[topic].result(30)
    wait_until(lambda: stream.kafka.partition_count(topic) == partitions, "the new partitions")


def assert_resumes(stream, *topics):
    """Also checks that the crash had left the restart something to deal with."""
    stream.start()
    for topic in topics or [None]:
        stream.assert_exact(topic)
    if stream.redis:
        assert stream.counters()["records_found_in_kafka"] > 0
    else:
        everything = read_topic(stream.kafka, stream.topic("t"), "read_uncommitted")
        assert len(everything) > len(stream.records("t"))


def test_every_kind_of_record_past_the_checkpoint_arrives_once(stream):
    stream.start_stallable()
    stream.crash_after(
        f"{UPDATE_ALL}; DELETE FROM t WHERE id < 3; UPDATE t SET id = -id WHERE id < 5",
        records=30 + 2 * 2 + 2 * 3,
    )
    assert_resumes(stream)


@redis_only
def test_a_second_crash_before_the_first_is_made_good_repeats_nothing(stream):
    stream.start_stallable()
    stream.crash_after(f"UPDATE t SET v = 'second stall' WHERE id = 1; {UPDATE_ALL}", records=31)
    script = stream.shipper.settings["script.body"]
    stream.start(
        {"script.body": script.replace('"stall"', '"second stall"'), "script.extra.stall": True}
    )
    stream.await_log("stalled")
    stream.shipper.kill()
    stream.configure({"script.extra.stall": False})
    assert_resumes(stream)


def test_a_row_that_goes_to_several_topics_arrives_once_in_each(stream):
    copies = [f"{stream.name}.{letter}" for letter in "ab"]
    stream.start_stallable(f"return {{ [topic] = -1, ['{copies[0]}'] = 0, ['{copies[1]}'] = -1 }}")
    stream.crash_after(f"{UPDATE_ALL}; DELETE FROM t WHERE id = 1", records=32)
    assert_resumes(stream, stream.topic("t"), *copies)


def test_partitions_added_before_the_restart_hide_no_record(stream):
    stream.start_stallable()
    stream.crash_after(UPDATE_ALL, records=30)
    grow(stream, 6)
    stream.db.sql(UPDATE_ALL)
    assert_resumes(stream)
    assert {record.partition for record in stream.records("t")} == set(range(6))


@slow
def test_partitions_added_while_streaming_are_noticed_and_read_back(stream):
    stream.start_stallable()
    grow(stream, 6)
    stream.ship(UPDATE_ALL)
    stream.await_log("has grown from 3 to 6 partitions", timeout_s=45)
    stream.ship(UPDATE_ALL)
    stream.crash_after(UPDATE_ALL, records=30)
    assert_resumes(stream)


@redis_only
def test_other_producers_records_are_not_taken_for_ours(stream, kafka):
    topic = stream.topic("t")
    stream.start_stallable()
    stream.crash_after(UPDATE_ALL, records=30)
    system = stream.db.value("SELECT system_identifier FROM pg_control_system()")
    future = "FF/0:FF/0:0;r0"
    strangers = [f"1;{system};other_slot;{future}", f"9;1;{stream.name};{future}", "", "1;;;"]
    # The aborted record leaves a hole, as compaction would.
    aborter = Producer(client_settings(kafka.bootstrap) | {"transactional.id": stream.name})
    aborter.init_transactions(30)
    aborter.begin_transaction()
    aborter.produce(topic, "stranger", '{"id":1}', partition=0)
    aborter.flush(30)
    aborter.abort_transaction(30)
    for identity in strangers:
        write_record(kafka, topic, '{"id":1}', "stranger", {"pgsluice.id": identity})

    stream.start()
    stream.ship(UPDATE_ALL)
    ours = [record for record in stream.delivered() if record[2] != b"stranger"]
    result = audit(committed_history(stream.db), ours)
    assert result.faults == 0, result
    assert stream.counters()["records_found_in_kafka"] > 0


@redis_only
def test_records_behind_another_producers_open_transaction_are_waited_for(stream, kafka):
    stream.start_stallable()
    other = Producer(client_settings(kafka.bootstrap) | {"transactional.id": stream.name})
    other.init_transactions(30)
    other.begin_transaction()
    other.produce(stream.topic("t"), "stranger", "key", partition=0)
    other.flush(30)
    stream.crash_after(UPDATE_ALL, records=30)

    stream.shipper.spawn()
    stream.shipper.wait_for(lambda: stream.db.reader_pid(stream.name), "the slot to be taken")
    other.commit_transaction(30)
    stream.shipper.wait_ready()
    stream.assert_exact()


@redis_only
@pytest.mark.parametrize("last", ["UPDATE t SET v = 'last'", "DELETE FROM t"])
def test_records_that_compaction_removed_are_not_sent_after_their_successors(stream, kafka, last):
    topic = stream.topic("t")
    stream.start_stallable("return { [topic] = 0 }")
    changes = [f"{statement} WHERE id <= 3" for statement in (UPDATE_ALL, UPDATE_ALL, last)]
    stream.crash_after("; ".join(changes), records=12 if "DELETE" in last else 9)
    written = stream.delivered()

    settings = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0.0"}
    kafka.alter_topic(topic, settings)

    def is_compacted():
        # Only a segment that a later record has closed gets compacted.
        write_record(kafka, topic, "filler", "filler")
        return len(stream.delivered()) == 30

    wait_until(is_compacted, "compaction", interval_s=0.2)
    end = kafka.end_offsets(topic, 1)[0]
    stream.start()
    stream.ship()

    assert len(written) > 30
    assert [record.key["id"] for record in stream.records("t") if record.offset >= end] == [31]


def test_a_truncate_past_the_checkpoint_reaches_each_partition_once(stream):
    stream.start_stallable()
    stream.crash_after(f"TRUNCATE t; {stream.insert(5)}", records=3 + 5)
    stream.start()
    stream.ship()

    records = read_topic(stream.kafka, stream.topic("t"), stream.isolation)
    assert [record.partition for record in records if record.value["op"] == "t"] == [0, 1, 2]
    stream.assert_replays("t")
