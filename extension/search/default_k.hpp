// Lets ORDER BY ... LIMIT say how many rows a search finds, where its call does not.
#pragma once

#include "duckdb/planner/logical_operator.hpp"

namespace duckdb::paimon {

// Gives each search without a k the rows that a query keeps in the search's own order, if those are more than the
// default. sql/functions/ranking.go has the other side.
void RaiseDefaultK(ClientContext &context, LogicalOperator &plan);

} // namespace duckdb::paimon
