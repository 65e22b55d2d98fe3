"""Further backlogs, each with something that the three main ones lack."""

from dataclasses import replace

from bench.workloads import INSERT, NARROW, ORDERS, Workload

_ORDERS = replace(ORDERS, rows=600_000)
_NARROW = replace(NARROW, rows=1_000_000)

_WIDE_COLUMNS = range(199)

_TYPES = {
    "int2": "g % 1000",
    "float4": "g / 7.0",
    "numeric": "g * 1234567.891",
    "money": "(g / 100.0)::money",
    "bytea": "sha256(g::text::bytea)",
    "time": "time '00:00' + g * interval '1 ms'",
    "timetz": "timetz '00:00+02' + g * interval '1 ms'",
    "timestamp": "timestamp '2024-01-01' + g * interval '1 s'",
    "interval": "g * interval '61 s'",
    "inet": "inet '10.0.0.0' + g",
    "bit(32)": "g::bit(32)",
    "point": "point(g, 0.5)",
    "int8range": "int8range(g, g + 10)",
    "int8[]": "ARRAY[g, g + 1, g + 2]",
    "text[]": "ARRAY['a b', g::text]",
    "json": "json_build_object('g', g)",
}

_MERGED = "(.*[.]public[.]t)[0-9]+"


def many_tables(count: int) -> Workload:
    """They are written in turn, and all go to the topic of `t`."""
    return replace(
        _NARROW,
        name=f"{count}-tables",
        rows=400_000,
        further_schema=f"""; DO $$ BEGIN FOR n IN 1..{count} LOOP
            EXECUTE format('CREATE TABLE t%s (LIKE t INCLUDING ALL)', n); END LOOP; END $$""",
        transaction=f"""FOR g IN low..high LOOP
            EXECUTE format('INSERT INTO t%s VALUES ($1, 1, ''row'')', 1 + g % {count}) USING g;
            END LOOP""",
        shipper_settings={"events.routes": [f"{_MERGED} -> $1"]},
        debezium_settings={
            "transforms": "merge",
            "transforms.merge.type": "org.apache.kafka.connect.transforms.RegexRouter",
            "transforms.merge.regex": _MERGED,
            "transforms.merge.replacement": "$1",
        },
    )


def many_partitions(count: int) -> Workload:
    return replace(
        _NARROW,
        name=f"{count}-partitions",
        further_schema=f"""PARTITION BY HASH (id); DO $$ BEGIN FOR n IN 0..{count - 1} LOOP
            EXECUTE format('CREATE TABLE p%s PARTITION OF t
                            FOR VALUES WITH (MODULUS {count}, REMAINDER %1$s)', n);
            END LOOP; END $$""",
    )


# pgbench's tables and transaction, with `t` as the history.
PGBENCH = Workload(
    name="pgbench",
    columns="id bigint PRIMARY KEY, tid int, bid int, aid int, delta int, mtime timestamp",
    values="g, 1 + g % 10, 1, 1 + g * 7919 % 100000, 7, clock_timestamp()",
    rows=200_000,
    rows_per_transaction=1,
    further_schema=""";
        CREATE TABLE accounts (aid int PRIMARY KEY, bid int, balance int, filler char(84));
        CREATE TABLE tellers (tid int PRIMARY KEY, bid int, balance int, filler char(84));
        CREATE TABLE branches (bid int PRIMARY KEY, balance int, filler char(88));
        INSERT INTO accounts SELECT g, 1, 0, '' FROM generate_series(1, 100000) g;
        INSERT INTO tellers SELECT g, 1, 0 FROM generate_series(1, 10) g;
        INSERT INTO branches VALUES (1, 0)""",
    transaction=f"""UPDATE accounts SET balance = balance + 7 WHERE aid = 1 + low * 7919 % 100000;
        UPDATE tellers SET balance = balance + 7 WHERE tid = 1 + low % 10;
        UPDATE branches SET balance = balance + 7 WHERE bid = 1;
        {INSERT}""",
    side_tables=("accounts", "tellers", "branches"),
)

SHAPES = {
    shape.name: shape
    for shape in (
        replace(
            _ORDERS,
            name="updates",
            rows=100_000,
            further_schema="; ALTER TABLE t REPLICA IDENTITY FULL",
            transaction=f"""{INSERT};
                UPDATE t SET qty = qty + 1 WHERE id BETWEEN low AND high;
                UPDATE t SET id = -id WHERE id BETWEEN low AND high;
                DELETE FROM t WHERE id BETWEEN -high AND -low""",
            records_per_row=7,
        ),
        PGBENCH,
        replace(
            _NARROW,
            name="copy",
            columns="id bigint PRIMARY KEY, v int DEFAULT 7, t text DEFAULT 'copied'",
            rows_per_transaction=100_000,
            transaction="EXECUTE format($$COPY t (id) FROM PROGRAM 'seq %s %s'$$, low, high)",
        ),
        replace(NARROW, name="one-transaction", rows=5_000_000, rows_per_transaction=5_000_000),
        Workload(
            name="200-columns",
            columns="id bigint PRIMARY KEY, "
            + ", ".join(f"c{n} {'text' if n % 2 else 'int'}" for n in _WIDE_COLUMNS),
            values="g, "
            + ", ".join(f"'v' || g + {n}" if n % 2 else f"g + {n}" for n in _WIDE_COLUMNS),
            rows=100_000,
        ),
        replace(
            NARROW,
            name="100-kB",
            values="""g, 1, (SELECT string_agg(md5((g + n / 4)::text), '')
                             FROM generate_series(1, 3125) n)""",
            rows=15_000,
            rows_per_transaction=10,
        ),
        replace(
            _NARROW,
            name="escapes",
            values=r"""g, 1, repeat(E'Grüße "aus" 東京\n\t\\ ', 12) || g""",
            rows=600_000,
        ),
        Workload(
            name="types",
            columns="id bigint PRIMARY KEY, "
            + ", ".join(f"c{n} {name}" for n, name in enumerate(_TYPES)),
            values="g, " + ", ".join(_TYPES.values()),
            rows=300_000,
        ),
        many_tables(2000),
        many_partitions(500),
        replace(_ORDERS, name="200-kafka-partitions", topic_partitions=200),
        replace(
            NARROW,
            name="99-in-100-filtered",
            rows=40_000,
            rows_per_transaction=10,
            further_schema="; CREATE SCHEMA other; CREATE TABLE other.t (LIKE t)",
            transaction=f"""{INSERT};
                INSERT INTO other.t SELECT {{values}} FROM generate_series(1, 990) g""",
        ),
        replace(_ORDERS, name="debezium-values", shipper_settings={"output.values": "debezium"}),
        replace(
            _ORDERS,
            name="schemas",
            rows=300_000,
            shipper_settings={"output.values": "debezium", "output.encoding": "json-with-schema"},
            debezium_settings={
                f"{part}.converter.schemas.enable": "true" for part in ("key", "value")
            },
        ),
        replace(
            _ORDERS,
            name="avro",
            shipper_settings={"output.values": "debezium", "output.encoding": "avro"},
        ),
        replace(_ORDERS, name="tls", network="tls"),
        replace(_ORDERS, name="far-broker", rows=1_500_000, network="far"),
        replace(
            NARROW,
            name="savepoints",
            rows=400_000,
            transaction="""FOR g IN low..high LOOP
                BEGIN INSERT INTO t SELECT {values}; EXCEPTION WHEN unique_violation THEN END;
                END LOOP""",
            rows_per_transaction=50,
        ),
        Workload(
            name="documents",
            columns="id bigint PRIMARY KEY, body jsonb, embedding float4[]",
            values="""g, (SELECT jsonb_object_agg('field' || n, md5((g + n)::text))
                          FROM generate_series(1, 40) n),
                      (SELECT array_agg(sin(g + n)::float4) FROM generate_series(1, 128) n)""",
            rows=60_000,
            rows_per_transaction=20,
        ),
    )
}
