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


def run_dbt(project, files, *arguments):
    (project / "models").mkdir(exist_ok=True)
    for name, text in files.items():
        (project / name).write_text(text)
    dbt = Path(sys.executable).with_name("dbt")
    untracked = os.environ | {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    subprocess.run([dbt, "run", "--profiles-dir=.", *arguments], cwd=project, env=untracked, check=True, timeout=300)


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
    run_dbt(tmp_path, files)
    with duckdb.connect(tmp_path / "marts.duckdb", config={"autoinstall_known_extensions": False}) as db:
        expected = db.sql(f"SELECT country, sum(total) FROM '{orders}/expected/latest.parquet' GROUP BY ALL")
        for model in ("attached", "catalogued", "scanned"):
            assert db.table(model).order("1").fetchall() == expected.order("1").fetchall()


def test_dbt_keeps_table_and_incremental_models_in_a_lake(db, tmp_path):
    (tmp_path / "warehouse").mkdir()
    output = {
        "type": "duckdb",
        "path": "marts.duckdb",
        "schema": "shop",
        "threads": 2,
        "config_options": {"autoinstall_known_extensions": False},
        "plugins": [{"module": "duckdb_paimon.dbt"}],
        "attach": [{"path": "warehouse", "alias": "lake", "type": "paimon"}],
    }
    rows = "SELECT i + {{ var('run') }} AS id, {{ var('run') }} AS run FROM range(2) t(i)"
    incremental = "{{ config(materialized='incremental', %s) }}"
    files = {
        "profiles.yml": json.dumps({"shop": {"target": "dev", "outputs": {"dev": output}}}),
        "dbt_project.yml": "{name: shop, profile: shop, models: {+database: lake, +materialized: table}}",
        "models/whole.sql": rows,
        "models/appended.sql": incremental % "incremental_strategy='append'" + "FROM {{ ref('whole') }}",
        "models/replaced.sql": incremental % "unique_key='id'" + rows,
        "models/merged.sql": incremental % "unique_key='id', incremental_strategy='merge'" + rows,
        "models/widened.sql": incremental % "on_schema_change='append_new_columns'"
        + "SELECT {{ var('run') }} AS id {% if is_incremental() %}, 'new' AS note {% endif %}",
    }

    def lake():
        tables = db.sql("SELECT name FROM (SHOW ALL TABLES)").fetchall()
        return {name: db.sql(f"FROM lake.shop.{name} ORDER BY ALL").fetchall() for (name,) in tables}

    for run in (1, 2):
        run_dbt(tmp_path, files, "--vars", f"run: {run}")
    db.execute(f"ATTACH '{tmp_path}/warehouse' AS lake (TYPE paimon)")
    assert lake() == {
        "whole": [(2, 2), (3, 2)],
        "appended": [(1, 1), (2, 1), (2, 2), (3, 2)],
        "replaced": [(1, 1), (2, 2), (3, 2)],
        "merged": [(1, 1), (2, 2), (3, 2)],
        "widened": [(1, None), (2, "new")],
    }
    run_dbt(tmp_path, files, "--vars", "run: 3", "--full-refresh")
    alike = {name: [(3, 3), (4, 3)] for name in ("whole", "appended", "replaced", "merged")}
    assert lake() == alike | {"widened": [(3,)]}
