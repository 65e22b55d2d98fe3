"""The JSON that each type of column becomes."""

import struct
from decimal import Decimal

import pytest

from rig.pipeline import Pipeline
from rig.sandbox import Sandbox

TYPES = """
    CREATE TYPE no_labels AS ENUM ();
    CREATE TYPE mood AS ENUM ('calm', 'very "cross"');
    CREATE TYPE pair AS (x int, y text);
    CREATE DOMAIN count1 AS int;
    CREATE DOMAIN count2 AS count1;
    CREATE DOMAIN blob AS bytea;
    CREATE DOMAIN document AS jsonb;
    CREATE DOMAIN moment AS timestamptz;
    CREATE DOMAIN counts AS int[];
"""

AWKWARD_TEXT = 'quote " backslash \\ tab \t newline \n bell \x07 del \x7f é 注文 🙂 \u2028'
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"


def same(*texts):
    return [(text, text) for text in texts]


# For each type, pairs of PostgreSQL's input text and the value that the record must hold.
CASES = {
    "bool": [("t", True), ("f", False)],
    "int2": [("-32768", -32768), ("0", 0), ("32767", 32767)],
    "int4": [("-2147483648", -(2**31)), ("2147483647", 2**31 - 1)],
    "int8": [
        ("-9223372036854775808", -(2**63)),
        ("9007199254740993", 2**53 + 1),
        ("9223372036854775807", 2**63 - 1),
    ],
    "oid": [("4294967295", 2**32 - 1)],
    "float4": [
        ("0.1", Decimal("0.1")),
        ("3.4028235e38", Decimal("3.4028235e38")),
        *same("NaN", "Infinity", "-Infinity"),
    ],
    "float8": [
        ("0.12345678901234566", Decimal("0.12345678901234566")),
        ("5e-324", Decimal("5e-324")),
        ("-1.7976931348623157e308", Decimal("-1.7976931348623157e308")),
        *same("NaN", "Infinity", "-Infinity"),
    ],
    "numeric": same("1.500", "-0.000001", "0", "7" * 5000, "NaN", "Infinity", "-Infinity"),
    "numeric(12,2)": [("5", "5.00")],
    "money": [
        ("0", "0.00"),
        *same("-0.01", "1234.50", "90000000000000000.01", "-92233720368547758.08"),
    ],
    "text": same("", "null", AWKWARD_TEXT, "long " * 20_000),
    "varchar(5)": same("abc"),
    "char(5)": [("abc", "abc  ")],
    '"char"': same("x"),
    "name": same("pg_class"),
    "bytea": [("\\x", ""), ("\\x00", "AA=="), ("\\x005c", "AFw="), ("\\x005cff", "AFz/")],
    "uuid": [(UUID.upper(), UUID)],
    "date": [
        *same("2024-02-29", "1582-10-10", "0001-01-01", "1969-12-31", "infinity", "-infinity"),
        ("0001-12-31 BC", "0000-12-31"),
        ("0300-06-01 BC", "-000299-06-01"),
        ("10000-01-01", "+010000-01-01"),
        ("5874897-12-31", "+5874897-12-31"),
    ],
    "timestamp": [
        *same("2024-03-04T05:06:07.5", "0001-01-01T00:00:00", "1999-12-31T23:59:59.999999"),
        *same("infinity", "-infinity"),
        ("294276-06-01", "+294276-06-01T00:00:00"),
        ("4713-01-01 12:00 BC", "-004712-01-01T12:00:00"),
    ],
    "timestamptz": [
        ("2024-03-04 10:51:07.5+05:45", "2024-03-04T05:06:07.5Z"),
        *same("1970-01-01T00:00:00Z", "1969-12-31T23:59:59.000001Z", "infinity", "-infinity"),
    ],
    "time": same("00:00:00", "12:34:56.789", "24:00:00"),
    "timetz": [
        ("24:00-11", "24:00:00-11:00"),
        ("00:30+09", "00:30:00+09:00"),
        *same("01:02:03.5+05:45"),
    ],
    "interval": [
        ("0", "PT0S"),
        ("1 year 2 mons 3 days 04:05:06.7", "P1Y2M3DT4H5M6.7S"),
        ("-1 mon +2 days -0.000001 sec", "P-1M2DT-0.000001S"),
    ],
    "json": [
        ('{ "a" :\n [1.10, "é\\n"] }', {"a": [Decimal("1.10"), "é\n"]}),
        ("123456789012345678901234567890", 123456789012345678901234567890),
        ('"text"', "text"),
    ],
    "jsonb": [
        ('{"n": 0.10000000000000000001}', {"n": Decimal("0.10000000000000000001")}),
        ("[true, null, {}]", [True, None, {}]),
    ],
    "xml": same('<a b="c">d</a>'),
    "bit(4)": same("0001"),
    "varbit": same("", "0010"),
    "inet": same("192.0.2.1/24", "2001:db8::1"),
    "cidr": same("192.0.2.0/24"),
    "macaddr": same("08:00:2b:01:02:03"),
    "macaddr8": same("08:00:2b:01:02:03:04:05"),
    "point": same("(1.5,-2)"),
    "line": same("{1,2,3}"),
    "lseg": same("[(0,0),(1,1)]"),
    "box": same("(1,1),(0,0)"),
    "path": same("[(0,0),(1,1)]"),
    "polygon": same("((0,0),(1,1),(1,0))"),
    "circle": same("<(0,0),2>"),
    "tsvector": same("'cat':2 'fat':1"),
    "tsquery": same("'fat' & 'cat'"),
    "jsonpath": same('$."a"[0]'),
    "pg_lsn": same("16/B374D848"),
    "int4range": same("empty", "(,6)"),
    "int4multirange": same("{[1,3),[5,7)}"),
    "tstzrange": [("[2024-03-04 00:00Z,)", '["2024-03-04 00:00:00+00",)')],
    "mood": same("calm", 'very "cross"'),
    "pair": same("(,)", '(1,"a)")'),
    "count2": [("7", 7)],
    "blob": [("\\x005cff", "AFz/")],
    "document": [('{"a": 1}', {"a": 1})],
    "moment": same("2024-03-04T05:06:07Z"),
    "counts": [("{1,2}", [1, 2])],
    "int4[]": [
        ("{}", []),
        ("{1,NULL,-3}", [1, None, -3]),
        ("{{1,2},{3,4}}", [[1, 2], [3, 4]]),
        *same("[0:1]={1,2}"),
    ],
    "int8[]": [("{9223372036854775807}", [2**63 - 1])],
    "bool[]": [("{t,f}", [True, False])],
    "float8[]": [
        (
            "{0.12345678901234566,NaN,-Infinity}",
            [Decimal("0.12345678901234566"), "NaN", "-Infinity"],
        )
    ],
    "numeric[]": [("{1.500,NaN}", ["1.500", "NaN"])],
    "money[]": [("{-1234.5,0}", ["-1234.50", "0.00"])],
    "text[]": [(r'{"","NULL",NULL,"a,b","{\"\\}", é}', ["", "NULL", None, "a,b", '{"\\}', "é"])],
    "bytea[]": [(r'{"\\x005cff","\\x"}', ["AFz/", ""])],
    "uuid[]": [(f"{{{UUID}}}", [UUID])],
    "date[]": [
        ('{2024-03-04,"0300-06-01 BC",infinity}', ["2024-03-04", "-000299-06-01", "infinity"])
    ],
    "timestamp[]": [('{"2024-03-04 05:06:07.5"}', ["2024-03-04T05:06:07.5"])],
    "timestamptz[]": [('{"2024-03-04 10:51:07+05:45"}', ["2024-03-04T05:06:07Z"])],
    "timetz[]": [("{24:00-11}", ["24:00:00-11:00"])],
    "interval[]": [('{"1 day"}', ["P1D"])],
    "jsonb[]": [(r'{"{\"a\": [1]}","2"}', [{"a": [1]}, 2])],
    "box[]": [("{(1,1),(0,0);(3,3),(2,2)}", ["(1,1),(0,0)", "(3,3),(2,2)"])],
    "mood[]": [("{calm}", ["calm"])],
    "pair[]": [('{"(1,a)"}', ["(1,a)"])],
    "count1[]": [("{1}", [1])],
}
COLUMNS = {type_name: f"c{number}" for number, type_name in enumerate(CASES)}

UNUSUAL_SETTINGS = {
    "bytea_output": "escape",
    "DateStyle": "German",
    "IntervalStyle": "sql_standard",
    "extra_float_digits": "-3",
    "TimeZone": "Asia/Kathmandu",
    "client_encoding": "LATIN1",
}


def typed(value):
    """Equal only for values that are written alike: True is not 1, nor is 1.10 1.1."""
    return repr(value)


@pytest.fixture(scope="module", params=["usual settings", "unusual settings"])
def shipped(request, postgres, kafka, redis):
    """For each type, the values that arrived: one for each of its cases, then a NULL."""
    name = request.param.replace(" ", "_")
    with postgres.create_database(name) as db, Sandbox() as sandbox:
        db.sql(TYPES)
        columns = ", ".join(f"{column} {type_name}" for type_name, column in COLUMNS.items())
        db.sql(f"CREATE TABLE every_type ({columns})")
        if request.param == "unusual settings":
            for setting, value in UNUSUAL_SETTINGS.items():
                db.sql(f"ALTER DATABASE {name} SET {setting} = '{value}'")
        pipeline = Pipeline(sandbox, name, db, kafka, redis)
        pipeline.start()
        owners = []
        for type_name, cases in CASES.items():
            for text in [*(text for text, _ in cases), None]:
                db.sql(f"INSERT INTO every_type ({COLUMNS[type_name]}) VALUES (%s)", text)
                owners.append(type_name)
        pipeline.ship()
        values = {type_name: [] for type_name in CASES}
        for type_name, row in zip(owners, pipeline.rows("every_type"), strict=True):
            values[type_name].append(row[COLUMNS[type_name]])
    postgres.drop_database(name)
    return values


@pytest.mark.parametrize("type_name", CASES)
def test_type_has_its_readable_value(shipped, type_name):
    expected = [value for _, value in CASES[type_name]]
    assert typed(shipped[type_name]) == typed([*expected, None])


def test_floats_come_back_bit_for_bit(pipeline, db):
    db.sql("CREATE TABLE f (single float4, double float8)")
    pipeline.start({"output.envelope": "flat"})
    pipeline.ship(
        "SELECT setseed(0.5)",
        """INSERT INTO f SELECT (random() - 0.5) * 10 ^ (g % 60 - 30), random() * 10 ^ (g - 300)
           FROM generate_series(1, 600) g""",
        "INSERT INTO f VALUES ('-0', '-0')",
    )

    # json reads -0 as the integer 0, so take the numbers from the bytes.
    def bits(record):
        fields = dict(part.split(b":") for part in record.value_bytes.strip(b"{}").split(b","))
        return (
            struct.pack(">f", float(fields[b'"single"'])),
            struct.pack(">d", float(fields[b'"double"'])),
        )

    stored = db.sql("SELECT float4send(single), float8send(double) FROM f ORDER BY ctid")
    assert [bits(record) for record in pipeline.records("f")] == stored


def test_enum_labels_are_those_at_the_time_of_the_change(pipeline, db):
    pipeline.start()
    pipeline.stop()
    db.sql("CREATE TYPE state AS ENUM ('new'); CREATE TABLE e (s state)")
    db.sql("INSERT INTO e VALUES ('new')")
    db.sql("ALTER TYPE state RENAME VALUE 'new' TO 'open'")
    pipeline.start()
    pipeline.ship("INSERT INTO e VALUES ('open')")

    assert pipeline.rows("e") == [{"s": "new"}, {"s": "open"}]


@pytest.mark.parametrize("db", ["ENCODING 'LATIN1' TEMPLATE template0"], indirect=True)
def test_another_encoding_arrives_as_utf8(pipeline, db):
    db.sql('CREATE TABLE t ("clé" text PRIMARY KEY, list text[], document jsonb)')
    pipeline.start()
    pipeline.ship("""INSERT INTO t VALUES (chr(233), '{ü}', '{"ß": "ñ"}')""")

    [record] = pipeline.records("t")
    assert record.key == {"clé": "é"}
    assert record.value["after"] == {"clé": "é", "list": ["ü"], "document": {"ß": "ñ"}}


@pytest.mark.parametrize("db", ["ENCODING 'SQL_ASCII' TEMPLATE template0"], indirect=True)
@pytest.mark.usefixtures("table_t")
def test_text_with_no_utf8_form_arrives_as_base64(pipeline):
    pipeline.start()
    pipeline.ship(r"INSERT INTO t VALUES (1, E'\xfe'), (2, E'\xc3\xa9')")

    assert [row["v"] for row in pipeline.rows("t")] == [{"base64": "/g=="}, "é"]
