#include "default_k.hpp"

#include "call.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "sort_key.hpp"
#include "sorted_call.hpp"

namespace duckdb::paimon {
namespace {

// As in sql/functions. A smaller LIMIT leaves it alone, since conditions and joins may drop some of the k rows.
constexpr idx_t DEFAULT_K = 10;

bool HasK(const BoundCall &call) {
	return std::any_of(call.arguments.begin(), call.arguments.end(),
	                   [](auto &argument) { return argument.first == "k" && !argument.second.IsNull(); });
}

bool IsOwnOrder(ClientContext &context, const SortedCall &sorted, const BoundCall &call) {
	auto key = Unwrap(context, sorted.key, sorted.sort.orders[0].type == OrderType::DESCENDING, true);
	if (key.expression->GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) {
		return false;
	}
	auto &column = sorted.get.GetColumnIndex(key.expression->Cast<BoundColumnRefExpression>().Binding());
	auto position = call.PositionOf(column.GetPrimaryIndex());
	return position.IsValid() && (call.columns[position.GetIndex()].flags &
	                              (key.descending ? PAIMON_COLUMN_RANKS_DESCENDING : PAIMON_COLUMN_RANKS_ASCENDING));
}

} // namespace

void RaiseDefaultK(ClientContext &context, LogicalOperator &plan) {
	unordered_map<CallData *, idx_t> wanted; // several sorts may read one CTE
	VisitSortedCalls(plan, [&](const SortedCall &sorted) {
		auto &data = *CallData::Of(sorted.get);
		if (sorted.rows.IsValid() && sorted.rows.GetIndex() > DEFAULT_K && data.call->IsSearch() && !HasK(*data.call) &&
		    IsOwnOrder(context, sorted, *data.call)) {
			wanted[&data] = MaxValue(wanted[&data], sorted.rows.GetIndex());
		}
	});
	for (auto &[data, k] : wanted) {
		auto &call = *data->call;
		data->call = call.With(context, call.signature, {{"k", Value::BIGINT(NumericCast<int64_t>(k))}}, call.lateral);
	}
}

} // namespace duckdb::paimon
