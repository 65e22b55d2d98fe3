"""Bad settings get one clear message, their exit code, and leave the slot where it was."""

import pytest

from rig.pipeline import Pipeline
from rig.postgres import PASSWORD_ROLE
from rig.shipper import ExitCode


def with_a_row_pending(pipeline):
    pipeline.db.sql("CREATE TABLE t (id int PRIMARY KEY)")
    pipeline.start()
    pipeline.stop()
    pipeline.db.sql("INSERT INTO t VALUES (1)")
    return pipeline


def assert_delivers_the_pending_row(pipeline, settings=None):
    pipeline.start(settings)
    pipeline.ship()
    assert pipeline.rows("t") == [{"id": 1}]


@pytest.fixture
def pending(pipeline):
    return with_a_row_pending(pipeline)


@pytest.fixture
def role(postgres, name):
    """A role with REPLICATION and nothing more, whose password is "right"."""
    with postgres.database() as maintenance:
        maintenance.sql(f"CREATE ROLE {PASSWORD_ROLE}")
        maintenance.sql(f"CREATE ROLE {name} LOGIN REPLICATION PASSWORD 'right'")
        maintenance.sql(f"GRANT {PASSWORD_ROLE} TO {name}")
        yield name
        maintenance.sql(f"DROP ROLE {name}, {PASSWORD_ROLE}")


@pytest.fixture
def on_private_postgres(sandbox, new_postgres, name, kafka, redis):
    def make(settings=None):
        server = new_postgres(settings)
        return server, Pipeline(sandbox, name, server.create_database(name), kafka, redis)

    return make


def test_unknown_key_is_named_with_file_line_and_the_nearest_valid_one(pending):
    message = pending.refusal(ExitCode.CONFIGURATION, {"kafka.partitoner": "murmur2"})

    config = pending.shipper.config_path
    line = config.read_text().splitlines().index('partitoner = "murmur2"') + 1
    assert f"{config}:{line}:" in message
    assert "kafka.partitioner" in message
    assert_delivers_the_pending_row(pending, {"kafka.partitoner": None})


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"kafka.partitioner": "crc32"}, ["kafka.partitioner", "crc32", "murmur2"]),
        ({"kafka.topic_prefix": None}, ["kafka.topic_prefix"]),
        ({"tables.include": None}, ["tables.include"]),
        ({"syncstatus": "yes"}, ["syncstatus", "true"]),
        ({"kafka.options": {"acks": 1}}, ["acks"]),
        ({"kafka.options": {"lingr.ms": 1}}, ["lingr.ms"]),
        ({"slot.options": {"no-such-option": "on"}}, ["no-such-option"]),
        ({"db.dbname": "no_such_database"}, ["no_such_database"]),
    ],
    ids=str,
)
def test_bad_setting_is_named(pending, settings, words):
    message = pending.refusal(ExitCode.CONFIGURATION, settings)

    for word in words:
        assert word in message


@pytest.mark.parametrize("password", ["hunter2", None], ids=["wrong", "absent"])
def test_bad_password_is_refused_and_not_printed(role, pending, password):
    message = pending.refusal(ExitCode.CONFIGURATION, {"db.user": role, "db.password": password})

    assert "db.password" in message
    assert "hunter2" not in pending.shipper.log()
    assert_delivers_the_pending_row(pending, {"db.password": "right"})


def test_password_file_is_used(role, pending):
    passwords = pending.shipper.directory / "pgpass"
    passwords.write_text(f"*:*:*:{role}:right\n")
    passwords.chmod(0o600)
    pending.shipper.variables = {"PGPASSFILE": str(passwords)}

    assert_delivers_the_pending_row(pending, {"db.user": role})


def test_role_without_replication_is_told_the_fix(role, pending):
    pending.db.sql(f"ALTER ROLE {role} NOREPLICATION")
    message = pending.refusal(ExitCode.CONFIGURATION, {"db.user": role, "db.password": "right"})

    assert "REPLICATION" in message


def test_wrong_redis_password_is_refused(sandbox, name, db, kafka):
    pipeline = Pipeline(sandbox, name, db, kafka, sandbox.redis("--requirepass", "right"))
    pipeline.configure({"redis.password": "right"})
    with_a_row_pending(pipeline)
    message = pipeline.refusal(ExitCode.CONFIGURATION, {"redis.password": "hunter2"})

    assert "redis.password" in message
    assert "hunter2" not in pipeline.shipper.log()
    assert_delivers_the_pending_row(pipeline, {"redis.password": "right"})


def test_wal_level_must_be_logical(on_private_postgres):
    server, pipeline = on_private_postgres({"wal_level": "replica"})
    message = pipeline.refusal(ExitCode.CONFIGURATION)

    for word in ("wal_level", "logical", "restart"):
        assert word in message.lower()

    server.stop()
    server.settings["wal_level"] = "logical"
    server.start()
    assert_delivers_the_pending_row(with_a_row_pending(pipeline))


def test_missing_plugin_is_told_how_to_install_it(on_private_postgres):
    _, pipeline = on_private_postgres({"dynamic_library_path": "/nonexistent"})
    message = pipeline.refusal(ExitCode.CONFIGURATION)

    assert "pgsluice" in message
    assert "install" in message.lower()


def test_plugin_that_is_not_allowed_is_told_the_setting(on_private_postgres, postgres):
    if not postgres.installation.has_plugin_allow_list:
        pytest.skip("this PostgreSQL has no output_plugin_libraries")
    server, pipeline = on_private_postgres()

    def allow(plugins):
        server.stop()
        server.settings["output_plugin_libraries"] = plugins
        server.start()

    allow("pgoutput")
    assert "output_plugin_libraries" in pipeline.refusal(ExitCode.CONFIGURATION)

    # A minor upgrade brings the list to slots that already exist.
    allow("pgoutput, pgsluice")
    with_a_row_pending(pipeline)
    allow("pgoutput")
    assert "output_plugin_libraries" in pipeline.refusal(ExitCode.CONFIGURATION)

    allow("pgoutput, pgsluice")
    assert_delivers_the_pending_row(pipeline)


def test_shipper_refuses_to_become_a_synchronous_standby(on_private_postgres):
    settings = {"synchronous_standby_names": "*", "synchronous_commit": "local"}
    _, pipeline = on_private_postgres(settings)

    assert "synchronous_standby_names" in pipeline.refusal(ExitCode.CONFIGURATION)
