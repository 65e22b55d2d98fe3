"""Running the commands that need no server."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from rig import paths


@pytest.fixture
def pgsluice(tmp_path: Path) -> Callable[..., subprocess.CompletedProcess[str]]:
    """Runs in tmp_path, with no environment."""

    def run(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
        command = [paths.built(paths.SHIPPER, "shipper"), *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env={}, capture_output=True, text=True, timeout=60, check=False
        )

    return run
