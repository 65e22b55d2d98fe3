"""`pgsluice check` lists everything at once, its fixes work, and it changes nothing."""

import re

import pytest

from rig.operator import command
from rig.pipeline import Pipeline
from rig.ports import HOST, free_port
from rig.shipper import ExitCode


def findings(result, label):
    """Each with its fix."""
    return re.findall(rf"^  {label} +(.*(?:\n +fix: .*)?)", result.stdout, re.M)


def assert_each_found_once(found, *wanted):
    assert [words for words in wanted if sum(words in each for each in found) != 1] == [], found
    assert len(found) == len(wanted), found


def run_fixes(db, result):
    for sql in re.findall(r"[Rr]un ((?:ALTER|GRANT|CREATE) [^;]*);", result.stdout):
        db.sql(sql)


def test_every_fault_is_listed_and_its_fix_works(new_postgres, sandbox, name, kafka):
    server = new_postgres({"wal_level": "replica", "synchronous_standby_names": "*"})
    db = server.database()
    db.sql("SET synchronous_commit = local")
    db.sql("""CREATE ROLE cdc LOGIN; CREATE SCHEMA "My Schema";
              CREATE TABLE "My Schema"."a""b" (id int PRIMARY KEY);
              CREATE TABLE keyless (v text); CREATE TABLE hidden (id int PRIMARY KEY, secret text);
              ALTER TABLE hidden ENABLE ROW LEVEL SECURITY;
              GRANT SELECT ON keyless TO cdc; GRANT SELECT (id) ON hidden TO cdc""")
    redis = sandbox.redis("--appendonly", "no", "--maxmemory-policy", "allkeys-lru")
    pipeline = Pipeline(sandbox, name, db, kafka, redis)
    kafka.create_topic(pipeline.topic("keyless"), 1, {"cleanup.policy": "compact"})
    pipeline.configure(
        {
            "db.user": "cdc",
            "snapshot.mode": "initial",
            "tables.include": ["public.*", "My Schema.*", "typo.*"],
            "tables.exclude_columns": ["public.hidden.secret", "public.t.x", "public.t.y"],
            "kafka.max_created_topics": 1,
            "http.listen": "9387",
        }
    )
    result = command(pipeline.shipper, "check")

    assert result.returncode == ExitCode.CONFIGURATION
    assert_each_found_once(
        findings(result, "problem"),
        *("wal_level = logical", "synchronous_standby_names", "ALTER ROLE cdc REPLICATION"),
        *("public.t.x", "public.t.y", "GRANT USAGE", "GRANT SELECT", "BYPASSRLS"),
        *("cleanup.policy=delete", "max_created_topics = 2", "HOST:PORT"),
    )
    assert_each_found_once(
        findings(result, "warning"),
        *("max_slot_wal_keep_size", "typo.*", "REPLICA IDENTITY FULL", "appendonly", "noeviction"),
    )

    run_fixes(db, result)
    server.settings["synchronous_standby_names"] = ""
    server.stop()
    server.start()
    kafka.alter_topic(pipeline.topic("keyless"), {"cleanup.policy": "delete"})
    pipeline.configure({"kafka.max_created_topics": None, "http.listen": None})
    pipeline.configure({"tables.exclude_columns": ["public.hidden.secret"]})
    topics = kafka.topics()
    result = command(pipeline.shipper, "check")

    assert result.returncode == 0, result.stdout
    assert_each_found_once(findings(result, "warning"), "typo.*", "appendonly", "noeviction")
    assert db.sql("SELECT 1 FROM pg_replication_slots UNION ALL SELECT 1 FROM pg_publication") == []
    assert (kafka.topics(), redis.client().keys()) == (topics, [])
    pipeline.start()
    pipeline.shipper.wait_for(lambda: "all copies are done" in pipeline.shipper.log(), "the copies")
    db.close()


@pytest.mark.usefixtures("table_t")
def test_pgoutput_gets_its_publication_only_once_that_is_harmless(pipeline, db, name):
    db.sql(
        f"CREATE ROLE {name} LOGIN REPLICATION; CREATE TABLE a (v text); CREATE TABLE b (v text)"
    )
    pipeline.configure({"db.user": name, "slot.plugin": "pgoutput"})
    first = command(pipeline.shipper, "check")

    assert_each_found_once(findings(first, "problem"), '"a" REPLICA', '"b" REPLICA', "3 table(s)")
    assert "CREATE PUBLICATION" not in first.stdout
    db.sql("ALTER TABLE a REPLICA IDENTITY FULL; ALTER TABLE b REPLICA IDENTITY FULL")
    db.sql(re.search(r"CREATE PUBLICATION.*;", command(pipeline.shipper, "check").stdout)[0])
    assert command(pipeline.shipper, "check").returncode == 0
    pipeline.start()
    pipeline.ship("INSERT INTO t VALUES (1, 'a')")
    assert pipeline.rows("t") == [{"id": 1, "v": "a"}]


@pytest.mark.usefixtures("table_t")
def test_a_missing_plugin_is_a_problem_only_if_it_was_asked_for(pipeline, db):
    db.sql(f"ALTER DATABASE {db.name} SET dynamic_library_path = '/nonexistent'")
    assert_each_found_once(findings(command(pipeline.shipper, "check"), "problem"), "Install")

    pipeline.configure({"slot.plugin": "auto"})
    assert "pgoutput will be used" in command(pipeline.shipper, "check").stdout


def test_the_allow_list_keeps_its_entries(postgres, new_postgres, sandbox, name, kafka):
    if not postgres.installation.has_plugin_allow_list:
        pytest.skip("this PostgreSQL has no output_plugin_libraries")
    with new_postgres({"output_plugin_libraries": "pgoutput, wal2json"}).database() as db:
        shipper = Pipeline(sandbox, name, db, kafka, None).shipper
        result = command(shipper, "check")
        assert_each_found_once(findings(result, "problem"), "'pgoutput', 'wal2json', 'pgsluice'")
        run_fixes(db, result)
        db.sql("SELECT pg_reload_conf()")
        assert command(shipper, "check").returncode == 0


@pytest.mark.usefixtures("table_t")
def test_the_script_the_options_and_a_silent_server_are_named(pipeline):
    pipeline.configure(
        {
            "script.body": "error('broken at the top')",
            "slot.options": {"max-row-size": "huge"},
            "redis.port": free_port(),
        }
    )
    result = command(pipeline.shipper, "check")

    assert_each_found_once(
        findings(result, "problem"), "broken at the top", "max-row-size", f"Redis at {HOST}"
    )


@pytest.mark.usefixtures("table_t")
def test_a_gap_is_found_and_a_running_shipper_left_alone(either_mode, db):
    either_mode.start()
    with db.connect() as other, other.transaction():
        other.execute("INSERT INTO t VALUES (1, 'an open transaction')")
        assert command(either_mode.shipper, "check").returncode == 0
    either_mode.ship("INSERT INTO t VALUES (2, 'b')")
    either_mode.stop()
    assert either_mode.shipper.warnings() == []
    assert "it matches the slot" in command(either_mode.shipper, "check").stdout

    db.sql("SELECT pg_drop_replication_slot(%s)", either_mode.name)
    result = command(either_mode.shipper, "check")
    assert result.returncode == ExitCode.POSSIBLE_GAP
    assert_each_found_once(findings(result, "problem"), "adopt --accept-gap")
