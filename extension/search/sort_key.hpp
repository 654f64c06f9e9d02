// Sees through the arithmetic around a sort key.
#pragma once

#include "duckdb/planner/expression.hpp"

namespace duckdb::paimon {

struct SortKey {
	const Expression *expression;
	bool descending;
};

// Strips what keeps or reverses an order, as `1 - x` does. What is stripped is NULL only where the rest is. Rounding is
// stripped only if it does not matter which of the rows that it makes equal come first.
SortKey Unwrap(ClientContext &context, const Expression &key, bool descending, bool may_round);

// Whether an expression makes a number of two lists or arrays of numbers. The core knows which of those are metrics.
bool IsVectorFunction(const Expression &expression);

} // namespace duckdb::paimon
