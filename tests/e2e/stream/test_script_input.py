"""What a script is given. Each script here reports what it saw by adding fields."""

import pytest

from e2e.stream.sources import both_sources, pgoutput_is_slow

pytestmark = pytest.mark.usefixtures("table_t")


@pgoutput_is_slow
def test_op_table_and_fields_describe_each_change(pipeline):
    pipeline.db.sql("ALTER TABLE t REPLICA IDENTITY FULL")
    pipeline.start_script("""
        local old = op == 1 and meta.old.v or "-"
        return { [topic] = 0 }, { saw = op .. " " .. table .. " " .. fields.v .. " " .. old }""")
    pipeline.ship("INSERT INTO t VALUES (1, 'a')", "UPDATE t SET v = 'b'", "DELETE FROM t")

    assert [row["saw"] for row in pipeline.rows("t")] == [
        "0 public.t a -",
        "1 public.t b a",
        "2 public.t b -",
    ]


def test_values_have_their_lua_types(pipeline, db):
    values = {
        "NULL::int": "nil nil",
        "false": "boolean false",
        "-7": "number -7",
        "99999999999999": "number 99999999999999",
        "0.25::float8": "number 0.25",
        "'é'::text": "string é",
        "1.500": "string 1.500",
        "'-0.01'::money": "string -0.01",
        "date '0300-06-01 BC'": "string -000299-06-01",
        "timestamptz '2024-03-04 05:06:07.5Z'": "string 2024-03-04T05:06:07.5Z",
        "timetz '24:00-11'": "string 24:00:00-11:00",
        "interval '1 day'": "string P1D",
        """'{"a": 1}'::jsonb""": 'string {"a": 1}',
        "ARRAY[1, 2]": "string {1,2}",
    }
    pipeline.start_script(f"""
        local seen = {{}}
        for n = 0, {len(values) - 1} do
          local value = fields["c" .. n]
          seen["c" .. n] = type(value) .. " " .. tostring(value)
        end
        return {{ [topic] = 0 }}, seen""")
    columns = ", ".join(f"{value} AS c{number}" for number, value in enumerate(values))
    pipeline.ship(f"CREATE TABLE typed AS SELECT {columns}")

    [row] = pipeline.rows("t")
    assert dict(zip(values, row.values(), strict=True)) == values


def test_pairs_visits_the_fields_that_are_not_null(pipeline):
    pipeline.db.sql("ALTER TABLE t ADD n int")
    pipeline.start_script("""
        local seen = {}
        for name, value in pairs(fields) do seen["saw_" .. name] = value end
        return { [topic] = 0 }, seen""")
    pipeline.ship("INSERT INTO t VALUES (1, NULL, 3)")

    assert pipeline.rows("t") == [{"id": 1, "v": None, "n": 3, "saw_id": 1, "saw_n": 3}]


def test_extra_keeps_its_types_and_nesting(pipeline):
    extra = {"region": "eu", "limit": 5, "strict": True, "zones": ["a", "b"], "rate": {"eu": 0.5}}
    pipeline.start_script(
        """return { [topic] = 0 }, { region = extra.region, limit = extra.limit + 1,
             strict = extra.strict, zone = extra.zones[2], rate = extra.rate.eu * 4 }""",
        {"script.extra": extra},
    )
    pipeline.ship("INSERT INTO t VALUES (1)")

    added = {"region": "eu", "limit": 6, "strict": True, "zone": "b", "rate": 2}
    assert pipeline.rows("t") == [{"id": 1, "v": None, **added}]


@pgoutput_is_slow
def test_meta_agrees_with_the_envelope_and_the_server(pipeline, db):
    pipeline.start_script("""
        return { [topic] = 0 }, { schema = meta.schema, name = meta.name, lsn = meta.lsn,
          xid = meta.xid, commit_time = meta.commit_time, snapshot = not not meta.snapshot,
          hash = meta.hash, remainder = meta.partition_hash % 7 }""")
    db.sql("CREATE TABLE sevenths (id bigint) PARTITION BY HASH (id)")
    pipeline.ship("INSERT INTO t VALUES (123456789)")

    [record] = pipeline.records("t")
    row, source = record.value["after"], record.value["source"]
    assert (row["schema"], row["name"], row["snapshot"]) == ("public", "t", False)
    assert (row["lsn"], row["xid"]) == (source["lsn"], source["txId"])
    assert row["commit_time"] == source["ts_us"]
    assert row["hash"] == 1014187944
    oracle = "SELECT satisfies_hash_partition('sevenths'::regclass, 7, %s, 123456789::bigint)"
    assert db.value(oracle, row["remainder"])


def test_hashes_give_their_published_values_for_text_and_integers(pipeline):
    pipeline.start_script("""
        local input = fields.v or fields.id
        return { [topic] = 0 }, { pg = PgHashBytes(input), murmur = Murmur3(input),
          crc = Crc32(input), chained = Crc32("6789", Crc32("12345")), seeded = Murmur3("", 1) }""")
    pipeline.ship("INSERT INTO t VALUES (1, '123456789'), (123456789, NULL)")

    names = ("pg", "murmur", "crc", "chained", "seeded")
    expected = [1014187944, 0xB4FEF382, 0x0376E6E7, 0x0376E6E7, 0x514E28B7]
    assert [[row[name] for name in names] for row in pipeline.rows("t")] == [expected] * 2


def test_pg_hash_bytes_is_hashtext(pipeline, db):
    pipeline.start_script("""
        return { [topic] = 0 }, { of_id = PgHashBytes(fields.id), of_v = PgHashBytes(fields.v) }""")
    pipeline.ship("""INSERT INTO t SELECT (-3::numeric ^ g)::bigint + g, repeat('é', g)
                     FROM generate_series(0, 39) g""")

    hashes = db.sql("SELECT id, hashtext(id::text) & 4294967295, hashtext(v) & 4294967295 FROM t")
    assert [(row["id"], row["of_id"], row["of_v"]) for row in pipeline.rows("t")] == hashes


@both_sources
def test_reading_a_column_that_a_delete_lacks_stops_the_stream_and_names_the_fixes(pipeline):
    pipeline.start_script("if fields.v ~= 'private' then return { [topic] = 0 } end")
    pipeline.ship("INSERT INTO t VALUES (1, 'a')")
    stop = pipeline.stop_at("DELETE FROM t")

    for fix in ("public.t", "REPLICA IDENTITY FULL", "meta.missing", "script.unlogged"):
        assert fix in stop.message

    pipeline.start({"script.unlogged": "nil"})
    pipeline.ship()
    assert [op for op, _ in pipeline.outline("t")] == ["c", "d", "tombstone"]


@pytest.mark.usefixtures("table_big")
@pgoutput_is_slow
def test_meta_missing_tells_unlogged_from_empty_and_null(pipeline):
    pipeline.start_script("""
        local state = meta.missing.body and "missing" or fields.body and #fields.body or "null"
        return { [topic] = 0 }, { state = state, body = REMOVE }""")
    pipeline.ship(
        "INSERT INTO big VALUES (1, 0, repeat('z', 200000))",
        "UPDATE big SET n = 1",
        "UPDATE big SET body = ''",
        "UPDATE big SET body = NULL",
        "DELETE FROM big",
    )

    assert [row["state"] for row in pipeline.rows("t")] == [200000, "missing", 0, "null", "missing"]


@pytest.mark.usefixtures("table_big")
def test_routing_on_an_unchanged_toast_value_stops_the_stream(pipeline):
    pipeline.start_script("if fields.body then return { [topic] = 0 } end")
    pipeline.ship("INSERT INTO big VALUES (1, 0, repeat('z', 200000))")
    stop = pipeline.stop_at("UPDATE big SET n = 1")

    assert "public.big" in stop.message
    assert "body" in stop.message
