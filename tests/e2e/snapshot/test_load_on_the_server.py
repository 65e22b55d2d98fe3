"""What a copy asks of PostgreSQL."""

import re

import pytest

from e2e.snapshot.ways import both_sources_and_modes
from rig.copying_pipeline import PACED_ROWS
from rig.waiting import wait_until

pytestmark = pytest.mark.usefixtures("table_t")


def test_table_is_read_by_binary_copy_in_chunks_and_never_written(copier, db, postgres):
    db.sql(f"ALTER DATABASE {db.name} SET log_statement = 'all'")
    versions = "SELECT array_agg((xmin, xmax, ctid)::text ORDER BY id) FROM t"
    before, logged = db.value(versions), len(postgres.log())
    copier.copy({"snapshot.max_chunk_rows": 50})

    reads = re.findall(r"\bCOPY \(.*?TO STDOUT[^\n]*", postgres.log()[logged:], re.DOTALL)
    assert len(reads) >= PACED_ROWS / 50
    assert all("binary" in read.lower() for read in reads)
    assert db.value(versions) == before
    assert db.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [("t",)]


def test_no_lock_or_snapshot_is_held_between_chunks(copier, db):
    copier.start_paced(settings={"snapshot.max_rows_per_second": 10})
    held = """
        SELECT pid FROM pg_locks WHERE relation = 't'::regclass UNION
        SELECT pid FROM pg_stat_activity WHERE datname = current_database()
          AND xact_start IS NOT NULL AND backend_type = 'client backend'
          AND pid <> pg_backend_pid()"""

    copier.shipper.wait_for(lambda: not db.sql(held), "the copy to hold nothing", timeout_s=10)
    copier.assert_mid_copy()


@both_sources_and_modes
def test_stream_goes_on_while_the_copy_waits_for_a_lock(copier, db, postgres):
    db.sql("CREATE SCHEMA busy; CREATE TABLE busy.z (id int PRIMARY KEY)")
    copier.start_paced(settings={"tables.include": ["public.t", "busy.z"]})
    with db.connect() as holder, holder.transaction():
        logged = len(postgres.log())
        holder.execute("LOCK t")
        # The copy does not queue for the lock, but gives up and tries again.
        copier.shipper.wait_for(
            lambda: postgres.log()[logged:].count("lock timeout") > 15, "the copy to meet the lock"
        )
        copier.ship("INSERT INTO busy.z VALUES (1)", timeout_s=8)
        assert copier.records("z", "busy")
        copier.stop()
    copier.resume()

    assert copier.assert_mirrors().ops == {"r": PACED_ROWS}


@pytest.mark.usefixtures("table_k")
@pytest.mark.parametrize("table", ["t", "k"], ids=["key", "no key"])
def test_copy_is_no_faster_than_the_limit(copier, table):
    limit = 300
    copier.copy({"tables.include": [f"public.{table}"], "snapshot.max_rows_per_second": limit})

    # The shipper's own clock, so that a slow machine can only help. A first burst is allowed for.
    sent_ms = [record.value["ts_ms"] for record in copier.records(table)]
    assert len(sent_ms) == PACED_ROWS
    assert sent_ms[-1] - sent_ms[0] >= 1000 * PACED_ROWS / limit * 0.7


def test_role_timeouts_do_not_end_a_slow_keyless_copy(copier, db, table_k):
    for setting in ("statement_timeout", "idle_in_transaction_session_timeout"):
        db.sql(f"ALTER DATABASE {db.name} SET {setting} = '300ms'")
    copier.copy({"tables.include": ["public.k"], "snapshot.max_rows_per_second": 300})

    assert copier.assert_mirrors("k").ops == {"r": PACED_ROWS}


def catalog_rows_read(db):
    """By sessions that have ended, since only then are their counts sure to be in."""
    others = "SELECT FROM pg_stat_activity WHERE datname = %s AND pid <> pg_backend_pid()"
    wait_until(lambda: not db.sql(others, db.name), "the shipper's sessions to end")
    return db.value("""SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_sys_tables
                       WHERE relname IN ('pg_class', 'pg_type')""")


@both_sources_and_modes
def test_one_tables_copy_does_not_read_every_tables_entry_in_the_catalog(copier, db):
    # With fewer tables, the planner rightly finds a scan as cheap as a few lookups.
    tables, chunks = 5000, 100
    db.sql("CREATE SCHEMA other")
    db.sql(f"""DO $$ BEGIN FOR n IN 1..{tables} LOOP
               EXECUTE format('CREATE TABLE other.t%s ()', n); COMMIT; END LOOP; END $$""")
    db.sql("ANALYZE pg_class, pg_type")
    before = catalog_rows_read(db)
    copier.copy(
        {"snapshot.max_chunk_rows": PACED_ROWS // chunks, "snapshot.scan_interval_ms": 60_000}
    )
    copier.stop()

    assert 0 < catalog_rows_read(db) - before < tables * chunks / 2
