"""pgsluice test, and the examples in lua/."""

import json

import pytest

from rig import paths
from rig.shipper import ExitCode, to_toml

EXAMPLES = paths.CHECKOUT / "lua"
SCRIPT = "function Process(op, t, fields) return { t = fields.id % Partitions('t') }, { a = 1 } end"
INSERT = {"table": "public.t", "row": {"id": 7, "v": "x"}}


@pytest.fixture
def run_rows(pgsluice, tmp_path):
    def run(rows, *options):
        (tmp_path / "a.lua").write_text(SCRIPT)
        text = rows if isinstance(rows, str) else "\n".join(map(json.dumps, rows))
        (tmp_path / "rows").write_text(text)
        return pgsluice("test", "rows", "--script", "a.lua", *options)

    return run


@pytest.mark.parametrize("example", ["shard_by_tenant", "masking", "outbox", "fan_out"])
def test_example_gives_what_its_rows_expect(pgsluice, example):
    rows, script = EXAMPLES / f"{example}.rows.json", EXAMPLES / f"{example}.lua"
    result = pgsluice("test", rows, "--script", script)
    assert (result.returncode, result.stdout) == (ExitCode.CLEAN, ""), result.stderr
    assert "gave what was expected" in result.stderr


def test_records_are_printed_unless_something_is_expected(run_rows):
    result = run_rows(
        json.dumps([INSERT, INSERT | {"expect": [{}]}], indent=2), "--partitions", "4"
    )
    [record] = map(json.loads, result.stdout.splitlines())
    assert (record["topic"], record["partition"], record["key"]) == ("t", 3, {"id": 7})
    assert record["value"]["after"] == {"id": 7, "v": "x", "a": 1}


@pytest.mark.parametrize(
    ("expectation", "words"),
    [
        ({"expect": []}, "expected 0 record(s), got 1"),
        ({"expect": [{"partition": 6}]}, "expected partition to be 6, got 7"),
        ({"expect": [{"value.after": {"id": 7, "v": "x"}}]}, "expected value.after to be"),
        ({"expect": [{"topik": None}]}, "got nothing"),
        ({"error": "boom"}, "got none"),
        ({"row": {"v": "y"}, "table": "public.keyless"}, "a.lua:1: attempt to perform arithmetic"),
        ({"row": {"v": "y"}, "table": "public.keyless", "error": "boom"}, "arithmetic"),
    ],
)
def test_unmet_expectation_fails_and_names_its_line(run_rows, expectation, words):
    result = run_rows([INSERT, INSERT | expectation])
    assert result.returncode == ExitCode.FAILURE
    assert "rows:2: " in result.stderr
    assert words in result.stderr


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ('{"table": "public.t",}', "not JSON"),
        ("7", "must be an object"),
        (INSERT | {"expects": []}, '"expects" is not part'),
        (INSERT | {"table": "t"}, "schema.name"),
        (INSERT | {"op": "upsert"}, '"op" must be'),
        (INSERT | {"row": []}, "of type object"),
        (INSERT | {"row": {"id": "7"}}, "id is text here, and bigint before"),
        (INSERT | {"row": {"id": 2**63}}, "beyond a bigint"),
        (INSERT | {"row": {"id": 2**64 + 1}}, "beyond a bigint"),
        (INSERT | {"row": {"v": "y"}}, "lacks id"),
        (INSERT | {"key": ["absent"]}, "no row has the key's column"),
    ],
)
def test_malformed_change_is_refused_with_its_line(run_rows, second, words):
    text = second if isinstance(second, str) else json.dumps(second)
    result = run_rows(f"{json.dumps(INSERT)}\n{text}\n")
    assert (result.returncode, result.stdout) == (ExitCode.CONFIGURATION, "")
    assert "rows:2: " in result.stderr
    assert words in result.stderr


def test_records_are_those_of_the_real_stream(pipeline, db, kafka, pgsluice, tmp_path):
    db.sql("CREATE TABLE t (id bigint PRIMARY KEY, v text, n float8, doc jsonb)")
    kafka.create_topic(pipeline.topic("t"), 12)
    pipeline.start_script(
        """return { [topic] = -1 }, { hash = meta.hash, wide = meta.partition_hash, n = { op } },
                  { headers = { id = fields.id } }""",
        {"output.envelope": "flat", "columns.truncate": {"public.t.v": 2}},
    )
    big = 2**53 + 1
    pipeline.ship(
        f"""INSERT INTO t VALUES ({big}, 'abc', 0.5, '{{"a": [1]}}')""",
        "UPDATE t SET id = 2",
        "DELETE FROM t",
    )
    row = {"id": big, "v": "abc", "n": 0.5, "doc": {"a": [1]}}
    rows = [
        {"row": row},
        {"op": "update", "old": {"id": big}, "row": row | {"id": 2}},
        {"op": "delete", "row": {"id": 2}},
    ]
    (tmp_path / "rows").write_text(json.dumps([{"table": "public.t"} | each for each in rows]))
    (tmp_path / "a.toml").write_text(to_toml(pipeline.shipper.settings))

    result = pgsluice("test", "rows", "--config", "a.toml")
    shown = sorted(map(json.loads, result.stdout.splitlines()), key=lambda r: r["partition"])
    assert len(shown) == 6, result.stderr
    assert [(r["partition"], r["key"], r["value"], r["headers"]["id"]) for r in shown] == [
        (r.partition, r.key, r.value, int(r.headers["id"])) for r in pipeline.records("t")
    ]
