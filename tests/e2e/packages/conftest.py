"""A fresh clone of the last commit, and the packages that make builds in it."""

import pytest

from rig import paths
from rig.process import run_tool


@pytest.fixture(scope="session")
def make(shared_sandbox):
    """Runs make in the clone, and returns the clone's path."""
    clone = shared_sandbox.directory / "clone"
    run_tool(["git", "clone", "--quiet", paths.CHECKOUT.as_uri(), clone])

    def run(*arguments):
        run_tool(["env", "-u", "BUILD", "-u", "MAKEFLAGS", "make", "-C", clone, *arguments])
        return clone

    return run


@pytest.fixture(scope="session")
def major():
    return run_tool([paths.PG_CONFIG, "--version"]).split()[1].split(".")[0]
