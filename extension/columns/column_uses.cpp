#include "columns/column_uses.hpp"

#include "call.hpp"
#include "columns/far_times.hpp"
#include "columns/map_keys.hpp"
#include "duckdb/common/type_visitor.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"

namespace duckdb::paimon {
namespace {

// The positions of the columns that a scan returns or tests.
set<idx_t> ColumnsOf(const LogicalGet &get, const CallData &data) {
	set<idx_t> positions;
	for (auto &column : get.GetColumnIds()) {
		if (auto position = data.call->PositionOf(column.GetPrimaryIndex()); position.IsValid()) {
			positions.insert(position.GetIndex());
		}
	}
	for (auto &condition : data.exact) {
		ExpressionIterator::VisitExpression<BoundReferenceExpression>(
		    *condition, [&](auto &column) { positions.insert(column.Index()); });
	}
	return positions;
}

void TraceScan(const PlanPath &path, CallData &data, FarTimes &far_times) {
	for (auto position : ColumnsOf((*path.back())->Cast<LogicalGet>(), data)) {
		auto &type = data.call->columns[position].type;
		if (auto keys = type.id() == LogicalTypeId::MAP ? KeysLookedUp(path, position) : optional<set<string>>()) {
			data.map_keys[position] = std::move(*keys);
		}
		if (TypeVisitor::Contains(type, LogicalTypeId::TIMESTAMP_NS) && data.clamped.insert(position).second) {
			far_times.Guard(path, position);
		}
	}
}

void Visit(PlanPath &path, FarTimes &far_times) {
	auto &op = **path.back();
	if (auto data = CallData::Of(op)) {
		TraceScan(path, *data, far_times);
	}
	for (auto &child : op.children) {
		path.push_back(&child);
		Visit(path, far_times);
		path.pop_back();
	}
}

} // namespace

void TraceColumns(ClientContext &context, unique_ptr<LogicalOperator> &plan) {
	PlanPath path{&plan};
	FarTimes far_times(context);
	Visit(path, far_times);
	far_times.Finish();
}

} // namespace duckdb::paimon
