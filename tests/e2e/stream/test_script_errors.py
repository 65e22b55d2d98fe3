"""A script that fails stops the stream, says where, and loses nothing."""

import pytest

from rig.shipper import ExitCode

pytestmark = pytest.mark.usefixtures("table_t")


def test_lua_error_names_line_table_and_position_and_a_mended_script_goes_on(either_mode):
    pipeline = either_mode
    script = pipeline.shipper.directory / "route.lua"
    script.write_text(f"""function Process(op, table, fields)
        local shout = fields.v:upper()
        return {{ ["{pipeline.topic("t")}"] = 0 }}
        end""")
    pipeline.start({"script.name": "route.lua"})
    stop = pipeline.stop_at("INSERT INTO t VALUES (1, 'a'), (2, NULL), (3, 'c')")

    assert "route.lua:2:" in stop.message
    assert "public.t" in stop.message

    script.write_text(script.read_text().replace("fields.v:upper()", "nil"))
    pipeline.start()
    pipeline.ship()
    assert [row["id"] for row in pipeline.rows("t")] == [1, 2, 3]


def test_skip_passes_over_just_the_named_change(either_mode):
    pipeline = either_mode
    pipeline.start_script("assert(fields.v); return { [topic] = 0 }")
    stop = pipeline.stop_at("INSERT INTO t VALUES (1, 'a'), (2, NULL), (3, 'c')")

    assert pipeline.shipper.run_to_end("skip", stop.position) == ExitCode.CLEAN
    pipeline.start()
    pipeline.ship()
    assert [row["id"] for row in pipeline.rows("t")] == [1, 3]


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ("topic", ["table", "string"]),
        ("{ topic }", ["topic"]),
        ("{ [topic] = 'first' }", ["partition"]),
        ("{ [topic] = 0.5 }", ["partition"]),
        ("{ [topic] = -2 }", ["partition", "-2"]),
        ("{ [topic] = 17 }", ["partition", "17", ".public.t"]),
        ("{ [''] = 0 }", ["topic", "249"]),
        ("{ [('x'):rep(250)] = 0 }", ["topic", "249"]),
        ("{ ['no spaces'] = 0 }", ["topic", "letters"]),
        ("{ [topic] = 0 }, 'fields'", ["table", "string"]),
        ("{ [topic] = 0 }, { callback = Print }", ["callback", "function"]),
        ("{ [topic] = 0 }, { id = REMOVE }", ["id", "key"]),
    ],
)
def test_bad_result_stops_the_stream_before_anything_is_sent(pipeline, result, words):
    pipeline.start_script(f"return {result}")
    stop = pipeline.stop_at("INSERT INTO t VALUES (1, 'a')")

    for word in ["public.t", *words]:
        assert word in stop.message
    assert pipeline.records("t") == []


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (None, ["route.lua", "No such file"]),
        ("function Process(\n) retur 1 end", ["route.lua:2:"]),
        ("\n\nerror('no licence')", ["route.lua:3:", "no licence"]),
        ("function process() end", ["route.lua", "Process"]),
    ],
    ids=["missing file", "syntax error", "error at the top level", "no Process"],
)
def test_script_that_does_not_load_is_refused_before_a_slot_is_made(pipeline, source, words):
    if source is not None:
        (pipeline.shipper.directory / "route.lua").write_text(source)
    message = pipeline.refusal(ExitCode.CONFIGURATION, {"script.name": "route.lua"})

    for word in words:
        assert word in message
