"""The backlogs. Each is a table `t` whose rows have the ids 1 to `rows`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from rig.database import Database

INSERT = "INSERT INTO t SELECT {values} FROM generate_series(low, high) g"


@dataclass(frozen=True)
class Workload:
    name: str
    columns: str
    # One row, as SQL expressions over its id, `g`.
    values: str
    rows: int
    rows_per_transaction: int = 1000
    # One transaction, in PL/pgSQL, for the ids from `low` to `high`.
    transaction: str = INSERT
    # What follows the columns in CREATE TABLE: clauses, and then further statements.
    further_schema: str = ""
    # How many records carry each id, or its negative, in their key.
    records_per_row: int = 1
    # Tables that get one change for each row of `t`, and have topics of their own.
    side_tables: Sequence[str] = ()
    topic_partitions: int = 6
    network: Literal["plain", "tls", "far"] = "plain"
    shipper_settings: Mapping[str, object] = field(default_factory=dict)
    debezium_settings: Mapping[str, object] = field(default_factory=dict)

    @property
    def records(self) -> int:
        return self.rows * self.records_per_row

    def scaled(self, factor: float) -> Workload:
        return replace(self, rows=max(1, round(self.rows * factor)))

    def create_table(self, db: Database) -> None:
        db.sql(f"CREATE TABLE t ({self.columns}) {self.further_schema}")

    def fill(self, db: Database) -> None:
        step = self.rows_per_transaction
        db.sql(f"""
            DO $fill$ DECLARE low bigint; high bigint; BEGIN
              FOR first_id IN 1..{self.rows} BY {step} LOOP
                low = first_id;
                high = least(low + {step - 1}, {self.rows});
                {self.transaction.replace("{values}", self.values)};
                COMMIT;
              END LOOP;
            END $fill$""")


NARROW = Workload(
    name="narrow",
    columns="id bigint PRIMARY KEY, v int, t text",
    values="g, g % 100000, 'row ' || g",
    rows=2_000_000,
)

ORDERS = Workload(
    name="orders",
    columns="""id bigint PRIMARY KEY, customer_id int NOT NULL, ref uuid, status text,
        amount numeric(12,2), qty int, price float8, paid bool, created timestamptz, due date,
        note varchar(200), attrs jsonb""",
    values="""g, g * 7919 % 100000, md5(g::text)::uuid,
        (ARRAY['new', 'paid', 'packed', 'shipped'])[1 + g % 4], g * 31 % 1000000 / 100.0,
        1 + g % 20, g * 17 % 100000 / 100.0, g % 3 = 0,
        timestamptz '2024-01-01 00:00Z' + g * interval '1.234567 s',
        date '2024-01-01' + (g % 365)::int, 'Leave order ' || g || ' at the front desk',
        jsonb_build_object('channel', 'web', 'gift', g % 5 = 0, 'coupon', 'C' || g % 1000)""",
    rows=1_500_000,
)

SINGLE = replace(ORDERS, name="single", rows=800_000, rows_per_transaction=1)

WORKLOADS = {workload.name: workload for workload in (NARROW, ORDERS, SINGLE)}
