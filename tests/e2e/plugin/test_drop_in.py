"""With no options, the plugin writes what decoderbufs writes, and adds what that loses."""

import psycopg
import pytest

from e2e.plugin.original import assert_same_writes, has_decoderbufs
from e2e.plugin.reader import Slot
from e2e.plugin.samples import ALL_COLUMNS, USER_TYPES, insert_edges
from e2e.plugin.wire import UNLOGGED, Op, RowMessage, tuple_values
from rig.waiting import wait_until

IDENTITIES = {
    "primary key": "ADD PRIMARY KEY (id)",
    "deferrable primary key": "ADD PRIMARY KEY (id) DEFERRABLE",
    "no key": "REPLICA IDENTITY DEFAULT",
    "nothing": "ADD PRIMARY KEY (id), REPLICA IDENTITY NOTHING",
    "full": "REPLICA IDENTITY FULL",
    "index": "REPLICA IDENTITY USING INDEX by_id",
    "dropped index": "REPLICA IDENTITY USING INDEX by_id; DROP INDEX by_id",
}


@pytest.fixture
def original(postgres, db, slot):
    if not has_decoderbufs(postgres):
        pytest.skip("decoderbufs is not installed for this PostgreSQL")
    return Slot(db, f"{db.name}_original", "decoderbufs")


def assert_matches(slot, original, row_count):
    assert len(original.row_messages()) == row_count
    assert_same_writes(slot.peek(), original.peek())
    assert_same_writes(slot.streamed_writes(), original.streamed_writes())


@pytest.mark.parametrize("identity", IDENTITIES)
def test_every_type_matches_decoderbufs(db, slot, original, identity):
    db.sql(f"""{USER_TYPES};
               CREATE TABLE every (id int NOT NULL, {ALL_COLUMNS}, big text);
               ALTER TABLE every ALTER big SET STORAGE EXTERNAL;
               CREATE UNIQUE INDEX by_id ON every (id);
               ALTER TABLE every {IDENTITIES[identity]}""")
    rows = insert_edges(db, "every")
    db.sql("UPDATE every SET big = repeat('z', 10000)")
    db.sql("UPDATE every SET c0 = NOT c0")
    db.sql("UPDATE every SET id = id + 100")
    db.sql("DELETE FROM every")
    assert_matches(slot, original, rows * 5)


def test_names_shapes_and_transactions_match_decoderbufs(db, slot, original):
    for statements in (
        """CREATE SCHEMA "My Schema";
           CREATE TABLE "My Schema"."order" ("select" int PRIMARY KEY, "a""b" text, "注" int,
                                             twice int GENERATED ALWAYS AS ("注" * 2) STORED)""",
        """INSERT INTO "My Schema"."order" VALUES (1, 'x', 2)""",
        """ALTER TABLE "My Schema"."order" DROP "a""b", ADD later int DEFAULT 7,
                                           REPLICA IDENTITY FULL""",
        'DELETE FROM "My Schema"."order"',
        "CREATE TABLE empty (); INSERT INTO empty DEFAULT VALUES",
        """CREATE TABLE p (id int) PARTITION BY HASH (id);
           CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 1, REMAINDER 0);
           INSERT INTO p VALUES (1)""",
        """BEGIN; INSERT INTO t VALUES (1);
           SAVEPOINT s; INSERT INTO t VALUES (2); ROLLBACK TO s; END""",
        "INSERT INTO t VALUES (1, 'again') ON CONFLICT (id) DO UPDATE SET v = excluded.v",
        "TRUNCATE t; SELECT pg_logical_emit_message(true, 'p', 'c')",
        "CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE m (a mood); INSERT INTO m VALUES ('sad')",
        "ALTER TYPE mood RENAME TO feeling",
        "INSERT INTO m VALUES ('sad')",
    ):
        db.sql(statements)
    db.copy_in("t (id)", "3\n4\n5\n")
    assert_matches(slot, original, 11)


def test_an_update_with_no_identity_keeps_its_row_out_of_an_old_readers_way(db, slot):
    db.sql("CREATE TABLE k (a int); INSERT INTO k VALUES (1); UPDATE k SET a = 2")
    update = slot.row_messages()[1]
    assert (list(update.new_tuple), list(update.new_typeinfo)) == ([], [])
    assert tuple_values(update.keyless_new_tuple) == {"a": 2}

    update = slot.row_messages(keyless_updates="on")[1]
    assert (tuple_values(update.new_tuple), len(update.new_typeinfo)) == ({"a": 2}, 1)
    assert list(update.keyless_new_tuple) == []


def test_truncates_and_messages_carry_their_lsn_in_the_message_only(db, slot):
    db.sql("TRUNCATE t; SELECT pg_logical_emit_message(true, 'in', 'side')")
    db.sql("SELECT pg_logical_emit_message(false, 'out', '\\x00ff'::bytea)")
    writes = [(lsn, RowMessage.FromString(data)) for lsn, data in slot.streamed_writes()]
    (_, begin), (_, truncate), (_, inside), (end, _), (_, outside) = writes
    assert [lsn == 0 for lsn, _ in writes] == [False, True, True, False, True]
    assert (truncate.op, truncate.table) == (Op.TRUNCATE, "public.t")
    assert (inside.op, inside.message_prefix, inside.message_content) == (Op.MESSAGE, "in", b"side")
    assert (outside.message_content, outside.transaction_id) == (b"\x00\xff", 0)
    assert inside.transaction_id == begin.transaction_id
    assert truncate.lsn < inside.lsn < end < outside.lsn


def test_values_that_the_old_fields_cannot_hold_come_as_text_too(db, slot):
    db.sql(f"ALTER DATABASE {db.name} SET DateStyle = German")
    db.sql("""CREATE TABLE w (d date, ts timestamp, tz timestamptz, tm timetz, m money);
              INSERT INTO w VALUES ('infinity', '294276-06-01', '294276-06-01Z', '00:30+09', 1),
                                   ('-infinity', 'infinity', '2000-01-01Z', NULL, NULL)""")
    messages = [RowMessage.FromString(data) for _, data in slot.streamed_writes()]
    late, ordinary = (message.new_tuple for message in messages if message.new_tuple)
    assert [datum.exact_text for datum in late] == [
        "infinity",
        "294276-06-01 00:00:00",
        "294276-06-01 00:00:00+00",
        "00:30:00+09",
        "",
    ]
    assert [datum.exact_text for datum in ordinary] == ["-infinity", "", "", "", ""]
    assert (late[4].datum_int64, late[4].money_scale) == (100, 2)


def test_keys_and_unlogged_columns_are_marked(db, slot):
    db.sql("""CREATE TABLE k (a int, b int, c int, PRIMARY KEY (c, a));
              INSERT INTO k VALUES (1, NULL, 3); DELETE FROM k""")
    insert, delete = slot.row_messages()
    assert [datum.key_position for datum in insert.new_tuple] == [2, 0, 1]
    assert tuple_values(insert.new_tuple) == {"a": 1, "b": None, "c": 3}
    assert tuple_values(delete.old_tuple) == {"a": 1, "b": UNLOGGED, "c": 3}


def test_the_server_can_measure_the_readers_lag(db, slot):
    stream = slot.stream()
    db.sql("INSERT INTO t VALUES (1)")
    end = slot.flushed_end()
    stream.writes_to(end)
    stream.confirm(end)
    lag = "SELECT flush_lag IS NOT NULL FROM pg_stat_replication WHERE pid = %s"
    assert wait_until(lambda: db.value(lag, stream.pid), "a sample of the lag")


def test_no_option_can_be_stored_for_a_slot_that_would_ignore_it(db, original):
    db.sql("CREATE EXTENSION pgsluice")
    with pytest.raises(psycopg.Error, match="uses the original decoderbufs"):
        original.set_option("exclude-tables", "*")
