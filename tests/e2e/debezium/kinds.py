"""The types of random columns. Their values avoid the differences that docs/types.md lists."""

from dataclasses import dataclass
from random import Random

from e2e.plugin.samples import SAMPLES, Sample

_BY_TYPE = {sample.type: sample for sample in SAMPLES}


@dataclass(frozen=True)
class Kind:
    type: str
    sample: Sample
    defaults: tuple[str, ...] = ()
    can_be_key: bool = False
    can_be_required: bool = True
    has_placeholder: bool = False

    def edges(self) -> list[str]:
        return [self.sample.literal(text) for text in self.sample.edges]

    def literal(self, rng: Random, nullable: bool) -> str:
        while (literal := self.sample.random_literal(rng)).startswith("NULL") and not nullable:
            pass
        return literal


@dataclass(frozen=True)
class ArrayKind(Kind):
    null_elements: bool = True

    def edges(self) -> list[str]:
        return [self._array([]), self._array(super().edges())]

    def literal(self, rng: Random, nullable: bool) -> str:
        if nullable and rng.random() < 0.1:
            return "NULL"
        draw = super().literal
        return self._array([draw(rng, self.null_elements) for _ in range(rng.randrange(4))])

    def _array(self, elements: list[str]) -> str:
        return f"ARRAY[{', '.join(elements)}]::{self.type}"


def kind(name, *defaults, like=None, edges=None, draw=None, key=False, required=True, toast=False):
    """Has the values of the plugin's sample of that type, or of the type `like`."""
    base = _BY_TYPE.get(like or name, Sample(name, ()))
    sample = Sample(name, edges or base.edges, draw or base.draw)
    return Kind(name, sample, defaults, key, required, toast)


def _real(rng):
    """Before version 19, Java prints needless digits for some numbers outside this range."""
    return rng.uniform(-1e4, 1e4)


def _big_decimal(rng):
    return f"{rng.randrange(-(10**40), 10**40) >> rng.randrange(130)}e-18"


def _interval(rng):
    months, days, seconds = (rng.randrange(-limit, limit) for limit in (99, 999, 10**6))
    return f"{months} mon {days} days {seconds + rng.randrange(64) / 64} sec"


def _hstore(rng):
    keys = ("".join(rng.choices("abcdé🙂", k=3)) for _ in range(rng.randrange(30)))
    return ", ".join(f'"{key}"=>{rng.choice(["NULL", "1", "x"])}' for key in keys)


_REALS = ["NaN", "0", "-0", "infinity", "-infinity", "1e7", "1.5e-3", "9e-4", "1.25e-20"]
_MOMENTS = ["infinity", "-infinity", "0300-06-01 BC", "1969-12-31 23:59:59.9995", "12345-01-01"]
_CLOCK = ["00:00", "23:59:59.5", "12:00:00.001"]
_NOW = ("now()", "CURRENT_TIMESTAMP", "'2020-01-02 03:04:05.5'", "now() + interval '1 day'")
_WORDS = ("'it''s'", "''", "md5('a')")

SCALARS = [
    kind("bool", "true", "false", key=True),
    kind("int2", "7", key=True),
    kind("int4", "-1", "0", "1 + 2", "abs(-4)", key=True),
    kind("int8", "9223372036854775807", key=True),
    kind("oid", "5", key=True),
    kind("float4", "1.5", edges=[*_REALS, "1e-45"], draw=_real),
    kind("float8", "-2.25", "random()", edges=[*_REALS, "5e-324"], draw=_real, key=True),
    kind("numeric", "1.50", edges=["0", "1.500", "100", "-128", "1e-100", "7" * 500], key=True),
    kind("numeric(12,2)", "0", "-1.5", edges=["0", "-0.01", "1.28", "-2.56"], key=True),
    kind("numeric(45,18)", edges=["0", "-1e-18", "15e-8"], draw=_big_decimal),
    kind("numeric(22,12)", like="numeric", edges=["0", "-1e-12", "15e-8"], key=True),
    kind("money", "1", edges=["0", "-0.01", "9000000000.01"], key=True),
    kind("text", *_WORDS, toast=True),
    kind("varchar(20)", *_WORDS, key=True),
    kind("char(14)", *_WORDS, key=True),
    kind("name"),
    kind('"char"'),
    kind("citext", "'a'", like="varchar(20)"),
    kind("bytea", "'a'", toast=True),
    kind(
        "blob", edges=["\\x00fbff", ""], draw=lambda rng: "\\x" + rng.randbytes(5).hex(), key=True
    ),
    kind("date", "CURRENT_DATE", "'2020-01-02'", edges=_MOMENTS),
    kind("time", "'12:30'", "localtime", edges=_CLOCK, key=True),
    kind("time(3)", like="time", edges=_CLOCK),
    kind("timetz", "current_time", edges=["24:00+00", "00:30+09", "23:00:00.12-05:30"]),
    kind("timestamp", *_NOW, edges=_MOMENTS),
    kind("timestamp(3)", *_NOW, like="timestamp", edges=_MOMENTS),
    kind("timestamptz", *_NOW, edges=_MOMENTS, key=True),
    kind("timestamptz(0)", *_NOW, like="timestamptz", edges=_MOMENTS),
    kind("timestamptz(2)", like="timestamptz", edges=_MOMENTS),
    kind("interval", "'1 day'", draw=_interval),
    kind("uuid", "gen_random_uuid()", "'76019d1a-ad2e-4b22-96e9-1a6d6543c818'", key=True),
    kind("json", "'[]'", toast=True),
    kind("jsonb", "'{}'", "jsonb_build_array()", toast=True),
    kind("xml", "'<a/>'"),
    kind("bit(1)", "'1'", edges=["0", "1"]),
    kind("bit(12)", "'101000000001'", edges=["000000000000", "000000000011", "100000000000"]),
    kind("varbit", "'11'"),
    kind("hstore", edges=["", r'"a\"b"=>"c,\\d", ""=>"NULL"'], draw=_hstore, toast=True),
    kind("ltree", edges=["a.b.c", ""]),
    kind("isbn", edges=["0-306-40615-2"]),
    kind("mood", "'so so'", key=True),
    kind("amount", "1"),
    kind("small_counter"),
    kind("point", edges=["(0,0)", "(1.5,-2)"]),
    kind("path", edges=["[(0,0),(1,1)]", "((0,0),(1,1),(2,0))"]),
    *(kind(name) for name in ["line", "lseg", "box", "polygon", "circle", "tsvector"]),
    *(kind(name, key=True) for name in ["inet", "cidr", "macaddr", "macaddr8"]),
    *(kind(f"{name}range") for name in ["int4", "int8", "num", "date", "ts", "tstz"]),
    *(kind(name, required=False) for name in ["pair", "pg_lsn", "tsquery", "int4multirange"]),
]

_IN_ARRAYS = """bool int2 int4 int8 oid float4 float8 numeric numeric(12,2) varchar(20) char(14)
    citext date time time(3) timetz timestamp timestamp(3) timestamptz timestamptz(2) uuid json
    jsonb hstore ltree mood tsvector isbn
    inet cidr macaddr macaddr8 int4range numrange daterange tstzrange"""
_WITHOUT_NULLS = ("mood", "tsvector", "isbn")


def array_of(element: Kind) -> Kind:
    return ArrayKind(
        f"{element.type}[]", element.sample, null_elements=element.type not in _WITHOUT_NULLS
    )


KINDS = [
    *SCALARS,
    *(array_of(each) for each in SCALARS if each.type in _IN_ARRAYS.split()),
    array_of(kind("text", like="varchar(20)", edges=["", "NULL", '"{,}\\'])),
    array_of(kind("bytea", like="blob")),
]
