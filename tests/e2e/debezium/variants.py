"""Debezium's settings, each beside those of ours that should give the same records."""

from e2e.debezium.comparison import Variant

NO_SCHEMAS = {"key.converter.schemas.enable": "false", "value.converter.schemas.enable": "false"}
SCHEMAS = {"output.encoding": "json-with-schema"}
PGOUTPUT = {"slot.plugin": "pgoutput"}

_THEIR_EXTRAS = {
    "snapshot.mode": "initial",
    "provide.transaction.metadata": "true",
    "skipped.operations": "none",
}
_OUR_EXTRAS = {
    "snapshot.mode": "initial",
    "events.transactions": True,
    "events.truncates": "send",
}
_UNWRAP = {"transforms.unwrap.type": "io.debezium.transforms.ExtractNewRecordState"}
_ADDED = ["op", "table:origin", "source.ts_ms", "snapshot", "txId", "transaction.total_order"]

_MODES = {
    "decimals": "decimal.handling.mode",
    "times": "time.precision.mode",
    "binary": "binary.handling.mode",
    "intervals": "interval.handling.mode",
    "hstore": "hstore.handling.mode",
    "placeholder": "unavailable.value.placeholder",
    "schema_names": "schema.name.adjustment.mode",
    "field_names": "field.name.adjustment.mode",
}


def _variant(name, theirs, ours, schemas=("public", "near"), **modes):
    return Variant(
        name,
        theirs | {_MODES[mode]: value for mode, value in modes.items()},
        ours | {f"output.{mode}": value for mode, value in modes.items()},
        schemas,
    )


def _unwrapped(name, deletes, theirs, ours, **modes):
    theirs = theirs | _UNWRAP | {"transforms.unwrap.delete.tombstone.handling.mode": deletes}
    ours = ours | {"output.envelope": "unwrapped", "unwrap.deletes": deletes}
    return _variant(name, theirs, ours, **modes)


# Some tables suit some modes only. The schema near has times that can be counted in nanoseconds,
# special has NaN, and bytes has an unchanged bytea[].
_ALL = ("public", "near", "special")

WITH_SCHEMAS = _variant(
    "schemas",
    _THEIR_EXTRAS | {"heartbeat.interval.ms": 2000},
    _OUR_EXTRAS | SCHEMAS | PGOUTPUT | {"heartbeat.interval_ms": 2000},
)

DEFAULTS = [_variant("plain", NO_SCHEMAS, {}, ("public", "near", "bytes")), WITH_SCHEMAS]

MODES = [
    _variant(
        "connect",
        {},
        SCHEMAS,
        _ALL,
        decimals="double",
        times="connect",
        binary="hex",
        intervals="string",
        hstore="map",
        placeholder="hex:3f3f",
        schema_names="avro",
        field_names="avro",
    ),
    _unwrapped(
        "rewritten",
        "rewrite-with-tombstone",
        {
            "key.converter.schemas.enable": "false",
            "transforms.unwrap.add.fields": ",".join(_ADDED),
            "transforms.unwrap.add.headers": "op,source.db",
            "transforms.unwrap.add.headers.prefix": "h_",
        },
        SCHEMAS
        | {
            "output.key_encoding": "json",
            "unwrap.add_fields": _ADDED,
            "unwrap.add_headers": ["op", "source.db"],
            "unwrap.header_prefix": "h_",
        },
        schemas=_ALL,
        decimals="string",
        times="isostring",
    ),
    *(
        _unwrapped(f"deletes{index}", deletes, theirs, ours, schemas=("near",), **modes)
        for index, (deletes, theirs, ours, modes) in enumerate(
            [
                ("tombstone", {}, SCHEMAS, {"times": "nanoseconds", "binary": "base64"}),
                ("tombstone", NO_SCHEMAS, {}, {"binary": "base64-url-safe"}),
                ("drop", {}, SCHEMAS, {"times": "microseconds"}),
                ("rewrite", {}, SCHEMAS, {"times": "adaptive_time_microseconds"}),
                ("delete-to-tombstone", {}, SCHEMAS, {}),
            ]
        )
    ),
]
