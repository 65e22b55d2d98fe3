"""The source of the stream's tests, and tables that many of them use."""

import pytest

from rig.database import Database
from rig.pipeline import Pipeline


@pytest.fixture
def plugin() -> str:
    """The marks in sources.py override this."""
    return "pgsluice"


@pytest.fixture
def pipeline(pipeline: Pipeline, plugin: str) -> Pipeline:
    pipeline.configure({"slot.plugin": plugin})
    return pipeline


@pytest.fixture
def either_mode(either_mode: Pipeline, plugin: str) -> Pipeline:
    either_mode.configure({"slot.plugin": plugin})
    return either_mode


@pytest.fixture
def table_t(db: Database) -> None:
    db.sql("CREATE TABLE t (id bigint PRIMARY KEY, v text)")


@pytest.fixture
def table_big(db: Database) -> None:
    """A table whose long bodies are stored out of line."""
    db.sql("CREATE TABLE big (id int PRIMARY KEY, n int, body text)")
    db.sql("ALTER TABLE big ALTER body SET STORAGE EXTERNAL")
