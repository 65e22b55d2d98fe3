"""Another mode, script or filter keeps the position, even straight after a crash."""

import pytest

from e2e.delivery.marks import redis_only, transactions_are_slow
from rig.history import audit, committed_history
from rig.ports import HOST

UPDATE_ALL = "UPDATE t SET v = 'new'"


def switch_mode(stream, redis):
    stream.redis = None if stream.redis else redis
    address = (HOST, redis.port) if stream.redis else (None, None)
    stream.configure(dict(zip(["redis.host", "redis.port"], address, strict=True)))


def assert_exact_for_read_committed(stream):
    stream.ship(stream.insert())
    records = [(r.partition, r.key_bytes, r.value_bytes) for r in stream.records("t")]
    result = audit(committed_history(stream.db), records)
    assert result.faults == 0, result


def test_moving_to_the_other_mode_and_back_after_clean_stops(stream, redis):
    for _ in range(3):
        stream.start()
        assert ("in Redis" in stream.shipper.log()) == (stream.redis is not None)
        stream.assert_exact()
        stream.stop()
        stream.db.sql(UPDATE_ALL)
        switch_mode(stream, redis)


def test_moving_to_the_other_mode_and_back_after_crashes(stream, redis):
    for _ in range(2):
        stream.start_stallable()
        stream.crash_after(f"{UPDATE_ALL} WHERE id <= 30", records=30)
        stream.db.sql("UPDATE t SET v = NULL WHERE v = 'stall'")
        switch_mode(stream, redis)
        stream.start()
        assert_exact_for_read_committed(stream)
        stream.shipper.kill()


def test_a_script_that_now_drops_the_last_delivered_row_goes_on_after_it(stream):
    stream.start_stallable()
    stream.crash_after(stream.insert(5), records=5)
    stream.start_script("if fields.id ~= 35 then return { [topic] = -1 } end")
    stream.ship(stream.insert())

    # In a transaction, what the first script sent is aborted.
    kept = [key for key in range(1, 38) if key != 35 or stream.redis]
    assert sorted(row["id"] for row in stream.rows("t")) == kept


@redis_only
@pytest.mark.parametrize("copy_is_new", [True, False], ids=["topic added", "topic removed"])
def test_a_script_with_other_destinations_repeats_nothing_in_the_one_that_stays(
    stream, copy_is_new
):
    plain = "return { [topic] = -1 }"
    copying = f"return {{ [topic] = -1, ['{stream.name}.copy'] = 0 }}"
    stream.start_stallable(plain if copy_is_new else copying)
    stream.crash_after(UPDATE_ALL, records=30)
    stream.start_script(copying if copy_is_new else plain)
    stream.assert_exact()


@redis_only
def test_dropping_the_script_or_changing_the_partitioner_repeats_nothing(stream):
    stream.start_stallable()
    stream.crash_after(stream.insert(30), records=30)
    stream.start({"script.body": None, "kafka.partitioner": "pg_hash_bytes"})
    stream.assert_exact()


@transactions_are_slow
def test_other_filters_keep_the_position_when_the_server_sends_old_transactions_again(
    stream_from, new_postgres
):
    server = new_postgres()
    stream = stream_from(server)
    stream.db.sql("CREATE TABLE dropped (id int); CREATE TABLE added (id int)")
    stream.start({"tables.exclude": ["public.added"]})
    both = "INSERT INTO added VALUES ({0}); INSERT INTO dropped VALUES ({0})"
    stream.ship(f"{both.format(1)}; {stream.insert(5)}", "INSERT INTO dropped VALUES (2)")
    stream.shipper.kill()
    server.kill()
    server.start()

    stream.start({"tables.exclude": ["public.dropped"]})
    stream.db.sql(both.format(3))
    stream.assert_exact()
    assert stream.rows("dropped") == [{"id": 1}, {"id": 2}]
    assert stream.rows("added") == [{"id": 3}]
    assert stream.counters()["changes_before_checkpoint"] > 0
