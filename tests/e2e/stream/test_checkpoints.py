"""Order, clean restarts, the slot's progress, and adopting a slot."""

import pytest

from e2e.stream.sources import both_sources, pgoutput_is_slow
from rig.shipper import ExitCode
from rig.topics import read_topic

pytestmark = pytest.mark.usefixtures("table_t")


def ids(pipeline):
    return [row["id"] for row in pipeline.rows("t")]


@both_sources
def test_rows_arrive_in_commit_order_and_only_once_committed(either_mode, db):
    either_mode.start()
    with db.connect() as early, early.transaction():
        early.execute("INSERT INTO t VALUES (1, 'early write')")
        either_mode.ship(
            "BEGIN; INSERT INTO t VALUES (8); ROLLBACK",
            "BEGIN; INSERT INTO t VALUES (2); SAVEPOINT a;"
            " INSERT INTO t VALUES (9); ROLLBACK TO a; COMMIT",
        )
        assert ids(either_mode) == [2]
        either_mode.stop()
    either_mode.start()
    either_mode.ship()

    assert ids(either_mode) == [2, 1]


@pgoutput_is_slow
def test_sigterm_inside_a_copy_exits_cleanly_and_the_restart_repeats_nothing(either_mode, kafka):
    pipeline, rows = either_mode, 60_000
    kafka.create_topic(pipeline.topic("t"))
    # Slow enough for the signal to land inside the transaction on any machine.
    dawdle = """
        local done = os.clock() + extra.seconds_per_row
        while os.clock() < done do end
        return { [topic] = 0 }"""
    pipeline.start_script(dawdle, {"script.extra.seconds_per_row": 0.0002})
    pipeline.db.copy_in("t (id)", "".join(f"{n}\n" for n in range(rows)))
    pipeline.shipper.wait_for(lambda: kafka.length(pipeline.topic("t")), "a first row")
    pipeline.stop()
    assert 0 < len(pipeline.records("t")) < rows

    pipeline.start({"script.extra.seconds_per_row": 0})
    pipeline.ship()
    records = read_topic(kafka, pipeline.topic("t"), "read_uncommitted")
    assert [record.key["id"] for record in records] == list(range(rows))


@pgoutput_is_slow
def test_sigterm_confirms_what_was_delivered(either_mode, db):
    either_mode.start({"syncstatus": False})
    db.sql("INSERT INTO t VALUES (1)")
    committed = db.wal_end()
    either_mode.shipper.wait_for(lambda: either_mode.records("t"), "the row")
    either_mode.stop()

    assert either_mode.confirmed_lsn() >= committed


@pgoutput_is_slow
def test_syncstatus_confirms_each_commit_without_waiting_for_a_timer(either_mode):
    either_mode.start({"syncstatus": True})

    # The 10 s timer could meet this limit once by luck, but not twice in a row.
    for number in range(3):
        either_mode.ship(f"INSERT INTO t VALUES ({number})", timeout_s=8)
        assert ids(either_mode)[-1] == number


@pgoutput_is_slow
def test_slot_follows_filtered_and_foreign_writes_without_syncstatus(pipeline, db, postgres):
    pipeline.start({"syncstatus": False, "tables.exclude": ["public.t"]})
    db.sql("INSERT INTO t VALUES (1)")
    with postgres.database() as other:
        other.sql("SELECT pg_logical_emit_message(true, 'elsewhere', 'x')")
    pipeline.ship()
    pipeline.stop()

    # The slot's advance is no gap, and the filtered row stays behind it.
    pipeline.start({"syncstatus": True, "tables.exclude": []})
    pipeline.ship("INSERT INTO t VALUES (2)")
    assert ids(pipeline) == [2]


def test_checkpoint_lives_where_the_mode_says(either_mode, kafka, redis):
    name = either_mode.name
    topic, key = f"__pgsluice.{name}.{name}", f"pgsluice:{name}:{name}"

    def stored():
        if either_mode.redis:
            return redis.client().hgetall(key)
        return read_topic(kafka, topic)[-1].value_bytes

    either_mode.start()
    either_mode.ship("INSERT INTO t VALUES (1)")
    first = stored()
    either_mode.ship("INSERT INTO t VALUES (2)")

    assert first
    assert stored() != first
    assert kafka.topic_setting(topic, "cleanup.policy") == "compact"
    assert redis.client().exists(key) == (either_mode.redis is not None)


def test_slot_without_a_checkpoint_is_refused_until_it_is_adopted(either_mode, db):
    db.sql("INSERT INTO t VALUES (1)")
    db.sql("SELECT pg_create_logical_replication_slot(%s, 'pgsluice')", either_mode.name)
    db.sql("INSERT INTO t VALUES (2)")

    assert "pgsluice adopt" in either_mode.refusal(ExitCode.POSSIBLE_GAP)
    assert either_mode.records("t") == []

    assert either_mode.shipper.run_to_end("adopt") == ExitCode.CLEAN
    either_mode.start()
    either_mode.ship()
    assert ids(either_mode) == [2]


def test_adopting_over_a_gap_needs_consent(either_mode, db):
    either_mode.start()
    either_mode.ship("INSERT INTO t VALUES (1)")
    either_mode.stop()
    db.sql("INSERT INTO t VALUES (2)")
    db.sql("SELECT pg_replication_slot_advance(%s, pg_current_wal_lsn())", either_mode.name)
    db.sql("INSERT INTO t VALUES (3)")

    assert "--accept-gap" in either_mode.refusal(ExitCode.POSSIBLE_GAP)
    assert "--accept-gap" in either_mode.refusal(ExitCode.POSSIBLE_GAP, None, "adopt")

    assert either_mode.shipper.run_to_end("adopt", "--accept-gap") == ExitCode.CLEAN
    either_mode.start()
    either_mode.ship()
    assert ids(either_mode) == [1, 3]
