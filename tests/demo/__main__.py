"""Runs a few statements, and after each prints the records that it put in Kafka."""

import json
import textwrap

from rig.kafka import Kafka
from rig.replay import replay, table_rows
from rig.sandbox import Sandbox, run_program
from rig.shipper import Shipper, minimal_settings
from rig.topics import Record, read_topic

NAME = "shop"

TABLES = {
    "customers": "id int PRIMARY KEY, name text, tags text[]",
    "orders": "id bigint PRIMARY KEY, customer_id int, status text, details jsonb",
}

# Each statement, with the table that it changes and the number of records that it makes.
STEPS = [
    ("INSERT INTO customers VALUES (1, 'Ada', '{new}'), (2, 'Grace', NULL)", "customers", 2),
    ("""INSERT INTO orders VALUES (1001, 1, 'placed', '{"gift": true}')""", "orders", 1),
    ("UPDATE orders SET status = 'shipped' WHERE id = 1001", "orders", 1),
    ("DELETE FROM customers WHERE id = 2", "customers", 2),
]


def topic_of(table: str) -> str:
    return f"{NAME}.public.{table}"


def indented(text: str) -> str:
    return textwrap.indent(text, "    ")


def summary(record: Record) -> str:
    if record.value is None:
        return f"key {json.dumps(record.key)}  tombstone"
    parts = (f"{name} {json.dumps(record.value[name])}" for name in ("op", "before", "after"))
    return f"key {json.dumps(record.key)}  {'  '.join(parts)}"


def await_records(shipper: Shipper, kafka: Kafka, topic: str, count: int) -> list[Record]:
    shipper.wait_for(lambda: len(read_topic(kafka, topic)) >= count, f"records in {topic}")
    return read_topic(kafka, topic)


def main(sandbox: Sandbox) -> int:
    print("\nStarting throwaway PostgreSQL, Redis and Kafka on loopback ...", flush=True)
    postgres, redis, kafka = sandbox.postgres(), sandbox.redis(), sandbox.kafka()
    db = postgres.create_database(NAME)
    for table, columns in TABLES.items():
        db.sql(f"CREATE TABLE {table} ({columns})")

    shipper = sandbox.shipper(minimal_settings(NAME, db, kafka, redis))
    shipper.start()
    print("\npgsluice is running with this configuration:\n")
    print(indented(shipper.config_path.read_text()))

    shown: dict[str, list[Record]] = {table: [] for table in TABLES}
    for statement, table, count in STEPS:
        print(f"{statement};")
        db.sql(statement)
        old = len(shown[table])
        shown[table] = await_records(shipper, kafka, topic_of(table), old + count)
        for record in shown[table][old:]:
            print(f"    -> {topic_of(table)}  {summary(record)}")
        print(flush=True)

    print("One record's value in full:\n")
    print(indented(json.dumps(shown["orders"][-1].value, indent=2)))

    if (code := shipper.stop()) != 0:
        raise RuntimeError(f"pgsluice exited with {code}:\n{shipper.log()}")
    for table in TABLES:
        if replay(read_topic(kafka, topic_of(table))) != table_rows(db, table):
            raise AssertionError(f"{topic_of(table)} does not replay to the table {table}")
    print("\nThe topics replay to exactly the tables' contents. Stopping the servers.")
    return 0


if __name__ == "__main__":
    run_program(main)
