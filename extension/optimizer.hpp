// Tells scans what DuckDB's pushdown does not: the ORDER BY ... LIMIT above them, and longer lists of join keys.
// The plan itself stays as it is, so a scan that returns more rows than needed is still right.
#pragma once

#include "duckdb.hpp"

namespace duckdb::paimon {

void RegisterOptimizer(DBConfig &config);

} // namespace duckdb::paimon
