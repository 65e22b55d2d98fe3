"""`pgsluice status` with no HTTP, and `pgsluice drop`."""

import re

import pytest

from rig.operator import command, status
from rig.pipeline import Pipeline
from rig.shipper import ExitCode

pytestmark = pytest.mark.usefixtures("table_t")


def test_status_follows_a_stream_through_its_life(pipeline, db, sandbox):
    shipper = pipeline.shipper
    assert (status(shipper)["state"], status(shipper)["lag_bytes"]) == ("stopped", None)

    db.sql("INSERT INTO t SELECT generate_series(1, 1000); ANALYZE t")
    pipeline.start_script(
        "if fields.id == 0 then error('refused') end return {[topic] = -1}",
        {"snapshot.mode": "initial", "snapshot.max_rows_per_second": 20},
    )
    shipper.wait_for(
        lambda: (status(shipper)["snapshot"]["current"] or {}).get("rows"), "some copied rows"
    )
    text = command(shipper, "status").stdout
    assert re.search(r"^state +streaming", text, re.M)
    assert re.search(r"1 table\(s\) left; public.t is at [1-9]\d* rows of about 1000$", text, re.M)
    assert status(sandbox.shipper(shipper.settings))["state"] == "elsewhere"

    stop = pipeline.stop_at("INSERT INTO t VALUES (0)")
    db.sql("INSERT INTO t SELECT generate_series(1001, 3000)")
    stopped = status(shipper)
    assert (stopped["state"], stopped["healthy"]) == ("stopped", False)
    assert f"pgsluice skip {stop.position}" in stopped["last_error"]["message"]
    assert stopped["retained_wal_bytes"] >= stopped["lag_bytes"] > 100_000
    assert stopped["snapshot"]["current"]["rows"] > 0


def test_drop_asks_and_then_leaves_a_clean_slate(either_mode, db, kafka):
    pipeline, shipper, redis = either_mode, either_mode.shipper, either_mode.redis

    def remains():
        return [
            pipeline.confirmed_lsn() is not None,
            db.sql("SELECT 1 FROM pg_publication") != [],
            f"__pgsluice.{pipeline.name}.{pipeline.name}" in kafka.topics(),
            *([redis.client().keys(f"*:{pipeline.name}") != []] if redis else []),
        ]

    pipeline.start({"slot.plugin": "pgoutput"})
    pipeline.ship("INSERT INTO t VALUES (1, 'a')")
    assert "is in use" in command(shipper, "drop", "--yes").stderr
    pipeline.stop()
    db.sql("CREATE TABLE later (id int PRIMARY KEY)")
    assert status(shipper)["lag_seconds"] > 0
    for answer in ("", "no\n"):
        declined = command(shipper, "drop", stdin=answer)
        assert declined.returncode == ExitCode.FAILURE
        assert declined.stdout.count("\n  the ") == len(remains())
    assert all(remains())

    assert command(shipper, "drop", stdin="y\n").returncode == 0
    assert not any(remains())
    assert "nothing to drop" in command(shipper, "drop").stdout
    pipeline.start()
    pipeline.ship("INSERT INTO t VALUES (2, 'b')")
    assert [row["id"] for row in pipeline.rows("t")] == [1, 2]


def test_drop_spares_what_may_be_another_readers(pipeline, db, name):
    db.sql(f"CREATE PUBLICATION {name} FOR TABLE t")
    db.sql("SELECT pg_create_logical_replication_slot(%s, 'pgoutput')", name)
    pipeline.configure({"slot.plugin": "auto"})

    assert "--force" in pipeline.refusal(ExitCode.CONFIGURATION, None, "drop", "--yes")
    assert command(pipeline.shipper, "drop", "--yes", "--force").returncode == 0
    assert pipeline.confirmed_lsn() is None
    assert db.sql("SELECT pubname FROM pg_publication") == [(name,)]


def test_drop_spares_another_clusters_checkpoint(pipeline, new_postgres, sandbox, kafka, redis):
    pipeline.start()
    with new_postgres().database() as elsewhere:
        mistaken = Pipeline(sandbox, pipeline.name, elsewhere, kafka, redis)
        assert "another" in mistaken.refusal(ExitCode.CONFIGURATION, None, "drop", "--yes")
    pipeline.ship("INSERT INTO t VALUES (1, 'a')")

    assert pipeline.shipper.warnings() == []
