"""The manual follows the code."""

import re

from e2e.plugin.wire import Batch, RowMessage
from rig import paths

DBA_PAGE = (paths.CHECKOUT / "docs/dba.md").read_text()
WIRE_PAGE = (paths.CHECKOUT / "docs/wire.md").read_text()


def as_cell(default):
    return f"`{default}`" if default else "none"


def test_the_table_of_options_is_the_plugins_own(db):
    db.sql("CREATE EXTENSION pgsluice")
    expected = []
    for name, values, row, batch, _, description in db.sql(
        "SELECT * FROM pgsluice.option_definitions()"
    ):
        default = as_cell(row) if row == batch else f"row: {as_cell(row)}; batch: {as_cell(batch)}"
        expected.append(f"| `{name}` | {values} | {default} | {description} |")
    [table] = re.findall(r"^\| Option \|.*\n.*\n((?:\|.*\n)+)", DBA_PAGE, re.MULTILINE)
    assert table.splitlines() == expected


def test_every_function_and_view_for_users_is_described(db):
    db.sql("CREATE EXTENSION pgsluice")
    names = db.sql("""SELECT proname FROM pg_proc
                      WHERE pronamespace = 'pgsluice'::regnamespace
                        AND obj_description(oid, 'pg_proc') <> 'internal'
                      UNION SELECT viewname FROM pg_views WHERE schemaname = 'pgsluice'""")
    assert len(names) >= 10
    assert [name for (name,) in names if f"pgsluice.{name}" not in DBA_PAGE] == []


def test_every_field_of_the_wire_is_described():
    messages = RowMessage.DESCRIPTOR.file.message_types_by_name.values()
    assert Batch.DESCRIPTOR in messages
    fields = {field.name for message in messages for field in message.fields}
    assert sorted(name for name in fields if f"`{name}`" not in WIRE_PAGE) == []
