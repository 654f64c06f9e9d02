#include "plans.hpp"

#include "catalog/database_entry.hpp"
#include "columns/range_check.hpp"
#include "duckdb/execution/operator/filter/physical_filter.hpp"
#include "duckdb/execution/operator/scan/physical_empty_result.hpp"
#include "duckdb/execution/operator/scan/physical_table_scan.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/operator/list.hpp"
#include "physical_write.hpp"

namespace duckdb::paimon {
namespace {

using Verb = WritePlan::Verb;

thread_local shared_ptr<WritePlan> merge_plan;

shared_ptr<WritePlan> PlanOf(TableCatalogEntry &entry, bool returns) {
	if (returns) {
		throw NotImplementedException("RETURNING is not supported for a Paimon table");
	}
	auto &table = entry.Cast<TableEntry>();
	auto plan = merge_plan ? merge_plan : make_shared_ptr<WritePlan>();
	plan->table.emplace(table.attached);
	plan->sorts = table.HasKey() || merge_plan;
	return plan;
}

vector<column_t> Positions(const vector<unique_ptr<Expression>> &references) {
	vector<column_t> positions;
	for (auto &reference : references) {
		positions.push_back(reference->Cast<BoundReferenceExpression>().Index());
	}
	return positions;
}

bool IsWholeTable(PhysicalOperator &op) {
	if (op.type == PhysicalOperatorType::PROJECTION ||
	    (op.type == PhysicalOperatorType::FILTER && IsCheck(*op.Cast<PhysicalFilter>().expression))) {
		return IsWholeTable(op.children[0]);
	}
	if (op.type != PhysicalOperatorType::TABLE_SCAN) {
		return false;
	}
	auto &scan = op.Cast<PhysicalTableScan>();
	auto data = dynamic_cast<CallData *>(scan.bind_data.get());
	return data && data->hints.empty() && data->exact.empty() && !data->top && !scan.dynamic_filters &&
	       (!scan.table_filters || !scan.table_filters->HasFilters());
}

} // namespace

Merging::Merging() {
	merge_plan = make_shared_ptr<WritePlan>();
	merge_plan->merges = true;
}

Merging::~Merging() {
	merge_plan.reset();
}

PhysicalOperator &PlanCreateTableAs(ClientContext &context, PhysicalPlanGenerator &planner, LogicalCreateTable &op,
                                    PhysicalOperator &child) {
	auto &database = op.schema.Cast<DatabaseEntry>();
	auto plan = make_shared_ptr<WritePlan>();
	shared_ptr<BoundCreateTableInfo> info = std::move(op.info);
	auto &base = info->Base();
	plan->table.emplace(database.NameFor(context, base.GetTableName()));
	plan->sorts = !base.constraints.empty() || !base.partition_keys.empty() || base.options.count("primary-key") ||
	              base.options.count("bucket");
	plan->prepare = [&database, info](ClientContext &context) {
		database.CreateTable(database.catalog.GetCatalogTransaction(context), *info);
	};
	return PlanWrite(context, planner, plan, {Verb::INSERT, {}}, child);
}

PhysicalOperator &PlanInsert(ClientContext &context, PhysicalPlanGenerator &planner, LogicalInsert &op,
                             PhysicalOperator &child) {
	auto &rows = op.column_index_map.empty() ? child : planner.ResolveDefaultsProjection(op, child);
	return PlanWrite(context, planner, PlanOf(op.table, op.return_chunk), {Verb::INSERT, {}}, rows);
}

PhysicalOperator &PlanDelete(ClientContext &context, PhysicalPlanGenerator &planner, LogicalDelete &op,
                             PhysicalOperator &child) {
	auto plan = PlanOf(op.table, op.return_chunk);
	plan->truncates = !merge_plan && IsWholeTable(child);
	auto &rows = plan->truncates ? planner.Make<PhysicalEmptyResult>(child.types, 0) : child;
	return PlanWrite(context, planner, plan, {Verb::DELETE, {}}, rows, Positions(op.expressions));
}

PhysicalOperator &PlanUpdate(ClientContext &context, PhysicalPlanGenerator &planner, LogicalUpdate &op,
                             PhysicalOperator &child) {
	auto plan = PlanOf(op.table, op.return_chunk);
	auto inputs = Positions(op.expressions);
	// The columns that name a row come last.
	for (auto i = child.types.size() - op.table.Cast<TableEntry>().LocatorCount(); i < child.types.size(); i++) {
		inputs.push_back(i);
	}
	return PlanWrite(context, planner, plan, {Verb::UPDATE, op.columns}, child, std::move(inputs));
}

} // namespace duckdb::paimon
