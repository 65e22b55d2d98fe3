"""Commits that are streamed before other sessions can see them.

A commit that waits for a synchronous standby is in the WAL, and so is decoded, while to every
snapshot it is still in progress.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from e2e.snapshot.ways import both_sources_and_modes, the_other_source_and_mode
from rig.copying_pipeline import ALL_DONE
from rig.shipper import ExitCode
from rig.waiting import wait_until

CHANGES = """
    UPDATE t SET version = 1 WHERE id IN (598, 600);
    DELETE FROM t WHERE id = 596;
    INSERT INTO t VALUES (597, 1)
"""


@pytest.fixture(scope="module")
def postgres(shared_sandbox):
    server = shared_sandbox.postgres(
        {"synchronous_standby_names": "absent", "synchronous_commit": "local"}
    )
    yield server
    server.stop()


@contextmanager
def invisible(db, transaction):
    """Commits the transaction, which becomes visible on leaving the with block."""
    with db.connect() as writer, ThreadPoolExecutor(1) as pool:
        pid = writer.info.backend_pid
        writer.execute("SET synchronous_commit = on")
        commit = pool.submit(writer.execute, transaction)
        try:
            is_waiting = "SELECT 1 FROM pg_stat_activity WHERE pid = %s AND wait_event = 'SyncRep'"
            wait_until(lambda: db.sql(is_waiting, pid), "the commit to wait for its standby")
            yield
            assert not commit.done()
        finally:
            db.sql("SELECT pg_cancel_backend(%s)", pid)
        commit.result()


def allow_a_mistake(copier, text=ALL_DONE, count=1):
    """A shipper may wait for the commit or work round it. One that does neither gets its chance."""
    with suppress(TimeoutError):
        copier.await_log(text, count, timeout_s=1)


def pause_in_mid_copy(copier):
    copier.start_paced()
    copier.stop()
    copier.assert_mid_copy()
    copier.configure({"snapshot.max_rows_per_second": None})


@both_sources_and_modes
@pytest.mark.usefixtures("table_t")
def test_copy_sends_no_row_older_than_an_invisible_commit(copier, db):
    pause_in_mid_copy(copier)
    with invisible(db, CHANGES):
        copier.start()
        copier.ship("INSERT INTO t VALUES (1, 1)")
        assert ("u", {"id": 600}) in copier.outline("t")
        allow_a_mistake(copier)
    copier.finish()

    copier.assert_mirrors()


@both_sources_and_modes
@pytest.mark.usefixtures("table_t")
def test_invisible_commit_is_minded_after_a_kill_although_it_is_not_streamed_again(copier, db):
    copier.start_paced()
    with invisible(db, CHANGES):
        copier.ship("INSERT INTO t VALUES (1, 1)")
        copier.shipper.kill()
        copier.assert_mid_copy()
        copier.start({"snapshot.max_rows_per_second": None})
        allow_a_mistake(copier)
    copier.finish()

    copier.assert_mirrors()


@pytest.mark.usefixtures("table_t")
def test_requested_copy_minds_an_invisible_commit_from_before_the_request(copier, db):
    copier.copy()
    with invisible(db, CHANGES):
        copier.ship("INSERT INTO t VALUES (1, 1)")
        assert copier.request("public.t").wait() == ExitCode.CLEAN
        allow_a_mistake(copier, "copied public.t", 2)
    copier.await_copy("t", 2)

    copier.assert_mirrors()


@the_other_source_and_mode
@pytest.mark.usefixtures("table_t")
def test_invisible_key_change_keeps_its_out_of_line_value(copier, db):
    pause_in_mid_copy(copier)
    with invisible(db, "UPDATE t SET id = 1, version = 1 WHERE id = 600"):
        copier.start()
        allow_a_mistake(copier)
    copier.finish()

    copier.assert_mirrors()


@pytest.mark.usefixtures("table_k")
def test_copy_of_a_keyless_table_holds_an_invisible_commit_once(copier, db):
    copier.copy()
    with invisible(db, "INSERT INTO k VALUES (-1); DELETE FROM k WHERE a = 5"):
        copier.ship("INSERT INTO k VALUES (-2)")
        assert copier.request("public.k").wait() == ExitCode.CLEAN
        allow_a_mistake(copier, "copied public.k", 2)
    copier.await_copy("k", 2)

    copier.assert_mirrors("k")


@pytest.mark.usefixtures("table_t")
def test_whole_row_is_not_filled_with_a_value_older_than_an_invisible_commit(copier, db):
    copier.copy({"output.whole_rows": True})
    changes = """UPDATE t SET version = 1, body = repeat('new', 2000) WHERE id = 600;
                 UPDATE t SET version = 2 WHERE id = 600"""
    with invisible(db, changes):
        before = copier.length("t")
        with suppress(TimeoutError):
            wait_until(lambda: copier.length("t") >= before + 2, "a mistake", timeout_s=1)
    copier.catch_up()

    assert copier.rows("t")[-1] == {"id": 600, "version": 2, "body": "new" * 2000}
