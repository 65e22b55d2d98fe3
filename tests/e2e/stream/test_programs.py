"""The demo and the benchmark run to their end and leave nothing behind."""

import os
import subprocess
import sys

import psutil
import pytest

from rig import paths


@pytest.fixture
def run_module(sandbox):
    def run(*arguments):
        scratch = sandbox.directory
        result = subprocess.run(
            [sys.executable, "-m", *arguments],
            cwd=paths.CHECKOUT / "tests",
            env=os.environ | {"TMPDIR": str(scratch)},
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0, result.stderr
        assert list(scratch.iterdir()) == []
        directories = (process.info["cwd"] or "" for process in psutil.process_iter(["cwd"]))
        assert not [each for each in directories if each.startswith(str(scratch))]
        return result.stdout

    return run


def test_demo_shows_rows_arriving(run_module):
    output = run_module("demo")

    assert '-> shop.public.orders  key {"id": 1001}  op "u"' in output
    assert '-> shop.public.customers  key {"id": 2}  tombstone' in output


@pytest.mark.slow
def test_benchmark_measures_each_contestant(run_module):
    output = run_module("bench", "--scale=0.2", "--workloads=orders")

    for contestant in ("debezium", "redis", "transactions"):
        assert output.count(f"\n| {contestant} ") == 4
    for task in ("Draining `orders`,", "Draining `orders` from pgoutput", "Copying `orders`"):
        assert task in output
    for row in ("pgsluice, batch protocol", "the server alone", "a bare producer"):
        assert f"| {row} " in output
