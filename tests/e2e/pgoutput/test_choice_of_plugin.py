"""`slot.plugin = "auto"` takes our plugin where it can, and says which it took and why."""

import pytest

from rig import paths
from rig.installation import Installation
from rig.pipeline import Pipeline
from rig.shipper import ExitCode

AUTO = {"slot.plugin": "auto"}


def assert_streams_from(pipeline, plugin, reason):
    pipeline.start(AUTO)
    pipeline.ship("INSERT INTO t VALUES (1, 'a')")

    assert pipeline.rows("t") == [{"id": 1, "v": "a"}]
    slots = "SELECT plugin FROM pg_replication_slots WHERE slot_name = %s"
    assert pipeline.db.value(slots, pipeline.name) == plugin
    # Past the time and the level, since the reason may hold the program's name.
    entries = [line.split(" ", 2)[-1] for line in pipeline.shipper.log().splitlines()]
    assert any(plugin in entry and reason in entry for entry in entries), entries


def test_our_plugin_is_taken_where_it_is_installed_and_needs_no_publication(pipeline, db):
    assert_streams_from(pipeline, "pgsluice", "server")
    assert db.sql("SELECT * FROM pg_publication") == []


@pytest.mark.parametrize("reason", ["not installed", "not allowed"])
def test_pgoutput_is_taken_where_our_plugin_cannot_be(
    sandbox, name, kafka, redis, postgres, reason
):
    if reason == "not installed":
        bare = Installation(sandbox.directory / "bare", paths.PG_CONFIG, None)
        server = sandbox.postgres({}, bare)
    elif postgres.installation.has_plugin_allow_list:
        server = sandbox.postgres({"output_plugin_libraries": "pgoutput"}, postgres.installation)
    else:
        pytest.skip("this PostgreSQL has no output_plugin_libraries")
    with server.database() as db:
        db.sql("CREATE TABLE t (id bigint PRIMARY KEY, v text)")
        assert_streams_from(Pipeline(sandbox, name, db, kafka, redis), "pgoutput", reason)


def test_existing_slot_decides(pipeline):
    pipeline.start()
    pipeline.stop()

    assert_streams_from(pipeline, "pgoutput", "slot")


@pytest.mark.parametrize(
    ("made_with", "asked"), [("pgoutput", "pgsluice"), ("pgsluice", "pgoutput")]
)
def test_slot_of_the_other_plugin_is_refused(pipeline, made_with, asked):
    pipeline.start({"slot.plugin": made_with})
    pipeline.stop()
    message = pipeline.refusal(ExitCode.CONFIGURATION, {"slot.plugin": asked})

    assert made_with in message
    assert "slot.plugin" in message


def test_option_that_only_our_plugin_has_is_refused_by_name_before_a_slot_is_made(pipeline, db):
    message = pipeline.refusal(ExitCode.CONFIGURATION, {"slot.options": {"exclude-origins": "x"}})

    assert "exclude-origins" in message
    assert "pgoutput" in message
    assert db.sql("SELECT * FROM pg_publication") == []
