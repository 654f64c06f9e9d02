// Passes the vectors of a lateral search as BLOBs. DuckDB joins the hits back to their queries by the columns that the
// search names, and it compares an ARRAY element by element, for each hit.
#pragma once

#include "bound_plan.hpp"

namespace duckdb::paimon {

void RegisterPackedQuery(ExtensionLoader &loader);
// It comes after all else that looks at a search's input.
void PackQueries(Binder &binder, LogicalOperator &plan);

} // namespace duckdb::paimon
