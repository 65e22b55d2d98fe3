"""A row has the shape, names and key that its table had when it was written."""

import pytest

from e2e.plugin.reader import BATCH, Slot
from e2e.plugin.wire import Op, tuple_values

ZONES = """
    CREATE TABLE p (id int, zone int, note text, PRIMARY KEY (id, zone)) PARTITION BY LIST (zone);
    CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
    CREATE TABLE mid (note text, zone int NOT NULL, id int NOT NULL) PARTITION BY RANGE (id);
    CREATE TABLE deep PARTITION OF mid DEFAULT;
    ALTER TABLE p ATTACH PARTITION mid FOR VALUES IN (9)"""

HISTORY = [
    ("SELECT", "public.t", {"id": 1, "v": "a"}, ["id"]),
    ("ALTER TABLE t ALTER v TYPE int USING length(v)", "public.t", {"id": 2, "v": 5}, ["id"]),
    ("ALTER TABLE t ADD n int DEFAULT 7", "public.t", {"id": 3, "v": 5, "n": 8}, ["id"]),
    ("VACUUM FULL t", "public.t", {"id": 4, "v": 5, "n": 9}, ["id"]),
    ("ALTER TABLE t DROP v", "public.t", {"id": 5, "n": 10}, ["id"]),
    ("ALTER TABLE t RENAME n TO m", "public.t", {"id": 6, "m": 11}, ["id"]),
    ("ALTER TABLE t DROP CONSTRAINT t_pkey", "public.t", {"id": 7, "m": 12}, []),
    ("ALTER TABLE t ADD PRIMARY KEY (m, id)", "public.t", {"id": 8, "m": 13}, ["m", "id"]),
    ("CREATE SCHEMA s; ALTER TABLE t SET SCHEMA s", "s.t", {"id": 9, "m": 14}, ["m", "id"]),
    ("ALTER SCHEMA s RENAME TO r", "r.t", {"id": 10, "m": 15}, ["m", "id"]),
    ("ALTER TABLE r.t RENAME TO u", "r.u", {"id": 11, "m": 16}, ["m", "id"]),
]


def insert(db, table, row):
    db.sql(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(row))})", *row.values())


@pytest.mark.parametrize("when", ["live", "late"])
def test_a_row_has_the_shape_of_its_time(db, slot, when):
    stream = slot.stream(**BATCH) if when == "live" else None
    for ddl, table, row, _ in HISTORY:
        db.sql(ddl)
        insert(db, table, row)
        if stream:
            stream.read_to(db.wal_end())
    db.sql("DROP SCHEMA r CASCADE")
    received = stream.received if stream else slot.streamed_batches()
    slot.release()
    assert [(c.name, c.new, c.key_names) for c in received.changes] == [h[1:] for h in HISTORY]
    assert [(m.table, tuple_values(m.new_tuple)) for m in slot.row_messages()] == [
        h[1:3] for h in HISTORY
    ]


def test_checking_todays_catalog_at_the_start_does_not_leak_into_old_rows(db, slot):
    db.sql("INSERT INTO t VALUES (1, 'a')")
    db.sql("ALTER TABLE t RENAME v TO renamed; ALTER TABLE t RENAME TO u")
    [change] = slot.streamed_batches(hash_columns="*.id").changes
    assert (change.name, change.new) == ("public.t", {"id": 1, "v": "a"})


def test_ddl_inside_a_transaction_splits_its_rows(db, slot):
    db.sql("""BEGIN; INSERT INTO t VALUES (1, 'a'); ALTER TABLE t ADD n int;
              INSERT INTO t VALUES (2, 'b', 3); SAVEPOINT s; ALTER TABLE t DROP v;
              INSERT INTO t VALUES (3, 4); ROLLBACK TO s; INSERT INTO t VALUES (4, 'd', 5); END""")
    assert slot.streamed_batches().rows() == [
        {"id": 1, "v": "a"},
        {"id": 2, "v": "b", "n": 3},
        {"id": 4, "v": "d", "n": 5},
    ]


def test_an_old_row_has_the_default_of_a_column_added_after_it(db, slot):
    db.sql("INSERT INTO t VALUES (1, 'a')")
    db.sql("ALTER TABLE t ADD n text DEFAULT 'later', REPLICA IDENTITY FULL; DELETE FROM t")
    assert slot.batches().changes[1].old == {"id": 1, "v": "a", "n": "later"}


def test_a_description_is_sent_again_only_when_it_differs(db, slot):
    steps = ["SELECT", "ANALYZE t", "CREATE INDEX ON t (v)", "ALTER TABLE t ALTER v SET NOT NULL"]
    for number, ddl in enumerate(steps):
        db.sql(ddl)
        db.sql("INSERT INTO t VALUES (%s, 'x')", number)
    received = slot.streamed_batches()
    first, second = received.descriptions
    assert [change.table.id for change in received.changes] == [first.id] * 3 + [second.id]
    assert received.tables == {first.id: None, second.id: second}


def test_a_swapped_table_is_described_anew_and_truncates_come_in_order(db, slot):
    db.sql("INSERT INTO t VALUES (1)")
    db.sql("CREATE TABLE t2 (LIKE t INCLUDING ALL)")
    db.sql("ALTER TABLE t RENAME TO t_old; ALTER TABLE t2 RENAME TO t")
    db.sql("INSERT INTO t VALUES (2); TRUNCATE t, t_old; INSERT INTO t VALUES (3)")
    received = slot.streamed_batches()
    assert received.summary() == [
        ("INSERT", "public.t"),
        ("INSERT", "public.t"),
        ("TRUNCATE", "public.t"),
        ("TRUNCATE", "public.t_old"),
        ("INSERT", "public.t"),
    ]
    old, new = db.sql("SELECT 't_old'::regclass::oid, 't'::regclass::oid")[0]
    assert [change.table.oid for change in received.changes] == [old, new, new, old, new]


def test_a_rename_moves_a_table_in_and_out_of_the_filter(db, slot):
    for number, (before, after) in enumerate([("t", "u"), ("u", "t"), ("t", "w")]):
        db.sql(f"INSERT INTO {before} VALUES ({number}); ALTER TABLE {before} RENAME TO {after}")
    assert [row["id"] for row in slot.batches(include_tables="public.t").rows()] == [0, 2]


@pytest.mark.parametrize("read", [Slot.batches, Slot.streamed_batches])
def test_a_partition_belongs_to_its_root_while_it_is_attached(db, slot, read):
    for statement in (
        ZONES,
        "CREATE TABLE p2 (note text, zone int NOT NULL, id int NOT NULL)",
        "INSERT INTO p2 VALUES ('before attach', 2, 5)",
        "ALTER TABLE p ATTACH PARTITION p2 FOR VALUES IN (2)",
        "INSERT INTO p VALUES (1, 1, 'm'); UPDATE p SET zone = 2 WHERE id = 1",
        "ALTER TABLE p DETACH PARTITION p2",
        "INSERT INTO p2 VALUES ('after detach', 2, 6)",
    ):
        db.sql(statement)
    received = read(slot, include_tables="public.p")
    _, _, moved = received.changes
    assert received.summary() == [(op, "public.p") for op in ("INSERT", "DELETE", "INSERT")]
    assert list(moved.new.items()) == [("id", 1), ("zone", 2), ("note", "m")]
    assert (moved.key_names, moved.table.partition) == (["id", "zone"], "public.p2")
    assert moved.table.oid == db.value("SELECT 'p'::regclass::oid")
    assert received.filtered == 2


def test_a_partition_follows_changes_to_any_ancestor(db, slot):
    db.sql(ZONES)
    for number, ddl in enumerate(
        [
            "SELECT",
            "ALTER TABLE p RENAME TO q",
            "ALTER TABLE q DETACH PARTITION mid CONCURRENTLY",
            "ALTER TABLE q ATTACH PARTITION mid FOR VALUES IN (9)",
        ]
    ):
        db.sql(ddl)
        db.sql("INSERT INTO deep VALUES ('', 9, %s)", number)
    assert [c.table.name for c in slot.streamed_batches().changes] == ["p", "q", "mid", "q"]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, ["p", "p"]),
        ({"partition_names": "leaf", "include_tables": "public.p"}, ["p1", "deep"]),
        ({"include_tables": "public.mid,public.deep"}, ["mid"]),
        ({"include_tables": "public.deep"}, ["deep"]),
        ({"exclude_tables": "public.mid"}, ["p"]),
        ({"exclude_tables": "public.deep"}, ["p"]),
        ({"include_tables": "public.deep", "exclude_tables": "public.p"}, []),
    ],
    ids=str,
)
def test_filters_and_names_follow_a_partitions_ancestors(db, slot, options, names):
    db.sql(f"{ZONES}; INSERT INTO p VALUES (1, 1), (2, 9)")
    assert [change.table.name for change in slot.batches(**options).changes] == names


@pytest.mark.parametrize("owner", ["p", "mid", "deep"])
@pytest.mark.parametrize("naming", ["root", "leaf"])
def test_a_column_excluded_under_any_name_stays_out(db, slot, owner, naming):
    db.sql(f"{ZONES}; INSERT INTO p VALUES (2, 9, 'secret')")
    received = slot.batches(exclude_columns=f"public.{owner}.note", partition_names=naming)
    assert received.rows() == [{"id": 2, "zone": 9}]


def test_the_row_protocol_names_the_leaf_unless_asked(db, slot):
    db.sql(f"{ZONES}; INSERT INTO p VALUES (2, 9, 'n'); TRUNCATE deep")
    assert [message.table for message in slot.row_messages()] == ["public.deep"] * 2
    row, truncate = slot.row_messages(partition_names="root")
    assert (row.table, list(tuple_values(row.new_tuple).values())) == ("public.p", [2, 9, "n"])
    assert (truncate.op, truncate.table, truncate.partition) == (
        Op.TRUNCATE,
        "public.p",
        "public.deep",
    )


def test_a_leaf_has_its_own_key_if_it_chose_one_or_the_root_has_none(db, slot):
    db.sql(f"""{ZONES};
               CREATE UNIQUE INDEX by_id ON p1 (id);
               ALTER TABLE p1 REPLICA IDENTITY USING INDEX by_id;
               CREATE TABLE bare (a int, b int) PARTITION BY LIST (a);
               CREATE TABLE bare1 PARTITION OF bare (PRIMARY KEY (b)) DEFAULT;
               INSERT INTO p VALUES (1, 1), (2, 9); INSERT INTO bare VALUES (1, 2)""")
    assert [c.key_names for c in slot.batches().changes] == [["id"], ["id", "zone"], ["b"]]


@pytest.mark.parametrize(
    ("tables", "options", "sent"),
    [
        ("p", {}, [("p", "")]),
        ("p1, p", {}, [("p", "")]),
        ("mid", {}, [("p", "public.mid")]),
        ("p1, deep", {}, [("p", "public.p1"), ("p", "public.deep")]),
        ("p", {"include_tables": "public.mid"}, [("mid", "")]),
        ("p", {"partition_names": "leaf"}, [("p1", ""), ("deep", "")]),
    ],
    ids=str,
)
def test_a_truncate_is_sent_once_for_what_the_reader_knows(db, slot, tables, options, sent):
    db.sql(f"{ZONES}; TRUNCATE {tables}")
    changes = slot.batches(**options).changes
    assert [(change.table.name, change.table.partition) for change in changes] == sent
    assert {change.op for change in changes} == {Op.TRUNCATE}


def test_decoding_waits_for_no_lock_on_a_user_table(db, slot):
    db.sql("""CREATE TABLE h (id int PRIMARY KEY) PARTITION BY HASH (id);
              CREATE TABLE h0 PARTITION OF h FOR VALUES WITH (MODULUS 1, REMAINDER 0);
              INSERT INTO h VALUES (1)""")
    with db.connect() as blocker:
        blocker.execute("BEGIN; LOCK h; REINDEX TABLE h0")
        assert slot.streamed_batches(hash_columns="*.id").rows() == [{"id": 1}]


def test_truncating_a_root_with_no_partitions_still_makes_an_entry(db, slot):
    db.sql("CREATE TABLE p (id int) PARTITION BY LIST (id); TRUNCATE p")
    received = slot.batches(partition_names="leaf")
    assert (received.changes, len(received.transactions)) == ([], 1)
