// To DuckDB a format table is a view, and its binder would refuse a write to one as to "not a table".
#pragma once

#include "duckdb/main/config.hpp"

namespace duckdb::paimon {

// Has such a statement refused by name before it is bound.
void RegisterWriteTargetCheck(DBConfig &config);

} // namespace duckdb::paimon
