"""Keys, old rows and positions."""

import pytest

from e2e.plugin.wire import UNCHANGED, UNLOGGED, Op


@pytest.mark.parametrize(
    ("definition", "key"),
    [
        ("(a int, b int)", []),
        ("(a int PRIMARY KEY DEFERRABLE, b int)", ["a"]),
        ("(a int PRIMARY KEY, b int); ALTER TABLE k REPLICA IDENTITY NOTHING", ["a"]),
    ],
    ids=["no key", "deferrable", "nothing"],
)
def test_a_table_with_no_identity_is_reported_and_still_sends_every_change(
    db, slot, definition, key
):
    db.sql(f"CREATE EXTENSION pgsluice; CREATE TABLE k {definition}")
    changes = "INSERT INTO k VALUES (1, 1); UPDATE k SET b = 2; DELETE FROM k"
    db.sql(changes)
    _, update, delete = slot.batches().changes
    assert (update.old, update.new, update.key_names) == (None, {"a": 1, "b": 2}, key)
    assert (delete.op, delete.old, delete.old_hints) == (Op.DELETE, None, (None, None))

    report = "SELECT table_name::text, fix FROM pgsluice.missing_keys(%s)"
    [(name, fix)] = db.sql(report, slot.name)
    assert name == "k"
    db.sql(fix)
    db.sql(changes)
    assert db.sql(report, slot.name) == []
    assert slot.batches().changes[-1].old["a"] == 1


@pytest.mark.parametrize(
    ("identity", "key", "deleted"),
    [
        ("DEFAULT", "id", {"id": 2, "code": UNLOGGED, "region": UNLOGGED}),
        ("FULL", "id", {"id": 2, "code": "a", "region": None}),
        ("USING INDEX u_code_key", "code", {"id": UNLOGGED, "code": "a", "region": UNLOGGED}),
    ],
)
def test_the_key_follows_the_identity_and_unlogged_is_not_null(db, slot, identity, key, deleted):
    db.sql(f"""CREATE TABLE u (id int PRIMARY KEY, code text NOT NULL UNIQUE, region text);
               ALTER TABLE u REPLICA IDENTITY {identity};
               INSERT INTO u VALUES (1, 'a', NULL); UPDATE u SET id = 2; DELETE FROM u""")
    changes = slot.batches().changes
    assert [change.key_names for change in changes] == [[key]] * 3
    assert changes[2].old == deleted
    assert changes[2].old_hints == changes[1].new_hints != (None, None)


def test_a_key_is_in_index_order_and_has_no_included_column(db, slot):
    db.sql("""CREATE TABLE k (a int, gone int, b int, c int, PRIMARY KEY (c, a) INCLUDE (b));
              ALTER TABLE k DROP gone; INSERT INTO k VALUES (1, 2, 3); DELETE FROM k""")
    delete = slot.batches().changes[1]
    assert (delete.key_names, delete.old) == (["c", "a"], {"a": 1, "b": UNLOGGED, "c": 3})


def test_a_key_change_carries_both_keys_and_flags_a_missing_toast_value(db, slot):
    db.sql("""ALTER TABLE t ALTER v SET STORAGE EXTERNAL;
              INSERT INTO t VALUES (1, repeat('z', 200000)); UPDATE t SET id = 2; DELETE FROM t""")
    insert, update, delete = slot.batches().changes
    assert (update.old, update.new) == ({"id": 1, "v": UNLOGGED}, {"id": 2, "v": UNCHANGED})
    assert insert.new_hints == update.old_hints != update.new_hints == delete.old_hints


def test_an_out_of_line_key_is_whole_in_every_change(db, slot):
    db.sql("""CREATE TABLE k (id text PRIMARY KEY, n int);
              ALTER TABLE k ALTER id SET STORAGE EXTERNAL;
              INSERT INTO k VALUES (repeat('k', 2500), 0); UPDATE k SET n = 1""")
    insert, update = slot.batches().changes
    assert update.new == {"id": "k" * 2500, "n": 1}
    assert update.new_hints == update.old_hints == insert.new_hints
    message = slot.row_messages()[1]
    assert message.new_tuple[0].datum_missing
    assert (message.new_hash, message.new_partition_hash) == insert.new_hints


def test_rows_that_share_an_lsn_are_numbered(db, slot):
    db.copy_in("t (id)", "".join(f"{n}\n" for n in range(2000)))
    changes = slot.streamed_batches(batch_size="1kB").changes
    assert len({change.lsn for change in changes}) < 100
    assert len({change.position for change in changes}) == 2000


def test_positions_do_not_depend_on_the_filters(db, slot):
    db.sql("CREATE TABLE other (a int)")
    db.sql("""SELECT pg_logical_emit_message(true, 'p', 'c'); INSERT INTO t VALUES (1);
              TRUNCATE other, t""")
    everything = slot.batches(include_messages="*").changes
    filtered = slot.batches(include_tables="public.t").changes
    assert [change.position for change in filtered] == [everything[i].position for i in (1, 3)]
    assert [change.lsn_index for change in filtered] == [1, 1]


def test_transactions_come_in_commit_order_with_their_own_time_and_id(db, slot):
    with db.connect() as early:
        early.execute("BEGIN; INSERT INTO t VALUES (1, 'early write')")
        xid = early.execute("SELECT pg_current_xact_id()::text::int8").fetchone()[0]
        db.sql("INSERT INTO t VALUES (2, 'late write')")
        early.execute("COMMIT")
    now = db.value("SELECT extract(epoch FROM clock_timestamp()) * 1000000")
    first, second = slot.batches().changes
    assert (first.new["id"], second.new["id"], second.transaction.xid) == (2, 1, xid)
    assert second.lsn < first.lsn
    assert now - 60_000_000 < first.transaction.commit_time <= second.transaction.commit_time <= now


def test_rolled_back_work_is_never_sent_even_when_it_spills(db, slot):
    db.sql(f"ALTER DATABASE {db.name} SET logical_decoding_work_mem = '64kB'")
    db.sql("""BEGIN; INSERT INTO t SELECT g, 'keep' FROM generate_series(1, 3000) g;
              SAVEPOINT a; INSERT INTO t SELECT g, 'undo' FROM generate_series(3001, 6000) g;
              ROLLBACK TO a; INSERT INTO t VALUES (9999, 'keep'); COMMIT""")
    assert [row["v"] for row in slot.streamed_batches().rows()] == ["keep"] * 3001


def test_a_large_transaction_that_aborts_after_a_savepoint_does_not_stop_the_slot(db, slot):
    db.sql(f"ALTER DATABASE {db.name} SET logical_decoding_work_mem = '64kB'")
    db.sql("""BEGIN; SAVEPOINT a; INSERT INTO t VALUES (0, 'undo'); RELEASE a;
              INSERT INTO t SELECT g, 'undo' FROM generate_series(1, 3000) g; ROLLBACK""")
    db.sql("INSERT INTO t VALUES (1, 'keep')")
    assert slot.streamed_batches().rows() == [{"id": 1, "v": "keep"}]
