"""Seeded random tables, and changes to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from e2e.debezium.kinds import Kind


@dataclass
class Column:
    name: str
    kind: Kind
    required: bool = False
    default: str | None = None

    def definition(self) -> str:
        default = f" DEFAULT ({self.default})" if self.default else ""
        return f"{self.name} {self.kind.type}{' NOT NULL' * self.required}{default}"

    def literal(self, rng: Random) -> str:
        return self.kind.literal(rng, nullable=not (self.required or self.default))


class Table:
    """Its rows are told apart by the column n, which is part of whatever key it has."""

    def __init__(self, name: str, columns: list[Column], constraint: str, identity: str) -> None:
        self.name = name
        self.columns = columns
        self.constraint = constraint
        self.identity = identity
        self.rows: list[int] = []
        self.last = 0

    def create(self) -> str:
        parts = [*(column.definition() for column in self.columns), "n serial", self.constraint]
        return f"""CREATE TABLE {self.name} ({", ".join(filter(None, parts))});
                   ALTER TABLE {self.name} REPLICA IDENTITY {self.identity}"""

    def insert(self, literals: Sequence[str]) -> str:
        self.last += 1
        self.rows.append(self.last)
        names = ", ".join(column.name for column in self.columns)
        return f"INSERT INTO {self.name} (n, {names}) VALUES ({self.last}, {', '.join(literals)})"

    def insert_edges(self) -> list[str]:
        edges = [column.kind.edges() for column in self.columns]
        return [
            self.insert([each[row % len(each)] for each in edges])
            for row in range(max(map(len, edges)))
        ]

    def change(self, rng: Random) -> str:
        action = rng.choice(["insert", "insert", "update", "move", "delete"])
        if action == "insert" or not self.rows:
            return self.insert([column.literal(rng) for column in self.columns])
        row = self.rows.pop(rng.randrange(len(self.rows)))
        if action == "delete":
            return f"DELETE FROM {self.name} WHERE n = {row}"
        self.last += 1
        self.rows.append(self.last if action == "move" else row)
        # In a wide row any value may be stored out of line, and few types have a placeholder.
        chosen = [c for c in self.columns if not c.kind.has_placeholder or rng.random() < 0.3]
        changes = [f"{c.name} = {c.literal(rng)}" for c in chosen if c.name not in self.constraint]
        changes.append(f"n = {self.rows[-1]}")
        return f"UPDATE {self.name} SET {', '.join(changes)} WHERE n = {row}"

    def alter(self, rng: Random, kinds: Sequence[Kind]) -> str:
        dropped = self.columns.pop(0)
        self.columns.append(Column(f"added{self.last}", rng.choice(kinds)))
        return f"ALTER TABLE {self.name} DROP {dropped.name}, ADD {self.columns[-1].definition()}"


def tables_of_all(name: str, kinds: Sequence[Kind]) -> list[Table]:
    """Each kind as a nullable column, as a required one, and with each of its defaults."""
    groups = {
        "nullable": [(kind, False, None) for kind in kinds],
        "required": [(kind, True, None) for kind in kinds if kind.can_be_required],
        "defaults": [(k, i % 2 == 0, d) for k in kinds for i, d in enumerate(k.defaults)],
    }
    return [
        Table(
            f"{name}_{group}",
            [Column(f"c{index}", *column) for index, column in enumerate(columns)],
            "PRIMARY KEY (n)",
            "DEFAULT",
        )
        for group, columns in groups.items()
        if columns
    ]


def random_table(name: str, rng: Random, kinds: Sequence[Kind]) -> Table:
    columns = []
    for index, kind in enumerate(rng.choices(kinds, k=rng.randint(2, 10))):
        default = rng.choice(kind.defaults) if kind.defaults and rng.random() < 0.4 else None
        columns.append(
            Column(f"c{index}", kind, kind.can_be_required and rng.random() < 0.4, default)
        )
    key_kinds = rng.choices([kind for kind in kinds if kind.can_be_key], k=rng.randint(1, 4))
    columns += [Column(f"k{index}", kind, True) for index, kind in enumerate(key_kinds)]
    key = ", ".join(
        rng.sample(["n", *(f"k{i}" for i in range(len(key_kinds)))], len(key_kinds) + 1)
    )
    constraint, identity = rng.choice(
        [("PRIMARY KEY", "DEFAULT"), ("PRIMARY KEY", "FULL"), ("UNIQUE", "FULL")]
    )
    return Table(name, columns, f"{constraint} ({key})", identity)
