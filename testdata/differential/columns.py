"""Random Paimon column types, and DuckDB expressions that give values of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from random import Random

# pick(salt, x, n) is a number below n that depends only on its arguments.
MACRO = "CREATE MACRO pick(salt, x, n) AS (hash(salt || ':' || x) % n::UBIGINT)::INTEGER"


@dataclass(frozen=True)
class Scalar:
    """How to make values of one type: `usual` from a number `#` between -100 and 100, and now and then an edge."""

    usual: str
    edges: tuple[str, ...] = ()
    casts: tuple[str, ...] = ()  # types that every value can be changed to


FLOAT_EDGES = ("nan", "inf", "-inf", "-0.0", "0.0", "1e-7", "1e10")
TEXT_EDGES = ("", " ", "a ", "é", "日本語", "🦆", "null")
TIME_EDGES = (
    "1970-01-01 00:00:00",
    "1969-07-20 20:17:40.123456",
    "1901-01-01 00:00:00.5",
    "2200-12-31 23:59:59.999999",
)
TIMESTAMP = "TIMESTAMP '2024-01-01 12:00:00' + to_microseconds(# * 86400123457)"
SCALARS = {
    "BOOLEAN": Scalar("# > 0", (), ("INT", "STRING")),
    "TINYINT": Scalar("#", ("-128", "127"), ("SMALLINT", "BIGINT", "DOUBLE", "STRING", "BOOLEAN")),
    "SMALLINT": Scalar("# * 7", ("-32768", "32767"), ("INT", "TINYINT", "FLOAT", "DECIMAL(10, 2)")),
    "INT": Scalar("#", ("-2147483648", "2147483647"), ("BIGINT", "SMALLINT", "DOUBLE", "STRING", "DECIMAL(30, 6)")),
    "BIGINT": Scalar("# * 5000000011", (str(-(2**63)), str(2**63 - 1), "0"), ("INT", "DOUBLE", "STRING")),
    "FLOAT": Scalar("# / 8", FLOAT_EDGES, ("DOUBLE", "INT", "STRING")),
    "DOUBLE": Scalar("# / 10", FLOAT_EDGES, ("FLOAT", "BIGINT", "TINYINT", "STRING")),
    "DECIMAL(10, 2)": Scalar(
        "# * 1.25", ("99999999.99", "-0.01"), ("DECIMAL(30, 6)", "DECIMAL(12, 1)", "INT", "STRING")
    ),
    "DECIMAL(12, 1)": Scalar("# * 0.5", ("-99999999999.9",), ("DECIMAL(30, 6)", "DOUBLE", "BIGINT")),
    "DECIMAL(30, 6)": Scalar("# * 1.000001", ("9" * 24 + ".999999", "-18446744073709.551616"), ("STRING", "DOUBLE")),
    "CHAR(4)": Scalar("'c' || abs(#)", TEXT_EDGES, ("STRING",)),
    "VARCHAR(8)": Scalar("'v' || #", TEXT_EDGES, ("STRING", "CHAR(4)", "BYTES")),
    "STRING": Scalar("if(# % 2 = 0, 's', 'a prefix that statistics cut ') || #", TEXT_EDGES, ("VARCHAR(8)", "BYTES")),
    "BYTES": Scalar("encode('b' || #)", ("", r"\x00", r"\xFF\xFE", r"\x80")),
    "DATE": Scalar("DATE '1970-01-01' + # * 40", ("1583-01-01", "9999-12-31"), ("STRING", "TIMESTAMP(3)")),
    "TIME(3)": Scalar("TIME '12:00:00' + to_milliseconds(# * 400001)", ("00:00:00", "23:59:59.999"), ("STRING",)),
    "TIMESTAMP(3)": Scalar(TIMESTAMP, TIME_EDGES, ("TIMESTAMP(6)", "DATE", "STRING")),
    "TIMESTAMP(6)": Scalar(TIMESTAMP, TIME_EDGES, ("TIMESTAMP(3)", "STRING", "BIGINT")),
    "TIMESTAMP(9)": Scalar(TIMESTAMP, (*TIME_EDGES, "2001-02-03 04:05:06.123456789"), ("TIMESTAMP(6)", "STRING")),
    "TIMESTAMP(6) WITH LOCAL TIME ZONE": Scalar(TIMESTAMP, TIME_EDGES, ("TIMESTAMP(6)", "STRING", "BIGINT")),
}
KEYS = ("SMALLINT", "INT", "BIGINT", "STRING", "VARCHAR(8)", "DATE", "DECIMAL(10, 2)", "DECIMAL(30, 6)", "TIMESTAMP(3)")
PARTITIONS = ("INT", "BIGINT", "STRING", "DATE", "BOOLEAN", "DECIMAL(10, 2)", "TIMESTAMP(3)")


@dataclass
class Column:
    """A column, or a part of one. The children of ARRAY and MAP have the names by which `alter` reaches them."""

    name: str
    kind: str  # a key of SCALARS, or ARRAY, MAP, MULTISET or ROW
    children: list[Column] = field(default_factory=list)
    pinned: bool = False  # an option, key or index names it, so the schema may not change here
    retyped: bool = False  # Java casts from the oldest type directly, which a second change might rule out
    tame: bool = False  # without edge values, which would overflow an aggregate

    def type(self) -> str:
        if not self.children:
            return self.kind
        parts = (f"{c.name} {c.type()}" if self.kind == "ROW" else c.type() for c in self.children)
        return f"{self.kind}<{', '.join(parts)}>"

    def value(self, rng: Random, row: str, null_percent: int, spread: int = 201, *, nested: bool = False) -> str:
        """An expression whose value depends on the expression `row`, with about `spread` different usual values."""

        def pick(n: int) -> str:
            return f"pick({rng.getrandbits(20)}, {row}, {n})"

        if self.kind == "ROW":
            value = "{" + ", ".join(f"{c.name}: {c.value(rng, row, 20, nested=True)}" for c in self.children) + "}"
        elif self.children:
            # Java reorders the entries of Avro's maps, and a comparison can sort only top-level ones.
            most = 1 if nested and self.kind != "ARRAY" else 3
            value = self._collection(rng, row, f"range({pick(most + 1)})")
        else:
            scalar = SCALARS[self.kind]
            value = scalar.usual.replace("#", f"({pick(spread)} - {spread // 2})")
            if scalar.edges and not self.tame and rng.random() < 0.6:
                edges = ", ".join(f"'{edge}'" for edge in scalar.edges)
                value = f"if({pick(10)} = 0, [{edges}][1 + {pick(len(scalar.edges))}], ({value})::VARCHAR)"
        return f"CASE WHEN {pick(100)} >= {null_percent} THEN {value} END" if null_percent else value

    def _collection(self, rng: Random, row: str, positions: str) -> str:
        e = f"e{rng.getrandbits(20)}"
        item = self.children[-1].value(
            rng, f"{row} || '.' || {e}", 0 if self.tame else 15, 7 if self.tame else 201, nested=True
        )
        if self.kind == "ARRAY":
            return f"list_transform({positions}, lambda {e}: {item})"
        key = SCALARS[self.children[0].kind].usual.replace("#", f"({e}::INTEGER + pick(0, {row}, 3))")
        item = item if self.kind == "MAP" else f"1 + {e}"
        return f"map_from_entries(list_transform({positions}, lambda {e}: {{k: {key}, v: {item}}}))"


def random_column(rng: Random, name: str, scalars: list[str], depth: int = 0) -> Column:
    if rng.random() >= (0.3, 0.3, 0.2, 0)[depth]:
        return Column(name, rng.choice(scalars))
    kind = rng.choice(["ARRAY", "ARRAY", "ROW", "ROW", "MAP", "MULTISET"])
    key = Column("key", rng.choice(["INT", "STRING", "DATE"]), pinned=True)
    if kind == "MULTISET":
        return Column(name, kind, [key])
    if kind == "MAP":
        return Column(name, kind, [key, random_column(rng, "value", scalars, depth + 1)])
    names = ["element"] if kind == "ARRAY" else ["a", "b", "c"][: rng.randint(1, 3)]
    return Column(name, kind, [random_column(rng, child, scalars, depth + 1) for child in names])
