// Lets a row whose timestamp TIMESTAMP_NS cannot hold fail only a query that needs that timestamp.
//
// The core clamps it to an infinity, which compares rightly with any finite constant. Wherever else the plan would look
// at it or hand it out, a check comes first. Without the optimizer nothing is clamped, and the core itself fails.
#pragma once

#include "columns/column_flow.hpp"

namespace duckdb::paimon {

class FarTimes {
public:
	explicit FarTimes(ClientContext &context) : context(context) {}

	// Makes the plan safe for a column to be clamped, once Finish has been called.
	void Guard(const PlanPath &path, idx_t position);
	// Adds operators, which spoils every PlanPath.
	void Finish();

private:
	ClientContext &context;
	// The conditions that were added at the end of a filter, and need not be put off again.
	set<const Expression *> deferred;
	// Conditions to put above operators.
	vector<std::pair<unique_ptr<LogicalOperator> *, unique_ptr<Expression>>> checks;
};

struct BoundCall;

// A join adds filters to a running scan, and one with an infinity would take a clamped time for equal to it.
// Returns the check that must come before a filter on a clamped column, if any must.
unique_ptr<TableFilter> CheckBefore(const TableFilter &filter, const BoundCall &call, idx_t position);

} // namespace duckdb::paimon
