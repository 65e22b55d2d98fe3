"""Values that PostgreSQL stores out of line, and does not log while they stay the same."""

import pytest

from e2e.stream.sources import both_sources, pgoutput_is_slow

pytestmark = pytest.mark.usefixtures("table_big")

BODY = "z" * 200_000
INSERT = "INSERT INTO big VALUES (1, 0, repeat('z', 200000))"


@pytest.mark.parametrize(("envelope", "note"), [("debezium", "unchanged"), ("flat", "__unchanged")])
@pgoutput_is_slow
def test_unchanged_empty_and_null_are_three_different_things(pipeline, envelope, note):
    pipeline.start({"output.envelope": envelope})
    pipeline.ship(
        INSERT, "UPDATE big SET n = 2", "UPDATE big SET body = ''", "UPDATE big SET body = NULL"
    )

    assert pipeline.rows("big") == [
        {"id": 1, "n": 0, "body": BODY},
        {"id": 1, "n": 2},
        {"id": 1, "n": 2, "body": ""},
        {"id": 1, "n": 2, "body": None},
    ]
    notes = [record.value.get(note) for record in pipeline.records("big")]
    assert notes == [None, ["body"], None, None]


@both_sources
def test_full_identity_fills_unchanged_values_from_the_old_row(pipeline):
    pipeline.db.sql("""
        ALTER TABLE big REPLICA IDENTITY FULL, ADD list int[], ADD raw bytea;
        ALTER TABLE big ALTER list SET STORAGE EXTERNAL, ALTER raw SET STORAGE EXTERNAL""")
    pipeline.start()
    pipeline.ship(
        """INSERT INTO big VALUES
           (1, 0, repeat('z', 200000), array_fill(7, '{5000}'), repeat('abc', 5000)::bytea)""",
        "UPDATE big SET n = 2",
    )

    update = pipeline.records("big")[1].value
    large = {"body": BODY, "list": [7] * 5000, "raw": "YWJj" * 5000}
    assert update["after"] == {"id": 1, "n": 2, **large}
    assert "unchanged" not in update


@both_sources
def test_value_that_a_key_change_lacks_is_flagged(pipeline):
    pipeline.start()
    pipeline.ship(INSERT, "UPDATE big SET id = 2")

    create = pipeline.records("big")[-1].value
    assert (create["op"], create["after"]) == ("c", {"id": 2, "n": 0})
    assert create["unchanged"] == ["body"]


@both_sources
def test_rows_arrive_after_their_values_were_vacuumed_away(pipeline, db):
    pipeline.start()
    pipeline.stop()
    for statement in (INSERT, "UPDATE big SET n = 1", "DELETE FROM big", "VACUUM big"):
        db.sql(statement)
    pipeline.start()
    pipeline.ship("INSERT INTO big VALUES (2, 0, 'small')")

    assert pipeline.rows("big") == [
        {"id": 1, "n": 0, "body": BODY},
        {"id": 1, "n": 1},
        {"id": 1},
        {"id": 2, "n": 0, "body": "small"},
    ]
