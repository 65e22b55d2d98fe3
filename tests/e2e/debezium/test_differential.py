"""Real Debezium and the shipper write the same bytes for seeded random tables and changes.

DEBEZIUM_SEED chooses other ones.
"""

import os
from contextlib import contextmanager
from random import Random

import pytest

from e2e.debezium.avro_records import read_avro
from e2e.debezium.comparison import Comparison
from e2e.debezium.kinds import KINDS
from e2e.debezium.variants import DEFAULTS, MODES, WITH_SCHEMAS
from e2e.debezium.workload import random_table, tables_of_all
from e2e.plugin.samples import USER_TYPES
from rig.registry import Registry
from rig.sandbox import Sandbox

SEED = int(os.environ.get("DEBEZIUM_SEED", "1"))

TABLES = """
    CREATE EXTENSION hstore; CREATE EXTENSION citext; CREATE EXTENSION ltree; CREATE EXTENSION isn;
    CREATE TYPE grade AS ENUM ('good'); CREATE TABLE graded (id int PRIMARY KEY, g grade);
    CREATE SCHEMA near; CREATE SCHEMA special;
    CREATE TABLE early (id int PRIMARY KEY, v text, d numeric(5, 2), t timestamptz);
    INSERT INTO early SELECT i, 'a', 1.5, '2020-01-01' FROM generate_series(1, 3) i;
    CREATE TABLE keyless (a int, b text NOT NULL); ALTER TABLE keyless REPLICA IDENTITY FULL;
    CREATE TABLE log (a int NOT NULL, b int NOT NULL, c int); ALTER TABLE log REPLICA IDENTITY FULL;
    CREATE UNIQUE INDEX a_sum ON log ((a + b)); CREATE UNIQUE INDEX z ON log (a);
    CREATE UNIQUE INDEX b ON log (b, a) INCLUDE (c);
    CREATE TABLE indexed (id int, a int NOT NULL, v text, PRIMARY KEY (id) INCLUDE (v));
    CREATE UNIQUE INDEX wider ON indexed (a, id);
    ALTER TABLE indexed REPLICA IDENTITY USING INDEX wider;
    CREATE TABLE "Odd name-é" ("1st key" text PRIMARY KEY, "a.b🙂" int);
    CREATE TABLE toasted (id int PRIMARY KEY, n int, a text[], c int4[], d int8[],
                          e uuid[], f jsonb[], g xml, h varchar(9000)[]);
    CREATE SCHEMA bytes; CREATE TABLE bytes.toasted (id int PRIMARY KEY, a bytea[]);
    CREATE TABLE near.times (d date, a time(3), b time, c timestamp(0), e timestamp, f bytea,
                             g timestamp[], h time(0) NOT NULL, PRIMARY KEY (d, a, e));
    CREATE TABLE special.numbers (id int PRIMARY KEY, a numeric, b numeric(5, 2))"""

CHANGES = [
    "INSERT INTO keyless VALUES (1, 'a'); UPDATE keyless SET a = 2; DELETE FROM keyless",
    "TRUNCATE keyless",
    "INSERT INTO log VALUES (1, 2, 3)",
    "INSERT INTO graded VALUES (1, 'good')",
    """INSERT INTO indexed VALUES (1, 1, 'v'); UPDATE indexed SET a = 2; UPDATE indexed SET id = 2;
       DELETE FROM indexed""",
    """INSERT INTO "Odd name-é" VALUES (E'a"b\\\\c\\n\\x01\\x7f/é🙂', 1);
       UPDATE "Odd name-é" SET "1st key" = '🙂'""",
    """INSERT INTO toasted SELECT 1, 1, array_agg(u), array_agg(hashtext(u)),
         array_agg(hashtext(u)), array_agg(u::uuid), array_agg(to_jsonb(u)), string_agg(u, '')::xml,
         array_agg(u) FROM generate_series(1, 600) i, md5(i::text) u;
       UPDATE toasted SET n = 2; UPDATE toasted SET id = 2;
       ALTER TABLE toasted REPLICA IDENTITY FULL; UPDATE toasted SET n = 3""",
    """INSERT INTO bytes.toasted SELECT 1, array_agg(md5(i::text)::bytea)
         FROM generate_series(1, 600) i;
       UPDATE bytes.toasted SET id = 1""",
    """INSERT INTO near.times VALUES ('2024-02-29', '01:02:03.4', '23:59:59.999999', '1969-12-31',
         '2024-02-29 01:02:03.456789', '\\xfbff00', '{infinity,1999-01-01}', '12:00');
       UPDATE near.times SET b = NULL; UPDATE near.times SET d = d + 1; DELETE FROM near.times""",
    "INSERT INTO special.numbers VALUES (1, 'NaN', 'NaN'), (2, 'inf', 1), (3, '-inf', -1)",
    """SELECT pg_logical_emit_message(true, 'inside', '\\xfbff'::bytea);
       INSERT INTO keyless VALUES (3, '')""",
    "SELECT pg_logical_emit_message(false, 'outside', 'text')",
]


@contextmanager
def compared(postgres, kafka, redis, variants):
    rng = Random(SEED)
    wide = tables_of_all("all", KINDS)
    narrow = [random_table(f"t{number}", rng, KINDS) for number in range(8)]

    def change_at_random():
        for _ in range(40):
            tables = rng.choices(wide + narrow, k=rng.randint(1, 6))
            db.sql(";".join(table.change(rng) for table in tables))

    with (
        Sandbox() as sandbox,
        Registry() as registry,
        postgres.create_database(variants[0].name) as db,
    ):
        db.sql(";".join([USER_TYPES, TABLES, *(table.create() for table in wide + narrow)]))
        made = Comparison(sandbox, db, kafka, redis, variants)
        if WITH_SCHEMAS in variants:
            made.add_avro(sandbox, redis, registry, twin=WITH_SCHEMAS)
        made.create_topics([table.name for table in narrow], partitions=3)
        made.start()
        for statements in CHANGES:
            db.sql(statements)
        for table in wide:
            db.sql(";".join(table.insert_edges()))
        change_at_random()
        # Both read defaults and nullability from the catalog as it is by then.
        made.catch_up()
        db.sql("ALTER TYPE grade ADD VALUE 'fair' BEFORE 'good'")
        db.sql("INSERT INTO graded VALUES (2, 'fair')")
        for table in narrow:
            db.sql(table.alter(rng, KINDS))
        change_at_random()
        made.stop()
        yield made
    postgres.drop_database(variants[0].name)


@pytest.fixture(scope="module")
def comparison(postgres, kafka, redis):
    with compared(postgres, kafka, redis, DEFAULTS) as made:
        yield made


def assert_same_records(comparison, variant):
    topics = sorted(comparison.topics(variant))
    assert f"{variant.name}.near.times" in topics
    differences = [each for topic in topics for each in comparison.differences(topic)]
    assert not differences, "\n".join(differences)


@pytest.mark.parametrize("variant", DEFAULTS, ids=lambda variant: variant.name)
def test_the_records_are_the_same(comparison, variant):
    assert_same_records(comparison, variant)


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_the_records_are_the_same_in_the_other_modes(postgres, kafka, redis):
    with compared(postgres, kafka, redis, MODES) as made:
        for variant in MODES:
            assert_same_records(made, variant)


def test_avro_holds_the_same_rows(comparison):
    # In Avro, the names of one table's fields differ.
    topics = [
        t for t in comparison.topics(WITH_SCHEMAS) if "Odd" not in t and "transaction" not in t
    ]
    differences = [each for topic in topics for each in comparison.avro_differences(topic)]
    assert not differences, "\n".join(differences)

    url = comparison.registry.url
    ends = [
        v
        for _, v in read_avro(comparison.kafka, "avro_schemas.transaction", url)
        if v["event_count"]
    ]
    assert ends[0]["data_collections"] == [{"data_collection": "public.keyless", "event_count": 3}]
    key, value = read_avro(comparison.kafka, "__debezium-heartbeat.avro_schemas", url)[0]
    assert (key, list(value)) == ({"serverName": "avro_schemas"}, ["ts_ms"])


def test_heartbeats_are_the_same(comparison):
    ours = comparison.records("__debezium-heartbeat.schemas")
    assert ours[0] == comparison.records("theirs.__debezium-heartbeat.schemas")[0]
