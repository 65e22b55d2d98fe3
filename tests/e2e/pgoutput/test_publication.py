"""The publication: the shipper's own, or one that the DBA made."""

import re
from contextlib import suppress

import pytest

from rig.shipper import ExitCode


def published(db, publication):
    tables = "SELECT tablename FROM pg_publication_tables WHERE pubname = %s ORDER BY 1"
    return [table for (table,) in db.sql(tables, publication)]


def await_published(pipeline, tables):
    pipeline.shipper.wait_for(
        lambda: published(pipeline.db, pipeline.name) == tables, f"{tables} to be published"
    )


def await_report(pipeline, *words):
    def reports():
        entries = re.findall(r"^\S+ (?:warning|error): .*(?:\n .*)*", pipeline.shipper.log(), re.M)
        return [entry for entry in entries if all(word in entry for word in words)]

    return pipeline.shipper.wait_for(reports, f"a report with {words}", timeout_s=10)


@pytest.fixture
def plain_role(pipeline, db, name):
    db.sql(f"CREATE ROLE {name} LOGIN REPLICATION; GRANT SELECT ON t TO {name}")
    pipeline.configure({"db.user": name})
    return name


def test_own_publication_follows_the_filters_from_one_start_to_the_next(pipeline, db):
    db.sql("CREATE TABLE u (id int PRIMARY KEY); CREATE TABLE keyless (id int)")
    pipeline.start({"tables.include": ["public.t"]})
    assert published(db, pipeline.name) == ["t"]
    pipeline.stop()

    pipeline.start({"tables.include": ["public.*"], "tables.exclude": ["public.t", "*.keyless"]})
    assert published(db, pipeline.name) == ["u"]
    pipeline.ship("INSERT INTO t VALUES (1); INSERT INTO u VALUES (2)")
    assert (pipeline.rows("t"), pipeline.rows("u")) == ([], [{"id": 2}])


def test_own_publication_follows_tables_that_come_and_go(pipeline, db):
    pipeline.start({"tables.include": ["public.t*"]})
    db.sql("CREATE TABLE t2 (id int PRIMARY KEY); ALTER TABLE t RENAME TO old")
    await_published(pipeline, ["t2"])
    pipeline.await_copy("t2")
    pipeline.ship("INSERT INTO old VALUES (1); INSERT INTO t2 VALUES (2)")

    assert (pipeline.rows("old"), pipeline.rows("t2")) == ([], [{"id": 2}])


def test_publication_may_start_empty_and_have_an_awkward_name(pipeline, db):
    publication = """It's "ours", all"""
    pipeline.start({"slot.publication": publication, "tables.include": ["public.later"]})
    db.sql("CREATE TABLE later (id int PRIMARY KEY)")
    pipeline.await_copy("later")
    pipeline.ship("INSERT INTO later VALUES (1)")

    assert published(db, publication) == ["later"]
    assert pipeline.rows("later") == [{"id": 1}]


def test_inheriting_table_that_is_excluded_is_not_published_with_its_parent(pipeline, db):
    db.sql("CREATE TABLE child () INHERITS (t); INSERT INTO child VALUES (1)")
    pipeline.start({"tables.exclude": ["public.child"]})

    assert db.sql("UPDATE child SET v = 'b' RETURNING v") == [("b",)]
    assert published(db, pipeline.name) == ["t"]


def test_excluding_a_column_leaves_the_applications_updates_working(pipeline, db):
    db.sql("ALTER TABLE t REPLICA IDENTITY FULL")
    pipeline.start({"tables.exclude_columns": ["public.t.v"]})
    pipeline.ship("INSERT INTO t VALUES (1, 'a')", "UPDATE t SET v = 'b'", "DELETE FROM t")

    assert pipeline.rows("t") == [{"id": 1}] * 3
    [entry] = db.sql("SELECT to_jsonb(r) FROM pg_publication_rel r")
    assert entry[0].get("prattrs") is None


def test_dbas_publication_is_used_as_it_is_and_filtered_in_the_shipper(pipeline, db):
    db.sql("CREATE TABLE u (id int PRIMARY KEY); CREATE PUBLICATION theirs FOR TABLE t, u")
    pipeline.start({"slot.publication": "theirs", "tables.exclude": ["public.u"]})
    pipeline.ship("INSERT INTO u VALUES (1); INSERT INTO t VALUES (2, 'a')")

    assert (pipeline.rows("t"), pipeline.rows("u")) == ([{"id": 2, "v": "a"}], [])
    assert db.sql("SELECT pubname FROM pg_publication") == [("theirs",)]

    db.sql("CREATE TABLE unpublished (id int PRIMARY KEY)")
    await_report(pipeline, "public.unpublished", "ALTER PUBLICATION")
    pipeline.stop()
    assert "public.unpublished" in pipeline.refusal(ExitCode.CONFIGURATION)
    assert published(db, "theirs") == ["t", "u"]


@pytest.mark.parametrize(
    ("scope", "include", "is_carried"),
    [
        ("ALL TABLES", "public.p", False),
        ("ALL TABLES", "public.leaf", True),
        ("ALL TABLES WITH (publish_via_partition_root)", "public.p", True),
        ("TABLE p", "public.leaf", True),
        ("TABLE p, leaf WITH (publish_via_partition_root)", "public.leaf", False),
        ("TABLES IN SCHEMA public WITH (publish_via_partition_root)", "public.p", True),
    ],
)
def test_dbas_publication_must_send_partitions_under_the_included_name(
    pipeline, db, scope, include, is_carried
):
    if "SCHEMA" in scope and int(db.value("SHOW server_version_num")) < 150000:
        pytest.skip("published schemas need PostgreSQL 15")
    db.sql(f"""CREATE TABLE p (id int PRIMARY KEY) PARTITION BY LIST (id);
               CREATE TABLE leaf PARTITION OF p DEFAULT; CREATE PUBLICATION theirs FOR {scope}""")
    pipeline.configure({"slot.publication": "theirs", "tables.include": [include]})

    if is_carried:
        pipeline.start()
        pipeline.ship("INSERT INTO p VALUES (1)")
        assert pipeline.rows(include.removeprefix("public.")) == [{"id": 1}]
    else:
        assert f"lacks the table {include}" in pipeline.refusal(ExitCode.CONFIGURATION)


def test_role_with_only_replication_and_select_uses_what_the_dba_made(pipeline, db, plain_role):
    db.sql(f"INSERT INTO t VALUES (1, 'a'); CREATE PUBLICATION {pipeline.name} FOR TABLE t")
    db.sql("SELECT pg_create_logical_replication_slot(%s, 'pgoutput')", pipeline.name)
    pipeline.configure({"slot.plugin": "auto", "snapshot.mode": None})
    assert pipeline.shipper.run_to_end("adopt") == ExitCode.CLEAN, pipeline.shipper.log()
    pipeline.copy()
    pipeline.ship("UPDATE t SET v = 'b'")
    pipeline.copy_again("t")

    assert [op for op, _ in pipeline.outline("t")] == ["r", "u", "r"]
    assert pipeline.shipper.warnings() == []


@pytest.mark.usefixtures("plain_role")
def test_role_that_cannot_publish_is_told_what_the_dba_must_run(pipeline):
    assert "CREATE PUBLICATION" in pipeline.refusal(ExitCode.CONFIGURATION)


@pytest.mark.parametrize(
    "narrowing",
    ["WITH (publish = 'insert')", "WHERE (id > 5)", "(id)"],
    ids=["operations", "row filter", "column list"],
)
def test_dbas_publication_that_leaves_changes_out_is_not_passed_over_in_silence(
    pipeline, db, narrowing
):
    if "WITH" not in narrowing and int(db.value("SHOW server_version_num")) < 150000:
        pytest.skip("row filters and column lists need PostgreSQL 15")
    db.sql(f"CREATE PUBLICATION theirs FOR TABLE t {narrowing}")
    pipeline.configure({"slot.publication": "theirs"})
    pipeline.shipper.spawn()

    assert await_report(pipeline, "theirs")


def test_publication_that_was_dropped_is_not_made_again_over_the_gap(pipeline, db):
    pipeline.start()
    pipeline.stop()
    db.sql(f"DROP PUBLICATION {pipeline.name}")
    db.sql("INSERT INTO t VALUES (1)")

    assert pipeline.shipper.run_to_end("run") in (ExitCode.CONFIGURATION, ExitCode.POSSIBLE_GAP)
    assert "publication" in pipeline.shipper.error()


def test_table_that_was_taken_out_of_our_publication_is_put_back_and_copied(pipeline, db):
    pipeline.copy({"snapshot.mode": None})
    db.sql(f"ALTER PUBLICATION {pipeline.name} DROP TABLE t; INSERT INTO t VALUES (1, 'missed')")
    pipeline.await_copy("t", 2)

    pipeline.assert_mirrors()


@pytest.mark.parametrize(
    ("definition", "culprit"),
    [
        ("CREATE TABLE k (a int, b int)", "k"),
        ("CREATE TABLE k (a int PRIMARY KEY DEFERRABLE, b int)", "k"),
        ("CREATE TABLE k (a int PRIMARY KEY, b int); ALTER TABLE k REPLICA IDENTITY NOTHING", "k"),
        (
            """CREATE TABLE k (a int, b int) PARTITION BY LIST (a);
               CREATE TABLE part PARTITION OF k DEFAULT; ALTER TABLE k REPLICA IDENTITY FULL""",
            "part",
        ),
    ],
    ids=["no key", "deferrable key", "identity nothing", "partition"],
)
def test_table_without_an_identity_is_refused_with_an_alter_that_works(
    pipeline, db, definition, culprit
):
    db.sql(f"{definition}; INSERT INTO k VALUES (1, 1)")
    message = pipeline.refusal(ExitCode.CONFIGURATION)
    assert db.sql("UPDATE k SET b = 2 RETURNING b") == [(2,)]

    fix = re.search(rf'ALTER TABLE \S*\b{culprit}"? REPLICA IDENTITY (FULL|DEFAULT)', message)
    assert fix, message
    db.sql(fix[0])
    pipeline.start()
    pipeline.ship("UPDATE k SET b = 3")
    assert pipeline.rows("k") == [{"a": 1, "b": 3}]


def test_generated_column_is_refused_until_it_is_excluded(pipeline, db):
    db.sql("ALTER TABLE t ADD twice bigint GENERATED ALWAYS AS (id * 2) STORED")
    assert "public.t.twice" in pipeline.refusal(ExitCode.CONFIGURATION)

    pipeline.start({"tables.exclude_columns": ["public.t.twice"]})
    pipeline.ship("INSERT INTO t VALUES (1, 'a')")
    assert pipeline.rows("t") == [{"id": 1, "v": "a"}]


def test_excluded_partition_is_refused_by_name(pipeline, db):
    db.sql("""CREATE TABLE p (id int PRIMARY KEY) PARTITION BY LIST (id);
              CREATE TABLE kept PARTITION OF p DEFAULT;
              CREATE TABLE secret PARTITION OF p FOR VALUES IN (1)""")

    message = pipeline.refusal(ExitCode.CONFIGURATION, {"tables.exclude": ["public.secret"]})
    assert "partition public.secret" in message


def test_published_table_that_loses_its_identity_is_reported_before_the_next_scan(pipeline, db):
    pipeline.start({"snapshot.scan_interval_ms": 3_600_000})
    pipeline.catch_up()
    db.sql("ALTER TABLE t DROP CONSTRAINT t_pkey")

    assert await_report(pipeline, "public.t", "ALTER TABLE", "REPLICA IDENTITY")


def test_new_table_without_an_identity_is_reported_once_and_published_when_it_has_one(pipeline, db):
    pipeline.copy({"snapshot.mode": None})
    db.sql("CREATE TABLE k AS SELECT 1 AS a")
    await_report(pipeline, "public.k", "ALTER TABLE", "REPLICA IDENTITY")
    db.sql("UPDATE k SET a = 2; CREATE TABLE u (id int PRIMARY KEY)")
    await_published(pipeline, ["t", "u"])
    assert len(await_report(pipeline, "public.k")) == 1

    db.sql("ALTER TABLE k ADD PRIMARY KEY (a)")
    pipeline.await_copy("k")
    pipeline.ship("UPDATE k SET a = 3")
    pipeline.assert_mirrors("k")


def test_row_of_a_transaction_that_was_open_when_its_table_was_published_arrives(pipeline, db):
    db.sql("CREATE TABLE u (id int PRIMARY KEY)")
    pipeline.copy({"snapshot.mode": None, "tables.include": ["public.t"]})
    pipeline.stop()
    with db.connect() as writer, writer.transaction():
        writer.execute("INSERT INTO u VALUES (1)")
        pipeline.configure({"tables.include": ["public.*"]})
        pipeline.shipper.spawn()
        # A shipper that does not wait for the writer gets its chance to miss the row.
        with suppress(TimeoutError):
            pipeline.await_log("copied public.u", timeout_s=2)
        writer.execute("INSERT INTO u VALUES (2)")
    pipeline.await_copy("u")

    pipeline.assert_mirrors("u")
