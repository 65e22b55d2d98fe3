"""The four ways to run a pipeline: two sources, and two modes of delivery.

Every test that takes `copier` runs in all four. These marks say which are part of the quick run.
"""

import pytest

WAYS = ["pgsluice-redis", "pgsluice-transactions", "pgoutput-redis", "pgoutput-transactions"]


def ways(*quick):
    return [pytest.param(way, marks=() if way in quick else pytest.mark.slow) for way in WAYS]


def _quick_in(*quick):
    return pytest.mark.parametrize("way", ways(*quick), indirect=True)


every_way = _quick_in(*WAYS)
both_sources_and_modes = _quick_in("pgsluice-redis", "pgoutput-transactions")
the_other_source_and_mode = _quick_in("pgoutput-transactions")
plugin_only = pytest.mark.parametrize("way", ways("pgsluice-redis")[:2], indirect=True)
