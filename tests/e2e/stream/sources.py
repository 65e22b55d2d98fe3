"""Marks that run a test with pgoutput as well as with our plugin."""

import pytest

both_sources = pytest.mark.parametrize("plugin", ["pgsluice", "pgoutput"])

# For behaviour that the two sources reach by the same code.
pgoutput_is_slow = pytest.mark.parametrize(
    "plugin", ["pgsluice", pytest.param("pgoutput", marks=pytest.mark.slow)]
)
