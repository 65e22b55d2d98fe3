"""Reading a topic from its first record to its last."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, NoReturn

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

from rig.kafka import Isolation, Kafka, client_settings
from rig.waiting import wait_until


def parse_json(text: bytes | str) -> Any:
    """Parses strictly and exactly: UTF-8, no bare NaN, no repeated name, fractions as Decimal."""
    return json.loads(
        text.decode() if isinstance(text, bytes) else text,
        parse_float=Decimal,
        parse_constant=_reject_constant,
        object_pairs_hook=_object_with_unique_names,
    )


@dataclass
class Record:
    partition: int
    offset: int
    key_bytes: bytes | None
    value_bytes: bytes | None
    headers: dict[str, Any]

    @cached_property
    def key(self) -> Any:
        return None if self.key_bytes is None else parse_json(self.key_bytes)

    @cached_property
    def value(self) -> Any:
        """None for a tombstone."""
        return None if self.value_bytes is None else parse_json(self.value_bytes)


def read_topic(kafka: Kafka, topic: str, isolation: Isolation = "read_committed") -> list[Record]:
    """Every record, by partition and then offset. A topic that does not exist has none."""
    records = [
        Record(
            message.partition() or 0,
            message.offset() or 0,
            message.key(),
            message.value(),
            dict(message.headers() or ()),
        )
        for message in scan_topic(kafka, topic, isolation)
    ]
    return sorted(records, key=lambda record: (record.partition, record.offset))


def scan_topic(
    kafka: Kafka, topic: str, isolation: Isolation = "read_committed", patience_s: float = 30
) -> Iterator[Message]:
    """Yields every message without keeping any, in order within each partition."""
    unfinished = set(range(kafka.partition_count(topic)))
    if not unfinished:
        return
    if isolation == "read_committed":
        _await_markers(kafka, topic)
    with consumer_of(kafka, topic, isolation, {"enable.partition.eof": True}) as consumer:
        deadline = time.monotonic() + patience_s
        while unfinished:
            messages = consumer.consume(10_000, timeout=0.01)
            if messages:
                deadline = time.monotonic() + patience_s
            elif time.monotonic() > deadline:
                raise TimeoutError(f"partitions {unfinished} of {topic} did not come to an end")
            for message in messages:
                if (error := message.error()) is None:
                    yield message
                elif error.code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(message.partition())
                else:
                    raise KafkaException(error)


@contextmanager
def consumer_of(
    kafka: Kafka, topic: str, isolation: Isolation, settings: Mapping[str, object]
) -> Iterator[Consumer]:
    """A consumer at the start of each partition, which joins no group and stores no offsets."""
    consumer = Consumer(
        client_settings(kafka.bootstrap)
        | {
            "group.id": "rig",
            "enable.auto.commit": False,
            "isolation.level": isolation,
            "fetch.wait.max.ms": 5,
            "fetch.queue.backoff.ms": 10,
            "fetch.error.backoff.ms": 20,
        }
        | dict(settings)
    )
    try:
        # With the leaders known, fetching starts at once instead of at the next periodic refresh.
        partitions = consumer.list_topics(topic, timeout=30).topics[topic].partitions
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in partitions])
        yield consumer
    finally:
        consumer.close()


def _await_markers(kafka: Kafka, topic: str) -> None:
    """Kafka acknowledges a commit before it writes the markers that let a consumer see it."""
    written = kafka.length(topic)
    # Some tests leave a transaction open.
    with suppress(TimeoutError):
        wait_until(lambda: kafka.length(topic, "read_committed") >= written, "markers", 3, 0.005)


def _reject_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _object_with_unique_names(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) != len(pairs):
        raise ValueError(f"a name is repeated in {pairs}")
    return result
