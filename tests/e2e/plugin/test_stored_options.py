"""Options that a DBA sets in SQL."""

import subprocess

import psycopg
import pytest

from e2e.plugin.reader import BATCH, Slot
from e2e.plugin.wire import tuple_values
from rig.process import run_tool
from rig.waiting import wait_until


@pytest.fixture
def backlog(db, slot):
    """One row waits in each of t and other, from before the extension existed."""
    db.sql("INSERT INTO t VALUES (1, 'secret'); CREATE TABLE other AS SELECT 2 AS id")
    db.sql("CREATE EXTENSION pgsluice")


@pytest.mark.usefixtures("backlog")
def test_a_backlog_is_read_with_todays_options_by_any_reader(db, slot):
    slot.set_option("include-tables", "public.t")
    slot.set_option("exclude-columns", "public.t.v")
    assert slot.batches().rows() == slot.streamed_batches().rows() == [{"id": 1}]
    assert [tuple_values(message.new_tuple) for message in slot.row_messages()] == [{"id": 1}]

    db.sql("SELECT pgsluice.reset_option(%s, 'exclude-columns')", slot.name)
    assert slot.streamed_batches().rows() == [{"id": 1, "v": "secret"}]


@pytest.mark.usefixtures("backlog")
def test_an_old_snapshot_does_not_hide_a_new_exclusion(db, slot):
    db.sql("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    with db.connect() as dba:
        dba.execute("SELECT pgsluice.set_option(%s, 'exclude-tables', '*.t')", [slot.name])
    assert slot.batches().rows() == [{"id": 2}]
    db.sql("COMMIT")


@pytest.mark.usefixtures("backlog")
def test_a_readers_option_wins_except_over_an_exclusion(slot):
    slot.set_option("include-tables", "public.other")
    slot.set_option("hints", "off")
    slot.set_option("exclude-columns", "*.v")
    [change] = slot.batches(include_tables="public.t", hints="on", exclude_columns="").changes
    assert change.new == {"id": 1}
    assert None not in change.new_hints

    slot.set_option("exclude-tables", "public.t")
    assert slot.batches(include_tables="*", exclude_tables="").rows() == [{"id": 2}]
    assert slot.batches(include_tables="*", exclude_tables="*.other").rows() == []


@pytest.mark.usefixtures("backlog")
def test_options_belong_to_one_slot_and_are_never_streamed(db, slot):
    second = Slot(db, f"{db.name}_second")
    second.set_option("exclude-tables", "*")
    db.sql("INSERT INTO t VALUES (3); TRUNCATE pgsluice.stored_options")
    second.set_option("exclude-tables", "*")
    assert second.row_messages() == []
    assert [m.table for m in slot.row_messages()] == ["public.t", "public.other", "public.t"]


@pytest.mark.usefixtures("backlog")
def test_a_renamed_schema_stops_the_reader_instead_of_lifting_exclusions(db, slot):
    slot.set_option("exclude-tables", "public.t")
    db.sql("ALTER SCHEMA pgsluice RENAME TO elsewhere")
    with pytest.raises(psycopg.errors.UndefinedTable, match="give it its name back"):
        slot.stream()


def test_a_lookalike_table_sets_no_option(db, slot):
    db.sql("""CREATE SCHEMA pgsluice;
              CREATE TABLE pgsluice.stored_options (slot_name text, name text, value text)""")
    db.sql("INSERT INTO pgsluice.stored_options VALUES (%s, 'exclude-tables', '*')", slot.name)
    assert slot.batches().summary() == [("INSERT", "pgsluice.stored_options")]


@pytest.mark.usefixtures("backlog")
def test_reconnect_makes_the_reader_pick_options_up(db, slot):
    stream = slot.stream(**BATCH)
    slot.set_option("exclude-tables", "public.t")
    assert len(stream.read_to(db.wal_end()).changes) == 2
    assert db.value("SELECT pgsluice.reconnect(%s)", slot.name)
    with pytest.raises(psycopg.OperationalError):
        stream.read_until(lambda _: False)
    assert slot.streamed_batches().rows() == [{"id": 2}]


@pytest.mark.usefixtures("backlog")
def test_a_reader_that_starts_during_a_change_waits_for_it(db, slot, postgres):
    command = [postgres.program("psql"), db.conninfo, "-XAtc"]
    query = f"SELECT pg_logical_slot_peek_changes('{slot.name}', NULL, NULL, 'debug-mode', 'on')"
    with db.connect() as dba:
        dba.execute("BEGIN")
        dba.execute("SELECT pgsluice.set_option(%s, 'exclude-tables', '*.t')", [slot.name])
        with subprocess.Popen([*command, query], stdout=subprocess.PIPE, text=True) as reader:
            try:
                wait_until(lambda: db.sql("SELECT 1 FROM pg_locks WHERE NOT granted"), "the reader")
            finally:
                dba.execute("COMMIT")
            output = reader.stdout.read()
    assert "public.other" in output
    assert "secret" not in output


@pytest.mark.usefixtures("backlog")
def test_a_running_dump_does_not_block_a_change(db, slot):
    with db.connect() as dump:
        dump.execute("BEGIN; LOCK pgsluice.stored_options IN ACCESS SHARE MODE")
        db.sql("SET lock_timeout = '5s'")
        slot.set_option("exclude-tables", "*.t")
        assert slot.streamed_batches().rows() == [{"id": 2}]


@pytest.mark.usefixtures("backlog")
def test_a_dump_keeps_the_options(db, slot, postgres, tmp_path):
    slot.set_option("exclude-columns", '"public.t.a b"')
    dump, copy = tmp_path / "dump", f"{db.name}_copy"
    run_tool([postgres.program("pg_dump"), "-Fc", "-f", dump, db.conninfo])
    with postgres.create_database(copy) as restored:
        run_tool([postgres.program("pg_restore"), "-1", "-d", restored.conninfo, dump])
        options = restored.sql("SELECT * FROM pgsluice.options")
    postgres.drop_database(copy)
    assert options == [(slot.name, "exclude-columns", '"public.t.a b"', False)]


@pytest.mark.usefixtures("backlog")
def test_a_role_with_only_replication_is_bound_by_the_options(db, slot):
    slot.set_option("exclude-tables", "public.t")
    db.sql(f"CREATE ROLE {db.name} LOGIN REPLICATION")
    db.sql("REVOKE ALL ON SCHEMA pgsluice FROM PUBLIC")
    db.sql("REVOKE ALL ON pgsluice.stored_options FROM PUBLIC")
    db.sql(f"SET ROLE {db.name}")
    assert slot.batches().rows() == [{"id": 2}]


def test_a_slot_of_another_database_is_refused(db, slot, postgres):
    with postgres.create_database(f"{db.name}_other") as other:
        other.sql("CREATE EXTENSION pgsluice")
        for call in ("set_option(%s, 'hints', 'off')", "reconnect(%s)"):
            with pytest.raises(psycopg.Error, match=f'Connect to database "{db.name}"'):
                other.sql(f"SELECT pgsluice.{call}", slot.name)
    postgres.drop_database(other.name)


def test_the_view_of_slots_shows_lag_retention_and_headroom(new_postgres):
    with new_postgres({"max_slot_wal_keep_size": "256MB"}).database() as db:
        db.sql("CREATE EXTENSION pgsluice")
        slot = Slot(db)
        view = "SELECT lag_bytes, retained_bytes, headroom_bytes FROM pgsluice.slots"
        [(_, _, full_headroom)] = db.sql(view)
        db.sql("SELECT pg_logical_emit_message(true, 'p', repeat('x', 5000000))")
        [(lag, retained, headroom)] = db.sql(view)
        assert 5_000_000 < lag <= retained < 6_000_000
        assert 5_000_000 < full_headroom - headroom < 6_000_000
        slot.skip_to_end()
        assert db.sql(view)[0][0] < 10_000
