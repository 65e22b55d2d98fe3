"""The names of topics, and their creation."""

import pytest

from rig.pipeline import Pipeline
from rig.shipper import ExitCode


def test_illegal_characters_become_underscores(pipeline, db):
    db.sql('CREATE SCHEMA "Eu West"; CREATE TABLE "Eu West"."order$-é" (id int)')
    pipeline.start({"tables.include": ["*.*"]})
    pipeline.ship('INSERT INTO "Eu West"."order$-é" VALUES (1)')

    [record] = pipeline.records("order_-_", schema="Eu_West")
    source = record.value["source"]
    assert (source["schema"], source["table"]) == ("Eu West", "order$-é")


@pytest.mark.parametrize(("first", "second"), [("x y", "x$y"), ("注文", "顧客"), ("x_y", "x.y")])
def test_two_tables_that_would_share_a_topic_stop_the_stream(pipeline, db, first, second):
    pipeline.start()
    pipeline.ship(f'CREATE TABLE "{first}" AS SELECT 1 AS id')
    stop = pipeline.stop_at(f'CREATE TABLE "{second}" AS SELECT 2 AS id', ExitCode.CONFIGURATION)

    assert f"public.{second}" in stop.message
    assert first in stop.message
    assert "exclude" in stop.message.lower()


def test_missing_topic_gets_the_brokers_defaults(sandbox, name, db, redis, table_t):
    kafka = sandbox.kafka(settings={"num.partitions": 4, "log.retention.ms": 123_456_789})
    pipeline = Pipeline(sandbox, name, db, kafka, redis)
    pipeline.start()
    pipeline.ship("INSERT INTO t VALUES (1)")

    assert kafka.partition_count(pipeline.topic("t")) == 4
    assert kafka.topic_setting(pipeline.topic("t"), "retention.ms") == "123456789"


@pytest.mark.usefixtures("table_t")
def test_existing_topic_is_not_altered(pipeline, kafka):
    kafka.create_topic(pipeline.topic("t"), 3, {"retention.ms": "987654321"})
    pipeline.start()
    pipeline.ship("INSERT INTO t VALUES (1)")

    assert len(pipeline.records("t")) == 1
    assert kafka.partition_count(pipeline.topic("t")) == 3
    assert kafka.topic_setting(pipeline.topic("t"), "retention.ms") == "987654321"


def test_no_more_topics_are_created_than_allowed(pipeline):
    pipeline.start({"kafka.max_created_topics": 1})
    pipeline.ship("CREATE TABLE a AS SELECT 1 AS id")
    stop = pipeline.stop_at("CREATE TABLE b AS SELECT 2 AS id", ExitCode.CONFIGURATION)

    assert "kafka.max_created_topics" in stop.message
    assert pipeline.topic("b") not in pipeline.kafka.topics()
