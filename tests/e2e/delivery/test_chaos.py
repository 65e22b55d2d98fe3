"""A short `make chaos`."""

import pytest

from chaos.run import run_chaos
from e2e.delivery.marks import slow
from rig.audited_pipeline import AuditedPipeline


@pytest.fixture
def chaos(stream_from, new_postgres, kafka_proxy):
    server = new_postgres()
    return lambda faults: run_chaos(stream_from(server), server, kafka_proxy, faults, seed=1)


def test_random_faults_lose_repeat_and_reorder_nothing(chaos):
    audit = chaos(faults=8)
    assert audit.expected > 1000
    assert audit.faults == 0, audit


@slow
@pytest.mark.parametrize("store", ["transactions"], indirect=True)
def test_the_run_finds_the_repeats_that_a_consumer_of_aborted_records_gets(chaos, monkeypatch):
    monkeypatch.setattr(AuditedPipeline, "isolation", "read_uncommitted")
    assert chaos(faults=25).repeated > 0
