import pytest

from rig.database import Database
from rig.kafka import Kafka
from rig.pipeline import Pipeline
from rig.redis_server import Redis
from rig.sandbox import Sandbox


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


@pytest.fixture
def table_t(db: Database) -> None:
    db.sql("CREATE TABLE t (id bigint PRIMARY KEY, v text)")


@pytest.fixture
def table_big(db: Database) -> None:
    """A table whose long bodies are stored out of line."""
    db.sql("CREATE TABLE big (id int PRIMARY KEY, n int, body text)")
    db.sql("ALTER TABLE big ALTER body SET STORAGE EXTERNAL")
