"""How the fields that a script returns change a record."""

from decimal import Decimal

import pytest

pytestmark = pytest.mark.usefixtures("table_t")


@pytest.mark.parametrize("envelope", ["debezium", "flat"])
def test_fields_are_added_overwritten_removed_and_set_to_null(pipeline, envelope):
    pipeline.db.sql("ALTER TABLE t ADD card text, ADD phone text")
    pipeline.start_script(
        r"""return { [topic] = 0 }, { v = "new \"v\"", card = REMOVE, phone = NULL,
              count = 3, share = 0.25, ok = true, absent = REMOVE }""",
        {"output.envelope": envelope},
    )
    pipeline.ship("INSERT INTO t VALUES (1, 'old', '4111', '555')")

    added = {"count": 3, "share": Decimal("0.25"), "ok": True}
    assert pipeline.rows("t") == [{"id": 1, "v": 'new "v"', "phone": None, **added}]


def test_original_of_a_changed_field_appears_nowhere(pipeline):
    pipeline.db.sql("""
        CREATE TABLE users (email text PRIMARY KEY, card text, phone text, n int);
        ALTER TABLE users REPLICA IDENTITY FULL""")
    pipeline.start_script("""
        return { [topic] = 0 }, { email = Crc32(fields.email), card = REMOVE, phone = "***" }""")
    pipeline.ship(
        "INSERT INTO users VALUES ('secret a', 'secret b', 'secret c', 1)",
        "UPDATE users SET card = 'secret d', phone = 'secret e', n = 2",
        "UPDATE users SET email = 'secret f'",
        "DELETE FROM users",
    )

    records = pipeline.records("t")
    assert len(records) == 7
    assert "secret" not in repr(records)
    assert records[1].value["before"]["n"] == 1


def test_overwritten_key_field_changes_the_key_of_every_record(pipeline):
    pipeline.start_script("""return { [topic] = 0 }, { id = "order-" .. fields.id }""")
    pipeline.ship("INSERT INTO t VALUES (1, 'a')", "UPDATE t SET v = 'b'", "DELETE FROM t")

    assert [record.key for record in pipeline.records("t")] == [{"id": "order-1"}] * 4
    assert [row["id"] for row in pipeline.rows("t")] == ["order-1"] * 3


def test_untouched_fields_never_pass_through_a_lua_number(pipeline):
    pipeline.db.sql("ALTER TABLE t ADD amount numeric, ADD document jsonb")
    pipeline.start_script("""
        local read = fields.id and fields.amount and fields.document
        return { [topic] = 0 }, { v = type(read) }""")
    digits = "0.10000000000000000000001"
    pipeline.ship(f"INSERT INTO t VALUES ({2**53 + 1}, NULL, {digits}, '[{digits}]')")

    assert pipeline.rows("t") == [
        {"id": 2**53 + 1, "v": "string", "amount": digits, "document": [Decimal(digits)]}
    ]
