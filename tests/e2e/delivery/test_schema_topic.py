"""Each new shape of a table is described once, before its first row."""

import pytest

from e2e.delivery.marks import redis_only
from rig.topics import read_topic, scan_topic

FIRST = ["id", "version", "v"]


@pytest.fixture
def schemas(stream):
    topic = f"{stream.name}.schemas"
    stream.configure({"output.schema_topic": topic})
    return topic


def shapes(stream, topic):
    records = read_topic(stream.kafka, topic, stream.isolation)
    return [[column["name"] for column in record.value["columns"]] for record in records]


def position_in(record):
    return record.headers["pgsluice.id"].split(b";")[3]


def test_each_shape_is_described_at_its_first_row_and_restarts_add_nothing(stream, schemas):
    stream.start_script("return { [topic] = 0 }")
    stream.ship(stream.insert(2))
    stream.ship("ALTER TABLE t ADD a int", "ALTER TABLE t ADD b numeric(5,2)", stream.insert(2))
    stream.stop()
    stream.start()
    stream.ship("CREATE INDEX ON t (a)", stream.insert())
    stream.crash()
    stream.ship(stream.insert(), f"ALTER TABLE t DROP a, DROP b; {stream.insert()}")

    assert shapes(stream, schemas) == [FIRST, [*FIRST, "a", "b"], FIRST]
    descriptions, rows = read_topic(stream.kafka, schemas), stream.records("t")
    assert list(map(position_in, descriptions)) == [position_in(rows[n]) for n in (0, 2, 6)]
    assert descriptions[1].value["key"] == ["id"]
    assert descriptions[1].value["columns"][-1] == {
        "name": "b",
        "type": "numeric(5,2)",
        "nullable": True,
    }


@pytest.mark.parametrize(
    ("store", "forgetful"),
    [("redis", False), ("redis", True), ("transactions", False)],
    indirect=["store"],
)
def test_shapes_past_the_checkpoint_are_not_described_again(stream, schemas, forgetful):
    stream.start_stallable()
    steps = ["ALTER TABLE t ADD a int", "ALTER TABLE t DROP a", "ALTER TABLE t ADD a int"]
    stream.crash_after("; ".join(f"{step}; {stream.insert()}" for step in steps), records=3)
    if forgetful:
        stream.redis.client().flushall()
    stream.start()
    stream.assert_exact()

    assert shapes(stream, schemas) == [FIRST, [*FIRST, "a"]] * 2


@redis_only
def test_a_description_is_in_kafka_before_its_row_is_sent(stream, schemas, kafka):
    kafka.create_topic(schemas, config={"message.timestamp.type": "LogAppendTime"})
    stream.start_script("return { [topic] = 0 }")
    stream.ship("; ".join(f"ALTER TABLE t ADD c{n} int; {stream.insert()}" for n in range(30)))

    # The broker stamps the descriptions as it stores them, and the shipper the rows as it sends.
    stored, sent = (
        [message.timestamp()[1] for message in scan_topic(kafka, topic)]
        for topic in (schemas, stream.topic("t"))
    )
    assert len(stored) == 30
    assert all(description <= row for description, row in zip(stored, sent, strict=True))
