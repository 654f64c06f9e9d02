// Finds the calls whose columns an ORDER BY ... LIMIT sorts by, in a plan as the binder leaves it.
#pragma once

#include "bound_plan.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "duckdb/planner/operator/logical_order.hpp"
#include "duckdb/planner/operator/logical_projection.hpp"

namespace duckdb::paimon {

struct SortedCall {
	// An operator on the way from the sort to the call, and the child that the way takes.
	struct Step {
		Plan *op;
		idx_t child;
	};

	const LogicalOrder &sort;
	// LIMIT plus OFFSET. It is invalid unless they are constants.
	optional_idx rows;
	// The first key, in terms of the call's columns and of what does not come from it.
	const Expression &key;
	// Downwards. From the reference to a CTE, the way goes on in its definition.
	const vector<Step> &way;
	LogicalGet &get;
};

// Calls that were in a finished plan are left out. Visit must not change the plan.
void VisitSortedCalls(LogicalOperator &plan, const std::function<void(const SortedCall &)> &visit);

// Puts a projection's expressions in the place of its columns.
void Inline(const LogicalProjection &projection, unique_ptr<Expression> &expression);

} // namespace duckdb::paimon
