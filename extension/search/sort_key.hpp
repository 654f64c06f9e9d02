// Reads sort keys: the arithmetic around them, the distances in them, and the conditions on them.
#pragma once

#include "bound_plan.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"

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
// Whether any part of an expression is such a function of a scan's columns.
bool HasVectorFunction(const Expression &expression, const Tables &scan);
// Returns the column that its argument is, but for casts that keep the numbers.
optional_ptr<const BoundColumnRefExpression> ColumnIn(const Expression &argument);

// Whether an expression names a column of any of the tables.
bool Names(const Expression &expression, const Tables &tables);

// Whether a condition drops NULL keys and otherwise only the last of a scan's rows, so that it may follow a search.
bool KeepsFirstRows(ClientContext &context, const Expression &condition, SortKey key, const Tables &scan);

} // namespace duckdb::paimon
