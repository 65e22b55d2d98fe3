"""Debezium and shippers that read one database side by side, under matching settings."""

import re
from dataclasses import dataclass

from confluent_kafka.admin import NewTopic

from e2e.debezium.avro_records import as_avro_gives_it, read_avro
from rig.pipeline import Pipeline
from rig.topics import read_topic

# What may differ: the version, the clock, and positions.
_VARYING = re.compile(
    rb'(?<="version":")[\w.]+(?=","connector")'
    rb'|(?<="op":"[cudrtm]"),"ts_ms":\d+(,"ts_us":\d+,"ts_ns":\d+)?'
    rb'|(?<="sequence":)"\[[^\]]*\]"|(?<="lsn":)\d+'
    rb'|(?<=\d):\d+(?="(,"total_order"|,"event_count"|}))'
    rb'|(?<={"ts_ms":)\d+'
)
# A copied row, and a message outside a transaction, have no commit to tell of.
_COMMIT = re.compile(rb'"(ts_[mun]s|txId|sequence)":(\d+|null|"")|(?<="snapshot":")\w+')
# A difference that docs/types.md lists.
_JAVA_OBJECT = re.compile(rb',?{"data_collection":"io\.debezium[\w.$]+@\w+","event_count":1}')


@dataclass(frozen=True)
class Variant:
    """Its name is the topic prefix of both. Debezium's topics have "theirs." before it."""

    name: str
    theirs: dict[str, object]
    ours: dict[str, object]
    schemas: tuple[str, ...] = ("public",)

    def included(self) -> tuple[str, ...]:
        return (*self.schemas, "progress")


def comparable(data: bytes | None) -> str | None:
    if data is None:
        return None
    data = _VARYING.sub(b"", data)
    data = _JAVA_OBJECT.sub(b"", data).replace(b'collections":[,', b'collections":[')
    if b'"op":"r"' in data or b"outside" in data or b'"__op":"r"' in data:
        data = _COMMIT.sub(b"", data.replace(b'"sequence":,', b'"sequence":"",'))
    return data.decode()


class Comparison:
    def __init__(self, sandbox, db, kafka, redis, variants: list[Variant]) -> None:
        self.db = db
        self.kafka = kafka
        self.marks = 0
        self.variants = variants
        self.pipelines = [Pipeline(sandbox, each.name, db, kafka, redis) for each in variants]
        for variant, pipeline in zip(variants, self.pipelines, strict=True):
            pipeline.configure(
                {
                    "tables.include": [f"{schema}.*" for schema in variant.included()],
                    "events.include_messages": ["*"],
                    "output.values": "debezium",
                }
            )
            pipeline.configure(variant.ours)
        first, *others = variants
        self.debezium = sandbox.debezium(first.name, db, kafka, self._connector(first))
        for variant in others:
            self.debezium.add_connector(variant.name, self._connector(variant))
        db.sql("""CREATE SCHEMA progress; CREATE TABLE progress.marks (n int PRIMARY KEY);
                  CREATE PUBLICATION dbz_publication FOR ALL TABLES""")

    def add_avro(self, sandbox, redis, registry, twin: Variant) -> None:
        """One more shipper, like `twin` but in Avro, and with "avro_" before its prefix."""
        pipeline = Pipeline(sandbox, f"avro_{twin.name}", self.db, self.kafka, redis)
        own = {
            name: pipeline.shipper.settings[name] for name in ("slot.name", "kafka.topic_prefix")
        }
        pipeline.configure(self.pipelines[self.variants.index(twin)].shipper.settings | own)
        pipeline.configure({"output.encoding": "avro", "registry.url": registry.url})
        self.pipelines.append(pipeline)
        self.registry = registry

    def create_topics(self, tables: list[str], partitions: int) -> None:
        topics = [
            NewTopic(f"{side}{variant.name}.public.{table}", partitions)
            for side in ("", "theirs.")
            for variant in self.variants
            if "public" in variant.schemas
            for table in tables
        ]
        for future in self.kafka.admin.create_topics(topics).values():
            future.result(60)

    def start(self) -> None:
        self.debezium.spawn()
        for pipeline in self.pipelines:
            pipeline.start()
        self.debezium.wait_for(self.debezium.is_ready, "the connectors", 180, 0.2)

    def catch_up(self) -> None:
        self.marks += 1
        self.db.sql(f"INSERT INTO progress.marks VALUES ({self.marks})")
        for pipeline in self.pipelines:
            pipeline.ship(timeout_s=120)
        for variant in self.variants:
            topic = f"theirs.{variant.name}.progress.marks"
            self.debezium.wait_for(lambda topic=topic: self._has_marks(topic), topic, 180, 0.2)

    def stop(self) -> None:
        self.catch_up()
        self.debezium.stop(90)
        for pipeline in self.pipelines:
            pipeline.stop()

    def topics(self, variant: Variant) -> set[str]:
        """Those of either side, by our names."""
        names = {topic.removeprefix("theirs.") for topic in self.kafka.topics()}
        return {topic for topic in names if topic.startswith(f"{variant.name}.")}

    def records(self, topic: str) -> list[tuple]:
        return [
            (
                record.partition,
                comparable(record.key_bytes) if "transaction" in topic else record.key_bytes,
                comparable(record.value_bytes),
                {
                    name: value
                    for name, value in record.headers.items()
                    if name != "pgsluice.id" and not name.startswith("__debezium.context.")
                },
            )
            for record in read_topic(self.kafka, topic)
        ]

    def differences(self, topic: str) -> list[str]:
        """The first few, each with a little of what surrounds it."""
        ours, theirs = self.records(topic), self.records(f"theirs.{topic}")
        assert theirs, topic
        if topic.endswith(".transaction"):
            theirs = _without_empty_transactions(theirs)
        found = [] if len(ours) == len(theirs) else [f"{len(ours)} records, not {len(theirs)}"]
        for our_record, their_record in zip(ours, theirs, strict=False):
            found += [
                _where(str(a), str(b))
                for a, b in zip(our_record, their_record, strict=True)
                if a != b
            ]
        return [f"{topic}: {difference}" for difference in dict.fromkeys(found)][:3]

    def avro_differences(self, topic: str) -> list[str]:
        """Between the rows in Debezium's JSON with schemas and those in the shipper's Avro."""

        def outline(key, value):
            parts = [(value or {}).get(part) for part in ("op", "before", "after", "message")]
            return repr([key, *parts])

        def payload(data):
            return data and as_avro_gives_it(data["schema"], data["payload"])

        theirs = sorted(
            outline(payload(record.key), payload(record.value))
            for record in read_topic(self.kafka, f"theirs.{topic}")
        )
        own_topic = f"avro_{topic}"
        ours = sorted(
            outline(*each) for each in read_avro(self.kafka, own_topic, self.registry.url)
        )
        assert theirs
        return [topic + _where(a, b) for a, b in zip(ours, theirs, strict=True) if a != b][:3]

    def _has_marks(self, topic: str) -> bool:
        assert "unrecoverable exception" not in self.debezium.log()
        return len(read_topic(self.kafka, topic)) == self.marks

    @staticmethod
    def _connector(variant: Variant) -> dict[str, object]:
        unwraps = "transforms.unwrap.type" in variant.theirs
        return {
            "slot.name": f"theirs_{variant.name}",
            "plugin.name": "pgoutput",
            "snapshot.mode": "no_data",
            "schema.include.list": ",".join(variant.included()),
            "include.unknown.datatypes": "true",
            "poll.interval.ms": 20,
            "transforms": "unwrap,apart" if unwraps else "apart",
            "transforms.apart.type": "org.apache.kafka.connect.transforms.RegexRouter",
            "transforms.apart.regex": "(.*)",
            "transforms.apart.replacement": "theirs.$1",
            **variant.theirs,
        }


def _without_empty_transactions(records: list[tuple]) -> list[tuple]:
    empty = {key for _, key, value, _ in records if '"event_count":0' in value}
    return [record for record in records if record[1] not in empty]


def _where(ours: str, theirs: str) -> str:
    same = next((i for i, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), 0)
    around = slice(max(same - 70, 0), same + 110)
    return f"\n  ours   {ours[around]}\n  theirs {theirs[around]}"
