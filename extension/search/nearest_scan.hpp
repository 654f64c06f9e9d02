// Turns a scan into a search where a query keeps only the rows nearest to some vector.
//
// The scan becomes a lateral call that takes the vector, as if the query had said
//
//     FROM search(table, column, vector, limit + offset) WHERE conditions ORDER BY distance LIMIT limit OFFSET offset
//
// The plan above it stays, so DuckDB still filters, computes the distances and sorts. sql/functions/nearest_each.go has
// the other side.
#pragma once

#include "duckdb/parser/tableref/joinref.hpp"
#include "duckdb/planner/logical_operator.hpp"

namespace duckdb::paimon {

// The binder makes a lateral ORDER BY ... LIMIT of a NEAREST join, and forgets whether it said APPROX.
void MarkApproximateJoin(JoinRef &join);

// Does nothing without paimon_approximate_order_by. A scan that cannot be a search is told why, for its notes.
void SearchSortedScans(Binder &binder, LogicalOperator &plan);

} // namespace duckdb::paimon
