"""Pipelines whose servers a test may harm, and whose topic is audited afterwards."""

import functools
from collections.abc import Callable, Iterator

import pytest

from rig.audited_pipeline import AuditedPipeline
from rig.database import Database
from rig.installation import Installation
from rig.kafka import Kafka
from rig.postgres import Postgres
from rig.proxied_kafka import proxied_kafka
from rig.proxy import Proxy
from rig.redis_server import Redis
from rig.sandbox import Sandbox
from rig.versions import installation_of


@pytest.fixture(scope="session")
def kafka_and_proxy(shared_sandbox: Sandbox) -> Iterator[tuple[Kafka, Proxy]]:
    with proxied_kafka(shared_sandbox, {"log.cleaner.backoff.ms": 200}) as both:
        yield both


@pytest.fixture
def kafka(kafka_and_proxy: tuple[Kafka, Proxy]) -> Iterator[Kafka]:
    """A broker that compacts promptly, and is put right after each test."""
    cluster, proxy = kafka_and_proxy
    yield cluster
    proxy.mend()
    [broker] = cluster.brokers
    broker.thaw()
    if not broker.is_running():
        broker.start()


@pytest.fixture
def kafka_proxy(kafka_and_proxy: tuple[Kafka, Proxy]) -> Proxy:
    return kafka_and_proxy[1]


@pytest.fixture
def redis(sandbox: Sandbox) -> Redis:
    """The test's own."""
    return sandbox.redis()


@pytest.fixture(params=["redis", "transactions"])
def store(request: pytest.FixtureRequest) -> Redis | None:
    """Runs a test in both modes. Parametrize it indirectly to choose one."""
    return request.getfixturevalue("redis") if request.param == "redis" else None


@pytest.fixture
def stream(
    db: Database, sandbox: Sandbox, name: str, kafka: Kafka, store: Redis | None
) -> AuditedPipeline:
    """From the shared PostgreSQL server, and not yet started."""
    # `db` comes first so that it is dropped last, when no shipper can reconnect to it.
    return AuditedPipeline(sandbox, name, db, kafka, store)


@pytest.fixture
def stream_from(
    sandbox: Sandbox, name: str, kafka: Kafka, store: Redis | None
) -> Callable[[Postgres], AuditedPipeline]:
    """Like `stream`, from a private server."""
    return lambda server: AuditedPipeline(sandbox, name, server.database(), kafka, store)


@pytest.fixture(scope="session")
def installation(shared_sandbox: Sandbox) -> Callable[[int | None], Installation]:
    """Gives the installation of a major version, or for None the one that PG_CONFIG names."""

    @functools.cache
    def find(version: int | None) -> Installation:
        if version is None:
            return shared_sandbox.installation
        found = installation_of(shared_sandbox, version)
        return found or pytest.skip(f"needs PostgreSQL {version}: run `make test-delivery`")

    return find
