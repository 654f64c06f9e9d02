// The table function through which DuckDB runs any of the core's functions.
#pragma once

#include "duckdb/function/table_function.hpp"
#include "signature.hpp"

namespace duckdb::paimon {

TableFunction MakeTableFunction(const Signature &signature, const Parameters &form);

} // namespace duckdb::paimon
