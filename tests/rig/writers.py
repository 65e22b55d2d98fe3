"""Sessions that write to the table of rig.history at once, and outlast the server's restarts."""

import itertools
import random
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

import psycopg

from rig.database import Connection, Database

_HOT_ROWS = 40
_FIRST_KEY = 1_000_000_000


class Writers:
    """Writes from entering the with block until leaving it, with keys from 10^9 up.

    Transactions pause between their statements, so they overlap and commit in another order than
    they wrote. The pauses also bound the load.
    """

    def __init__(
        self, db: Database, sessions: int = 4, seed: int = 0, pause_s: float = 0.02
    ) -> None:
        self.commits = 0
        self._db = db
        self._seeds = [f"{seed}/{session}" for session in range(sessions)]
        self._pause_s = pause_s
        self._keys = itertools.count(_FIRST_KEY)
        self._hot = self._new_keys(_HOT_ROWS)
        self._done = threading.Event()
        self._pool = ThreadPoolExecutor(sessions)
        self._sessions: list[Future[None]] = []

    def __enter__(self) -> Self:
        self._db.sql("INSERT INTO t (id) SELECT unnest(%s::bigint[])", self._hot)
        self._sessions = [self._pool.submit(self._write, seed) for seed in self._seeds]
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        self._done.set()
        # After a failure the server may be frozen, and the sessions end only when it does.
        self._pool.shutdown(wait=failure is None)
        if failure is None:
            for session in self._sessions:
                session.result()

    def _new_keys(self, count: int) -> list[int]:
        return list(itertools.islice(self._keys, count))

    def _write(self, seed: str) -> None:
        chance = random.Random(seed)
        while not self._done.is_set():
            try:
                with self._db.connect() as connection:
                    while not self._done.is_set():
                        self._transact(connection, chance)
            except psycopg.OperationalError:
                self._done.wait(0.05)

    def _transact(self, connection: Connection, chance: random.Random) -> None:
        # One shared row for each transaction cannot deadlock.
        hot = chance.choice(self._hot)
        actions = [self._insert, self._end_keys, self._undo, self._copy]
        connection.execute("BEGIN")
        for action in chance.choices(actions, weights=[10, 6, 3, 1], k=chance.randint(1, 3)):
            action(connection, chance)
            self._done.wait(chance.uniform(0, 2 * self._pause_s))
        for _ in range(chance.randint(1, 3)):
            connection.execute("UPDATE t SET v = 'hot' WHERE id = %s", [hot])
        if chance.random() < 0.05:
            connection.execute("ROLLBACK")
        else:
            connection.execute("COMMIT")
            self.commits += 1

    def _insert(self, connection: Connection, chance: random.Random) -> None:
        keys = self._new_keys(chance.randint(1, 5))
        connection.execute("INSERT INTO t (id) SELECT unnest(%s::bigint[])", [keys])

    def _end_keys(self, connection: Connection, chance: random.Random) -> None:
        first, second = self._new_keys(2)
        connection.execute("INSERT INTO t (id) VALUES (%s)", [first])
        connection.execute("UPDATE t SET id = %s WHERE id = %s", [second, first])
        if chance.random() < 0.5:
            connection.execute("DELETE FROM t WHERE id = %s", [second])

    def _undo(self, connection: Connection, chance: random.Random) -> None:
        connection.execute("SAVEPOINT undone")
        self._insert(connection, chance)
        connection.execute("ROLLBACK TO undone")

    def _copy(self, connection: Connection, chance: random.Random) -> None:
        keys = self._new_keys(chance.randint(50, 500))
        with connection.cursor().copy("COPY t (id) FROM STDIN") as copy:
            copy.write("".join(f"{key}\n" for key in keys))
