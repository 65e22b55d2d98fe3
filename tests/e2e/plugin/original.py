"""Comparison with the original decoderbufs, where this PostgreSQL has it installed."""

from typing import Any

from e2e.plugin.wire import Op, RowMessage
from rig.postgres import Postgres

_FIRST_NEW_FIELD = 16


def has_decoderbufs(postgres: Postgres) -> bool:
    return (postgres.installation.pkglibdir / "decoderbufs.so").exists()


def _without_new_fields(message: Any) -> Any:
    for field, _ in message.ListFields():
        if field.number >= _FIRST_NEW_FIELD:
            message.ClearField(field.name)
    return message


def as_an_old_reader_sees(writes: list[tuple[int, bytes]]) -> list[tuple[int, bytes]]:
    """Leaves out the operations and fields that decoderbufs does not have."""
    seen = []
    for lsn, payload in writes:
        message = _without_new_fields(RowMessage.FromString(payload))
        for datum in (*message.new_tuple, *message.old_tuple):
            _without_new_fields(datum)
        if message.op not in (Op.TRUNCATE, Op.MESSAGE):
            seen.append((lsn, message.SerializeToString()))
    return seen


def assert_same_writes(ours: list[tuple[int, bytes]], original: list[tuple[int, bytes]]) -> None:
    """Byte for byte, against what the original wrote."""
    for (lsn, payload), expected in zip(as_an_old_reader_sees(ours), original, strict=True):
        if (lsn, payload) != expected:
            assert (lsn, str(RowMessage.FromString(payload))) == (
                expected[0],
                str(RowMessage.FromString(expected[1])),
            )
        assert (lsn, payload) == expected
