// The operator that hands a statement's rows to the core. sql/session/write.go is the other side.
#pragma once

#include "catalog/attachment.hpp"
#include "duckdb/execution/physical_operator.hpp"

namespace duckdb::paimon {

class Write;

// What a statement writes. The operators of a MERGE share one.
struct WritePlan {
	enum class Verb { INSERT, DELETE, UPDATE };
	struct Action {
		Verb verb;
		vector<PhysicalIndex> columns; // that an update sets
	};

	// A COPY has no table, but the end of its request, and the names by which its columns are matched.
	optional<TableName> table;
	string copy_request;
	vector<Identifier> names;
	// Runs first, as to create the table.
	std::function<void(ClientContext &)> prepare;
	vector<Action> actions;
	bool truncates = false, merges = false;
	// Whether the rows are sorted before they are written, which then takes most of the time.
	bool sorts = true;

	mutex lock;
	weak_ptr<Write> running;
};

// Adds an action to the plan, and returns its operator. inputs are the child's columns that it takes, in the core's
// order.
PhysicalOperator &PlanWrite(ClientContext &context, PhysicalPlanGenerator &planner, shared_ptr<WritePlan> plan,
                            WritePlan::Action action, PhysicalOperator &child, vector<column_t> inputs = {});

} // namespace duckdb::paimon
