"""Avro records as Confluent's client reads them, and their likeness to JsonConverter's."""

import base64
import datetime as dt
import struct
from decimal import Decimal, localcontext

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

from rig.topics import read_topic


def read_avro(kafka, topic, url, **client_settings):
    """Each record's key and value."""
    with SchemaRegistryClient({"url": url} | client_settings) as client:
        read = AvroDeserializer(client, conf={"subject.name.strategy.type": "TOPIC"})
        return [
            (
                read(record.key_bytes, SerializationContext(topic, MessageField.KEY)),
                read(record.value_bytes, SerializationContext(topic, MessageField.VALUE)),
            )
            for record in read_topic(kafka, topic)
        ]


def as_avro_gives_it(schema, value):
    """Turns a payload of JsonConverter into what a reader of the same data in Avro would get."""
    if value is None:
        return None
    match schema["type"], schema.get("name", "").removeprefix("org.apache.kafka.connect.data."):
        case "struct", _:
            return {f["field"]: as_avro_gives_it(f, value[f["field"]]) for f in schema["fields"]}
        case "array", _:
            return [as_avro_gives_it(schema["items"], item) for item in value]
        case "map", _ if isinstance(value, dict):
            return value
        case "map", _:
            return [{"key": key, "value": float(item)} for key, item in value]
        case "bytes", "Decimal":
            unscaled = int.from_bytes(base64.b64decode(value), "big", signed=True)
            with localcontext() as context:
                context.prec = 1000
                return Decimal(unscaled).scaleb(-int(schema["parameters"]["scale"]))
        case "bytes", _:
            return base64.b64decode(value)
        case "float", _:
            return struct.unpack("f", struct.pack("f", float(value)))[0]
        case "double", _:
            return float(value)
        case _, "Date":
            return dt.date(1970, 1, 1) + dt.timedelta(days=value)
        case _, "Time":
            return (dt.datetime.min + dt.timedelta(milliseconds=value)).time()
        case _, "Timestamp":
            return dt.datetime(1970, 1, 1, tzinfo=dt.UTC) + dt.timedelta(milliseconds=value)
    return value
