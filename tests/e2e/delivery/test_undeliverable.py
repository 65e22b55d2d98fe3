"""A change that cannot be delivered stops the stream, unless it is skipped or reported."""

import re

import pytest

from e2e.delivery.marks import redis_only, slow, transactions_are_slow
from rig.shipper import ExitCode
from rig.topics import read_topic

SECRET = "4111-1111"
FAIL_ON_NEGATIVE = "assert(fields.id > 0, 'negative'); return { [topic] = -1 }, { v = 'masked' }"


def noise(length):
    """SQL for text that does not compress."""
    digests = f"string_agg(md5(n::text), '') FROM generate_series(1, {length // 32 + 1}) n"
    return f"left((SELECT {digests}), {length})"


def bad_row(key=-1, v=f"'{SECRET}'"):
    return f"INSERT INTO t (id, v) VALUES ({key}, {v})"


def ids(stream):
    return sorted(row["id"] for row in stream.rows("t"))


def dead_letters_on(stream, **settings):
    named = {f"dead_letter.{name}": value for name, value in settings.items()}
    return {"dead_letter.topic": f"{stream.name}.dead"} | named


def dead_letters(stream):
    return read_topic(stream.kafka, f"{stream.name}.dead", stream.isolation)


def limit_topic(stream, max_bytes):
    stream.kafka.alter_topic(stream.topic("t"), {"max.message.bytes": str(max_bytes)})


def test_an_oversized_record_stops_the_stream_and_a_higher_limit_loses_nothing(stream):
    limit_topic(stream, 1_000_000)
    stream.start()
    stop = stream.stop_at(f"{stream.insert()}; {stream.insert(1, noise(6_400_000))}")
    stream.db.sql(stream.insert(1, "'small'"))

    size, room = map(int, re.findall(r"\b\d{6,7}\b(?![:/])", stop.message.partition(": ")[2])[:2])
    assert "public.t" in stop.message
    assert 6_400_000 < size < 6_402_000
    assert 999_000 < room <= 1_000_000

    limit_topic(stream, 8_000_000)
    stream.start()
    stream.assert_exact()


@pytest.mark.parametrize("codec", ["none", pytest.param("lz4", marks=slow)])
def test_every_size_around_the_limit_is_either_delivered_or_reported(stream, codec):
    limit_topic(stream, 20_000)
    stream.start(
        dead_letters_on(stream, content="key") | {"kafka.options.compression.codec": codec}
    )
    stream.ship(
        f"INSERT INTO t (id, v) SELECT g, left({noise(20_000)}, g)"
        " FROM generate_series(19000, 20000) g"
    )

    delivered = ids(stream)
    assert delivered + [letter.value["key"]["id"] for letter in dead_letters(stream)] == list(
        range(19_000, 20_001)
    )
    assert 19_100 < delivered[-1] < 20_000


@transactions_are_slow
def test_a_limit_that_is_lowered_under_a_running_shipper_names_the_row(stream):
    stream.start()
    stream.ship(stream.insert(30))
    limit_topic(stream, 10_000)
    stop = stream.stop_at(
        f"{stream.insert(30)}; {stream.insert(1, noise(50_000))}; {stream.insert(30)}"
    )
    assert "too large" in stop.message

    limit_topic(stream, 1_000_000)
    stream.start()
    stream.assert_exact()


@transactions_are_slow
def test_a_row_that_the_plugin_finds_too_large_can_be_skipped(stream):
    stream.start({"slot.options.max-row-size": "100kB"})
    stop = stream.stop_at(f"{bad_row(v=noise(200_000))}; {stream.insert()}")
    assert "max-row-size" in stop.message

    assert stream.shipper.run_to_end("skip", stop.position) == ExitCode.CLEAN
    stream.start()
    stream.ship()
    assert ids(stream) == [1]


def test_each_skip_gives_up_one_row_of_a_copy_and_outlives_a_crash(stream, db):
    stream.start_script(FAIL_ON_NEGATIVE)
    db.copy_in("t (id)", "1\n-1\n-2\n2\n")
    first = stream.stop_at("SELECT")
    assert stream.shipper.run_to_end("skip", first.position) == ExitCode.CLEAN
    stream.shipper.spawn()
    second = stream.stop_at("SELECT")
    assert f"at position {first.position}, as pgsluice skip asked" in stream.shipper.warnings()[0]
    assert second.position.rpartition(":")[0] == first.position.rpartition(":")[0]

    assert second.position in stream.refusal(ExitCode.CONFIGURATION, None, "skip", first.position)
    assert stream.shipper.run_to_end("skip", second.position) == ExitCode.CLEAN
    if stream.redis:
        stream.redis.client().flushall()
    stream.start()
    stream.crash()
    stream.ship()
    assert ids(stream) == [1, 2]


@redis_only
def test_nothing_can_be_skipped_while_nothing_is_stuck(stream):
    stream.start()
    stream.stop()
    assert "No change is stuck" in stream.refusal(ExitCode.CONFIGURATION, None, "skip", "F/0:F/0:0")


@redis_only
@pytest.mark.parametrize(
    ("content", "values"),
    [
        (None, {}),
        ("key", {"key": {"id": -77}}),
        ("row", {"key": {"id": -77}, "row": {"id": -77, "version": 0, "v": SECRET}}),
    ],
)
def test_a_dead_letter_holds_values_only_when_asked_to(stream, content, values):
    stream.start_script(FAIL_ON_NEGATIVE, dead_letters_on(stream, content=content))
    stream.ship(f"{stream.insert()}; {bad_row(-77)}; {stream.insert()}")

    [letter] = dead_letters(stream)
    position, cause = letter.value["position"], letter.value["cause"]
    assert letter.key == {"table": "public.t", "position": position}
    assert letter.value == letter.key | {"op": "c", "cause": cause} | values
    assert position in letter.headers["pgsluice.id"].decode()
    assert "negative" in cause
    assert SECRET not in cause + stream.shipper.log()
    assert ids(stream) == [1, 2]
    assert stream.counters()["dead_letters"] == 1


@redis_only
def test_the_dead_letter_of_an_oversized_row_leaves_the_row_out(stream):
    stream.start(dead_letters_on(stream, content="row"))
    stream.ship(bad_row(v=noise(2_000_000)))

    [letter] = dead_letters(stream)
    assert letter.value["key"] == {"id": -1}
    assert "row" not in letter.value


@redis_only
def test_a_row_that_one_of_its_topics_refuses_goes_to_none(stream):
    script = f"return {{ [topic] = 0, ['{stream.name}.z'] = fields.id < 0 and 5 or 0 }}"
    stream.start_script(script, dead_letters_on(stream))
    stream.ship(f"{bad_row()}; {stream.insert()}")

    assert ids(stream) == [1]
    assert len(dead_letters(stream)) == 1


def test_a_crash_repeats_no_dead_letter(stream):
    stream.start_stallable(FAIL_ON_NEGATIVE, dead_letters_on(stream, content="key"))
    stream.ship(bad_row(-1))
    stream.crash_after(f"{bad_row(-2)}; {stream.insert(3)}", records=3)
    stream.start()
    stream.ship()

    assert [letter.value["key"]["id"] for letter in dead_letters(stream)] == [-1, -2]


@redis_only
def test_tables_that_collide_in_a_topic_still_do_after_a_crash(stream):
    stream.start(dead_letters_on(stream))
    stream.ship('CREATE TABLE "x y" AS SELECT 1 AS id')
    stream.crash()
    stop = stream.stop_at('CREATE TABLE "x$y" AS SELECT 2 AS id', ExitCode.CONFIGURATION)

    assert '"x y"' in stop.message
    assert stream.rows("x_y") == [{"id": 1}]


@redis_only
def test_a_scripts_topic_that_may_not_be_created_waits_for_a_person(stream, kafka):
    topic = f"{stream.name}.missing"
    stream.start_script(f"return {{ ['{topic}'] = 0 }}", {"kafka.max_created_topics": 0})
    assert topic in stream.stop_at(stream.insert(), ExitCode.CONFIGURATION).message

    kafka.create_topic(topic)
    stream.start()
    stream.assert_exact(topic)


@transactions_are_slow
def test_an_error_in_the_plugin_does_not_lose_the_transactions_held_before_it(stream, db):
    # The type takes any number, and fails to write it as the label of an enum.
    db.sql("""
        CREATE TYPE unwritable;
        CREATE FUNCTION read_it(cstring) RETURNS unwritable LANGUAGE internal STRICT AS 'int4in';
        CREATE FUNCTION write_it(unwritable) RETURNS cstring LANGUAGE internal STRICT AS 'enum_out';
        CREATE TYPE unwritable (INPUT = read_it, OUTPUT = write_it, LIKE = int);
        CREATE TABLE broken (x unwritable)""")
    stream.start()
    stream.stop()
    for _ in range(20):
        db.sql(stream.insert())
    db.sql("INSERT INTO broken VALUES ('1')")
    db.sql(stream.insert())

    assert stream.shipper.run_to_end("run") == ExitCode.FAILURE
    assert "invalid internal value for enum" in stream.shipper.error()
    assert ids(stream) == list(range(1, 21))

    stream.start({"tables.exclude": ["public.broken"]})
    stream.assert_exact()
