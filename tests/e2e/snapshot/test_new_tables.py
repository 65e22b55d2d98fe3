"""Tables that come to match `tables.include` are copied without being asked."""

import pytest

from e2e.snapshot.ways import both_sources_and_modes
from rig.copying_pipeline import PACED_ROWS
from rig.shipper import ExitCode

pytestmark = pytest.mark.usefixtures("table_t")

TABLE_U = "CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (1), (2)"


@both_sources_and_modes
def test_table_that_a_changed_filter_includes_is_copied_and_the_others_are_not(copier, db):
    db.sql(TABLE_U)
    copier.copy({"tables.include": ["public.t"]})
    copier.stop()
    copier.copy({"tables.include": ["public.*"]})
    copier.ship("INSERT INTO u VALUES (3)")

    assert copier.assert_mirrors("u").ops == {"r": 2, "c": 1}
    assert copier.assert_mirrors("t").ops == {"r": PACED_ROWS}


def test_table_that_was_left_out_for_a_while_is_copied_again(copier, db):
    db.sql(TABLE_U)
    copier.copy()
    copier.stop()
    copier.start({"tables.exclude": ["public.u"]})
    copier.ship("INSERT INTO u VALUES (3); INSERT INTO t VALUES (1)")
    copier.stop()
    copier.copy({"tables.exclude": None})

    copier.assert_mirrors("u")


@both_sources_and_modes
def test_table_that_is_renamed_in_is_copied_while_the_shipper_runs(copier, db):
    db.sql(TABLE_U)
    copier.copy({"tables.include": ["public.t*"]})
    db.sql("ALTER TABLE u RENAME TO tu; INSERT INTO tu VALUES (3)")
    copier.await_copy("tu")
    copier.ship("DELETE FROM tu WHERE id = 1")

    copier.assert_mirrors("tu")


def test_table_that_is_filled_elsewhere_and_renamed_in_between_two_scans_is_copied(copier, db):
    copier.copy({"tables.include": ["public.t*"]})
    db.sql(f"{TABLE_U}; ALTER TABLE u RENAME TO tu; INSERT INTO tu VALUES (3)")
    copier.await_copy("tu")

    copier.assert_mirrors("tu")


@both_sources_and_modes
def test_new_table_arrives_whole_and_is_copied_only_if_the_stream_lacks_its_rows(copier, db):
    db.sql("CREATE SCHEMA staging; CREATE TABLE staging.z (id int PRIMARY KEY)")
    copier.copy()
    db.sql(TABLE_U)
    # Its copy shows that a scan has seen table u too.
    db.sql("ALTER TABLE staging.z SET SCHEMA public")
    copier.await_copy("z")
    copier.await_log("all copies are done", 2)
    copier.ship("INSERT INTO u VALUES (3)")

    expected = {"c": 3} if copier.plugin == "pgsluice" else {"r": 2, "c": 1}
    assert copier.assert_mirrors("u").ops == expected


def test_table_made_while_the_shipper_is_down_arrives_whole(copier, db):
    copier.copy()
    copier.stop()
    db.sql("CREATE TABLE k AS VALUES (1), (1); ALTER TABLE k REPLICA IDENTITY FULL")
    copier.start()
    copier.shipper.wait_for(lambda: len(copier.records("k")) >= 2, "the rows")
    copier.ship("INSERT INTO k VALUES (2)")

    copier.assert_mirrors("k")


@pytest.mark.usefixtures("table_k")
def test_accepting_a_gap_copies_every_table_again(copier, db):
    copier.copy()
    copier.stop()
    db.sql("UPDATE t SET version = 1; DELETE FROM k WHERE a = 1")
    db.sql("SELECT pg_replication_slot_advance(%s, pg_current_wal_lsn())", copier.name)
    assert copier.shipper.run_to_end("adopt", "--accept-gap") == ExitCode.CLEAN
    copier.copy()

    assert copier.assert_mirrors("t").ops == {"r": 2 * PACED_ROWS}
    assert copier.assert_mirrors("k").ops["t"] == 1
