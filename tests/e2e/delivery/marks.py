"""Marks that keep the quick run short."""

import pytest

slow = pytest.mark.slow

redis_only = pytest.mark.parametrize("store", ["redis"], indirect=True)

# For behaviour that the two modes reach by the same code.
transactions_are_slow = pytest.mark.parametrize(
    "store", ["redis", pytest.param("transactions", marks=slow)], indirect=True
)
