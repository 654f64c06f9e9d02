// Tells an ON from a WHERE. An inner join whose ON has a subquery or an outer column is bound as a filter over a cross
// product, just like a comma and a WHERE.
#pragma once

#include "duckdb.hpp"

namespace duckdb::paimon {

// Adds a named `true` to the ON of each inner join with a search. Views and macros keep it.
void MarkOnClauses(SQLStatement &statement);

// Select is as for NextSearch.
bool IsOn(LogicalOperator &filter, optional_idx select);

} // namespace duckdb::paimon
