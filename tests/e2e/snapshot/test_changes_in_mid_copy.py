"""Rows that change while their table is being copied."""

import pytest

from e2e.snapshot.ways import both_sources_and_modes, the_other_source_and_mode
from rig.copying_pipeline import PACED_ROWS

pytestmark = pytest.mark.usefixtures("table_t")

# The copy has passed key 2 and is far from 500. Multiples of 20 have out-of-line bodies.
CHANGES = """
    UPDATE t SET version = 1 WHERE id IN (2, 502, 520);
    DELETE FROM t WHERE id IN (4, 504);
    INSERT INTO t VALUES (1, 1, 'behind'), (505, 1, 'ahead'), (9999, 1, 'past the end');
    UPDATE t SET id = 507, version = 1 WHERE id = 6;
    UPDATE t SET id = 3, version = 1 WHERE id = 508;
    UPDATE t SET id = 5, version = 1 WHERE id = 540;
    UPDATE t SET id = 7, version = 1 WHERE id = 560;
    UPDATE t SET id = -7, version = 2 WHERE id = 7;
    UPDATE t SET id = 9998, version = 1 WHERE id = 580;
    DELETE FROM t WHERE id = 510;
    INSERT INTO t VALUES (510, 1, 'again')
"""


@both_sources_and_modes
def test_changes_on_both_sides_of_the_copy_replay_to_the_table(copier):
    copier.kafka.create_topic(copier.topic("t"), partitions=3)
    copier.start_paced()
    copier.ship(CHANGES)

    # The slot has passed the changes, so it moves while the copy goes on.
    copier.assert_mid_copy()
    copier.finish()
    copier.assert_mirrors()
    assert copier.shipper.log().count("copying public.t") == 1


@both_sources_and_modes
def test_changes_made_while_the_shipper_is_down_in_mid_copy_replay_to_the_table(copier):
    copier.start_paced()
    copier.shipper.kill()
    copier.assert_mid_copy()
    copier.db.sql(CHANGES)
    copier.resume()

    copier.assert_mirrors()


@the_other_source_and_mode
def test_key_change_that_leaves_nothing_to_copy_keeps_its_out_of_line_value(copier, db):
    copier.start_paced()
    copier.stop()
    copier.assert_mid_copy()
    db.sql("UPDATE t SET id = -id, version = 1")
    copier.resume()

    copier.assert_mirrors()


@the_other_source_and_mode
def test_transaction_that_is_open_throughout_the_copy_arrives_after_it(copier, db):
    copier.start_paced()
    copier.stop()
    with db.connect() as writer, writer.transaction():
        writer.execute("UPDATE t SET version = 1 WHERE id IN (2, 600)")
        copier.resume()
    copier.catch_up()

    assert copier.assert_mirrors().ops == {"r": PACED_ROWS, "u": 2}


def test_truncate_in_mid_copy_leaves_only_later_rows(copier):
    copier.start_paced()
    copier.db.sql("TRUNCATE t; INSERT INTO t VALUES (1, 1), (501, 1)")
    copier.finish()

    assert 0 < copier.assert_mirrors().ops["r"] < PACED_ROWS


def test_table_that_waits_its_turn_keeps_values_that_its_changes_lack(copier, db):
    db.sql("CREATE TABLE u (LIKE t INCLUDING ALL); INSERT INTO u SELECT * FROM t WHERE id <= 40")
    copier.start_paced()
    copier.ship("UPDATE u SET version = 1 WHERE id = 20; UPDATE u SET id = 1 WHERE id = 40")
    copier.assert_mid_copy()
    copier.finish()

    copier.assert_mirrors("u")
