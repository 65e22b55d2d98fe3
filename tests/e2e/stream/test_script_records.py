"""A script's own keys, values and headers in Kafka, and reloading it."""

import os
import signal

import pytest

pytestmark = pytest.mark.usefixtures("table_t")


def test_script_sets_key_value_and_headers(pipeline):
    pipeline.start_script(
        """return { [topic] = -1 }, nil, {
             key = 'k' .. fields.id,
             value = op == 2 and NULL or { id = fields.id, doc = JsonDecode(fields.v) },
             headers = { odd = fields.id % 2, none = NULL } }"""
    )
    pipeline.ship("INSERT INTO t VALUES (9007199254740993, '[1.50]')", "DELETE FROM t")

    records = pipeline.records("t")
    assert [(record.key_bytes, record.value_bytes) for record in records] == [
        (b"k9007199254740993", b'{"doc":[1.50],"id":9007199254740993}'),
        (b"k9007199254740993", None),
    ]
    assert [(r.headers["odd"], r.headers["none"]) for r in records] == [(b"1", None)] * 2


def test_sighup_reloads_the_script_unless_it_does_not_load(pipeline):
    shipper = pipeline.shipper
    script = shipper.directory / "route.lua"
    source = f"function Process() return {{ ['{pipeline.topic('t')}'] = 0 }}, {{ v = %s }} end"

    def reload(text, words):
        script.write_text(text)
        os.kill(shipper.pid, signal.SIGHUP)
        shipper.wait_for(lambda: words in shipper.log(), words)

    script.write_text(source % 1)
    pipeline.start({"script.name": str(script)})
    pipeline.ship("INSERT INTO t VALUES (1)")
    reload(source % "", "old script stays")
    pipeline.ship("INSERT INTO t VALUES (2)")
    reload(source % 2, f"reloaded {script}")
    pipeline.ship("INSERT INTO t VALUES (3)")

    assert [row["v"] for row in pipeline.rows("t")] == [1, 1, 2]
    pipeline.stop()
