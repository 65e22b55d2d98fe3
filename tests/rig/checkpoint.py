"""The two stored copies of a pipeline's checkpoint, read and written from outside the shipper."""

import json
from typing import Any, cast

from confluent_kafka import Producer

from rig.database import parse_lsn
from rig.kafka import Kafka, client_settings
from rig.pipeline import Pipeline
from rig.topics import read_topic

Head = dict[str, Any]


def redis_key(pipeline: Pipeline) -> str:
    return f"pgsluice:{pipeline.name}:{pipeline.name}"


def checkpoint_topic(pipeline: Pipeline) -> str:
    return f"__pgsluice.{pipeline.name}.{pipeline.name}"


def topic_heads(pipeline: Pipeline) -> list[Head]:
    """Every committed head that the topic still has, the oldest first."""
    records = read_topic(pipeline.kafka, checkpoint_topic(pipeline))
    return [record.value for record in records if record.key_bytes == b"head"]


def head(pipeline: Pipeline) -> Head:
    """The head in Redis, or without Redis the topic's last."""
    if pipeline.redis is None:
        return topic_heads(pipeline)[-1]
    text = cast(str, pipeline.redis.client().hget(redis_key(pipeline), "head"))
    return cast(Head, json.loads(text))


def position_of(stored: Head) -> tuple[int, int, int]:
    commit, change, index = stored["position"].split(":")
    return parse_lsn(commit), parse_lsn(change), int(index)


def write_record(
    kafka: Kafka, topic: str, key: str, value: str, headers: dict[str, Any] | None = None
) -> None:
    producer = Producer(client_settings(kafka.bootstrap))
    producer.list_topics(topic, timeout=30)
    producer.produce(topic, value, key, partition=0, headers=headers or {})
    if producer.flush(30):
        raise TimeoutError(f"{topic} did not take the record")
