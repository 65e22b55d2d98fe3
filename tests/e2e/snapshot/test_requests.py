"""`pgsluice snapshot TABLE [--where SQL]`."""

import pytest

from e2e.snapshot.ways import both_sources_and_modes, the_other_source_and_mode
from rig.copying_pipeline import PACED_ROWS
from rig.shipper import ExitCode

pytestmark = pytest.mark.usefixtures("table_t")


def refusal(copier, *arguments):
    command = copier.request(*arguments)
    assert command.wait() == ExitCode.CONFIGURATION, command.log()
    return command.error()


@both_sources_and_modes
def test_table_is_copied_again_while_the_stream_goes_on(copier, db):
    copier.copy()
    walsender = db.reader_pid(copier.name)
    copier.copy_again("t")
    copier.ship("INSERT INTO t VALUES (1)")

    assert copier.assert_mirrors().ops == {"r": 2 * PACED_ROWS, "c": 1}
    assert db.reader_pid(copier.name) == walsender


def test_request_is_accepted_while_the_stream_is_behind(copier, db):
    copier.start_script(
        "for i = 1, extra.work do PgHashBytes('x') end return { [topic] = 0 }",
        {"snapshot.mode": "never", "script.extra.work": 20_000},
    )
    db.sql("INSERT INTO t SELECT -g, 0, md5(g::text) FROM generate_series(1, 100000) g")
    copier.shipper.wait_for(lambda: copier.length("t"), "the backlog to begin")

    assert copier.request("public.t").wait() == ExitCode.CLEAN
    assert copier.length("t") < 100_000


def test_where_picks_the_rows_even_in_mode_never(copier):
    copier.start({"snapshot.mode": "never", "snapshot.max_chunk_rows": 2})
    copier.copy_again("t", "--where", "id < 7 OR id = 600 AND body NOT LIKE '%''%' -- remark")

    assert copier.outline("t") == [("r", {"id": number}) for number in (2, 4, 6, 600)]


@the_other_source_and_mode
def test_accepted_request_and_its_condition_survive_a_kill(copier):
    copier.start({"snapshot.mode": "never", "snapshot.max_rows_per_second": 10})
    assert copier.request("public.t", "--where", "id % 4 = 0").wait() == ExitCode.CLEAN
    copier.shipper.kill()
    copier.resume()

    assert [record.key["id"] for record in copier.records("t")] == list(range(4, 601, 4))


@pytest.mark.usefixtures("table_k")
def test_keyless_table_gets_a_truncate_before_it_is_copied_again(copier):
    copier.copy()
    copier.copy_again("k")

    assert [op for op, _ in copier.outline("k")] == [*"r" * PACED_ROWS, "t", *"r" * PACED_ROWS]


@pytest.mark.usefixtures("table_k")
def test_keyless_table_that_was_only_streamed_gets_a_truncate_too(copier):
    copier.start({"snapshot.mode": "never"})
    copier.ship("INSERT INTO k VALUES (-1)")
    copier.copy_again("k")

    copier.assert_mirrors("k")


@pytest.mark.usefixtures("table_k")
def test_bad_requests_are_refused_by_name_and_harm_nothing(copier, db):
    db.sql("CREATE TABLE hidden (id int PRIMARY KEY)")
    copier.start({"snapshot.mode": "never", "tables.exclude": ["public.hidden"]})

    assert "public.absent" in refusal(copier, "public.absent")
    assert "public.hidden" in refusal(copier, "public.hidden")
    assert "no_such_column" in refusal(copier, "public.t", "--where", "no_such_column = 1")
    assert "syntax" in refusal(copier, "public.t", "--where", "id >")
    assert refusal(copier, "public.t", "--where", "id = 2) OR (true")
    assert refusal(copier, "public.t", "--where", "true; DELETE FROM t")
    assert "--where" in refusal(copier, "public.k", "--where", "a = 1")
    copier.ship("INSERT INTO t VALUES (1)")
    assert copier.outline("t") == [("c", {"id": 1})]
    assert db.value("SELECT count(*) FROM t") == PACED_ROWS + 1


def test_condition_that_fails_on_a_later_row_does_not_stop_the_stream(copier):
    copier.start({"snapshot.mode": "never", "snapshot.max_chunk_rows": 10})
    command = copier.request("public.t", "--where", "1000 / (id - 300) <> 0")
    copier.shipper.wait_for(
        lambda: "division by zero" in command.log() + copier.shipper.log(), "the report"
    )
    copier.ship("INSERT INTO t VALUES (1)")

    assert copier.outline("t")[-1] == ("c", {"id": 1})
    assert "copied public.t" not in copier.shipper.log()


def test_condition_on_a_table_that_is_dropped_ends_the_copy(copier, db):
    db.sql("CREATE SCHEMA lists; CREATE TABLE lists.wanted AS SELECT id FROM t")
    copier.start({"snapshot.mode": "never", "snapshot.max_rows_per_second": 20})
    assert copier.request("public.t", "--where", "id IN (TABLE lists.wanted)").wait() == 0
    db.sql("DROP TABLE lists.wanted")
    copier.await_log("giving up the copy")

    assert "lists.wanted" in copier.shipper.warnings()[0]


def test_table_that_is_being_copied_is_refused(copier):
    copier.start_paced(settings={"snapshot.max_rows_per_second": 10})

    assert "public.t" in refusal(copier, "public.t")


def test_request_without_a_running_shipper_fails_and_is_not_kept(copier):
    copier.start({"snapshot.mode": "never"})
    copier.stop()
    command = copier.request("public.t")

    assert command.wait() != ExitCode.CLEAN
    assert "running" in command.error()
    copier.start()
    copier.ship("INSERT INTO t VALUES (1)")
    assert copier.outline("t") == [("c", {"id": 1})]


@pytest.mark.slow
def test_request_of_another_role_is_not_obeyed(copier, db):
    other = f"{copier.name}_other"
    db.sql(f"CREATE ROLE {other} LOGIN REPLICATION; GRANT SELECT ON t TO {other}")
    copier.start({"snapshot.mode": "never"})
    copier.configure({"db.user": other})

    assert "role" in refusal(copier, "public.t")
    copier.ship("INSERT INTO t VALUES (1)")
    assert copier.outline("t") == [("c", {"id": 1})]
