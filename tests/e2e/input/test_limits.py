"""The limits that docs/limits.md states."""

import psutil
import pytest

from rig.shipper import ExitCode
from rig.topics import read_topic


@pytest.mark.parametrize("plugin", ["pgsluice", "pgoutput"])
def test_the_widest_table_and_the_deepest_values_are_copied_and_streamed(pipeline, db, plugin):
    numbers = ", ".join(f"c{n} int DEFAULT {n}" for n in range(1597))
    deep = "[" * 10_000 + "]" * 10_000
    db.sql(
        f"CREATE TABLE t (id int PRIMARY KEY, {numbers}, j jsonb DEFAULT '{deep}',"
        " a int[] DEFAULT '{{{{{{1}}}}}}'); INSERT INTO t VALUES (1)"
    )
    pipeline.start({"slot.plugin": plugin, "snapshot.mode": "initial"})
    pipeline.shipper.wait_for(lambda: pipeline.records("t"), "the copy")
    pipeline.ship("INSERT INTO t VALUES (2)")

    records = pipeline.records("t")
    assert len(records) == 2
    for record in records:
        assert f'"c1596":1596,"j":{deep},"a":[[[[[[1]]]]]]}}'.encode() in record.value_bytes


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("script.extra.a" + ".a" * 200_000 + " = 1", "nested"),
        ("[script.extra.a" + ".a" * 200_000 + "]", "nested"),
        ("script.extra.a = " + "[" * 200_000, "nested"),
        ("#" * (17 << 20), "larger than 16 MB"),
    ],
    ids=["keys", "sections", "arrays", "size"],
)
def test_a_configuration_past_a_limit_is_refused(sandbox, text, words):
    shipper = sandbox.shipper({"include": ["more.toml"]})
    (shipper.directory / "more.toml").write_text(text)

    assert shipper.run_to_end("run") == ExitCode.CONFIGURATION
    assert words in shipper.error()


def cost(pipeline, *transactions):
    """A new shipper's processor seconds and peak megabytes for the transactions."""
    pipeline.start()
    pipeline.ship(*transactions, timeout_s=240)
    process = psutil.Process(pipeline.shipper.pid)
    with open(f"/proc/{process.pid}/status") as status:
        [peak] = [int(line.split()[1]) / 1024 for line in status if line.startswith("VmHWM")]
    seconds = sum(process.cpu_times()[:2])
    pipeline.stop()
    print(f"{seconds:.2f} s, {peak:.0f} MB")
    return seconds, peak


def assert_linear(small, four_times_larger):
    assert four_times_larger[0] < 6 * small[0]
    assert four_times_larger[1] < 4.5 * small[1]


@pytest.mark.slow
def test_cost_grows_no_faster_than_a_row(pipeline, db, kafka):
    db.sql("CREATE TABLE t (id int PRIMARY KEY, v text)")
    kafka.create_topic(pipeline.topic("t"), config={"max.message.bytes": str(100 << 20)})

    costs = [
        cost(pipeline, f"INSERT INTO t VALUES ({n}, repeat('x', {n << 20}))") for n in (16, 64)
    ]

    assert_linear(*costs)
    assert [len(row["v"]) >> 20 for row in pipeline.rows("t")] == [16, 64]


@pytest.mark.slow
@pytest.mark.parametrize("plugin", ["pgsluice", "pgoutput"])
def test_cost_grows_no_faster_than_the_number_of_tables(pipeline, db, kafka, plugin):
    topic = f"{pipeline.name}.all"
    pipeline.configure({"slot.plugin": plugin, "events.routes": [f".* -> {topic}"]})
    costs = []
    for made, count in ((0, 1000), (1000, 4000)):
        for first in range(made, count, 200):
            names = (f"t{n}" for n in range(first, first + 200))
            db.sql(";".join(f"CREATE TABLE {t} (id int PRIMARY KEY)" for t in names))
        costs.append(cost(pipeline, *(f"INSERT INTO t{n} VALUES ({count})" for n in range(count))))

    assert_linear(*costs)
    # With pgoutput, a table that joins the publication is also copied.
    assert sum(record.value["op"] == "c" for record in read_topic(kafka, topic)) == 5000
