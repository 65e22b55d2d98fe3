"""PostGIS and pgvector values are Debezium's too. `make test-debezium` fetches the server."""

from random import Random

import pytest

from e2e.debezium.comparison import Comparison, Variant
from e2e.debezium.kinds import array_of, kind
from e2e.debezium.variants import NO_SCHEMAS, PGOUTPUT, SCHEMAS
from e2e.debezium.workload import tables_of_all
from rig import paths
from rig.installation import Installation

PG_CONFIG = paths.CHECKOUT / "build/postgres/extensions/bin/pg_config"


def _point(rng):
    return f"SRID=4326;POINT({rng.uniform(-180, 180)} {rng.uniform(-90, 90)})"


def _vector(rng):
    return [round(rng.uniform(-9, 9), 3) for _ in range(3)]


def _sparse(rng):
    indexes = rng.sample(range(1, 1000), rng.randrange(20))
    return "{" + ",".join(f"{index}:{rng.randrange(1, 99) / 8}" for index in indexes) + "}/1000"


_SHAPES = ["POINT EMPTY", "LINESTRING Z (0 0 1, 1 1 2)", "POLYGON((0 0, 1 0, 0 1, 0 0))"]
_SPATIAL = [kind(name, edges=_SHAPES, draw=_point) for name in ("geometry", "geography")]
KINDS = [
    *_SPATIAL,
    *map(array_of, _SPATIAL),
    kind("geometry(Point,4326)", edges=["SRID=4326;POINT(1 2)"], draw=_point),
    kind("vector(3)", edges=["[0,1e-9,-1e9]"], draw=_vector),
    kind("halfvec", edges=["[1]"], draw=_vector),
    kind("sparsevec", edges=["{}/5"], draw=_sparse, required=False),
]
VARIANTS = [Variant("gis", {}, SCHEMAS | PGOUTPUT), Variant("bare_gis", NO_SCHEMAS, PGOUTPUT)]


@pytest.mark.slow
def test_the_records_are_the_same(sandbox, kafka, redis, registry):
    if not PG_CONFIG.exists():
        pytest.skip("run make test-debezium")
    installation = Installation(sandbox.directory / "installation", str(PG_CONFIG), None)
    rng = Random(1)
    tables = tables_of_all("all", KINDS)
    with sandbox.postgres({}, installation).database() as db:
        db.sql("CREATE SCHEMA gis; CREATE EXTENSION postgis SCHEMA gis; CREATE EXTENSION vector")
        db.sql("SET search_path = public, gis")
        db.sql(";".join(table.create() for table in tables))
        comparison = Comparison(sandbox, db, kafka, redis, VARIANTS)
        comparison.add_avro(sandbox, redis, registry, twin=VARIANTS[0])
        comparison.start()
        for table in tables:
            db.sql(";".join([*table.insert_edges(), *(table.change(rng) for _ in range(40))]))
        comparison.stop()

    differences = []
    for table in tables:
        differences += comparison.avro_differences(f"gis.public.{table.name}")
        for variant in VARIANTS:
            differences += comparison.differences(f"{variant.name}.public.{table.name}")
    assert not differences, "\n".join(differences)
