"""Where a script sends rows."""

import pytest

from e2e.stream.sources import both_sources
from rig.topics import read_topic

pytestmark = pytest.mark.usefixtures("table_t")


def test_one_row_goes_to_several_topics_and_its_tombstone_follows(either_mode, kafka):
    pipeline = either_mode
    spread, audit = f"{pipeline.name}-spread", f"{pipeline.name}-audit"
    kafka.create_topic(spread, partitions=4)
    script = """
        function Process(op, table, fields, extra)
          return { [extra.spread] = fields.id % Partitions(extra.spread), [extra.audit] = 0 }
        end"""
    pipeline.start({"script.body": script, "script.extra": {"spread": spread, "audit": audit}})
    pipeline.ship("INSERT INTO t VALUES (5), (7)", "DELETE FROM t WHERE id = 7")

    def outline(topic):
        return [
            (r.partition, r.key["id"], r.value and r.value["op"]) for r in read_topic(kafka, topic)
        ]

    assert outline(spread) == [(1, 5, "c"), (3, 7, "c"), (3, 7, "d"), (3, 7, None)]
    assert outline(audit) == [(0, 5, "c"), (0, 7, "c"), (0, 7, "d"), (0, 7, None)]
    records = read_topic(kafka, spread) + read_topic(kafka, audit)
    assert len({record.headers["pgsluice.id"] for record in records}) == 8
    assert pipeline.records("t") == []


def test_nil_skips_the_row(pipeline):
    pipeline.start_script("if fields.v ~= 'skip' then return { [topic] = 0 } end")
    pipeline.ship("INSERT INTO t VALUES (1, 'skip'), (2, 'keep'), (3, 'skip'), (4, NULL)")

    assert [row["id"] for row in pipeline.rows("t")] == [2, 4]
    pipeline.stop()
    assert "skipped_by_script=2" in pipeline.shipper.log().split()


def test_partition_minus_one_leaves_the_choice_to_the_partitioner(pipeline, db):
    pipeline.kafka.create_topic(pipeline.topic("t"), partitions=5)
    pipeline.start_script("return { [topic] = -1 }", {"kafka.partitioner": "pg_hash_bytes"})
    pipeline.ship("INSERT INTO t SELECT generate_series(1, 100)")

    expected = db.sql("SELECT id, (hashtext(id::text) & 4294967295) % 5 FROM t")
    assert {r.key["id"]: r.partition for r in pipeline.records("t")} == dict(expected)


@both_sources
def test_each_half_of_a_key_change_has_its_own_call_and_hint(pipeline):
    pipeline.kafka.create_topic(pipeline.topic("t"), partitions=2)
    pipeline.start_script("""
        local own_hint = meta.hash == PgHashBytes(fields.id)
        return { [topic] = fields.id % 2 }, { seen_op = op, own_hint = own_hint }""")
    pipeline.ship("INSERT INTO t VALUES (2, 'a')", "UPDATE t SET id = 3")

    assert [record.partition for record in pipeline.records("t")] == [0, 0, 0, 1]
    calls = [(row["id"], row["seen_op"], row["own_hint"]) for row in pipeline.rows("t")]
    assert calls == [(2, 0, True), (2, 2, True), (3, 0, True)]


def test_integers_beyond_doubles_route_and_arrive_exactly(pipeline):
    pipeline.kafka.create_topic(pipeline.topic("t"), partitions=2)
    pipeline.start_script("return { [topic] = fields.id % 2 }, { previous = fields.id - 1 }")
    ids = [2**53, 2**53 + 1, 2**63 - 1]
    pipeline.ship(f"INSERT INTO t SELECT unnest(ARRAY{ids})")

    arrived = [
        (record.key["id"], record.partition, record.value["after"]["previous"])
        for record in pipeline.records("t")
    ]
    assert arrived == [(number, number % 2, number - 1) for number in ids]


def test_script_file_is_found_beside_the_configuration_and_its_top_level_runs_once(pipeline):
    home = pipeline.shipper.directory
    (home / "route.lua").write_text(f"""
        Print("loaded", 42)
        local calls = 0
        function Process()
          calls = calls + 1
          return {{ ["{pipeline.topic("t")}"] = 0 }}, {{ calls = calls }}
        end""")
    pipeline.start({"script.name": "route.lua"})
    pipeline.ship("INSERT INTO t VALUES (1), (2)", "INSERT INTO t VALUES (3)")

    assert [row["calls"] for row in pipeline.rows("t")] == [1, 2, 3]
    [line] = [line for line in pipeline.shipper.log().splitlines() if "loaded" in line]
    assert line.split()[-2:] == ["loaded", "42"]
