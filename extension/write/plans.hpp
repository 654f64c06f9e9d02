// Plans the statements that change an attached table's rows.
#pragma once

#include "duckdb/execution/physical_plan_generator.hpp"

namespace duckdb::paimon {

PhysicalOperator &PlanCreateTableAs(ClientContext &context, PhysicalPlanGenerator &planner, LogicalCreateTable &op,
                                    PhysicalOperator &child);
PhysicalOperator &PlanInsert(ClientContext &context, PhysicalPlanGenerator &planner, LogicalInsert &op,
                             PhysicalOperator &child);
PhysicalOperator &PlanDelete(ClientContext &context, PhysicalPlanGenerator &planner, LogicalDelete &op,
                             PhysicalOperator &child);
PhysicalOperator &PlanUpdate(ClientContext &context, PhysicalPlanGenerator &planner, LogicalUpdate &op,
                             PhysicalOperator &child);

// While it lasts, what this thread plans are the actions of one MERGE.
struct Merging {
	Merging();
	Merging(const Merging &) = delete;
	~Merging();
};

} // namespace duckdb::paimon
