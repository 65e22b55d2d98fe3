"""A slot on the test's own database."""

import os
from collections.abc import Iterator

import pytest

pytest.register_assert_rewrite("e2e.plugin.original", "e2e.plugin.wire")

from e2e.plugin.reader import Slot  # noqa: E402
from rig.database import Database  # noqa: E402

# `make test-sanitizers` has the servers, but not this process, load the sanitizers' runtime.
if runtime := os.environ.get("SERVER_PRELOAD"):
    os.environ["LD_PRELOAD"] = runtime


@pytest.fixture
def slot(db: Database) -> Iterator[Slot]:
    """The database has the table t, and not the extension."""
    db.sql("CREATE TABLE t (id bigint PRIMARY KEY, v text)")
    created = Slot(db)
    yield created
    created.release()
