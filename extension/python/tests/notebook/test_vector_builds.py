"""PyPaimon searches the vector indexes that we build, and finds the rows that are nearest by NumPy."""

from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from pypaimon import CatalogFactory

ROWS, DIMENSION, K = 3000, 24, 10


@pytest.mark.parametrize("metric", ["l2", "cosine", "inner_product"])
@pytest.mark.parametrize("kind", ["ivf-flat", "ivf-sq", "ivf-rq", "ivf-pq"])
def test_pypaimon_finds_the_nearest(db: duckdb.DuckDBPyConnection, tmp_path: Path, kind: str, metric: str) -> None:
    random = np.random.default_rng(0)
    centres = random.standard_normal((40, DIMENSION))
    drawn = centres[random.integers(40, size=ROWS + 10)] + 0.7 * random.standard_normal((ROWS + 10, DIMENSION))
    vectors, queries = np.split(drawn.astype(np.float32), [ROWS])
    db.register("drawn", pa.table({"v": pa.FixedSizeListArray.from_arrays(vectors.ravel(), DIMENSION)}))
    db.execute(f"""
        ATTACH '{tmp_path}' AS lake (TYPE paimon);
        CREATE SCHEMA lake.db;
        CREATE TABLE lake.db.t WITH (
            'row-tracking.enabled' = 'true', 'data-evolution.enabled' = 'true',
            'global-index.row-count-per-shard' = '2000',
            'vector-index.search-mode' = 'fast'  -- in which an index that is ignored gives no rows
        ) AS FROM drawn;
        CALL paimon_create_index('lake.db.t', 'v', type := '{kind}', metric := '{metric}');
    """)
    table = CatalogFactory.create({"warehouse": str(tmp_path)}).get_table("db.t")

    def recall(options: dict[str, str]) -> float:
        found = 0
        for query in queries:
            distances = {
                "l2": ((vectors - query) ** 2).sum(axis=1),
                "cosine": -vectors @ query / np.linalg.norm(vectors, axis=1),
                "inner_product": -vectors @ query,
            }[metric]
            search = table.new_vector_search_builder().with_vector_column("v").with_query_vector(query.tolist())
            for key, value in options.items():
                search = search.with_option(key, value)
            found += len(set(search.with_limit(K).execute_local().results()) & set(np.argsort(distances)[:K].tolist()))
        return found / (K * len(queries))

    assert recall({}) >= {"ivf-flat": 0.95, "ivf-sq": 0.9, "ivf-rq": 0.7, "ivf-pq": 0.4}[kind]
    # Re-ranking takes the metric from the table's options.
    assert recall({"refine_factor": "10"}) >= 0.95
