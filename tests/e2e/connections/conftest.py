"""Certificates, and a row that shows whether a connection works."""

import itertools

import pytest

from rig.certificates import Authority


@pytest.fixture(scope="session")
def authority(shared_sandbox):
    return Authority(shared_sandbox.directory / "authority")


@pytest.fixture(scope="session")
def stranger(shared_sandbox):
    """An authority that no server trusts, and that has signed no server's certificate."""
    return Authority(shared_sandbox.directory / "stranger")


@pytest.fixture
def assert_ships():
    """Runs a shipper with the settings until it has delivered one more row."""
    ids = itertools.count(1)

    def check(pipeline, settings=None):
        pipeline.db.sql("CREATE TABLE IF NOT EXISTS t (id int PRIMARY KEY)")
        pipeline.start(settings)
        last = next(ids)
        pipeline.ship(f"INSERT INTO t VALUES ({last})")
        pipeline.stop()
        assert pipeline.rows("t") == [{"id": n} for n in range(1, last + 1)]

    return check
