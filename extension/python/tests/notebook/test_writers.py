"""Tables that Paimon's Python and Rust libraries write hold the rows that were given to them."""

import datetime
from collections.abc import Callable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pytest
from pypaimon import CatalogFactory, Schema
from pypaimon_rust.datafusion import PaimonCatalog, SQLContext

Row = dict[str, Any]
# From a warehouse, the partition keys and the primary keys, to a new table `db.t` that has new_batch_write_builder.
Create = Callable[[Path, Sequence[str], Sequence[str]], Any]

COLUMNS = [
    ("id", "BIGINT", pa.int64()),
    ("day", "DATE", pa.date32()),
    ("name", "STRING", pa.string()),
    ("flag", "BOOLEAN", pa.bool_()),
    ("ratio", "DOUBLE", pa.float64()),
    ("price", "DECIMAL(10, 2)", pa.decimal128(10, 2)),
    ("seen", "TIMESTAMP(6)", pa.timestamp("us")),
    ("tags", "ARRAY<INT>", pa.list_(pa.field("element", pa.int32()))),
]
SCHEMA = pa.schema([(name, arrow_type) for name, _, arrow_type in COLUMNS])
DAYS = [datetime.date(1969, 12, 31), datetime.date(2024, 2, 29), datetime.date(2024, 3, 1)]
BUCKETS = "3"


def create_with_pypaimon(warehouse: Path, partition_keys: Sequence[str], primary_keys: Sequence[str]) -> Any:
    catalog = CatalogFactory.create({"warehouse": str(warehouse)})
    catalog.create_database("db", False)
    options = {"bucket": BUCKETS} if primary_keys else {}
    catalog.create_table("db.t", Schema.from_pyarrow_schema(SCHEMA, partition_keys, primary_keys, options), False)
    return catalog.get_table("db.t")


def create_with_rust(warehouse: Path, partition_keys: Sequence[str], primary_keys: Sequence[str]) -> Any:
    members = [f"{name} {sql_type}" for name, sql_type, _ in COLUMNS]
    clauses = [f"PARTITIONED BY ({', '.join(partition_keys)})"] if partition_keys else []
    if primary_keys:
        members.append(f"PRIMARY KEY ({', '.join(primary_keys)})")
        clauses.append(f"WITH ('bucket' = '{BUCKETS}')")
    context = SQLContext()
    context.register_catalog("paimon", {"warehouse": str(warehouse)})
    context.sql("CREATE SCHEMA paimon.db")
    context.sql(f"CREATE TABLE paimon.db.t ({', '.join(members)}) {' '.join(clauses)}")
    return PaimonCatalog({"warehouse": str(warehouse)}).get_table("db.t")


def commit(table: Any, rows: list[Row]) -> None:
    builder = table.new_batch_write_builder()
    writer = builder.new_write()
    kind = pa.RecordBatch if type(table).__module__.startswith("pypaimon_rust") else pa.Table
    writer.write_arrow(kind.from_pylist(rows, SCHEMA))
    builder.new_commit().commit(writer.prepare_commit())
    writer.close()


def row(i: int, version: int) -> Row:
    values = {
        "name": f"naïve 🦆 {i} v{version}",
        "flag": i % 2 == version,
        "ratio": i / 7 - version,
        "price": Decimal(i * 101 - 5000 + version) / 100,
        "seen": datetime.datetime(1969, 12, 25) + datetime.timedelta(hours=i, microseconds=i + version),
        "tags": [i, None, version][: i % 4],
    }
    return {"id": i, "day": DAYS[i % 3], **(dict.fromkeys(values) if (i + version) % 11 == 0 else values)}


@pytest.mark.parametrize("create", [create_with_pypaimon, create_with_rust], ids=["pypaimon", "rust"])
@pytest.mark.parametrize(
    ("partition_keys", "primary_keys"),
    [([], []), (["day"], []), ([], ["id"]), (["day"], ["day", "id"])],
    ids=["append", "partitioned", "primary-key", "partitioned-primary-key"],
)
def test_rows_are_those_written(
    db: duckdb.DuckDBPyConnection, tmp_path: Path, create: Create, partition_keys: list[str], primary_keys: list[str]
) -> None:
    table = create(tmp_path, partition_keys, primary_keys)
    first, second = [row(i, 0) for i in range(300)], [row(i, 1) for i in range(200, 400, 2)]
    commit(table, first)
    commit(table, second)
    latest = list({r["id"]: r for r in first + second}.values()) if primary_keys else first + second
    latest.sort(key=lambda r: r["id"])

    def scan(where: str, snapshot: int | None = None) -> list[Row]:
        sql = f"FROM paimon_scan(?, snapshot_from_id := ?) WHERE {where}"
        rows = db.sql(sql, params=[str(tmp_path / "db.db/t"), snapshot]).to_arrow_table().to_pylist()
        return sorted(rows, key=lambda r: (r["id"], r not in first))

    assert scan("true") == latest
    assert scan("true", snapshot=1) == first
    assert db.execute("SELECT count(*) FROM paimon_scan(?, 'db', 't')", [str(tmp_path)]).fetchall() == [(len(latest),)]
    # These trust the writer's partitions, buckets and statistics.
    conditions: dict[str, Callable[[Row], bool]] = {
        **{f"day = '{day}'": (lambda r, day=day: r["day"] == day) for day in DAYS},
        "id IN (7, 202, 398)": lambda r: r["id"] in (7, 202, 398),
        "name IS NULL": lambda r: r["name"] is None,
        "name = 'naïve 🦆 204 v1'": lambda r: r["name"] == "naïve 🦆 204 v1",
        "price < -40": lambda r: r["price"] is not None and r["price"] < -40,
        "ratio > 50": lambda r: r["ratio"] is not None and r["ratio"] > 50,
        "seen < '1970-01-01'": lambda r: r["seen"] is not None and r["seen"].year < 1970,
    }
    for where, holds in conditions.items():
        assert scan(where) == [r for r in latest if holds(r)] != [], where
