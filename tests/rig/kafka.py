"""A throwaway cluster of real Kafka brokers."""

import base64
import logging
import uuid
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from confluent_kafka import IsolationLevel, KafkaException, TopicPartition
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    OffsetSpec,
)
from confluent_kafka.cimpl import NewTopic

from rig.java import java, write_properties
from rig.ports import HOST, free_port, is_listening
from rig.process import Command, Process, run_tool
from rig.waiting import wait_until

Isolation = Literal["read_committed", "read_uncommitted"]

_TIMEOUT_S = 30

# Our own clients' complaints about brokers that a test has stopped are only noise.
_CLIENT_LOG = logging.getLogger("rig.kafka")
_CLIENT_LOG.addHandler(logging.NullHandler())
_CLIENT_LOG.propagate = False


class Broker(Process):
    """One node, which is both broker and controller."""

    def __init__(self, directory: Path, node_id: int, java_options: Sequence[str]) -> None:
        super().__init__(directory)
        self.node_id = node_id
        self.port = free_port()
        self.controller_port = free_port()
        self._java_options = java_options
        self._properties = directory / "server.properties"

    def format_storage(self, cluster_id: str, settings: Mapping[str, object]) -> None:
        own = {
            "node.id": self.node_id,
            "listeners": f"PLAINTEXT://{HOST}:{self.port},CONTROLLER://{HOST}:{self.controller_port}",
            "log.dirs": self.directory / "data",
        }
        write_properties(self._properties, own | dict(settings))
        arguments = ("format", f"--cluster-id={cluster_id}", f"--config={self._properties}")
        run_tool(java("kafka.tools.StorageTool", *arguments))

    def command(self) -> Command:
        return java("kafka.Kafka", self._properties, options=self._java_options)

    def is_ready(self) -> bool:
        if not is_listening(self.port):
            return False
        try:
            probe = AdminClient(client_settings(f"{HOST}:{self.port}"))
            return self.node_id in probe.list_topics(timeout=1).brokers
        except KafkaException:
            return False


class Kafka:
    """Topics exist only when a client creates them; they have one partition unless it says more."""

    def __init__(self, brokers: Sequence[Broker], settings: Mapping[str, object]) -> None:
        self.brokers = brokers
        self.bootstrap = ",".join(f"{HOST}:{broker.port}" for broker in brokers)
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        for broker in brokers:
            broker.format_storage(cluster_id, self._cluster_settings() | dict(settings))

    def start(self) -> None:
        # No node is ready before a majority of them is up.
        for broker in self.brokers:
            broker.spawn()
        for broker in self.brokers:
            broker.wait_ready()

    @cached_property
    def admin(self) -> AdminClient:
        return AdminClient(client_settings(self.bootstrap))

    def create_topic(
        self, topic: str, partitions: int = 1, config: Mapping[str, str] | None = None
    ) -> None:
        request = NewTopic(topic, num_partitions=partitions, config=dict(config or {}))
        self.admin.create_topics([request])[topic].result(_TIMEOUT_S)
        wait_until(lambda: self._is_served(topic), f"topic {topic} to have leaders")

    def alter_topic(self, topic: str, config: Mapping[str, str]) -> None:
        entries = [
            ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
            for name, value in config.items()
        ]
        resource = ConfigResource("topic", topic, incremental_configs=entries)
        self.admin.incremental_alter_configs([resource])[resource].result(_TIMEOUT_S)
        wait_until(
            lambda: all(self.topic_setting(topic, name) == config[name] for name in config),
            f"topic {topic} to have its new settings",
        )

    def delete_topic(self, topic: str) -> None:
        self.admin.delete_topics([topic])[topic].result(_TIMEOUT_S)

    def topics(self) -> set[str]:
        return set(self.admin.list_topics(timeout=_TIMEOUT_S).topics)

    def partition_count(self, topic: str) -> int:
        """0 if there is no such topic."""
        return len(self.admin.list_topics(topic, timeout=_TIMEOUT_S).topics[topic].partitions)

    def topic_setting(self, topic: str, name: str) -> str:
        [reply] = self.admin.describe_configs([ConfigResource("topic", topic)]).values()
        return str(reply.result(_TIMEOUT_S)[name].value)

    def end_offsets(
        self, topic: str, partitions: int, isolation: Isolation = "read_uncommitted"
    ) -> list[int]:
        """Where each partition ends. Transaction markers take up offsets too."""
        replies = self.admin.list_offsets(
            {TopicPartition(topic, number): OffsetSpec.latest() for number in range(partitions)},
            isolation_level=IsolationLevel[isolation.upper()],
        )
        by_partition = sorted(replies.items(), key=lambda reply: reply[0].partition)
        return [reply.result(_TIMEOUT_S).offset for _, reply in by_partition]

    def length(self, topic: str, isolation: Isolation = "read_uncommitted") -> int:
        """The sum of the end offsets. 0 until the topic exists and has its leaders."""
        if not self._is_served(topic):
            return 0
        return sum(self.end_offsets(topic, self.partition_count(topic), isolation))

    def _is_served(self, topic: str) -> bool:
        partitions = self.partition_count(topic)
        try:
            return partitions > 0 and min(self.end_offsets(topic, partitions)) >= 0
        except KafkaException:
            return False

    def _cluster_settings(self) -> dict[str, object]:
        replicas = min(len(self.brokers), 3)
        in_sync = replicas // 2 + 1
        return {
            "process.roles": "broker,controller",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": ",".join(
                f"{broker.node_id}@{HOST}:{broker.controller_port}" for broker in self.brokers
            ),
            "auto.create.topics.enable": "false",
            "default.replication.factor": replicas,
            "min.insync.replicas": in_sync,
            "offsets.topic.replication.factor": replicas,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": replicas,
            "transaction.state.log.min.isr": in_sync,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            # A killed broker cannot register again until its old session has run out.
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 4000,
        }


def client_settings(bootstrap: str) -> dict[str, Any]:
    """What every client of ours starts from."""
    return {
        "bootstrap.servers": bootstrap,
        "logger": _CLIENT_LOG,
        "reconnect.backoff.ms": 20,
        "reconnect.backoff.max.ms": 200,
    }
