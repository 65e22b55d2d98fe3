"""A table with out-of-line values, and sessions that change rows all over it."""

import random
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from rig.database import Connection, Database

# Keys come in blocks. The first of each is for a row with a long body, and each session has blocks
# of its own, so that none waits for another.
_BLOCK = 100
_SESSIONS = 3

_NEXT = "version = nextval('versions')"


def _body(key: str, version: str) -> str:
    return f"CASE WHEN {key} %% {_BLOCK} = 0 THEN repeat(md5({key} || '/' || {version}), 70) END"


# Each statement over the arrays of keys, with its weight and the records that it makes of a row.
_STATEMENTS = {
    f"UPDATE t SET n = n + 1, {_NEXT} WHERE id = ANY(%(keys)s)": (6, 1),
    f"UPDATE t SET body = {_body('id', 'version')}, {_NEXT} WHERE id = ANY(%(keys)s)": (1, 1),
    "DELETE FROM t WHERE id = ANY(%(keys)s)": (1, 2),
    f"""INSERT INTO t SELECT id, nextval('versions'), 0, 'new', {_body("id", "random()")}
        FROM unnest(%(keys)s::bigint[]) id ON CONFLICT DO NOTHING""": (2, 1),
    f"""UPDATE t SET id = target, {_NEXT}
        FROM unnest(%(keys)s::bigint[], %(targets)s::bigint[]) move (origin, target)
        WHERE id = origin AND (body IS NULL OR %(moves_bodies)s)
          AND NOT EXISTS (SELECT FROM t WHERE id = target)""": (4, 3),
}


def create_table(db: Database, rows: int) -> None:
    """Table t, with every third key free. A row's version rises with each change to it."""
    db.sql("""
        CREATE TABLE t (id bigint PRIMARY KEY, version bigint, n int, note text, body text);
        ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
        CREATE SEQUENCE versions""")
    db.sql(
        f"""INSERT INTO t SELECT id, 0, 0, 'row ' || id, {_body("id", "0")}
            FROM (SELECT g + (g - 1) / 2 FROM generate_series(1, %s::bigint) g) keys (id)""",
        rows,
    )
    db.sql("ANALYZE t")


class Churn:
    """Inserts, updates, deletes and changes keys, from entering the with block until leaving it.

    Keys are used again, and reach a little past both ends of the table.
    """

    def __init__(self, db: Database, rows: int, rows_per_statement: int, pause_s: float) -> None:
        self._db = db
        blocks = rows * 3 // 2 // _BLOCK
        self._blocks = range(-blocks // 50, blocks + blocks // 50)
        self._width = rows_per_statement
        self._pause_s = pause_s
        self._moves_bodies = True
        self._records = [0] * _SESSIONS
        self._turns = [threading.Lock() for _ in range(_SESSIONS)]
        self._done = threading.Event()
        self._pool = ThreadPoolExecutor(_SESSIONS)
        self._sessions: list[Future[None]] = []

    @property
    def records(self) -> int:
        """How many records the changes so far make."""
        return sum(self._records)

    def stop_moving_bodies(self) -> None:
        """Once a copy is over, a key change leaves an out-of-line value to the consumer."""
        self._moves_bodies = False
        for turn in self._turns:
            with turn:
                pass

    def __enter__(self) -> Self:
        self._sessions = [self._pool.submit(self._write, number) for number in range(_SESSIONS)]
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._pool.shutdown()
        for session in self._sessions:
            session.result()

    def _write(self, number: int) -> None:
        chance = random.Random(number)
        with self._db.connect() as connection:
            while not self._done.wait(self._pause_s):
                with self._turns[number], connection.transaction():
                    self._transact(connection, number, chance)

    def _transact(self, connection: Connection, number: int, chance: random.Random) -> None:
        weights = [weight for weight, _ in _STATEMENTS.values()]
        for statement in chance.choices(list(_STATEMENTS), weights, k=chance.randint(1, 3)):
            blocks = chance.sample(self._blocks[number::_SESSIONS], 2 * self._width)
            has_body = chance.random() < 0.4
            keys = [
                block * _BLOCK + (0 if has_body else chance.randrange(1, _BLOCK))
                for block in blocks
            ]
            arguments = {
                "keys": keys[: self._width],
                "targets": keys[self._width :],
                "moves_bodies": self._moves_bodies,
            }
            changed = connection.execute(statement.encode(), arguments).rowcount
            self._records[number] += changed * _STATEMENTS[statement][1]
            # Transactions overlap, and commit in another order than they wrote.
            self._done.wait(chance.uniform(0, self._pause_s))
