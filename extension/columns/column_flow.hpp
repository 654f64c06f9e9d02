// Follows one column of a scan up an optimized plan. A column is named by its position among the call's.
#pragma once

#include "duckdb/planner/column_binding_map.hpp"
#include "duckdb/planner/operator/logical_get.hpp"

namespace duckdb::paimon {

// The owners of the operators from a plan's root down to one of them.
using PlanPath = vector<unique_ptr<LogicalOperator> *>;

using ExpressionCallback = std::function<void(unique_ptr<Expression> &)>;

// Where a column is at one operator.
class ColumnFlow {
public:
	// Calls step at each operator that gives the column out, from the scan upwards and on through the readers of a CTE.
	// A way ends where there is no Consumer, or step returns false.
	static void Follow(const PlanPath &path, idx_t position, const std::function<bool(const ColumnFlow &)> &step);

	unique_ptr<LogicalOperator> &Owner() const {
		return *path.back();
	}
	// One of the operator's outputs that are the column.
	ColumnBinding Binding() const {
		return *bindings.begin();
	}
	bool IsColumn(const Expression &expression) const;

	// The operator above, if it uses its input only through its expressions. A UNION, an INSERT or the client does not.
	optional_ptr<LogicalOperator> Consumer() const;
	// Visits the consumer's expressions, but for those that merely pass the column on.
	void VisitConsumer(const ExpressionCallback &visit) const;

private:
	ColumnFlow(PlanPath path, ColumnBinding binding);

	optional_ptr<LogicalOperator> Parent() const;
	bool DefinesCTE() const;
	// Where the column comes out of the CTE that the operator defines.
	vector<ColumnFlow> Readers() const;
	void Ascend();
	void KeepOutputs();

	PlanPath path;
	column_binding_set_t bindings;
};

using IsColumnCallback = std::function<bool(const Expression &)>;

// Visits the conditions that a scan itself applies to a column, each with the means to recognize the column in it.
void VisitScanConditions(LogicalGet &get, idx_t position,
                         const std::function<void(unique_ptr<Expression> &, const IsColumnCallback &)> &visit);

} // namespace duckdb::paimon
