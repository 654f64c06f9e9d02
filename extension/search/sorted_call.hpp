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
		Plan *below; // the child, or the definition of a CTE
	};

	const LogicalOrder &sort;
	// LIMIT plus OFFSET. It is invalid unless they are constants.
	optional_idx rows;
	// The first key, in terms of the call's columns and of what does not come from it.
	const Expression &key;
	// Downwards.
	const vector<Step> &way;
	LogicalGet &get;
};

// Calls that were in a finished plan are left out. Visit must not change the plan.
void VisitSortedCalls(LogicalOperator &plan, const std::function<void(const SortedCall &)> &visit);

// Puts a copy of a CTE's definition in the place of a reference to it, if that gives the same rows.
bool InlineCTE(Binder &binder, Plan &reference, Plan &definition);

// Puts a projection's expressions in the place of its columns.
void Inline(const LogicalProjection &projection, unique_ptr<Expression> &expression);
// Has an expression name a child's columns, where it named those that a union or the reference to a CTE makes of them.
void Rename(LogicalOperator &op, LogicalOperator &child, unique_ptr<Expression> &expression);

} // namespace duckdb::paimon
