"""Paimon tables as Dask DataFrames.

The caller's process pins a snapshot and its columns. Each task then opens a database of its own and reads one shard,
so a task may run anywhere, and again after its worker has died. At level DEBUG, it logs what it read.
"""

import dataclasses
import json
import logging
import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import dask.dataframe as dd
import duckdb
import pandas as pd
import pyarrow as pa
from dask.delayed import delayed

import duckdb_paimon

__all__ = ["read_paimon", "vector_search"]

Connect = Callable[[], duckdb.DuckDBPyConnection]

_log = logging.getLogger(__name__)

_SHARD_BYTES = 32 << 20  # of compressed files, which take several times as much in memory
_SELECTORS = ("snapshot_from_id", "snapshot_from_timestamp", "tag")
_SELECTOR_OPTIONS = ("snapshot-id", "tag-name", "timestamp-millis", "timestamp", "watermark", "version")
_SECOND_BRANCH_OPTIONS = ("fallback-branch", "primary-branch")


def read_paimon(
    table: str | os.PathLike[str],
    columns: Sequence[str] | None = None,
    where: str | None = None,
    *,
    params: Mapping[str, object] | None = None,
    npartitions: int | None = None,
    connect: Connect | None = None,
    **arguments: Any,
) -> dd.DataFrame:
    """Returns the rows that a table has now, however late they are computed.

    Args:
        table: A path that every worker can read.
        columns: The names of the columns to read, or None for all.
        where: A condition in SQL, which may use `$name` for a value.
        params: Those values, by name.
        npartitions: The number of shards; by default one for every 32 MB of data files.
        connect: Opens a database with the extension loaded, here and in each task, which closes it.
        **arguments: Named parameters of `paimon_scan`, such as `tag` or `branch`.
    """
    connect = connect or _connect
    with connect() as db:
        query = _Query("paimon_scan", [_locate(table)], arguments, where, params or {})
        shards = _Shards.plan(db, connect, query, columns, npartitions)
    if shards.snapshot is None:
        return _no_rows(shards)
    frame: dd.DataFrame = dd.from_map(
        _read, range(shards.count), args=[shards], meta=shards.meta(), label="read-paimon", enforce_metadata=False
    )
    return frame


def vector_search(
    table: str | os.PathLike[str],
    column: str,
    query: Sequence[float],
    k: int = 10,
    columns: Sequence[str] | None = None,
    where: str | None = None,
    *,
    params: Mapping[str, object] | None = None,
    npartitions: int | None = None,
    connect: Connect | None = None,
    **arguments: Any,
) -> dd.DataFrame:
    """Returns, in one partition, the k rows nearest to query among those that pass where, nearest first.

    The last column is `_distance`. `arguments` are named parameters of `paimon_vector_search`, such as `metric` or
    `nprobe`, and the rest is as in `read_paimon`.
    """
    if arguments.get("prefilter") is False:
        raise ValueError("prefilter=False would filter each shard's nearest rows; filter the result instead")
    connect = connect or _connect
    with connect() as db:
        positional = [_locate(table), column, [float(element) for element in query], k]
        search = _Query("paimon_vector_search", positional, arguments, where, params or {})
        if columns is not None:
            distance = search.schema(db, None).names[-1]  # named otherwise if the table has a _distance
            columns = [*(name for name in _names(columns) if name != distance), distance]
        shards = _Shards.plan(db, connect, search, columns, npartitions)
    if shards.snapshot is None:
        return _no_rows(shards)
    parts = [delayed(_read, pure=True)(shard, shards) for shard in range(shards.count)]
    nearest = delayed(_nearest, pure=True)(parts, k)
    frame: dd.DataFrame = dd.from_delayed([nearest], meta=shards.meta(), verify_meta=False)
    return frame


@dataclasses.dataclass(frozen=True)
class _Query:
    """A table function under a condition. Only `where` is SQL: values are bound, and names are quoted."""

    function: str
    positional: Sequence[object]
    named: Mapping[str, Any]
    where: str | None = None
    params: Mapping[str, object] = dataclasses.field(default_factory=dict)

    def given(self, **named: object) -> "_Query":
        return dataclasses.replace(self, named={**self.named, **named})

    def about(self, function: str, *kept: str) -> "_Query":
        """A metadata function on the same table and branch, with some more of the named arguments."""
        named = {name: self.named.get(name) for name in kept}
        branch = self.named.get("branch") or (self.named.get("options") or {}).get("branch")
        return _Query(function, self.positional[:1], {**named, "branch": branch})

    def run(self, db: duckdb.DuckDBPyConnection, head: str, tail: str = "") -> duckdb.DuckDBPyRelation:
        values = dict(self.params)

        def bind(value: object) -> str:
            if isinstance(value, Mapping):
                return f"MAP({bind(list(value))}::VARCHAR[], {bind([str(v) for v in value.values()])}::VARCHAR[])"
            name = f"paimon_argument_{len(values)}"
            values[name] = value
            return f"${name}"

        arguments = [bind(value) for value in self.positional]
        arguments += [f"{_quote(name)} := {bind(value)}" for name, value in self.named.items() if value is not None]
        where = f"WHERE ({self.where}\n)" if self.where else ""  # it may end in a comment
        return db.sql(f"{head} FROM {self.function}({', '.join(arguments)}) {where} {tail}", params=values)

    def schema(self, db: duckdb.DuckDBPyConnection, columns: Sequence[str] | None) -> pa.Schema:
        select = "*" if columns is None else ", ".join(map(_quote, _names(columns)))
        return self.run(db, f"SELECT {select}", "LIMIT 0").to_arrow_table().schema

    def snapshot(self, db: duckdb.DuckDBPyConnection) -> int | str | None:
        """The snapshot that the query would read, which its plan tells without listing them all.

        A chain table's are several, as text.
        """
        scan = self.about("paimon_scan", *_SELECTORS, "options", "local_time_zone")
        ((_, plan),) = scan.run(db, "EXPLAIN (FORMAT json) SELECT *").fetchall()
        (node,) = json.loads(plan)
        while node["children"]:
            (node,) = node["children"]
        if chain := node["extra_info"].get("Chain"):
            return str(chain)
        snapshot = node["extra_info"].get("Snapshot")
        return None if snapshot is None else int(snapshot)

    def pinned(self, db: duckdb.DuckDBPyConnection, snapshot: int | str | None) -> "_Query":
        """The query, such that no later commit or change of columns alters its answer."""
        stored = self.about("paimon_options").run(db, "SELECT key, value").fetchall()
        options = {**dict(stored), **(self.named.get("options") or {})}
        if any(self.named.get(name) is not None for name in _SELECTORS) or any(
            options.get(f"scan.{key}") for key in _SELECTOR_OPTIONS
        ):
            return self
        if isinstance(snapshot, str):
            raise ValueError(
                f"{self.positional[0]} is a chain table, and no snapshot id pins its branches. "
                "Pass snapshot_from_timestamp."
            )
        for key in _SECOND_BRANCH_OPTIONS:
            if options.get(f"scan.{key}"):
                raise ValueError(
                    f"scan.{key} makes {self.positional[0]} two branches, and no snapshot id pins both. "
                    f"Pass snapshot_from_timestamp, or options={{'scan.{key}': ''}} to read one branch."
                )
        # A snapshot's id alone would hide the columns that were added or renamed since its commit.
        schema = self.named.get("schema_id")
        if schema is None:
            ((schema,),) = self.about("paimon_schemas").run(db, "SELECT max(schema_id)").fetchall()
        return self.given(snapshot_from_id=snapshot, schema_id=schema)


@dataclasses.dataclass(frozen=True)
class _Shards:
    """All that a task needs to know."""

    connect: Connect
    query: _Query
    snapshot: int | str | None  # None if nothing was ever committed
    schema: pa.Schema
    time_zone: str
    count: int

    @staticmethod
    def plan(
        db: duckdb.DuckDBPyConnection, connect: Connect, query: _Query, columns: Sequence[str] | None, count: int | None
    ) -> "_Shards":
        if count is not None and count < 1:
            raise ValueError(f"npartitions must be at least 1, not {count}")
        if {"shard", "shards"} & set(query.named):
            raise TypeError("each partition is a shard; pass npartitions in place of shard and shards")
        snapshot = query.snapshot(db)
        query = query.pinned(db, snapshot)
        schema = query.schema(db, columns)
        if count is None:
            listing = "paimon_partitions" if isinstance(snapshot, str) else "paimon_buckets"
            buckets = query.about(listing, *_SELECTORS, "options", "local_time_zone")
            ((size,),) = buckets.run(db, "SELECT sum(file_size_in_bytes)").fetchall()
            count = math.ceil((size or 1) / _SHARD_BYTES)
        ((time_zone,),) = db.execute("SELECT current_setting('TimeZone')").fetchall()
        return _Shards(connect, query, snapshot, schema, time_zone, count)

    def meta(self) -> pd.DataFrame:
        return _to_pandas(pa.Table.from_batches([], self.schema))


def _read(shard: int, shards: _Shards, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """Reads one shard. Dask passes `columns` when the computation needs only some."""
    names = shards.schema.names if columns is None else columns
    query = shards.query.given(shard=shard, shards=shards.count)
    with shards.connect() as db:
        db.execute("SET TimeZone = ?", [shards.time_zone])  # which a condition and the dtypes may depend on
        # A tag can be moved, and a time can have lain in the future.
        if query.named.get("snapshot_from_id") is None and (found := query.snapshot(db)) != shards.snapshot:
            raise RuntimeError(f"the tag or time has moved from snapshot {shards.snapshot} to {found} during the read")
        rows = query.run(db, f"SELECT {', '.join(map(_quote, names)) or 'true'}").to_arrow_table()
        for stats in db.sql("FROM paimon_scan_stats()").to_arrow_table().to_pylist():
            _log.debug("shard %d of %d: %s", shard, shards.count, stats)
    return _to_pandas(rows) if names else pd.DataFrame(index=range(rows.num_rows), columns=shards.meta().columns[:0])


def _nearest(parts: list[pd.DataFrame], k: int) -> pd.DataFrame:
    rows = pd.concat(parts)
    return rows.sort_values(rows.columns[-1], kind="stable").head(k).reset_index(drop=True)


def _no_rows(shards: _Shards) -> dd.DataFrame:
    frame: dd.DataFrame = dd.from_pandas(shards.meta(), npartitions=1)
    return frame


def _to_pandas(rows: pa.Table) -> pd.DataFrame:
    # NumPy's dtypes would depend on the values: one NULL turns a partition's integers into floats.
    return rows.to_pandas(types_mapper=pd.ArrowDtype)


def _connect() -> duckdb.DuckDBPyConnection:
    return duckdb_paimon.connect(config={"threads": 1})  # Dask runs a task on each core


def _locate(table: str | os.PathLike[str]) -> str:
    """Makes a local path absolute, since a worker may have another working directory."""
    path = os.path.expanduser(table)
    return os.path.abspath(path) if os.path.isdir(path) else os.fspath(table)


def _names(columns: Sequence[str]) -> Sequence[str]:
    if isinstance(columns, str) or len(columns) == 0:
        raise ValueError(f"columns must be a list of one or more names, not {columns!r}")
    return columns


def _quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
