"""After kill -9 the shipper goes on at the very next change."""

import random

import pytest

from e2e.delivery.marks import slow
from rig.writers import Writers


def crash_while_delivering(stream, records, crashes):
    """Kills the shipper at random points of a backlog, which a slow script makes last."""
    marks = sorted(random.Random(crashes).sample(range(records * 9 // 10), crashes))
    dawdle = """
        local done = os.clock() + extra.seconds_per_row
        while os.clock() < done do end
        return { [topic] = -1 }"""
    stream.start_script(dawdle, {"script.extra.seconds_per_row": 0.25 * crashes / records})
    end = stream.db.wal_end()
    for mark in marks:
        # Aborted records take up offsets too, so every run must add some of its own.
        wanted = max(mark, stream.log_end() + 10)
        stream.shipper.wait_for(lambda wanted=wanted: stream.log_end() >= wanted, "more records")
        stream.shipper.kill()
        assert stream.confirmed_lsn() < end
        stream.start()


def create_slot(stream):
    stream.start()
    stream.stop()


@pytest.mark.parametrize(("rows", "crashes"), [(20_000, 2), pytest.param(200_000, 50, marks=slow)])
def test_copy_rows_that_share_an_lsn_arrive_once(stream, db, rows, crashes):
    create_slot(stream)
    db.copy_in("t (id)", "".join(f"{-key}\n" for key in range(1, rows + 1)))
    crash_while_delivering(stream, rows, crashes)
    stream.assert_exact()


@slow
def test_a_transaction_of_many_subtransactions_arrives_once_without_those_undone(stream, db):
    # They stay in the server's memory: before PostgreSQL 17, spilling so many takes minutes.
    create_slot(stream)
    db.sql("""DO $$ BEGIN FOR i IN 1..100000 LOOP
        BEGIN
            INSERT INTO t (id) VALUES (-i);
            PERFORM 1 / (i % 4);
        EXCEPTION WHEN division_by_zero THEN NULL;
        END;
    END LOOP; END $$""")
    assert db.value("SELECT count(*) FROM t") == 75_000
    crash_while_delivering(stream, 75_000, 2)
    stream.assert_exact()


def test_spilled_work_is_invisible_until_it_commits_and_undone_work_for_ever(stream, db):
    db.sql(f"ALTER DATABASE {db.name} SET logical_decoding_work_mem = '64kB'")
    stream.start()
    with db.connect() as session, session.transaction():
        session.execute(stream.insert(3000, "'keep'"))
        session.execute(f"SAVEPOINT a; {stream.insert(3000, repr('undo'))}; ROLLBACK TO a")
        session.execute(stream.insert(1, "'keep'"))
        stream.ship(stream.insert())
        assert len(stream.delivered()) == 1
        stream.crash()
    stream.assert_exact()
    assert [row["v"] for row in stream.rows("t")].count("keep") == 3001


def test_an_early_write_that_commits_after_a_crash_is_not_taken_for_a_replay(stream, db):
    stream.start_script("return { [topic] = 0 }")
    with db.connect() as early, early.transaction():
        early.execute(stream.insert())
        stream.ship(stream.insert())
        stream.crash()
    stream.assert_exact()
    assert [row["id"] for row in stream.rows("t")] == [2, 1, 3]


def test_eight_writers_lose_nothing_to_a_kill_a_stop_and_a_crash_of_the_server(
    stream_from, new_postgres
):
    server = new_postgres()
    stream = stream_from(server)
    stream.start()
    with Writers(stream.db, sessions=8) as writers:
        for end in (stream.shipper.kill, stream.stop, server.kill):
            wanted = writers.commits + 30
            stream.shipper.wait_for(lambda wanted=wanted: writers.commits > wanted, "commits")
            end()
            (stream.shipper if server.is_running() else server).start()
    stream.assert_exact()


def test_transactions_that_a_crashed_server_sends_again_are_skipped_and_counted(
    stream_from, new_postgres
):
    server = new_postgres()
    stream = stream_from(server)
    stream.start()
    stream.ship(stream.insert(10), stream.insert(10))
    confirmed = stream.confirmed_lsn()
    stream.stop()
    server.kill()
    server.start()
    assert stream.confirmed_lsn() < confirmed

    stream.start()
    stream.assert_exact()
    assert stream.counters() == {"changes": 1, "records": 1, "changes_before_checkpoint": 20}


def test_a_kill_while_the_slot_is_being_made_leaves_a_slot_that_is_ours(stream, db):
    with db.connect() as blocker, blocker.transaction():
        blocker.execute("SELECT pg_current_xact_id()")
        stream.shipper.spawn()
        stream.shipper.wait_for(lambda: db.reader_pid(stream.name), "the slot to be begun")
        stream.shipper.kill()
    stream.start()
    stream.assert_exact()
