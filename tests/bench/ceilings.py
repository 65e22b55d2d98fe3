"""The rates that no reader of a slot can beat: the server's, and a bare librdkafka producer's."""

import itertools
import struct
from dataclasses import dataclass
from pathlib import Path

from bench.arena import Backlog, Lane
from bench.walsender import NOTHING, decode
from rig import paths
from rig.process import run_tool
from rig.topics import scan_topic

_SAMPLE_RECORDS = 20_000
_SAMPLE_BYTES = 16 << 20
_PROPERTIES = {
    "enable.idempotence": "true",
    "compression.codec": "lz4",
    "linger.ms": "25",
    "queue.buffering.max.kbytes": "65536",
}

_numbers = itertools.count(1)


@dataclass(frozen=True)
class Ceiling:
    rows_per_s: float


def server_ceiling(backlog: Backlog) -> Ceiling:
    """With every row filtered out, and a core to itself."""
    return Ceiling(1e6 / decode(backlog, NOTHING).cpu_us_per_row)


def save_sample(lane: Lane, file: Path) -> None:
    with file.open("wb") as sample:
        for message in itertools.islice(scan_topic(lane.arena.kafka, lane.topic), _SAMPLE_RECORDS):
            identity = dict(message.headers() or [])["pgsluice.id"]
            for part in (message.key(), message.value(), identity):
                assert not isinstance(part, str)
                sample.write(struct.pack(">I", len(part or b"")) + (part or b""))
            if sample.tell() > _SAMPLE_BYTES:
                return


def producer_ceiling(backlog: Backlog, sample: Path) -> Ceiling:
    """With the records that the shipper made, and by the same way to the broker."""
    access, workload, kafka = backlog.access.shipper, backlog.workload, backlog.arena.kafka
    topic = f"bare{next(_numbers)}"
    properties = _PROPERTIES | {"bootstrap.servers": access.get("kafka.brokers", kafka.bootstrap)}
    if authority := access.get("kafka.tls_ca_file"):
        properties |= {"security.protocol": "ssl", "ssl.ca.location": authority}
    backlog.arena.create_topic(topic, workload.topic_partitions)
    rate = run_tool(
        [
            paths.built(paths.BARE_PRODUCER, "bare-producer"),
            *(sample, topic, str(workload.topic_partitions), str(workload.records)),
            *itertools.chain.from_iterable(properties.items()),
        ]
    )
    kafka.delete_topic(topic)
    return Ceiling(float(rate.splitlines()[-1]))
