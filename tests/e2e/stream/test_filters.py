"""Which tables and columns are shipped."""

import pytest

from e2e.stream.sources import both_sources, pgoutput_is_slow
from rig.shipper import ExitCode

TABLES = ["public.orders", "public.orders_2024", "public.audit", "sales.orders", "sales.log"]


@pytest.mark.parametrize(
    ("include", "exclude", "expected"),
    [
        (["public.*"], [], ["public.audit", "public.orders", "public.orders_2024"]),
        (["*.orders"], [], ["public.orders", "sales.orders"]),
        (["sales.log", "public.orders_20??"], [], ["public.orders_2024", "sales.log"]),
        ([r"re:public\.(orders|audit)", "re:log"], [], ["public.audit", "public.orders"]),
        (["*.*", "sales.log"], ["sales.*", r"re:.*_\d+"], ["public.audit", "public.orders"]),
    ],
    ids=["schema", "any schema", "list", "anchored regex", "exclude wins"],
)
@pgoutput_is_slow
def test_only_the_chosen_tables_get_topics(pipeline, db, include, exclude, expected):
    db.sql("CREATE SCHEMA sales")
    for table in TABLES:
        db.sql(f"CREATE TABLE {table} (id int PRIMARY KEY)")
    pipeline.start({"tables.include": include, "tables.exclude": exclude})
    pipeline.ship(";".join(f"INSERT INTO {table} VALUES (1)" for table in TABLES))

    prefix = f"{pipeline.name}."
    topics = sorted(topic for topic in pipeline.kafka.topics() if topic.startswith(prefix))
    assert topics == [prefix + table for table in expected]
    pipeline.stop()
    assert f"filtered={len(TABLES) - len(expected)}" in pipeline.shipper.log().split()


@both_sources
def test_excluded_column_appears_nowhere(pipeline):
    pipeline.db.sql("""
        CREATE TABLE users (id int PRIMARY KEY, password text, name text);
        ALTER TABLE users REPLICA IDENTITY FULL""")
    pipeline.start({"tables.exclude_columns": ["public.users.password"]})
    pipeline.ship(
        "INSERT INTO users VALUES (1, 'secret 1', 'Ada')",
        "UPDATE users SET password = 'secret 2'",
        "DELETE FROM users",
    )

    assert pipeline.rows("users") == [{"id": 1, "name": "Ada"}] * 3
    for record in pipeline.records("users"):
        assert "secret" not in repr(record)
        assert "password" not in repr(record)


@pytest.mark.usefixtures("table_t")
@both_sources
def test_column_exclusion_that_matches_nothing_is_refused(pipeline):
    message = pipeline.refusal(
        ExitCode.CONFIGURATION, {"tables.exclude_columns": ["public.t.pasword"]}
    )

    assert "public.t.pasword" in message


@pytest.mark.usefixtures("table_t")
@pgoutput_is_slow
def test_broken_regex_is_refused(pipeline):
    message = pipeline.refusal(ExitCode.CONFIGURATION, {"tables.include": ["re:public.(t"]})

    assert "public.(t" in message


@pytest.mark.usefixtures("table_t")
def test_pattern_may_hold_quotes_and_commas(pipeline, db):
    db.sql("""CREATE TABLE "it's, t" (id int)""")
    pipeline.start({"tables.include": ["public.it's, t"]})
    pipeline.ship("""INSERT INTO t VALUES (1); INSERT INTO "it's, t" VALUES (2)""")

    assert pipeline.rows("it_s__t") == [{"id": 2}]
    assert pipeline.rows("t") == []
