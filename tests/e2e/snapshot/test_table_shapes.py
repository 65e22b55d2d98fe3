"""Copies of tables that are partitioned, inherit, or change shape on the way."""

import itertools

import pytest

from e2e.snapshot.ways import both_sources_and_modes, every_way, plugin_only
from rig.copying_pipeline import PACED_ROWS

PARTITIONED = f"""
    CREATE TABLE t (id int, zone int, version int, PRIMARY KEY (id, zone)) PARTITION BY LIST (zone);
    CREATE TABLE t0 PARTITION OF t FOR VALUES IN (0) PARTITION BY HASH (id);
    CREATE TABLE t00 PARTITION OF t0 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE t01 PARTITION OF t0 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    CREATE TABLE t1 (version int, zone int NOT NULL, id int NOT NULL);
    ALTER TABLE t ATTACH PARTITION t1 FOR VALUES IN (1);
    INSERT INTO t SELECT g, g % 2, 0 FROM generate_series(1, {PACED_ROWS}) g
"""


@both_sources_and_modes
def test_partitioned_table_is_copied_under_its_root_while_rows_move(copier, db):
    db.sql(PARTITIONED)
    copier.start_paced()
    db.sql("UPDATE t SET zone = 1 - zone, version = 1 WHERE id % 7 = 0")
    copier.shipper.kill()
    copier.assert_mid_copy()
    copier.resume()

    copier.assert_mirrors()
    topics = {topic for topic in copier.kafka.topics() if topic.startswith(f"{copier.name}.")}
    assert topics == {copier.topic("t")}


@both_sources_and_modes
def test_partition_that_is_attached_is_copied_alone_and_one_that_is_created_is_not(copier, db):
    db.sql(f"{PARTITIONED}; CREATE SCHEMA staging")
    db.sql("CREATE TABLE staging.t2 (LIKE t); INSERT INTO staging.t2 VALUES (1, 2, 0), (2, 2, 0)")
    copier.copy()
    db.sql("""CREATE TABLE t3 PARTITION OF t FOR VALUES IN (3); INSERT INTO t VALUES (1, 3, 1);
              ALTER TABLE t ATTACH PARTITION staging.t2 FOR VALUES IN (2)""")
    copier.await_copy("t", 2)
    copier.stop()
    db.sql("""CREATE TABLE staging.t4 (LIKE t); INSERT INTO staging.t4 VALUES (1, 4, 0);
              ALTER TABLE t ATTACH PARTITION staging.t4 FOR VALUES IN (4)""")
    copier.copy()

    assert copier.assert_mirrors().ops == {"r": PACED_ROWS + 3, "c": 1}


def create_small_partitions(db, count):
    """Each has from no rows to four."""
    db.sql(f"""
        CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id);
        DO $$ BEGIN FOR n IN 1..{count} LOOP
          EXECUTE format('CREATE TABLE p%s PARTITION OF p FOR VALUES FROM (%s) TO (%s)',
                         n, 10 * n, 10 * n + 10);
          INSERT INTO p SELECT 10 * n + g FROM generate_series(1, mod(n, 5)) g;
        END LOOP; END $$""")


def test_chunk_spans_small_partitions(copier, db, postgres):
    partitions = 250
    create_small_partitions(db, partitions)
    db.sql(f"ALTER DATABASE {db.name} SET log_statement = 'all'")
    logged = len(postgres.log())
    copier.copy({"tables.include": ["public.p"]})

    assert copier.assert_mirrors("p").ops == {"r": db.value("SELECT count(*) FROM p")}
    assert 2 < postgres.log()[logged:].count("BEGIN ISOLATION LEVEL") < partitions / 20


@every_way
def test_copy_of_small_partitions_goes_on_after_kills(copier, db):
    create_small_partitions(db, 150)
    for _ in range(2):
        copier.start_paced("p", {"tables.include": ["public.p"]})
        copier.shipper.kill()
        copier.assert_mid_copy("p")
    copier.resume()

    assert copier.assert_mirrors("p").ops == {"r": db.value("SELECT count(*) FROM p")}


def test_partition_that_is_attached_behind_a_running_copy_is_copied_after_it(copier, db):
    db.sql("CREATE SCHEMA staging; CREATE TABLE staging.t2 (id int, zone int, version int)")
    db.sql("ALTER TABLE staging.t2 ADD PRIMARY KEY (id, zone)")
    db.sql(f"{PARTITIONED}; INSERT INTO staging.t2 VALUES (1, 2, 0)")
    copier.start_paced()
    db.sql("ALTER TABLE t ATTACH PARTITION staging.t2 FOR VALUES IN (2)")
    copier.assert_mid_copy()
    copier.await_copy("t", 2)

    assert copier.assert_mirrors().ops == {"r": PACED_ROWS + 1}


def test_partition_that_is_attached_to_a_keyless_table_is_reported(copier, db):
    db.sql("""
        CREATE TABLE k (a int) PARTITION BY LIST (a); CREATE TABLE k1 PARTITION OF k DEFAULT;
        CREATE SCHEMA staging; CREATE TABLE staging.k2 AS SELECT 2 AS a;
        ALTER TABLE k1 REPLICA IDENTITY FULL; ALTER TABLE staging.k2 REPLICA IDENTITY FULL""")
    copier.copy()
    db.sql("ALTER TABLE k ATTACH PARTITION staging.k2 FOR VALUES IN (2)")
    copier.await_log("run pgsluice snapshot public.k")
    copier.copy_again("k")

    copier.assert_mirrors("k")
    assert len(copier.shipper.warnings()) == 1


def test_rows_of_an_inheriting_table_are_copied_under_its_own_name_only(copier, db):
    db.sql("""
        CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
        CREATE TABLE child (v int, PRIMARY KEY (id)) INHERITS (parent);
        INSERT INTO child VALUES (2, 2)""")
    copier.copy()

    assert copier.rows("parent") == [{"id": 1}]
    assert copier.rows("child") == [{"id": 2, "v": 2}]


@plugin_only
def test_generated_dropped_and_defaulted_columns_are_copied_as_they_are_streamed(copier, db):
    db.sql("""
        CREATE TABLE t (id int PRIMARY KEY, gone int, dbl int GENERATED ALWAYS AS (id * 2) STORED);
        INSERT INTO t VALUES (1);
        ALTER TABLE t DROP gone, ADD late text DEFAULT 'default'""")
    copier.copy()
    copier.ship("UPDATE t SET id = id")

    copied, streamed = copier.rows("t")
    assert copied == streamed
    assert copied["late"] == "default"


@pytest.mark.usefixtures("table_t")
def test_columns_may_change_in_mid_copy(copier, db):
    copier.start_paced()
    db.sql("SET lock_timeout = '10s'")
    db.sql("ALTER TABLE t ADD flag bool DEFAULT true, DROP body, ALTER id TYPE numeric")
    db.sql("ALTER TABLE t RENAME id TO number")
    copier.assert_mid_copy()
    copier.finish()

    rows = copier.rows("t")
    assert [int(next(iter(row.values()))) for row in rows] == list(range(2, 2 * PACED_ROWS + 1, 2))
    assert rows[0].keys() == {"id", "version", "body"}
    assert rows[-1] == {"number": str(2 * PACED_ROWS), "version": 0, "flag": True}


@pytest.mark.usefixtures("table_t")
@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE t ALTER id TYPE text",
        "ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (number)",
        "ALTER TABLE t REPLICA IDENTITY FULL, DROP CONSTRAINT t_pkey",
        "VACUUM FULL t",
    ],
    ids=["key in another order", "another key", "no key", "rewrite"],
)
def test_no_row_is_left_out_when_the_key_or_its_order_changes_in_mid_copy(copier, db, change):
    db.sql("ALTER TABLE t ADD number int; UPDATE t SET number = 1000 - id")
    copier.start_paced()
    copier.stop()
    copier.assert_mid_copy()
    db.sql(change)
    copier.resume()

    numbers = {row.get("number") for row in copier.rows("t")}
    assert numbers >= {number for (number,) in db.sql("SELECT number FROM t")}


@pytest.mark.usefixtures("table_t")
def test_table_that_is_swapped_in_mid_copy_is_copied_from_its_start(copier, db):
    db.sql("""CREATE SCHEMA staging; CREATE TABLE staging.t (LIKE t INCLUDING ALL);
              INSERT INTO staging.t VALUES (1, 0, 'first'), (999, 0, 'last')""")
    copier.start_paced()
    db.sql("DROP TABLE t; ALTER TABLE staging.t SET SCHEMA public")

    copier.shipper.wait_for(
        lambda: {1, 999} <= {record.key["id"] for record in copier.copied("t")}, "the new rows"
    )


@pytest.mark.usefixtures("table_t")
def test_table_that_is_renamed_in_mid_copy_is_whole_under_its_new_name(copier, db):
    copier.start_paced()
    db.sql("ALTER TABLE t RENAME TO u")
    copier.await_copy("u")

    assert len(copier.records("t")) < PACED_ROWS
    copier.assert_mirrors("u")


@pytest.mark.usefixtures("table_t")
def test_table_that_is_dropped_in_mid_copy_does_not_hold_up_the_others(copier, db):
    db.sql("CREATE TABLE z (id int PRIMARY KEY); INSERT INTO z VALUES (1)")
    copier.start_paced()
    db.sql("DROP TABLE t")
    copier.finish()

    assert len(copier.records("t")) < PACED_ROWS
    assert copier.outline("z") == [("r", {"id": 1})]


def test_column_that_is_renamed_as_a_read_begins_does_not_stop_the_copy(copier, db):
    db.sql("CREATE TABLE t (id int PRIMARY KEY, v0 int)")
    db.sql(f"INSERT INTO t SELECT g, g FROM generate_series(1, {PACED_ROWS}) g")
    copier.start({"snapshot.max_chunk_rows": 2})
    renames = itertools.count()

    def rename_unless_done():
        done = "all copies are done" in copier.shipper.log()
        number = next(renames)
        db.sql(f"ALTER TABLE t RENAME v{number} TO v{number + 1}")
        return done

    copier.shipper.wait_for(rename_unless_done, "the copy", interval_s=0.01)
    copier.catch_up()

    rows = [list(record.value["after"].values()) for record in copier.records("t")]
    assert rows == [[n, n] for n in range(1, PACED_ROWS + 1)]
