"""When batches go out, and what their markers promise."""

import psutil
import psycopg
import pytest

from e2e.plugin.reader import BATCH, Slot
from e2e.plugin.wire import Op, Received

GET_CHANGES = (
    "SELECT data FROM pg_logical_slot_get_binary_changes('{}', NULL, {}, 'batch-protocol', '1')"
)


def commit_rows_singly(db, count):
    db.sql(f"""DO $$ BEGIN FOR i IN 1..{count} LOOP
                 INSERT INTO t VALUES (i, 'x'); COMMIT;
               END LOOP; END $$""")


def ids(received):
    return [row["id"] for row in received.rows()]


def test_waiting_transactions_share_a_write(db, slot):
    commit_rows_singly(db, 500)
    received = slot.streamed_batches()
    assert ids(received) == list(range(1, 501))
    assert len(received.transactions) == 500
    assert len([batch for batch in received.batches if batch.ops]) == 1


def test_without_holding_each_commit_is_sent_with_its_end(db, slot):
    commit_rows_singly(db, 20)
    ends = [
        lsn for (lsn, _), m in zip(slot.peek(), slot.messages(), strict=True) if m.op == Op.COMMIT
    ]
    received = slot.streamed_batches(hold="off")
    assert [batch.progress_lsn for batch in received.batches if batch.ops] == ends
    assert received.batches[-1].caught_up


def test_batches_keep_to_their_size_and_repeat_the_transaction(db, slot):
    db.sql("INSERT INTO t SELECT g, repeat('x', 100) FROM generate_series(1, 1000) g")
    received = slot.streamed_batches(batch_size="8kB")
    filled = [batch for batch in received.batches if batch.ops]
    assert ids(received) == list(range(1, 1001))
    assert all(6000 < batch.ByteSize() < 8500 for batch in filled[:-1])
    assert all(list(batch.xids) == [received.transactions[0].xid] for batch in filled)


def test_an_idle_server_says_at_once_that_it_is_caught_up(db, slot):
    received = slot.stream(**BATCH).read_until(lambda r: r.batches and r.batches[-1].caught_up)
    assert received.progress >= db.confirmed_lsn(slot.name)
    assert received.transactions == []


@pytest.mark.parametrize("hold", ["on", "off"])
def test_a_lone_commit_is_sent_without_further_wal(db, slot, hold):
    stream = slot.stream(**BATCH, hold=hold)
    for count in range(1, 20):
        db.sql("INSERT INTO t VALUES (%s, 'x')", count)
        received = stream.read_until(
            lambda r, count=count: len(r.changes) == count and r.batches[-1].caught_up
        )
        assert received.progress > received.changes[-1].transaction.commit_lsn


def test_markers_pass_through_the_wal_of_another_database(db, slot, postgres):
    db.sql("INSERT INTO t VALUES (1, 'held')")
    with postgres.database() as other:
        other.sql("""CREATE TABLE noise AS SELECT repeat('x', 1000) FROM generate_series(1, 20000);
                     DROP TABLE noise""")
    received = slot.streamed_batches()
    behind = [batch for batch in received.batches if not batch.caught_up]
    assert list(behind[0].ops) == [Op.INSERT]
    assert len(behind) >= 4
    assert all(batch.progress_lsn for batch in behind)


@pytest.mark.parametrize("replication", ["", "replication=database"])
def test_the_sql_functions_hold_nothing_back(db, slot, replication):
    commit_rows_singly(db, 5)
    with psycopg.connect(f"{db.conninfo} {replication}", autocommit=True) as connection:
        calls = [
            Received.of(data for (data,) in connection.execute(GET_CHANGES.format(slot.name, most)))
            for most in (2, "NULL", "NULL")
        ]
    assert [ids(received) for received in calls] == [[1, 2], [3, 4, 5], []]


@pytest.mark.parametrize("snapshot", ["EXPORT_SNAPSHOT", "USE_SNAPSHOT"])
def test_a_replication_connection_can_create_the_slot(db, snapshot):
    db.sql("CREATE EXTENSION pgsluice")
    with psycopg.connect(f"{db.conninfo} replication=database", autocommit=True) as connection:
        if snapshot == "USE_SNAPSHOT":
            connection.execute("BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ")
        created = connection.execute(
            f"CREATE_REPLICATION_SLOT {db.name} LOGICAL pgsluice {snapshot}"
        )
        assert created.fetchone()[3] == "pgsluice"


def test_a_fast_shutdown_ends_when_the_last_marker_is_confirmed(new_postgres):
    server = new_postgres()
    with server.create_database("shop") as db, server.database() as other:
        db.sql("CREATE TABLE t (id bigint PRIMARY KEY, v text)")
        stream = Slot(db).stream(**BATCH)
        db.sql("INSERT INTO t VALUES (1, 'x')")
        other.sql("SET synchronous_commit = off; CREATE TABLE noise AS SELECT 1")
    psutil.Process(server.pid).send_signal(server.stop_signal)

    def confirm_markers():
        for _, payload in stream.writes(lambda: False, timeout_s=15):
            stream.received.add(payload)
            stream.confirm(stream.received.progress)

    with pytest.raises(psycopg.Error):
        confirm_markers()
    assert server.wait() == 0
    assert ids(stream.received) == [1]
    assert stream.received.progress >= stream.keepalive_lsn


def test_without_holding_an_error_comes_after_all_that_precedes_it(db, slot):
    db.sql("""CREATE TYPE broken;
              CREATE FUNCTION broken_in(cstring) RETURNS broken LANGUAGE internal AS 'int4in';
              CREATE FUNCTION broken_out(broken) RETURNS cstring LANGUAGE internal AS 'shell_out';
              CREATE TYPE broken (INPUT = broken_in, OUTPUT = broken_out, LIKE = int4);
              CREATE TABLE bad (id int, b broken)""")
    commit_rows_singly(db, 3)
    db.sql("INSERT INTO bad VALUES (4, '0')")
    for hold, delivered in (("on", []), ("off", [1, 2, 3])):
        stream = slot.stream(**BATCH, hold=hold)
        with pytest.raises(psycopg.errors.FeatureNotSupported):
            stream.read_until(lambda _: False)
        assert ids(stream.received) == delivered
    assert ids(slot.streamed_batches(exclude_columns="public.bad.b")) == [1, 2, 3, 4]
