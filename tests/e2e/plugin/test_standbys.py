"""Held rows go out before the walsender waits, whatever it waits for."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from e2e.plugin.reader import BATCH, Slot
from rig.standby import start_standby
from rig.waiting import wait_until


def require_version(postgres, major):
    with postgres.database() as db:
        if int(db.value("SHOW server_version_num")) < major * 10000:
            pytest.skip(f"this needs PostgreSQL {major}")


def test_a_standby_streams_with_the_options_set_on_its_primary(postgres, new_postgres, sandbox):
    require_version(postgres, 16)
    primary = new_postgres()
    standby = start_standby(sandbox, primary)
    with primary.database() as db, standby.database() as replica, ThreadPoolExecutor() as pool:
        db.sql("CREATE EXTENSION pgsluice; CREATE TABLE t (id int PRIMARY KEY, v text)")
        db.sql("SELECT pgsluice.set_option('s', 'exclude-columns', 'public.t.v')")
        standby.catch_up()
        creation = pool.submit(Slot, replica, "s")
        wait_until(lambda: db.sql("SELECT pg_log_standby_snapshot()") and creation.done(), "a slot")
        # A standby refuses to take a serializable snapshot.
        db.sql("ALTER DATABASE postgres SET default_transaction_isolation = serializable")
        wait_until(lambda: replica.sql("SELECT 1 FROM pg_db_role_setting"), "the standby")
        stream = creation.result().stream(**BATCH)

        db.sql("INSERT INTO t VALUES (1, 'secret')")
        assert stream.read_to(db.wal_end()).rows() == [{"id": 1}]
        assert replica.value("SELECT lag_bytes FROM pgsluice.slots") > 0
        stream.close()


def test_no_row_is_held_while_a_failover_slot_waits_for_its_standby(
    postgres, new_postgres, sandbox
):
    require_version(postgres, 17)
    primary = new_postgres()
    standby = start_standby(sandbox, primary)
    with primary.database() as db:
        db.sql("""CREATE TABLE t (id int) PARTITION BY LIST (id); CREATE TABLE plain (id int);
                  CREATE TABLE t1 PARTITION OF t DEFAULT""")
        db.sql(f"ALTER SYSTEM SET synchronized_standby_slots = {standby.name}")
        db.sql("SELECT pg_reload_conf()")
        slot = Slot(db)
        with psycopg.connect(f"{db.conninfo} replication=database", autocommit=True) as connection:
            connection.execute(f"ALTER_REPLICATION_SLOT {slot.name} (FAILOVER)")
        db.sql("INSERT INTO t VALUES (1), (2)")
        standby.catch_up()

        # Blocked on the catalog, the walsender stays behind the WAL that it was allowed to read.
        with db.connect() as blocker:
            blocker.execute("BEGIN; LOCK pg_partitioned_table")
            stream = slot.stream(**BATCH)
            wait_until(lambda: db.sql("SELECT 1 FROM pg_locks WHERE NOT granted"), "the walsender")
            standby.stop()
            db.sql("INSERT INTO plain SELECT generate_series(1, 1000)")
        received = stream.read_until(lambda received: len(received.changes) == 2)
        assert received.rows() == [{"id": 1}, {"id": 2}]
        assert not received.batches[-1].caught_up
        stream.close()
