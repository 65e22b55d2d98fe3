"""Masks and configured keys."""

import hashlib

import pytest

from e2e.stream.sources import both_sources
from rig.shipper import ExitCode
from rig.topics import read_topic
from rig.waiting import wait_until


def hashed(text):
    return hashlib.sha256(f"pep:per{text}".encode()).hexdigest()


@pytest.fixture
def users(db):
    db.sql("""
        CREATE TABLE users (id int PRIMARY KEY, card text, mail varchar(10), note text, born date);
        ALTER TABLE users REPLICA IDENTITY FULL""")


@both_sources
@pytest.mark.usefixtures("users")
def test_masked_value_appears_nowhere(pipeline, db):
    db.sql("INSERT INTO users VALUES (700001, 'secret', 'secret@a', 'né secret', '1815-12-10')")
    pipeline.start_script(
        """if fields.note == "bad" then error(fields.card .. fields.mail) end
           return { [topic] = -1 }""",
        {
            "snapshot.mode": "initial",
            "columns.mask": {"public.users.card": 3},
            "columns.hash": {r"re:.*\.(id|mail)": "SHA-256:pep:per"},
            "columns.truncate": {"*.note": 3, "*.born": 4},
            "dead_letter.topic": f"{pipeline.name}.dead",
            "dead_letter.content": "row",
        },
    )
    wait_until(lambda: pipeline.records("t"), "the copied row")
    pipeline.ship(
        "UPDATE users SET id = 700002, card = NULL",
        "INSERT INTO users VALUES (700003, 'secret', 'secret@b', 'bad secret')",
        "DELETE FROM users WHERE id = 700002",
    )

    row = {"card": "***", "mail": hashed("secret@a")[:10], "note": "né ", "born": "1815"}
    ids = [hashed(number) for number in (700001, 700001, 700002, 700002)]
    assert sorted(pipeline.rows("t"), key=str) == sorted(
        ({"id": each} | row for each in ids), key=str
    )
    assert {record.key["id"] for record in pipeline.records("t")} == set(ids)
    (letter,) = read_topic(pipeline.kafka, f"{pipeline.name}.dead")
    assert letter.value["row"]["card"] == "***"
    for text in [pipeline.shipper.log(), *map(repr, [letter, *pipeline.records("t")])]:
        assert "secret" not in text
        assert not any(f"{number}" in text for number in ('":700001', '":700002', '":700003'))


def test_mask_of_a_table_holds_under_its_partitions_names(pipeline, db):
    db.sql("""
        CREATE TABLE p (id int PRIMARY KEY, card text) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF p FOR VALUES FROM (0) TO (10);
        CREATE TABLE dropped PARTITION OF p DEFAULT""")
    pipeline.start({"slot.options.partition-names": "leaf", "columns.mask": {"public.p.card": 1}})
    pipeline.ship("INSERT INTO p VALUES (1, 'secret'), (11, 'secret'); DROP TABLE dropped")
    assert pipeline.rows("low") + pipeline.rows("dropped") == [
        {"id": 1, "card": "*"},
        {"id": 11, "card": "*"},
    ]


@pytest.mark.usefixtures("users")
def test_rules_that_would_leak_merge_or_lose_rows_are_refused(pipeline, db):
    def refusal(settings):
        pipeline.configure({"columns.mask": None, "columns.truncate": None})
        return pipeline.refusal(ExitCode.CONFIGURATION, settings)

    pipeline.start()
    pipeline.stop()
    db.sql("ALTER TABLE users REPLICA IDENTITY DEFAULT; INSERT INTO users VALUES (1)")
    assert "matches no column" in refusal({"columns.mask": {"public.users.crad": 1}})
    assert "part of the key" in refusal({"columns.mask": {"public.users.id": 1}})
    assert "part of the key" in refusal({"columns.truncate": {"public.users.id": 1}})
    fix = "ALTER TABLE public.users REPLICA IDENTITY FULL"
    assert fix in refusal({"columns.key": ["public.users.mail"]})
    assert pipeline.records("users") == []


@pytest.mark.usefixtures("users")
def test_configured_key_replaces_the_tables_own(pipeline):
    pipeline.start({"columns.key": ["public.users.mail", "public.users.card"]})
    pipeline.ship(
        "INSERT INTO users VALUES (1, 'c', 'a')",
        "UPDATE users SET id = 2",
        "UPDATE users SET mail = 'b'",
    )
    old, new = {"mail": "a", "card": "c"}, {"mail": "b", "card": "c"}
    outline = pipeline.outline("users")
    assert [op for op, key in outline if key == old] == ["c", "u", "d", "tombstone"]
    assert [op for op, key in outline if key == new] == ["c"]
    assert list(outline[0][1]) == ["mail", "card"]
