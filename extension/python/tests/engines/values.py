"""Spells DuckDB's values as java/Shell.java spells an engine's, so that rows can be compared exactly."""

import json
import math
from datetime import datetime, timedelta

import duckdb
import pyarrow as pa

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def fetch(db: duckdb.DuckDBPyConnection, query: str) -> list[list]:
    relation = db.sql(query)
    variants = [str(kind) == "VARIANT" for kind in relation.types]
    columns = ", ".join(f"#{i + 1}::JSON" if variant else f"#{i + 1}" for i, variant in enumerate(variants))
    table = relation.project(columns).to_arrow_table()
    return [
        [
            json.loads(value.as_py() or "null") if variant else plain(value)
            for value, variant in zip(row, variants, strict=True)
        ]
        for row in zip(*table.columns, strict=True)
    ]


def plain(value: pa.Scalar) -> object:
    kind = value.type
    if not value.is_valid:
        return None
    if pa.types.is_map(kind):
        return {"entries": [plain(entry) for entry in value.values]}
    if pa.types.is_struct(kind):
        return [plain(member) for member in value.values()]
    if pa.types.is_nested(kind):
        return [plain(element) for element in value.values]
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        seconds, fraction = divmod(value.value * NANOSECONDS[kind.unit], 10**9)
        text = f"{datetime(1970, 1, 1) + timedelta(seconds=seconds)}.{fraction:09}"
        return text.split()[1] if pa.types.is_time(kind) else text + ("Z" if kind.tz else "")
    native = value.as_py()
    if pa.types.is_date(kind):
        return native.isoformat()
    if pa.types.is_decimal(kind):
        return f"{native:f}"
    if isinstance(native, float) and not math.isfinite(native):
        return json.dumps(native)
    return native.hex() if isinstance(native, bytes) else native


def in_order(rows: list[list]) -> list[str]:
    """The rows as text, since neither they nor a map's entries have an order that must agree."""

    def sort_entries(item: dict) -> dict:
        return {"entries": sorted(item["entries"], key=repr)} if "entries" in item else dict(sorted(item.items()))

    return sorted(repr(row) for row in json.loads(json.dumps(rows), object_hook=sort_entries))
