"""Readable JSON, loaded back into PostgreSQL, gives the values that it came from."""

import base64
import json
import re
from random import Random

import pytest

from e2e.plugin.samples import ALL_COLUMNS, SAMPLES, USER_TYPES, insert_edges
from e2e.stream.sources import both_sources

RANDOM_ROWS = 60
ROLE_SETTINGS = {
    "bytea_output": "escape",
    "DateStyle": "SQL, DMY",
    "IntervalStyle": "sql_standard",
    "extra_float_digits": "-3",
    "TimeZone": "Asia/Kathmandu",
    "client_encoding": "LATIN1",
    "search_path": "information_schema",
    "quote_all_identifiers": "on",
    "standard_conforming_strings": "off",
}


def input_text(type_name, value):
    """What docs/types.md tells a consumer, with numbers as the digits that arrived."""
    if isinstance(value, list):
        items = (array_item(type_name.removesuffix("[]"), item) for item in value)
        return "{" + (";" if type_name.startswith("box") else ",").join(items) + "}"
    if type_name in ("bytea", "blob"):
        return "\\x" + base64.b64decode(value, validate=True).hex()
    if type_name in ("date", "timestamp", "timestamptz") and "infinity" not in value:
        year, rest = re.fullmatch(r"([+-]?\d+)(-.*)", value).groups()
        return f"{int(year):04}{rest}" if int(year) > 0 else f"{1 - int(year):04}{rest} BC"
    return json.dumps(value) if isinstance(value, bool) else value


def array_item(type_name, item):
    if item is None or isinstance(item, list):
        return "NULL" if item is None else input_text(type_name, item)
    return '"' + re.sub(r'(["\\])', r"\\\1", input_text(type_name, item)) + '"'


def load(db, record):
    text = record.value_bytes.decode()
    row = json.loads(text, parse_int=str, parse_float=str)
    values = [row["id"]]
    for index, sample in enumerate(SAMPLES):
        value = row[f"c{index}"]
        if value is not None and sample.type in ("json", "jsonb"):
            value = db.value("SELECT (%s::json -> %s::text)::text", text, f"c{index}")
        elif value is not None:
            value = input_text(sample.type, value)
        values.append(value)
    db.sql(f"INSERT INTO back.every VALUES ({', '.join(['%s'] * len(values))})", *values)


def shown(db, table):
    """As PostgreSQL prints each value, which tells -0 from 0, and 1.5 from 1.50."""
    # JSON has one null for SQL's and for its own.
    columns = (
        f"nullif(c{index}::text, 'null')" if sample.type in ("json", "jsonb") else f"c{index}::text"
        for index, sample in enumerate(SAMPLES)
    )
    return db.sql(f"SELECT {', '.join(columns)} FROM {table} ORDER BY id")


@both_sources
@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.slow) for n in (2, 3))])
def test_values_of_every_type_come_back_equal(pipeline, db, name, seed):
    rng = Random(seed)
    db.sql(f"{USER_TYPES}; CREATE TABLE every (id int PRIMARY KEY, {ALL_COLUMNS})")
    db.sql("CREATE SCHEMA back; CREATE TABLE back.every (LIKE every)")
    db.sql(f"CREATE ROLE {name} LOGIN SUPERUSER")
    for setting, value in ROLE_SETTINGS.items():
        db.sql(f"ALTER ROLE {name} SET {setting} = '{value}'")
    edges = insert_edges(db, "every")
    for row in range(edges, edges + RANDOM_ROWS):
        values = ", ".join(sample.random_literal(rng) for sample in SAMPLES)
        db.sql(f"INSERT INTO every VALUES ({row}, {values})")
    copied = edges + RANDOM_ROWS

    pipeline.start({"db.user": name, "output.envelope": "flat", "snapshot.mode": "initial"})
    pipeline.shipper.wait_for(lambda: len(pipeline.records("every")) == copied, "the copy", 60, 0.2)
    columns = ", ".join(f"c{index}" for index in range(len(SAMPLES)))
    pipeline.ship(f"INSERT INTO every SELECT id + {copied}, {columns} FROM every")
    for record in pipeline.records("every"):
        load(db, record)

    originals = shown(db, "every")
    assert len(originals) == 2 * copied
    for back, original in zip(shown(db, "back.every"), originals, strict=True):
        assert [
            (s.type, a, b) for s, a, b in zip(SAMPLES, back, original, strict=True) if a != b
        ] == []
