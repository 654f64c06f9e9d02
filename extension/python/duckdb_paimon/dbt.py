"""A dbt-duckdb plugin that loads the extension. In a profile:

plugins:
  - module: duckdb_paimon.dbt
attach:
  - {path: warehouse, alias: lake, type: paimon}
"""

from typing import Any

import duckdb
from dbt.adapters.duckdb.credentials import DuckDBCredentials
from dbt.adapters.duckdb.plugins import BasePlugin

import duckdb_paimon


class Plugin(BasePlugin):
    def update_connection_config(self, creds: DuckDBCredentials, config: dict[str, Any]) -> None:
        config.setdefault("allow_unsigned_extensions", True)
        # dbt makes a profile's secrets before configure_connection, and those of type paimon need the extension.
        secrets = creds.secrets_sql()
        load = "LOAD '" + duckdb_paimon.extension_path().replace("'", "''") + "'"
        if secrets and secrets[0] != load:
            creds.secrets_sql = lambda: [load, *secrets]  # type: ignore[method-assign]

    def configure_connection(self, conn: duckdb.DuckDBPyConnection) -> None:
        duckdb_paimon.load(conn)
