"""A table that knows its own history, and the audit of a topic against that history.

Each update of a row raises its `version` by one, and a trigger notes the last version of a row
that is deleted or changes its key. So the tables alone, without logical decoding, say which
records each key must have. A key is never used twice.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain

from rig.database import Database

# A row's version, or the op of a record that ends its key: "d", then "tombstone".
Step = int | str
# A record's partition, key and value.
Delivered = tuple[int, bytes | None, bytes | None]

TABLE = """
    CREATE TABLE t (id bigint PRIMARY KEY, version int NOT NULL DEFAULT 0, v text);
    CREATE SCHEMA history;
    CREATE TABLE history.ended (id bigint PRIMARY KEY, version int NOT NULL);
    CREATE FUNCTION history.note() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        IF NEW.id = OLD.id THEN
            NEW.version := OLD.version + 1;
            RETURN NEW;
        END IF;
        INSERT INTO history.ended VALUES (OLD.id, OLD.version);
        IF TG_OP = 'DELETE' THEN
            RETURN OLD;
        END IF;
        NEW.version := 0;
        RETURN NEW;
    END $$;
    CREATE TRIGGER note BEFORE UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION history.note()
"""

_ENDING: list[Step] = ["d", "tombstone"]
_EXAMPLES = 5


@dataclass
class Audit:
    """Counts of records. An invented one is of a change that was never committed."""

    expected: int = 0
    lost: int = 0
    repeated: int = 0
    out_of_order: int = 0
    invented: int = 0
    examples: list[str] = field(default_factory=list)

    @property
    def faults(self) -> int:
        return self.lost + self.repeated + self.out_of_order + self.invented

    def __str__(self) -> str:
        counts = (
            f"{self.expected} records expected: {self.lost} lost, {self.repeated} repeated,"
            f" {self.out_of_order} out of order, {self.invented} invented"
        )
        return "\n  ".join([counts, *self.examples])


def committed_history(db: Database) -> dict[int, list[Step]]:
    """The steps of each key that table t has ever had."""
    rows = db.sql(
        "SELECT id, version, false FROM t UNION ALL SELECT id, version, true FROM history.ended"
    )
    return {key: [*range(last + 1), *(_ENDING if ended else [])] for key, last, ended in rows}


def audit(history: Mapping[int, list[Step]], records: Iterable[Delivered]) -> Audit:
    """records must be in order within each partition."""
    runs: dict[int, dict[int, list[Step]]] = defaultdict(lambda: defaultdict(list))
    for partition, key, value in records:
        runs[json.loads(key or "")["id"]][partition].append(_step_of(value))
    result = Audit()
    for row in history.keys() | runs.keys():
        _audit_key(result, row, history.get(row, []), list(runs[row].values()))
    return result


def _step_of(value: bytes | None) -> Step:
    if value is None:
        return "tombstone"
    event = json.loads(value)
    return "d" if event["op"] == "d" else int(event["after"]["version"])


def _audit_key(result: Audit, key: int, expected: list[Step], runs: list[list[Step]]) -> None:
    result.expected += len(expected)
    if runs == [expected]:
        return
    faults_before = result.faults
    rank = {step: number for number, step in enumerate(expected)}
    # A key moves when its topic grows. It must then be done with one partition before the next.
    steps = list(chain.from_iterable(sorted(runs, key=lambda run: rank.get(run[0], 0))))
    seen: set[Step] = set()
    latest = -1
    for step in steps:
        if step not in rank:
            result.invented += 1
        elif step in seen:
            result.repeated += 1
        else:
            result.out_of_order += rank[step] < latest
            latest = max(latest, rank[step])
            seen.add(step)
    result.lost += len(expected) - len(seen)
    if result.faults > faults_before and len(result.examples) < _EXAMPLES:
        pairs = enumerate(zip(steps, expected, strict=False))
        at = next((n for n, (got, due) in pairs if got != due), min(len(steps), len(expected)))
        result.examples.append(
            f"key {key}, from record {at}: expected {expected[at : at + 8]},"
            f" got {steps[at : at + 8]}"
        )
