// Decides for each condition of a WHERE whether it comes before a search's top k, and by which means.
#pragma once

#include "from_clause.hpp"

namespace duckdb::paimon {

// Throws if a condition should come first and cannot.
void ApplyWhere(Binder &binder, LogicalOperator &where, Search &search);

} // namespace duckdb::paimon
