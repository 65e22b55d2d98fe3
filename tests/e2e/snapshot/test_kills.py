"""A copy goes on where it was, whatever ends the shipper or its connections."""

import random
import time

import pytest

from e2e.snapshot.ways import both_sources_and_modes, every_way
from rig import churn
from rig.churn import Churn
from rig.copying_pipeline import PACED_ROWS


def copy_under_churn_and_kills(copier, load, rows, kills, settings):
    """The kills are spread over the first two thirds of the copy."""
    churn.create_table(copier.db, rows)
    copier.kafka.create_topic(copier.topic("t"), partitions=3)
    chance = random.Random(rows)
    with load:
        copier.start(settings)
        for number in range(1, kills + 1):
            due = rows * 2 / 3 * number / kills
            copier.await_log("copying public.t", timeout_s=120)
            copier.shipper.wait_for(
                lambda due=due: copier.length("t") - load.records >= due, f"{due:.0f} rows", 120
            )
            # So that kills do not all come just after a checkpoint.
            time.sleep(chance.uniform(0, 0.03))
            if number == kills:
                load.stop_moving_bodies()
            copier.shipper.kill()
            copier.assert_mid_copy()
            copier.start()
        copier.finish(timeout_s=300)
    copier.catch_up(timeout_s=120)
    copier.stop()

    ops = copier.assert_mirrors().ops
    assert ops["c"] + ops["u"] + 2 * ops["d"] <= load.records
    assert min(ops["c"], ops["u"], ops["d"]) > 0
    print(f"{rows} rows, {kills} kills: {dict(ops)}")


@every_way
def test_table_under_churn_replays_exactly_after_kills(copier, db):
    rows = 12_000
    pace = {"snapshot.max_rows_per_second": 6000, "snapshot.max_chunk_rows": 300}
    load = Churn(db, rows, rows_per_statement=3, pause_s=0.01)
    copy_under_churn_and_kills(copier, load, rows, 4, pace)


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_five_million_rows_under_churn_replay_exactly_after_twenty_kills(copier, db):
    rows = 5_000_000
    load = Churn(db, rows, rows_per_statement=40, pause_s=0.02)
    copy_under_churn_and_kills(copier, load, rows, 20, None)
    copier.kafka.delete_topic(copier.topic("t"))


@both_sources_and_modes
@pytest.mark.usefixtures("table_t")
@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_interrupted_copy_sends_each_row_and_each_mark_once(copier, ending):
    copier.start_paced()
    getattr(copier.shipper, ending)()
    copier.assert_mid_copy()
    copier.resume({"snapshot.max_chunk_rows": 7})

    assert copier.assert_mirrors().ops == {"r": PACED_ROWS}
    marks = [record.value["source"]["snapshot"] for record in copier.records("t")]
    assert marks == ["first", *["true"] * (PACED_ROWS - 2), "last"]


@pytest.mark.usefixtures("table_t")
def test_copy_outlives_the_loss_of_its_connections(copier, db):
    copier.start_paced()
    db.sql("""SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()
              AND datname = current_database() AND backend_type = 'client backend'""")
    copier.assert_mid_copy()
    copier.finish()

    assert copier.assert_mirrors().ops == {"r": PACED_ROWS}


@pytest.mark.usefixtures("table_t")
def test_finished_table_is_not_copied_again_with_an_unfinished_one(copier, db):
    db.sql("CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1), (2)")
    db.sql("CREATE TABLE z (id int PRIMARY KEY); INSERT INTO z VALUES (1), (2)")
    copier.start_paced()
    copier.shipper.kill()
    copier.assert_mid_copy()
    copier.resume()

    assert [copier.assert_mirrors(table).ops["r"] for table in "atz"] == [2, PACED_ROWS, 2]


@pytest.mark.usefixtures("table_t")
@pytest.mark.parametrize("way", ["pgsluice-redis"], indirect=True)
def test_copy_repeats_no_row_after_redis_has_lost_its_checkpoint(copier, redis):
    copier.start_paced()
    copier.shipper.kill()
    copier.assert_mid_copy()
    assert redis.client().delete(f"pgsluice:{copier.name}:{copier.name}")
    copier.resume()

    assert copier.assert_mirrors().ops == {"r": PACED_ROWS}
