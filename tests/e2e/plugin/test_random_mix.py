"""A seeded mix of DML, DDL, savepoints and prepared transactions over all types."""

import copy
import itertools
from dataclasses import dataclass, field
from random import Random

import pytest

from e2e.plugin.original import assert_same_writes, has_decoderbufs
from e2e.plugin.reader import BATCH, Slot
from e2e.plugin.replica import replay, table_contents
from e2e.plugin.samples import SAMPLES, USER_TYPES, Sample
from e2e.plugin.wire import Op

# Any column can be changed to this type.
TEXT = next(sample for sample in SAMPLES if sample.type == "text")
CRASH_SIGNS = ("Sanitizer", "runtime error", "terminated by signal", "TRAP:")


@dataclass
class Table:
    name: str
    partitioned: bool
    columns: dict[str, Sample] = field(default_factory=dict)

    @property
    def leaves(self) -> list[str]:
        return [f"{self.name}_0", f"{self.name}_1"] if self.partitioned else [self.name]


class Mix:
    def __init__(self, db, seed):
        self.db = db
        self.rng = Random(seed)
        self.numbers = itertools.count(1)
        self.tables: list[Table] = []
        # A prepared transaction keeps its locks, so its tables rest here until it is resolved.
        self.prepared: list[tuple[str, list[Table], list[Table]]] = []

    def run(self, transactions):
        for _ in range(transactions):
            self.transaction()
            if len(self.prepared) > self.rng.randrange(4):
                self.resolve()
        while self.prepared:
            self.resolve()

    def transaction(self):
        self.rng.shuffle(self.tables)
        before, self.tables = self.tables[:3], self.tables[3:]
        self.db.sql("BEGIN")
        after = self.block(before, depth=0)
        ending = self.rng.choices(["COMMIT", "ROLLBACK", "PREPARE"], [7, 1, 2])[0]
        if ending == "PREPARE":
            name = f"'p{next(self.numbers)}'"
            self.db.sql(f"PREPARE TRANSACTION {name}")
            self.prepared.append((name, before, after))
        else:
            self.db.sql(ending)
            self.tables += after if ending == "COMMIT" else before

    def resolve(self):
        name, before, after = self.prepared.pop(self.rng.randrange(len(self.prepared)))
        commit = self.rng.random() < 0.7
        self.db.sql(f"{'COMMIT' if commit else 'ROLLBACK'} PREPARED {name}")
        self.tables += after if commit else before

    def block(self, tables, depth):
        """Runs some statements, and returns the tables as they leave them."""
        tables = copy.deepcopy(tables)
        for _ in range(self.rng.randint(1, 6)):
            roll = self.rng.random()
            if len(tables) + len(self.tables) < 5 or not tables:
                tables.append(self.create())
            elif roll < 0.02:
                self.db.sql(f"DROP TABLE {tables.pop().name}")
            elif roll < 0.15 and depth < 3:
                self.db.sql("SAVEPOINT s")
                inner = self.block(tables, depth + 1)
                keep = self.rng.random() < 0.5
                self.db.sql("RELEASE s" if keep else "ROLLBACK TO s; RELEASE s")
                tables = inner if keep else tables
            else:
                step = self.rng.choices(*zip(*self.STEPS.items(), strict=True))[0]
                step(self, self.rng.choice(tables))
        return tables

    def create(self):
        table = Table(f"t{next(self.numbers)}", self.rng.random() < 0.3)
        for sample in self.rng.sample(SAMPLES, self.rng.randint(2, 15)):
            table.columns[f"c{next(self.numbers)}"] = sample
        columns = [f"{name} {sample.type}" for name, sample in table.columns.items()]
        create = f"CREATE TABLE {table.name} (id int PRIMARY KEY, {', '.join(columns)})"
        if not table.partitioned:
            self.db.sql(create)
            return table
        self.db.sql(f"{create} PARTITION BY HASH (id)")
        for remainder, leaf in enumerate(table.leaves):
            self.rng.shuffle(columns)
            self.db.sql(f"""CREATE TABLE {leaf} ({", ".join(columns)}, id int NOT NULL);
                            ALTER TABLE {table.name} ATTACH PARTITION {leaf}
                              FOR VALUES WITH (MODULUS 2, REMAINDER {remainder})""")
        return table

    def some_rows(self):
        return f"mod(id, 3) = {self.rng.randrange(3)}"

    def insert(self, table):
        rows = (
            [str(next(self.numbers)), *(s.random_literal(self.rng) for s in table.columns.values())]
            for _ in range(self.rng.randint(1, 8))
        )
        values = ", ".join(f"({', '.join(row)})" for row in rows)
        self.db.sql(f"INSERT INTO {table.name} VALUES {values} ON CONFLICT DO NOTHING")

    def update(self, table):
        name, sample = self.rng.choice(list(table.columns.items()))
        value = sample.random_literal(self.rng)
        self.db.sql(f"UPDATE {table.name} SET {name} = {value} WHERE {self.some_rows()}")

    def change_keys(self, table):
        self.db.sql(f"UPDATE {table.name} SET id = -id WHERE {self.some_rows()}")

    def delete(self, table):
        self.db.sql(f"DELETE FROM {table.name} WHERE {self.some_rows()}")

    def truncate(self, table):
        self.db.sql(f"TRUNCATE {table.name}")

    def emit_message(self, _):
        self.db.sql("SELECT pg_logical_emit_message(%s, 'mix', 'body')", self.rng.random() < 0.5)

    def set_identity(self, table):
        identity = self.rng.choice(["FULL", "DEFAULT"])
        self.db.sql(f"ALTER TABLE {self.rng.choice(table.leaves)} REPLICA IDENTITY {identity}")

    def rename(self, table):
        if not table.partitioned:
            old, table.name = table.name, f"t{next(self.numbers)}"
            self.db.sql(f"ALTER TABLE {old} RENAME TO {table.name}")

    def alter_columns(self, table):
        old, new = self.rng.choice(list(table.columns)), f"c{next(self.numbers)}"
        kind = self.rng.randrange(4)
        if kind == 0 and len(table.columns) > 1:
            del table.columns[old]
            action = f"DROP {old}"
        elif kind == 1:
            table.columns = {new if n == old else n: s for n, s in table.columns.items()}
            action = f"RENAME {old} TO {new}"
        elif kind == 2:
            table.columns[old] = TEXT
            action = f"ALTER {old} DROP DEFAULT, ALTER {old} TYPE text USING {old}::text"
        else:
            sample = table.columns[new] = self.rng.choice(SAMPLES)
            # By way of text, because a default cannot be a constant of the type regrole.
            default = f"{TEXT.literal(sample.edges[0])}::{sample.type}"
            action = f"ADD {new} {sample.type} DEFAULT {default}"
        # These change rows without a row event, so the rows are written again, as a DBA would.
        self.db.sql(f"""ALTER TABLE {table.name} {action};
                        WITH gone AS (DELETE FROM {table.name} RETURNING *)
                        INSERT INTO {table.name} SELECT * FROM gone""")

    STEPS = {  # noqa: RUF012
        insert: 30,
        update: 20,
        change_keys: 5,
        delete: 6,
        truncate: 1,
        emit_message: 3,
        set_identity: 4,
        rename: 2,
        alter_columns: 8,
    }


def comparable(received):
    return [
        (c.position, c.op, c.table and c.name, c.old, c.new, c.old_hints, c.new_hints, c.message)
        for c in received.changes
    ]


@pytest.mark.parametrize(
    ("seed", "transactions"),
    [(1, 300), *(pytest.param(seed, 2000, marks=pytest.mark.slow) for seed in range(2, 7))],
)
def test_a_random_mix_replays_to_the_tables(new_postgres, seed, transactions):
    server = new_postgres({"max_prepared_transactions": "8", "logical_decoding_work_mem": "64kB"})
    options = {"include_messages": "*"}
    with server.database() as db:
        db.sql(f"{USER_TYPES}; CREATE EXTENSION pgsluice")
        slot = Slot(db)
        original = has_decoderbufs(server) and Slot(db, "original", "decoderbufs")
        # Reading alongside the writer adds the invalidations that arrive from outside the WAL.
        live = slot.stream(**BATCH, **options, batch_size="2kB")
        mix = Mix(db, seed)
        for _ in range(transactions // 20):
            mix.run(20)
            live.read_to(slot.flushed_end())
        for table in mix.tables:
            mix.insert(table)
        received = live.read_to(slot.flushed_end())
        slot.release()

        replica = replay(received.changes)
        described = {description.name: description for description in received.descriptions}
        assert {change.op for change in received.changes} == set(Op) - {Op.BEGIN, Op.COMMIT}
        for table in mix.tables:
            description = described[table.name]
            assert replica[description.oid] == table_contents(db, description), table.name

        assert comparable(slot.streamed_batches(**options)) == comparable(received)
        assert comparable(slot.batches(**options)) == comparable(received)
        writes = slot.peek()
        assert [data for _, data in slot.streamed_writes()] == [data for _, data in writes]
        assert len(slot.peek(debug_mode="on")) == len(writes)
        if original:
            assert_same_writes(writes, original.peek())
    assert server.stop() == 0
    assert [sign for sign in CRASH_SIGNS if sign in server.log()] == []
