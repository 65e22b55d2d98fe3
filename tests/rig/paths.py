"""Where the checkout and the build's products are. BUILD and PG_CONFIG are as for make."""

import os
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = CHECKOUT / os.environ.get("BUILD", "build")
PG_CONFIG = os.environ.get("PG_CONFIG", "pg_config")

SHIPPER = BUILD / "shipper" / "pgsluice"
BARE_PRODUCER = BUILD / "shipper" / "bare_producer"
STAGED_EXTENSION = BUILD / "stage"
KAFKA_JARS = CHECKOUT / "build" / "jars" / "kafka"
DEBEZIUM_JARS = CHECKOUT / "build" / "jars" / "debezium"
PROMTOOL = CHECKOUT / "build" / "tools" / "promtool"


def built(path: Path, make_target: str) -> Path:
    """Returns path, or says how to get it."""
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: run `make {make_target}`")
    return path
