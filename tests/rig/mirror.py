"""A consumer's copy of a table whose rows are both copied and streamed.

Unlike rig.replay, it takes a change to a row that it has not met, since the copy may bring that row
later. It is strict about the copy: no row twice, and none after a newer change. It can tell newer
from older only in a table whose column `version` rises with each change, from 0.
"""

import json
from ast import literal_eval
from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b

from rig.database import Database
from rig.replay import Event, Row

_EXAMPLES = 5


class Mirror:
    """Holds rows as text, so that millions fit. A table without a key needs a single partition."""

    def __init__(self) -> None:
        self.ops: Counter[str] = Counter()
        self._identities: set[int] = set()
        self._partitions: dict[int, _Partition] = {}

    def apply(
        self, partition: int, key: bytes | None, value: bytes | None, identity: bytes
    ) -> None:
        """Takes the next record of a partition."""
        digest = int.from_bytes(blake2b(identity, digest_size=11).digest(), "big")
        if digest in self._identities:
            raise AssertionError(f"the identity {identity!r} is repeated")
        self._identities.add(digest)
        if value is None:
            return
        message = json.loads(value.decode())
        event = Event.of(message)
        self.ops[event.op] += 1
        if event.op == "t" or partition not in self._partitions:
            self._partitions[partition] = _Partition()
        if event.op == "t":
            return
        if key is None:
            self._partitions[partition].apply_keyless(event, message.get("before"))
        else:
            # The fourth part of a copied row's identity names its copy.
            self._partitions[partition].apply(key, event, identity.split(b";", 4)[3])

    def assert_equals(self, db: Database, table: str) -> None:
        """Holds for the types that row_to_json writes as the shipper does."""
        surplus: Counter[str] = Counter()
        for partition in self._partitions.values():
            surplus.update(partition.rows.values())
            surplus.update(partition.keyless.elements())
        query = f"COPY (SELECT row_to_json(whole_row) FROM {table} whole_row) TO STDOUT"
        with db.connect() as connection, connection.cursor().copy(query.encode()) as copy:
            surplus.subtract(_text_of(json.loads(text)) for (text,) in copy.rows())
        lacking, extra = -surplus, +surplus
        if lacking or extra:
            raise AssertionError(
                f"the mirror of {table} lacks {lacking.total()} rows:{_examples(lacking)}\n"
                f"and has {extra.total()} that the table has not:{_examples(extra)}"
            )


class _Partition:
    def __init__(self) -> None:
        self.rows: dict[bytes, str] = {}
        self.keyless: Counter[str] = Counter()
        # Of each key that the stream has touched.
        self._streamed_versions: dict[bytes, int] = {}
        self._keys_by_copy: dict[bytes, set[bytes]] = {}

    def apply(self, key: bytes, event: Event, copy: bytes) -> None:
        version = event.row.get("version")
        if event.op == "r":
            self._check_copied(key, version, copy)
        elif event.op == "d":
            self._streamed_versions.setdefault(key, 0)
            self.rows.pop(key, None)
            return
        elif version is not None:
            if version <= self._streamed_versions.get(key, -1):
                raise AssertionError(f"version {version} of {key!r} is repeated or out of order")
            self._streamed_versions[key] = version
        kept: Row = {}
        if event.unchanged and key in self.rows:
            known = dict(literal_eval(self.rows[key]))
            kept = {name: known[name] for name in event.unchanged if name in known}
        self.rows[key] = _text_of(event.row | kept)

    def apply_keyless(self, event: Event, before: Row | None) -> None:
        if event.op in ("u", "d"):
            old = _text_of(before or {})
            if self.keyless[old] == 0:
                raise AssertionError(f"a change to {old}, which never arrived")
            self.keyless[old] -= 1
        if event.op != "d":
            self.keyless[_text_of(event.row)] += 1

    def _check_copied(self, key: bytes, version: int | None, copy: bytes) -> None:
        copied = self._keys_by_copy.setdefault(copy, set())
        if key in copied:
            raise AssertionError(f"{key!r} is copied twice")
        copied.add(key)
        streamed = self._streamed_versions.get(key)
        if version is None or streamed is None:
            return
        if version < streamed or (version == streamed and key not in self.rows):
            raise AssertionError(f"the copy of {key!r} at version {version} follows a newer change")


def _text_of(row: Row) -> str:
    return repr(sorted(row.items()))


def _examples(rows: Iterable[str]) -> str:
    # The middle of a long value says least.
    shown = (row if len(row) < 240 else f"{row[:80]} ... {row[-160:]}" for row in sorted(rows))
    return "".join(f"\n  {row}" for row, _ in zip(shown, range(_EXAMPLES), strict=False))
