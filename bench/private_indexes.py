"""Look-ups through private indexes, beside the same queries without."""

import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from figures import ROUNDS, Bench, Figure, ratio
from sessions import Case, Session
from tables import quoted

# A table, a column, and a value of it for each round.
LOOK_UPS = [
    ("orders_mor", "tracking_number", "SELECT tracking_number FROM {} ORDER BY hash(order_id)"),
    ("orders_mor", "customer_id", "SELECT customer_id FROM {} ORDER BY hash(order_id)"),
    ("lineitem_append", "l_comment", "SELECT l_comment FROM {} WHERE len(l_comment) > 40 ORDER BY hash(l_comment)"),
    ("lineitem_append", "l_partkey", "SELECT l_partkey FROM {} ORDER BY hash(l_orderkey, l_linenumber)"),
]


def private_indexes(bench: Bench) -> Iterator[Figure]:
    for table, column, draw in LOOK_UPS:
        extension, path = bench.tables.extension, quoted(bench.tables.path(table))
        with tempfile.TemporaryDirectory() as folder, Session(extension) as indexed, Session(extension) as plain:
            indexed.run(f"SET paimon_index_directory = {quoted(Path(folder))}")
            plain.run("SET paimon_index_directory = ''")
            build_ms, _ = indexed.run(f"CALL paimon_create_index({path}, '{column}', scope := 'private')")
            values = [f"'{value}'" for (value,) in bench.answer(f"{draw} LIMIT {ROUNDS}", table)]
            wanted = f"SELECT {column}::VARCHAR, COLUMNS('^[^_]') FROM {{}} WHERE {column} IN ({', '.join(values)})"
            rows = bench.answer(wanted, table)
            cases = [
                Case(f"FROM paimon_scan({path}) WHERE {column} = {v}", [row[1:] for row in rows if f"'{row[0]}'" == v])
                for v in values
            ]
            times = [(indexed.time(case), plain.time(case)) for case in cases]
        with_index, without = map(statistics.median, zip(*times[1:], strict=True))
        figure = ratio(f"{column} of {table}", with_index, without, "the scan", 0.1)
        yield Figure(figure.what, f"{figure.text}; built in {build_ms / 1000:.1f} s", figure.met)
