"""A clone, make and make install give a shipper and a plugin that need no checkout."""

import pytest

from rig import paths
from rig.installation import Installation
from rig.pipeline import Pipeline

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]


def test_installed_files_ship_a_row(make, sandbox, kafka, name, monkeypatch):
    installed = sandbox.directory / "installed"
    make()
    make("install", f"DESTDIR={installed}")
    clone = make("clean")
    assert not (clone / "build/shipper").exists()
    monkeypatch.setattr(paths, "SHIPPER", installed / "usr/local/bin/pgsluice")
    installation = Installation(sandbox.directory / "server", paths.PG_CONFIG, installed)
    db = sandbox.postgres(installation=installation).create_database(name)
    db.sql("CREATE TABLE t (id int PRIMARY KEY)")
    pipeline = Pipeline(sandbox, name, db, kafka, None)

    pipeline.start()
    pipeline.ship("INSERT INTO t VALUES (1)")

    assert pipeline.rows("t") == [{"id": 1}]
