"""A script has bounded time and memory, and only the access that it is granted."""

import pytest

from bench.usage import peak_memory_mb
from e2e.delivery.marks import redis_only
from rig.shipper import ExitCode
from rig.topics import read_topic

pytestmark = redis_only

LIMITS = {"script.time_limit_ms": 100, "script.memory_limit_mb": 16}
TIME, MEMORY = "script.time_limit_ms", "script.memory_limit_mb"

RUNAWAYS = {
    "empty loop": ("while true do end", TIME),
    "compiled loop": ("local x = 0; for i = 1, 1e15 do x = x + i % 7 end", TIME),
    "loop under pcall": ("while true do pcall(function() while true do end end) end", TIME),
    "coroutine": ("coroutine.wrap(function() while true do end end)()", TIME),
    "pattern": ("string.find(('a'):rep(200), ('a*'):rep(20) .. 'b')", TIME),
    "growing table": ("local t = {}; for i = 1, 1e9 do t[i] = i end", MEMORY),
    "long string": ("local s = ('x'):rep(1e9)", MEMORY),
}

GRANTS = {
    "script.allow_files": "local f = io.open(extra.path, 'w'); f:write('x'); f:close()",
    "script.allow_processes": "os.execute('touch ' .. extra.path)",
    "script.allow_ffi": """local ffi = require('ffi')
        ffi.cdef('int creat(const char*, int);')
        ffi.C.creat(extra.path, 384)""",
}


@pytest.mark.parametrize("runaway", ["compiled loop", "growing table"])
def test_a_runaway_script_stops_the_stream_and_names_its_limit(stream, runaway):
    statements, setting = RUNAWAYS[runaway]
    stream.start_script(statements, LIMITS)
    stop = stream.stop_at(stream.insert())

    assert setting in stop.message
    assert "public.t" in stop.message


def test_after_each_kind_of_runaway_the_next_row_is_delivered(stream):
    dead = f"{stream.name}.dead"
    branches = [f"if fields.v == '{name}' then {lua} end" for name, (lua, _) in RUNAWAYS.items()]
    script = "\n".join([*branches, "return { [topic] = 0 }"])
    stream.start_script(script, LIMITS | {"dead_letter.topic": dead})
    stream.ship(*(f"{stream.insert(1, repr(name))}; {stream.insert()}" for name in RUNAWAYS))

    causes = [letter.value["cause"] for letter in read_topic(stream.kafka, dead)]
    for cause, (_, setting) in zip(causes, RUNAWAYS.values(), strict=True):
        assert setting in cause
    assert [row["v"] for row in stream.rows("t")] == [None] * len(RUNAWAYS)
    assert peak_memory_mb(stream.shipper.pid) < 100


def test_a_runaway_top_level_is_refused(stream):
    settings = LIMITS | {"script.body": "while true do end"}
    assert TIME in stream.refusal(ExitCode.CONFIGURATION, settings)


@pytest.mark.parametrize("grant", GRANTS)
def test_access_needs_its_own_grant(stream, grant):
    path = stream.shipper.directory / "made-by-the-script"
    others = {name: name != grant for name in GRANTS if name != "script.allow_ffi"}
    stream.start_script(
        f"{GRANTS[grant]}; return {{ [topic] = 0 }}", others | {"script.extra.path": str(path)}
    )
    stream.stop_at(stream.insert())
    assert not path.exists()

    stream.start({grant: True})
    stream.ship()
    assert path.exists()


def test_nothing_that_reaches_outside_is_there_by_default(stream):
    stream.start_script("""
        local found = {}
        for name, present in pairs({
            io = io, dofile = dofile, loadfile = loadfile, jit = jit,
            execute = os.execute, getenv = os.getenv, exit = os.exit, remove = os.remove,
            rename = os.rename, loadlib = package.loadlib, registry = debug.getregistry,
            required_io = pcall(require, "io"), ffi = pcall(require, "ffi"),
            required_debug = pcall(require, "debug"), buffer = pcall(require, "string.buffer"),
            bytecode = load(string.dump(function() end)), clock = os.clock,
        }) do
            found[#found + 1] = present and name or nil
        end
        return { [topic] = 0 }, { v = string.format(("%s"):rep(#found, " "), unpack(found)) }""")
    stream.ship(stream.insert())

    assert [row["v"] for row in stream.rows("t")] == ["clock"]
