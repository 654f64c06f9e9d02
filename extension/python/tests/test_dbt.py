import json
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import rest_server


@pytest.fixture
def uri(root):
    with rest_server.serve(root / "testdata/demo-orders/table") as server:
        yield server.uri


def test_dbt_builds_models_from_paimon_tables(root: Path, tmp_path: Path, uri: str) -> None:
    output = {
        "type": "duckdb",
        "path": "marts.duckdb",
        "threads": 2,
        "config_options": {"autoinstall_known_extensions": False},
        "plugins": [{"module": "duckdb_paimon.dbt"}],
        "attach": [
            {"path": str(root / "testdata/warehouse"), "alias": "lake", "type": "paimon"},
            {"path": "warehouse", "alias": "served", "type": "paimon", "secret": "served", "options": {"uri": uri}},
        ],
        "secrets": [{"type": "paimon", "name": "served", "token": rest_server.TOKEN}],
    }
    orders = root / "testdata/demo-orders"
    files = {
        "profiles.yml": json.dumps({"shop": {"target": "dev", "outputs": {"dev": output}}}),
        "dbt_project.yml": "{name: shop, profile: shop, models: {+materialized: table}}",
        "models/sources.yml": "sources: [{name: shop, database: lake, tables: [{name: orders}]}]",
        "models/attached.sql": "SELECT country, sum(total) FROM {{ source('shop', 'orders') }} GROUP BY ALL",
        "models/catalogued.sql": "SELECT country, sum(total) FROM served.shop.orders GROUP BY ALL",
        "models/scanned.sql": f"SELECT country, sum(total) FROM paimon_scan('{orders}/table') GROUP BY ALL",
    }
    (tmp_path / "models").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    dbt = Path(sys.executable).with_name("dbt")
    untracked = os.environ | {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    subprocess.run([dbt, "run", "--profiles-dir=."], cwd=tmp_path, env=untracked, check=True, timeout=300)

    with duckdb.connect(tmp_path / "marts.duckdb", config={"autoinstall_known_extensions": False}) as db:
        expected = db.sql(f"SELECT country, sum(total) FROM '{orders}/expected/latest.parquet' GROUP BY ALL")
        for model in ("attached", "catalogued", "scanned"):
            assert db.table(model).order("1").fetchall() == expected.order("1").fetchall()
