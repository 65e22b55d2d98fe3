"""Options that choose what is sent."""

import psycopg
import pytest

from e2e.plugin.reader import BATCH
from e2e.plugin.wire import Op, tuple_values

NAMES = ["a", "ab", "A", "a*", "a b", "a,b", 'a"b', "a.b", "é", "x\ny"]


@pytest.mark.parametrize(
    ("include", "exclude", "sent"),
    [
        ("public.a", "", ["a"]),
        ("public.A , public.ab", "", ["ab", "A"]),
        ("public.?", "", ["a", "A", "é"]),
        ("*", "*.a*", ["A", "é", "x\ny"]),
        ("public.a\\*", "", ["a*"]),
        ("*.a.?", "", ["a.b"]),
        ('"public.a b","public.a,b","public.a""b"', "", ["a b", "a,b", 'a"b']),
        ("re:public\\.a|public\\.é", "", ["a", "é"]),
        ("re:a", "", []),
        ("public.a", "re:.*a", []),
        ("", "", []),
    ],
)
def test_patterns_choose_tables(db, slot, include, exclude, sent):
    quoted = (name.replace('"', '""') for name in NAMES)
    db.sql(";".join(f'CREATE TABLE "{name}" AS SELECT 1 AS n' for name in quoted))
    received = slot.streamed_batches(include_tables=include, exclude_tables=exclude)
    assert [change.table.name for change in received.changes] == sent
    assert received.filtered == len(NAMES) - len(sent)


@pytest.mark.parametrize("protocol", [{}, BATCH], ids=["row", "batch"])
def test_an_excluded_column_appears_nowhere(db, slot, protocol):
    db.sql("""ALTER TABLE t ADD password text, REPLICA IDENTITY FULL;
              INSERT INTO t VALUES (1, 'visible', 'secret'); UPDATE t SET id = 2; DELETE FROM t""")
    sent = b"".join(data for _, data in slot.peek(**protocol, exclude_columns="*.password"))
    assert (sent.count(b"visible"), sent.count(b"secret"), sent.count(b"password")) == (4, 0, 0)


def test_an_excluded_key_column_is_named_and_never_hashed(db, slot):
    db.sql("INSERT INTO t VALUES (1, 'a')")
    [change] = slot.batches(exclude_columns="public.t.id").changes
    assert (change.new, change.key_names, change.new_hints) == ({"v": "a"}, [], (None, None))
    assert change.table.excluded_key_columns == ["id"]
    assert change.table.hint_problem == 'column "id" is excluded'


@pytest.mark.parametrize(
    ("options", "sent"),
    [
        ({}, [Op.INSERT, Op.UPDATE, Op.DELETE, Op.TRUNCATE]),
        ({"operations": "delete, insert"}, [Op.INSERT, Op.DELETE, Op.TRUNCATE]),
        ({"operations": "update", "truncate": "off"}, [Op.UPDATE]),
    ],
    ids=str,
)
def test_operations_can_be_chosen(db, slot, options, sent):
    db.sql("INSERT INTO t VALUES (1); UPDATE t SET v = 'x'; DELETE FROM t; TRUNCATE t")
    received = slot.batches(**options)
    assert ([change.op for change in received.changes], received.filtered) == (sent, 4 - len(sent))
    assert [message.op for message in slot.row_messages(**options)] == sent


def test_only_a_transaction_that_had_changes_has_an_entry_by_default(db, slot):
    db.sql("CREATE TABLE other (a int)")
    xids = [
        db.value(f"SELECT pg_current_xact_id()::text::int8; {statement}")
        for statement in (
            "INSERT INTO other VALUES (1)",
            "TRUNCATE other",
            "SELECT pg_logical_emit_message(true, 'p', 'c')",
        )
    ]
    for read in (slot.batches, slot.streamed_batches):
        received = read(include_tables="public.t")
        assert ([t.xid for t in received.transactions], received.changes) == (xids, [])
    assert len(slot.batches(empty_transactions="on").transactions) == 4


def test_the_row_protocol_can_skip_empty_transactions(db, slot):
    db.sql("CREATE TABLE other AS SELECT 1")
    db.sql("INSERT INTO other VALUES (2); INSERT INTO t VALUES (1)")
    everything = slot.streamed_writes(include_tables="public.t")
    assert len(everything) == 5
    assert (
        slot.streamed_writes(include_tables="public.t", empty_transactions="off") == everything[2:]
    )


def test_messages_are_chosen_by_prefix(db, slot):
    for prefix in ("outbox.a", "outbox.private", "other"):
        db.sql("SELECT pg_logical_emit_message(true, %s, 'body')", prefix)
    options = {"include_messages": "outbox.*", "exclude_messages": "*private"}
    assert slot.batches().changes == []
    assert [c.message for c in slot.batches(**options).changes] == [("outbox.a", b"body")]
    assert [message.message_prefix for message in slot.row_messages(**options)] == ["outbox.a"]


@pytest.mark.parametrize("hold", ["on", "off"])
def test_a_non_transactional_message_has_a_position_of_its_own(db, slot, hold):
    db.sql("BEGIN; INSERT INTO t VALUES (1)")
    end = db.value("SELECT (pg_logical_emit_message(false, 'p', '') - '0/0')::int8")
    db.sql("COMMIT")
    message, row = slot.streamed_batches(include_messages="*", hold=hold).changes
    assert (message.position, message.transaction.xid) == ((end - 1, 0, 0), 0)
    assert (message.message, row.transaction.commit_lsn) == (("p", b""), end)


def test_changes_from_an_origin_can_be_excluded(db, slot):
    for number, origin in enumerate([f"{db.name}_east", f"{db.name}_west"]):
        db.sql("SELECT pg_replication_origin_create(%s)", origin)
        db.sql("SELECT pg_replication_origin_session_setup(%s)", origin)
        db.sql(f"INSERT INTO t VALUES ({number}); SELECT pg_logical_emit_message(true, 'p', '')")
        db.sql("SELECT pg_replication_origin_session_reset()")
        db.sql("SELECT pg_replication_origin_drop(%s)", origin)
    db.sql("INSERT INTO t VALUES (2)")

    def sent(origins):
        messages = slot.row_messages(exclude_origins=origins)
        return [tuple_values(message.new_tuple).get("id", "message") for message in messages]

    assert sent("") == [0, "message", 1, "message", 2]
    assert sent("*_east") == [1, "message", 2]
    assert sent("*") == [2]
    assert slot.streamed_batches(exclude_origins="*").rows() == [{"id": 2, "v": None}]


def test_a_bad_option_ends_the_stream_before_it_starts_and_leaves_the_slot_usable(db, slot):
    db.sql("INSERT INTO t VALUES (1)")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=r"Valid values: 1\."):
        slot.stream(batch_protocol=2)
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=r"Valid options: .*, hints, "):
        slot.stream(hint="on")
    assert len(slot.streamed_batches().changes) == 1
