"""Leader changes and lost brokers in a replicated cluster."""

import pytest
from confluent_kafka import ElectionType, KafkaException

from e2e.delivery.marks import slow
from rig.sandbox import Sandbox
from rig.topics import read_topic
from rig.waiting import wait_until
from rig.writers import Writers

pytestmark = slow


@pytest.fixture(scope="module")
def cluster():
    with Sandbox() as sandbox:
        yield sandbox.kafka(brokers=3)


@pytest.fixture
def kafka(cluster):
    yield cluster
    for broker in cluster.brokers:
        broker.thaw()
        if not broker.is_running():
            broker.start()
    await_full_replication(cluster)


def partitions_of(kafka):
    try:
        topics = kafka.admin.list_topics(timeout=2).topics.values()
    except KafkaException:
        return {}
    return {(t.topic, number): p for t in topics for number, p in t.partitions.items()}


def await_full_replication(kafka):
    def is_whole():
        partitions = partitions_of(kafka).values()
        return partitions and all(len(partition.isrs) == 3 for partition in partitions)

    wait_until(is_whole, "every replica to be in sync", timeout_s=90, interval_s=0.2)


def leader_of(kafka, topic):
    return kafka.brokers[partitions_of(kafka)[topic, 0].leader - 1]


def elect(kafka, topic):
    """It can come too early: a thawed broker says that it is in sync before it is."""
    kafka.admin.elect_leaders(ElectionType.PREFERRED).result(30)
    return leader_of(kafka, topic)


def await_delivery(stream):
    stream.ship(stream.insert(), timeout_s=120)


@pytest.mark.parametrize("fault", ["stop", "kill", "freeze"])
def test_delivery_goes_on_without_a_leader_and_after_its_return(stream, kafka, fault):
    stream.start()
    with Writers(stream.db):
        await_delivery(stream)
        leader = leader_of(kafka, stream.topic("t"))
        getattr(leader, fault)()
        await_delivery(stream)

        leader.thaw() if fault == "freeze" else leader.start()
        await_full_replication(kafka)
        wait_until(lambda: elect(kafka, stream.topic("t")) is leader, "its return", 60, 0.5)
        await_delivery(stream)
    stream.assert_exact()


def test_a_crash_together_with_a_leader_is_read_back_from_the_next_one(stream, kafka):
    stream.start_stallable()
    leader = leader_of(kafka, stream.topic("t"))
    stream.crash_after("UPDATE t SET v = 'new'", records=30)
    leader.kill()

    stream.start()
    await_delivery(stream)
    leader.start()
    stream.assert_exact()


def test_a_topic_that_cannot_be_written_holds_the_slot_although_another_can(stream, kafka):
    lonely = f"{stream.name}.lonely"
    # With every replica required, the loss of any broker stalls this topic alone.
    kafka.create_topic(lonely, config={"min.insync.replicas": "3"})
    stream.start_script(f"return {{ [topic] = -1, ['{lonely}'] = 0 }}")
    stream.ship(stream.insert(30))
    # This awaits the commit's marker. Left unwritten, it would block every later transaction.
    assert len(read_topic(kafka, lonely)) == 30
    broker = kafka.brokers[0]
    broker.stop()

    stream.db.sql(stream.insert(100_000))
    committed = stream.db.wal_end()
    stream.shipper.wait_for(stream.shipper.warnings, "the shipper to notice")
    assert len(read_topic(kafka, stream.topic("t"), "read_uncommitted")) > 30
    assert stream.confirmed_lsn() < committed

    stream.shipper.kill()
    broker.start()
    await_full_replication(kafka)
    stream.start()
    stream.assert_exact()
    stream.assert_exact(lonely)
