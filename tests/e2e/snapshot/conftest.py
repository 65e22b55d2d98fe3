"""Pipelines that copy, and tables for them."""

import pytest

from e2e.snapshot.ways import ways
from rig.copying_pipeline import PACED_ROWS, CopyingPipeline


@pytest.fixture(params=ways("pgsluice-redis"))
def way(request):
    return request.param


@pytest.fixture
def copier(way, name, db, kafka, redis, sandbox):
    """Not yet started."""
    plugin, mode = way.split("-")
    return CopyingPipeline(sandbox, name, db, kafka, redis if mode == "redis" else None, plugin)


@pytest.fixture
def table_t(db):
    """Has the even keys from 2 up. Every tenth row has a body that is stored out of line."""
    db.sql(f"""
        CREATE TABLE t (id bigint PRIMARY KEY, version int NOT NULL DEFAULT 0, body text);
        ALTER TABLE t ALTER body SET STORAGE EXTERNAL;
        INSERT INTO t SELECT 2 * g, 0, repeat(md5(g::text), CASE g % 10 WHEN 0 THEN 100 ELSE 1 END)
          FROM generate_series(1, {PACED_ROWS}) g""")


@pytest.fixture
def table_k(db):
    """Has no key, and each row twice."""
    db.sql(f"""
        CREATE TABLE k (a int, b text);
        ALTER TABLE k REPLICA IDENTITY FULL;
        INSERT INTO k SELECT g / 2, 'old' FROM generate_series(0, {PACED_ROWS - 1}) g""")


@pytest.fixture
def reader(db, name, way):
    """A role with REPLICATION and no other right. For pgoutput, the DBA has made a publication."""
    db.sql(f"CREATE ROLE {name} LOGIN REPLICATION")
    if way.startswith("pgoutput"):
        db.sql(f"CREATE PUBLICATION {name} FOR ALL TABLES WITH (publish_via_partition_root)")
    return name
