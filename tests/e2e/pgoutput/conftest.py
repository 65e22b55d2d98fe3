"""A pipeline that reads pgoutput."""

import pytest

from rig.copying_pipeline import CopyingPipeline


@pytest.fixture
def pipeline(name, db, kafka, redis, sandbox):
    """Not yet started. Its database has an empty table t, and it copies nothing unless told to."""
    db.sql("CREATE TABLE t (id bigint PRIMARY KEY, v text)")
    pipeline = CopyingPipeline(sandbox, name, db, kafka, redis, "pgoutput")
    pipeline.configure({"snapshot.mode": "never"})
    return pipeline
