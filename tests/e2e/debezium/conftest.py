"""A schema registry, and a shipper that writes Debezium's values."""

from collections.abc import Iterator

import pytest

from rig.pipeline import Pipeline
from rig.registry import Registry


@pytest.fixture
def pipeline(pipeline: Pipeline) -> Pipeline:
    pipeline.configure({"output.values": "debezium"})
    return pipeline


@pytest.fixture
def registry() -> Iterator[Registry]:
    with Registry() as server:
        yield server
