"""Tables that many of the stream's tests use."""

import pytest

from rig.database import Database


@pytest.fixture
def table_t(db: Database) -> None:
    db.sql("CREATE TABLE t (id bigint PRIMARY KEY, v text)")


@pytest.fixture
def table_big(db: Database) -> None:
    """A table whose long bodies are stored out of line."""
    db.sql("CREATE TABLE big (id int PRIMARY KEY, n int, body text)")
    db.sql("ALTER TABLE big ALTER body SET STORAGE EXTERNAL")
