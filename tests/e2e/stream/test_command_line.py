"""Commands, and the places that settings come from."""

import re

import pytest

from rig.shipper import ExitCode


@pytest.fixture
def run_with(sandbox):
    def run(*arguments):
        shipper = sandbox.shipper({})
        shipper.arguments = list(arguments)
        shipper.spawn()
        return shipper.wait(), shipper.log()

    return run


def test_help_lists_the_commands(run_with):
    code, output = run_with("--help")

    assert code == ExitCode.CLEAN
    assert {"run", "adopt", "skip"} <= set(output.split())
    assert "--config" in output


def test_version_is_printed(run_with):
    code, output = run_with("--version")

    assert code == ExitCode.CLEAN
    assert re.match(r"pgsluice \d+\.\d+\.\d+", output)


@pytest.mark.parametrize(
    ("arguments", "word"),
    [(["rnu"], "rnu"), (["run", "--confg", "x"], "--confg"), (["--config", "no.toml"], "no.toml")],
)
def test_bad_arguments_are_named(run_with, arguments, word):
    code, output = run_with(*arguments)

    assert code == ExitCode.CONFIGURATION
    assert word in output


@pytest.mark.usefixtures("table_t")
@pytest.mark.parametrize("words", [["-config"], ["--config"], ["run", "-config"]], ids=" ".join)
def test_run_is_the_default_command_and_one_dash_will_do(pipeline, words):
    pipeline.shipper.arguments = [*words, str(pipeline.shipper.config_path)]
    pipeline.start()
    pipeline.ship("INSERT INTO t VALUES (1, 'a')")

    assert pipeline.rows("t") == [{"id": 1, "v": "a"}]


@pytest.mark.usefixtures("table_t")
def test_included_file_supplies_settings(pipeline, db):
    secrets = pipeline.shipper.directory / "private" / "secrets.toml"
    secrets.parent.mkdir()
    secrets.write_text(f'[db]\ndbname = "{db.name}"\n')
    pipeline.start({"include": ["private/secrets.toml"], "db.dbname": None})
    pipeline.ship("INSERT INTO t VALUES (1, 'a')")

    assert pipeline.rows("t") == [{"id": 1, "v": "a"}]


@pytest.mark.usefixtures("table_t")
@pytest.mark.parametrize("prefix", ["PGSLUICE", "GBZ"])
def test_environment_overrides_the_file(pipeline, db, prefix):
    pipeline.shipper.variables = {
        f"{prefix}_DB_DBNAME": db.name,
        f"{prefix}_OUTPUT_ENVELOPE": "flat",
    }
    pipeline.start({"db.dbname": "elsewhere"})
    pipeline.ship("INSERT INTO t VALUES (1, 'a')")

    assert [record.value["__op"] for record in pipeline.records("t")] == ["c"]


@pytest.mark.usefixtures("table_t")
@pytest.mark.parametrize("way", ["url", "variables", "service file"])
def test_libpqs_ways_to_name_a_server_work(pipeline, postgres, db, way):
    pipeline.configure(dict.fromkeys(["db.host", "db.port", "db.user", "db.dbname"]))
    if way == "url":
        pipeline.configure({"db.url": f"postgresql://postgres@127.0.0.1:{db.port}/{db.name}"})
    elif way == "variables":
        pipeline.shipper.variables = postgres.client_environment() | {"PGDATABASE": db.name}
    else:
        services = pipeline.shipper.directory / "services"
        services.write_text("\n".join(["[shop]", *db.conninfo.split(), ""]))
        pipeline.shipper.variables = {"PGSERVICEFILE": str(services), "PGSERVICE": "shop"}
    pipeline.start()
    pipeline.ship("INSERT INTO t VALUES (1, 'a')")

    assert pipeline.rows("t") == [{"id": 1, "v": "a"}]


@pytest.mark.usefixtures("table_t")
def test_kafka_options_reach_the_producer(pipeline):
    pipeline.start({"kafka.options": {"message.max.bytes": 10_000}})
    stop = pipeline.stop_at("INSERT INTO t VALUES (1, repeat('x', 20000))")

    # The message gives the limit less Kafka's own framing.
    assert 9_800 < int(re.search(r"room for (\d+)", stop.message)[1]) <= 10_000
    assert "message.max.bytes" in stop.message
