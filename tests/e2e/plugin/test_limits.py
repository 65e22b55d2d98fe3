"""No size of row, transaction or catalog stops the slot or makes the walsender grow."""

import time

import psutil
import pytest

from e2e.plugin.reader import BATCH, Slot
from e2e.plugin.wire import UNCHANGED, UNLOGGED, Batch, Op, RowMessage, tuple_values

MEGABYTE = 1 << 20
full_size = [pytest.mark.slow, pytest.mark.timeout(1800)]


def private_bytes(pid):
    memory = psutil.Process(pid).memory_info()
    return memory.rss - memory.shared


def drain(slot, stream, protocol):
    """Reads and confirms all that has been written, keeping none of it. Returns the row count."""
    end, marker, rows = slot.flushed_end(), 0, 0

    def is_done():
        return (marker if protocol else stream.keepalive_lsn) >= end

    for _, payload in stream.writes(is_done, timeout_s=900):
        if protocol:
            batch = Batch.FromString(payload)
            marker, rows = max(marker, batch.progress_lsn), rows + len(batch.ops)
        else:
            rows += RowMessage.FromString(payload).op == Op.INSERT
    stream.confirm(end)
    return rows


def test_a_change_above_the_limit_is_marked_and_logged(db, slot, postgres):
    db.sql("""ALTER TABLE t REPLICA IDENTITY FULL;
              INSERT INTO t VALUES (1, repeat('x', 992)), (2, repeat('x', 993)), (3, 'small');
              UPDATE t SET id = 4 WHERE id = 1;
              SELECT pg_logical_emit_message(true, 'p', repeat('x', 1000))""")
    changes = slot.streamed_batches(max_row_size=1000, include_messages="*").changes
    assert [change.too_large for change in changes] == [False, True, False, True, True]
    assert changes[2].new == {"id": 3, "v": "small"}
    assert (changes[3].op, changes[3].old, changes[3].new) == (Op.UPDATE, None, None)
    lsn = f"{changes[1].lsn >> 32:X}/{changes[1].lsn & 0xFFFFFFFF:X}"
    assert f"left out values of a change to public.t at {lsn}" in postgres.log()


def test_the_row_protocol_keeps_the_small_values_of_a_large_change(db, slot):
    db.sql("""ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (1, repeat('x', 600));
              UPDATE t SET id = 2; SELECT pg_logical_emit_message(true, 'p', repeat('x', 1000))""")
    insert, update, message = slot.row_messages(max_row_size=1000)
    assert [m.too_large for m in (insert, update, message)] == [False, True, True]
    assert tuple_values(update.old_tuple) == {"id": 1, "v": UNLOGGED}
    assert tuple_values(update.new_tuple) == {"id": 2, "v": UNCHANGED}
    assert update.new_tuple[1].unavailable


@pytest.mark.parametrize("streamed", [False, pytest.param(True, marks=full_size)])
def test_a_small_value_whose_text_exceeds_a_gigabyte_does_not_stop_the_slot(db, slot, streamed):
    db.sql("""CREATE TABLE n (a numeric[]);
              INSERT INTO n VALUES (array_fill(1e131071, ARRAY[8300])), ('{1}')""")
    huge, small = (slot.streamed_batches() if streamed else slot.batches()).changes
    assert (huge.too_large, small.new) == (True, {"a": "{1}"})


@pytest.mark.slow
def test_old_and_new_rows_above_a_gigabyte_do_not_stop_the_slot(db, slot):
    db.sql("""CREATE TABLE big (id int PRIMARY KEY, a text, b text);
              ALTER TABLE big REPLICA IDENTITY FULL;
              INSERT INTO big VALUES (1, repeat('a', 300000000), repeat('b', 300000000))""")
    db.sql("UPDATE big SET a = repeat('c', 300000000), b = repeat('d', 300000000)")
    db.sql("INSERT INTO big VALUES (2, 'e', 'f')")
    for options, marks in (
        ({}, [True, True, False]),
        ({"max_row_size": "1000MB"}, [False, True, False]),
    ):
        assert [change.too_large for change in slot.streamed_batches(**options).changes] == marks
    _, insert, _, _, update, *_ = (RowMessage.FromString(m) for _, m in slot.streamed_writes())
    assert (insert.too_large, len(insert.new_tuple[2].datum_string)) == (False, 300_000_000)
    assert (update.too_large, update.new_tuple[0].datum_int32) == (True, 1)


def test_a_large_row_gives_its_memory_back(db, slot):
    stream = slot.stream(**BATCH)
    drain(slot, stream, BATCH)
    before = private_bytes(stream.pid)
    db.sql("INSERT INTO t VALUES (1, repeat('x', 60000000))")
    assert drain(slot, stream, BATCH) == 1
    drain(slot, stream, BATCH)
    # The server's own send buffer never shrinks, and accounts for one copy.
    assert private_bytes(stream.pid) - before < 70 * MEGABYTE


@pytest.mark.parametrize("rows", [60_000, pytest.param(2_000_000, marks=full_size)])
def test_a_huge_transaction_flows_in_bounded_memory(db, slot, rows):
    db.sql(f"ALTER DATABASE {db.name} SET logical_decoding_work_mem = '4MB'")
    stream = slot.stream(**BATCH)
    db.sql("INSERT INTO t SELECT g, repeat('q', 1000) FROM generate_series(1, %s) g", rows)
    assert drain(slot, stream, BATCH) == rows
    with open(f"/proc/{stream.pid}/status") as status:
        peak_kb = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    assert peak_kb * 1024 < 50 * MEGABYTE


@pytest.mark.parametrize(
    "options",
    [BATCH, {}, BATCH | {"include_tables": "public.t"}],
    ids=["batch", "row", "filtered"],
)
@pytest.mark.parametrize(
    ("rows", "tables"), [(100_000, 1000), pytest.param(10_000_000, 50_000, marks=full_size)]
)
def test_the_walsenders_memory_is_flat(db, slot, postgres, options, rows, tables):
    db.sql(f"ALTER DATABASE {db.name} SET wal_sender_timeout = 0")
    db.sql("CREATE TABLE other (id bigint PRIMARY KEY, n numeric, j jsonb, v text)")
    stream, rounds, sizes, sent = slot.stream(**options), 5, [], 0
    log_size = len(postgres.log())
    for round_number in range(rounds):
        db.sql(f"""DO $$ BEGIN
            FOR i IN 1..{rows // rounds // 1000} LOOP
              INSERT INTO other SELECT i * 1000 + g, g, '[1]', 'v' FROM generate_series(0, 999) g;
              COMMIT;
            END LOOP;
            FOR i IN 1..{tables // rounds} LOOP
              EXECUTE format('CREATE TABLE r{round_number}_%s AS SELECT 1 a, 2.5 b', i); COMMIT;
              EXECUTE format('DROP TABLE r{round_number}_%s', i); COMMIT;
            END LOOP; END $$""")
        db.sql("TRUNCATE other")
        sent += drain(slot, stream, options.get("batch_protocol"))
        sizes.append(private_bytes(stream.pid))
    print(f"private kB of the walsender after each fifth: {[size // 1024 for size in sizes]}")
    assert (sent == 0) if "include_tables" in options else (sent >= rows + tables)
    assert sizes[-1] - sizes[1] < MEGABYTE
    assert len(postgres.log()) - log_size < 20_000


def assert_stream_outlasts_its_timeout(db, slot, **options):
    """Returns the seconds that it took."""
    db.sql(f"ALTER DATABASE {db.name} SET wal_sender_timeout = '1s'")
    started = time.monotonic()
    received = slot.streamed_batches(**options)
    seconds = time.monotonic() - started
    assert received.changes == []
    if seconds > 2.5:
        unfinished = [b for b in received.batches if b.filtered_changes and not b.progress_lsn]
        assert unfinished, "no batch came while the transaction was being filtered"
    return seconds


def test_the_walsender_keeps_answering_while_it_filters(db, slot):
    # More expressions than the server caches make each message slow to reject.
    prefixes = ",".join(f"re:other{number}" for number in range(40))
    for doublings in range(10):
        slot.skip_to_end()
        emit = "SELECT count(pg_logical_emit_message(true, 'p', '')) FROM generate_series(1, %s)"
        db.sql(emit, 5000 << doublings)
        if assert_stream_outlasts_its_timeout(db, slot, include_messages=prefixes) > 2.5:
            return
    pytest.fail("no transaction took longer than the timeout")


@pytest.mark.slow
@pytest.mark.parametrize("options", [BATCH, {}], ids=["batch", "row"])
def test_deleting_millions_of_excluded_rows_outlasts_the_sender_timeout(db, options):
    db.sql("CREATE TABLE t AS SELECT generate_series(1, 5000000) id")
    db.sql("ALTER TABLE t REPLICA IDENTITY FULL")
    db.sql(f"ALTER DATABASE {db.name} SET wal_sender_timeout = '1s'")
    # The server answers nobody while it spills, which at the default size can take a second.
    db.sql(f"ALTER DATABASE {db.name} SET logical_decoding_work_mem = '4MB'")
    slot = Slot(db)
    db.sql("DELETE FROM t")
    assert drain(slot, slot.stream(**options, exclude_tables="public.t"), options) == 0
    slot.release()
