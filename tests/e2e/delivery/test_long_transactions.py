"""A transaction of any size passes in flat memory, and never trips wal_sender_timeout."""

import pytest

from bench.usage import peak_memory_mb
from e2e.delivery.marks import redis_only, slow
from rig.audited_pipeline import PARTITIONS
from rig.checkpoint import head, position_of
from rig.topics import scan_topic

ROWS = 5_000_000
MEMORY_LIMIT_MB = 100


@pytest.fixture
def server(new_postgres):
    return new_postgres({"wal_sender_timeout": "3s", "max_wal_size": "4GB"})


def assert_never_reconnected(stream, server):
    assert stream.shipper.log().count("streaming from") == 1, stream.shipper.log()
    assert "replication timeout" not in server.log()


def assert_keys_once_and_in_order(stream, topic, rows):
    """A check that needs little memory, for keys 1 to rows inserted in that order."""
    seen, last = bytearray(rows + 1), [0] * PARTITIONS
    for message in scan_topic(stream.kafka, topic, stream.isolation):
        key, partition = int(message.key()[len('{"id":') : -1]), message.partition()
        assert key > last[partition]
        last[partition] = key
        seen[key] += 1
    assert seen.count(1) == rows


@slow
@pytest.mark.timeout(900)
def test_five_million_rows_pass_in_flat_memory_and_resume_inside(stream_from, server, kafka):
    stream = stream_from(server)
    topic = stream.topic("big")
    kafka.create_topic(topic, PARTITIONS)
    stream.db.sql("CREATE TABLE big (id int PRIMARY KEY, v text)")
    stream.start()
    stream.db.sql(f"INSERT INTO big SELECT g, 'x' FROM generate_series(1, {ROWS}) g")

    peaks = []
    for share in (0.1, 0.5):
        stream.shipper.wait_for(
            lambda share=share: stream.log_end(topic) > ROWS * share, "records", 300, 0.1
        )
        peaks.append(peak_memory_mb(stream.shipper.pid))
    assert_never_reconnected(stream, server)
    stream.shipper.kill()
    commit, change, _ = position_of(head(stream))
    assert 0 < change < commit

    stream.start()
    stream.ship(timeout_s=300)
    peaks.append(peak_memory_mb(stream.shipper.pid))
    assert_never_reconnected(stream, server)
    counters = stream.counters()
    print(f"peak MB at a tenth, at half, and of the second run: {peaks}; {counters}")

    assert max(peaks) < MEMORY_LIMIT_MB
    assert ROWS * 0.3 < counters["changes_before_checkpoint"] < ROWS
    assert_keys_once_and_in_order(stream, topic, ROWS)
    kafka.delete_topic(topic)


@slow
@redis_only
@pytest.mark.timeout(900)
def test_deleting_five_million_excluded_rows_keeps_the_connection(stream_from, server):
    stream = stream_from(server)
    stream.db.sql(f"CREATE TABLE big AS SELECT generate_series(1, {ROWS}) AS id")
    stream.start({"tables.exclude": ["public.big"]})
    stream.ship("DELETE FROM big", stream.insert(), timeout_s=300)

    assert_never_reconnected(stream, server)
    assert stream.counters()["filtered"] == ROWS


@slow
@pytest.mark.timeout(900)
def test_deleting_five_million_rows_through_a_stalled_broker_keeps_the_connection(
    stream_from, server, kafka
):
    stream = stream_from(server)
    topic = stream.topic("big")
    kafka.create_topic(topic, PARTITIONS)
    stream.db.sql(f"CREATE TABLE big AS SELECT generate_series(1, {ROWS}) AS id")
    stream.db.sql("ALTER TABLE big ADD PRIMARY KEY (id)")
    stream.start()
    stream.db.sql("DELETE FROM big")
    stream.shipper.wait_for(lambda: stream.log_end(topic) > ROWS / 10, "records", 300, 0.1)
    kafka.brokers[0].freeze()
    stream.await_answers(seconds=6.5)
    kafka.brokers[0].thaw()
    stream.ship(timeout_s=300)

    assert_never_reconnected(stream, server)
    assert stream.counters() == {"changes": ROWS, "records": 2 * ROWS}
    assert stream.log_end(topic) >= 2 * ROWS
    kafka.delete_topic(topic)


@redis_only
def test_a_script_that_outlasts_the_timeout_keeps_the_connection(stream_from, new_postgres):
    server = new_postgres({"wal_sender_timeout": "1500ms"})
    stream = stream_from(server)
    stream.start_script("""
        local done = os.time() + (fields.id == 1 and 3 or 0)
        while os.time() < done do end
        return { [topic] = -1 }""")
    stream.db.sql(stream.insert())

    stream.assert_exact()
    assert_never_reconnected(stream, server)
