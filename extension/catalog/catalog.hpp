// ATTACH ... (TYPE paimon): a Paimon catalog as one of DuckDB's, and its databases as schemas.
#pragma once

#include "duckdb.hpp"

namespace duckdb::paimon {

constexpr auto CATALOG_TYPE = "paimon";

void RegisterCatalog(DBConfig &config);

} // namespace duckdb::paimon
