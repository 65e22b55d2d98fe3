"""What the tests of the operator's commands and pages share."""

import pytest

from rig.database import Database


@pytest.fixture
def table_t(db: Database) -> None:
    db.sql("CREATE TABLE t (id bigint PRIMARY KEY, v text)")
