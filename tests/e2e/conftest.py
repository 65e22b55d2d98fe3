"""Servers that all end-to-end tests share, and what each test has to itself.

A test that stops a shared server starts it again. One that needs other settings takes a private
server from `new_postgres` or `sandbox`.
"""

import itertools
from collections.abc import Callable, Generator, Iterator, Mapping

import pytest

from rig.database import Database
from rig.kafka import Kafka
from rig.pipeline import Pipeline
from rig.postgres import Postgres
from rig.redis_server import Redis
from rig.sandbox import Sandbox, treat_termination_as_interrupt

_test_numbers = itertools.count(1)


@pytest.fixture(scope="session")
def shared_sandbox() -> Iterator[Sandbox]:
    treat_termination_as_interrupt()
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def postgres(shared_sandbox: Sandbox) -> Postgres:
    return shared_sandbox.postgres()


@pytest.fixture(scope="session")
def redis(shared_sandbox: Sandbox) -> Redis:
    return shared_sandbox.redis()


@pytest.fixture(scope="session")
def kafka(shared_sandbox: Sandbox) -> Kafka:
    return shared_sandbox.kafka()


@pytest.fixture
def name() -> str:
    """This test's name for its database, its slot and its topic prefix."""
    return f"test{next(_test_numbers)}"


@pytest.fixture
def db(request: pytest.FixtureRequest, postgres: Postgres, name: str) -> Iterator[Database]:
    """An empty database. An indirect parameter gives the options of CREATE DATABASE."""
    with postgres.create_database(name, getattr(request, "param", "")) as database:
        yield database
    postgres.drop_database(name)


@pytest.fixture
def sandbox() -> Iterator[Sandbox]:
    """Owns the processes of one test."""
    with Sandbox() as own:
        yield own


@pytest.fixture
def new_postgres(shared_sandbox: Sandbox, sandbox: Sandbox) -> Callable[..., Postgres]:
    """Starts a private server with the given settings."""

    def start(settings: Mapping[str, str] | None = None) -> Postgres:
        return sandbox.postgres(settings, shared_sandbox.installation)

    return start


@pytest.fixture
def pipeline(name: str, db: Database, kafka: Kafka, redis: Redis, sandbox: Sandbox) -> Pipeline:
    """With its checkpoint in Redis, and not yet started."""
    return Pipeline(sandbox, name, db, kafka, redis)


@pytest.fixture(params=["redis", "transactions"])
def checkpoint_redis(request: pytest.FixtureRequest, redis: Redis) -> Redis | None:
    """Runs a test in both modes of delivery."""
    return redis if request.param == "redis" else None


@pytest.fixture
def either_mode(
    name: str, db: Database, kafka: Kafka, checkpoint_redis: Redis | None, sandbox: Sandbox
) -> Pipeline:
    """Like `pipeline`, once for each mode."""
    return Pipeline(sandbox, name, db, kafka, checkpoint_redis)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Shows the end of the logs of a failed test's own processes and of the shared PostgreSQL."""
    report = yield
    if report.failed and report.when == "call":
        fixtures = getattr(item, "funcargs", {})
        processes = list(fixtures["sandbox"].processes) if "sandbox" in fixtures else []
        if "postgres" in fixtures:
            processes.append(fixtures["postgres"])
        for process in processes:
            if process.log_path.exists():
                lines = process.log_path.read_text(errors="replace").splitlines()
                report.sections.append((f"log of {process}", "\n".join(lines[-20:])))
    return report
