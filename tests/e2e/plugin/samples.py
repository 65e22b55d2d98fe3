"""Every type that a column can have, each with its awkward values and a source of random ones."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from rig.database import Database

USER_TYPES = """
    CREATE TYPE mood AS ENUM ('sad', 'so so', 'glad');
    CREATE TYPE pair AS (x int, y text);
    CREATE DOMAIN amount AS numeric(12, 2);
    CREATE DOMAIN counter AS int;
    CREATE DOMAIN small_counter AS counter;
    CREATE DOMAIN blob AS bytea;
    CREATE DOMAIN counters AS counter[]"""


@dataclass(frozen=True)
class Sample:
    type: str
    edges: Sequence[str]
    draw: Callable[[Random], object] | None = None

    def literal(self, text: str | None) -> str:
        quoted = "NULL" if text is None else "'" + text.replace("'", "''") + "'"
        return f"{quoted}::{self.type}"

    def random_literal(self, rng: Random) -> str:
        if rng.random() < 0.1:
            return self.literal(None)
        if self.draw is None or rng.random() < 0.2:
            return self.literal(rng.choice(self.edges))
        return self.literal(str(self.draw(rng)))


def _integer(bits: int) -> Callable[[Random], int]:
    return lambda rng: rng.randrange(-(1 << bits - 1), 1 << bits - 1) >> rng.randrange(bits)


def _unsigned(rng: Random) -> int:
    return rng.randrange(1 << 32)


def _word(rng: Random) -> str:
    return "".join(rng.choices("abcXYZ 019'\"\\,{}é注🙂\n", k=rng.randrange(12)))


def _long_text(rng: Random) -> str:
    """Now and then long enough to be compressed, or to be stored out of line."""
    kind = rng.random()
    return _word(rng) if kind < 0.9 else "ab" * 9000 if kind < 0.95 else rng.randbytes(6000).hex()


def _decimal(rng: Random) -> str:
    return f"{rng.randrange(-(10**9), 10**9)}.{rng.randrange(100):02}"


def _date(rng: Random) -> str:
    return f"{rng.randint(1, 3000):04}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"


def _time(rng: Random) -> str:
    return f"{rng.randrange(24)}:{rng.randrange(60)}:{rng.randrange(60)}.{rng.randrange(10**6)}"


def _timestamp(rng: Random) -> str:
    return f"{_date(rng)} {_time(rng)}"


def _address(rng: Random) -> str:
    return ".".join(map(str, rng.randbytes(4)))


def _numbers(rng: Random) -> list[str]:
    return [str(rng.randrange(30000)) for _ in range(rng.randrange(5))]


def _array(rng: Random) -> str:
    return "{" + ",".join(_numbers(rng)) + "}"


def _json(rng: Random) -> str:
    return f'{{"n": {_decimal(rng)}, "list": [{",".join(_numbers(rng))}]}}'


def _ranges(name: str, bound: Callable[[Random], object]) -> list[Sample]:
    return [
        Sample(f"{name}range", ["empty", "(,)"], lambda rng: f'["{bound(rng)}",)'),
        Sample(f"{name}multirange", ["{}", "{(,)}"], lambda rng: f'{{(,"{bound(rng)}")}}'),
    ]


_INFINITIES = ["infinity", "-infinity"]
_TIMESTAMPS = [*_INFINITIES, "4714-11-24 BC", "0001-01-01", "2000-01-01", "294276-06-01"]
_FLOATS = ["NaN", "0", "-0", *_INFINITIES]
_TEXTS = ["", " ", "trailing  ", "é注🙂", "\\x00"]
_JSONS = ["null", "1.500", '{"a": 1,  "a": "é"}', "[]"]

SAMPLES = [
    Sample("bool", ["true", "false"]),
    Sample("int2", ["0", "-32768", "32767"], _integer(16)),
    Sample("int4", ["0", "-2147483648", "2147483647"], _integer(32)),
    Sample("int8", ["0", "-9223372036854775808", "9223372036854775807"], _integer(64)),
    Sample("oid", ["0", "4294967295"], _unsigned),
    Sample("float4", [*_FLOATS, "1e-45"], lambda rng: rng.uniform(-1e6, 1e6)),
    Sample("float8", [*_FLOATS, "5e-324"], lambda rng: rng.uniform(-1e6, 1e6)),
    Sample("numeric", [*_FLOATS, "1.500", "1e-100", "7" * 5000, "1e300"], _decimal),
    Sample("numeric(12,2)", ["0", "NaN", "-0.01"], _decimal),
    Sample("money", ["0", "-0.01", "90000000000000000.01"], _decimal),
    Sample("text", _TEXTS, _long_text),
    Sample("varchar(20)", _TEXTS, _word),
    Sample("char(14)", _TEXTS, _word),
    Sample("name", _TEXTS, _word),
    Sample('"char"', ["a", "", "\\"], lambda rng: chr(rng.randrange(32, 127))),
    Sample("bytea", ["", "\\x005cff"], lambda rng: "\\x" + _long_text(rng).encode().hex()),
    Sample("date", [*_INFINITIES, "0300-06-01 BC", "1582-10-10", "5874897-12-31"], _date),
    Sample("time", ["00:00", "24:00"], _time),
    Sample("timetz", ["24:00-11", "00:30+09"], lambda rng: f"{_time(rng)}+{rng.randrange(14)}"),
    Sample("timestamp", _TIMESTAMPS, _timestamp),
    Sample("timestamptz", _TIMESTAMPS, _timestamp),
    Sample("interval", ["0", "-1 mon +2 days -0.000001 sec"], lambda rng: f"3 days {_time(rng)}"),
    Sample("uuid", [str(uuid.UUID(int=0))], lambda rng: uuid.UUID(bytes=rng.randbytes(16))),
    Sample("json", _JSONS, _json),
    Sample("jsonb", [*_JSONS, f'["{"ab" * 9000}"]'], _json),
    Sample("jsonpath", ["$.a[*] ? (@ > 1)"]),
    Sample("xml", ["<a b='c'>é</a>", ""]),
    Sample("bit(4)", ["0001", "1111"]),
    Sample("varbit", ["", "0001"], lambda rng: f"{_unsigned(rng):b}"),
    Sample("inet", ["::1", "192.0.2.1/24"], _address),
    Sample("cidr", ["2001:db8::/32"], _address),
    Sample("macaddr", ["00:00:00:00:00:00"], lambda rng: rng.randbytes(6).hex(":")),
    Sample("macaddr8", ["00:00:00:00:00:00"], lambda rng: rng.randbytes(8).hex(":")),
    Sample("point", ["(0,0)", "(NaN,-0)"], lambda rng: (rng.random(), -rng.random())),
    Sample("line", ["{1,-1,0}"]),
    Sample("lseg", ["[(0,0),(1,1)]"]),
    Sample("box", ["(1,1),(0,0)"]),
    Sample("path", ["[(0,0),(1,1)]"]),
    Sample("polygon", ["((0,0),(1,1),(1,0))"]),
    Sample("circle", ["<(0,0),2>"]),
    Sample("tsvector", ["a:1 fat:2", ""]),
    Sample("tsquery", ["fat & !rat"]),
    Sample("pg_lsn", ["0/0"], lambda rng: f"{_unsigned(rng):X}/{_unsigned(rng):X}"),
    Sample("pg_snapshot", ["10:20:10,14"]),
    Sample("txid_snapshot", ["10:20:"]),
    Sample("refcursor", ["cursor"]),
    Sample("tid", ["(0,0)"], lambda rng: f"({_unsigned(rng)},{rng.randrange(1 << 16)})"),
    Sample("xid", ["0"], _unsigned),
    Sample("xid8", ["18446744073709551615"], _unsigned),
    Sample("cid", ["0"], _unsigned),
    Sample("aclitem", ["postgres=r/postgres", "=w/postgres"]),
    Sample("int2vector", [""], lambda rng: " ".join(_numbers(rng))),
    Sample("oidvector", [""], lambda rng: " ".join(_numbers(rng))),
    Sample("regclass", ["pg_class", "4000000000"]),
    Sample("regcollation", ['"C"']),
    Sample("regconfig", ["simple"]),
    Sample("regdictionary", ["simple"]),
    Sample("regnamespace", ["public"]),
    Sample("regoper", ["||/"]),
    Sample("regoperator", ["+(int4,int4)"]),
    Sample("regproc", ["now"]),
    Sample("regprocedure", ["abs(int4)"]),
    Sample("regrole", ["postgres"]),
    Sample("regtype", ["int4", "text[]"]),
    *_ranges("int4", _integer(31)),
    *_ranges("int8", _integer(63)),
    *_ranges("num", _decimal),
    *_ranges("date", _date),
    *_ranges("ts", _timestamp),
    *_ranges("tstz", _timestamp),
    Sample("int4[]", ["{}", "{{1,NULL},{3,4}}", "[0:1]={5,6}"], _array),
    Sample("text[]", ['{"",NULL,"NULL","a,\\"b"}'], _array),
    Sample("float8[]", ["{0.12345678901234567,NaN}"], _array),
    Sample("bytea[]", ['{"\\\\x00ff"}']),
    Sample("date[]", ["{2024-03-04,infinity}"]),
    Sample("money[]", ["{1.50}"]),
    Sample("box[]", ["{(1,1),(0,0);(2,2),(1,1)}"]),
    Sample("mood", ["sad", "so so", "glad"]),
    Sample("mood[]", ["{sad,glad}"]),
    Sample("pair", ["(,)", '(1,"a)")'], lambda rng: f"({rng.randrange(99)},y)"),
    Sample("pair[]", ['{"(1,a)",NULL}']),
    Sample("amount", ["1.5"], _decimal),
    Sample("small_counter", ["0"], _integer(32)),
    Sample("blob", ["\\x00ff"]),
    Sample("counters", ["{}"], _array),
]

# A column for each type, named after its place in SAMPLES.
ALL_COLUMNS = ", ".join(f"c{index} {sample.type}" for index, sample in enumerate(SAMPLES))


def insert_edges(db: Database, table: str) -> int:
    """Fills a table of an id and ALL_COLUMNS with every edge and with NULLs. Returns the rows."""
    count = max(len(sample.edges) for sample in SAMPLES) + 1
    for row in range(count):
        values = (s.literal(s.edges[row] if row < len(s.edges) else None) for s in SAMPLES)
        db.sql(f"INSERT INTO {table} VALUES ({row}, {', '.join(values)})")
    return count
