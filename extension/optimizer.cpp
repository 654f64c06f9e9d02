#include "optimizer.hpp"

#include "call.hpp"
#include "columns/column_uses.hpp"
#include "connection.hpp"
#include "duckdb/main/client_config.hpp"
#include "duckdb/optimizer/optimizer_extension.hpp"
#include "duckdb/planner/expression/bound_aggregate_expression.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/filter/expression_filter.hpp"
#include "duckdb/planner/operator/logical_aggregate.hpp"
#include "duckdb/planner/operator/logical_projection.hpp"
#include "duckdb/planner/operator/logical_top_n.hpp"
#include "search/sorted_call.hpp"
#include "settings.hpp"

namespace duckdb::paimon {
namespace {

// A look-up costs about a page of each column, so more keys than one for every thousand rows cannot beat a scan.
constexpr idx_t ROWS_PER_JOIN_KEY = 1000;
constexpr idx_t MIN_JOIN_KEYS = 2048, MAX_JOIN_KEYS = 65536;

// A scan, and some keys as expressions over its columns.
struct KeyedScan {
	CallData &data;
	vector<shared_ptr<Expression>> keys;
};

// Follows an operator's keys down through projections and filters. If they reach a scan, it learns every condition on
// the way.
optional<KeyedScan> PushKeys(LogicalOperator &above, vector<unique_ptr<Expression>> expressions) {
	auto keys = NumericCast<int64_t>(expressions.size()); // the conditions follow, from last to first
	auto op = above.children[0].get();
	for (; op->type != LogicalOperatorType::LOGICAL_GET; op = op->children[0].get()) {
		if (op->type == LogicalOperatorType::LOGICAL_PROJECTION) {
			for (auto &expression : expressions) {
				Inline(op->Cast<LogicalProjection>(), expression);
			}
		} else if (op->type == LogicalOperatorType::LOGICAL_FILTER) {
			for (idx_t i = op->expressions.size(); i > 0; i--) {
				expressions.push_back(op->expressions[i - 1]->Copy());
			}
		} else {
			return {};
		}
	}
	auto data = CallData::Of(*op);
	if (!data || !data->call->signature.filters) {
		return {};
	}
	auto &get = op->Cast<LogicalGet>();
	for (auto &entry : get.table_filters) {
		if (!ExpressionFilter::IsOptionalFilter(entry.Filter())) {
			BoundColumnRefExpression column(get.GetColumnType(get.GetColumnIndex(entry.GetIndex())),
			                                ColumnBinding(get.table_index, entry.GetIndex()));
			expressions.push_back(entry.Filter().ToExpression(column));
		}
	}
	vector<shared_ptr<Expression>> local;
	for (auto &expression : expressions) {
		local.push_back(data->Localize(get, *expression));
		if (!local.back() || expression->IsVolatile() || expression->IsScalar()) {
			return {};
		}
	}
	// In the order of the plan, where one condition may keep the next from failing.
	data->exact.assign(local.rbegin(), local.rend() - keys);
	local.erase(local.begin() + keys, local.end());
	return KeyedScan{*data, std::move(local)};
}

void PushTop(LogicalTopN &sort) {
	if (sort.limit + sort.offset < sort.limit) {
		return;
	}
	auto &order = sort.orders[0];
	vector<unique_ptr<Expression>> keys;
	keys.push_back(order.expression->Copy());
	if (auto scan = PushKeys(sort, std::move(keys))) {
		scan->data.top =
		    Top{scan->keys[0], order.type == OrderType::DESCENDING, order.null_order == OrderByNullType::NULLS_FIRST,
			    sort.limit + sort.offset, sort.orders.size() > 1};
	}
}

void PushExtremes(LogicalAggregate &aggregate) {
	if (!aggregate.groups.empty()) {
		return;
	}
	Extremes extremes;
	vector<unique_ptr<Expression>> keys;
	for (auto &expression : aggregate.expressions) {
		auto &call = expression->Cast<BoundAggregateExpression>();
		auto &arguments = call.GetChildren();
		string name = call.Function().GetName().GetIdentifierName();
		if (call.GetFilter() || call.GetOrderBys() || call.StateExportMode() != AggregateStateExportMode::NONE) {
			return;
		} else if (name == "count_star" && arguments.empty()) {
			extremes.counted = true;
		} else if ((name == "min" || name == "max") && arguments.size() == 1 && // a collation adds one
		           arguments[0]->GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF) {
			extremes.keys.push_back({nullptr, name == "max"});
			keys.push_back(arguments[0]->Copy());
		} else {
			return;
		}
	}
	if (keys.empty()) {
		return;
	}
	if (auto scan = PushKeys(aggregate, std::move(keys))) {
		for (idx_t i = 0; i < scan->keys.size(); i++) {
			extremes.keys[i].argument = scan->keys[i];
		}
		scan->data.extremes = std::move(extremes);
	}
}

void Visit(ClientContext &context, LogicalOperator &op) {
	if (op.type == LogicalOperatorType::LOGICAL_TOP_N) {
		PushTop(op.Cast<LogicalTopN>());
	} else if (op.type == LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY) {
		PushExtremes(op.Cast<LogicalAggregate>());
	}
	auto data = CallData::Of(op);
	if (data) {
		data->has_result_buffer = !ClientConfig::GetConfig(context).get_result_collector;
	}
	if (data && op.Cast<LogicalGet>().dynamic_filters && UsesIndexes(context)) {
		auto rows = data->call->estimated_rows;
		auto keys = rows.IsValid() ? rows.GetIndex() / ROWS_PER_JOIN_KEY : 0;
		ConnectionState::Get(context)->RaiseJoinKeyLimit(context, std::clamp(keys, MIN_JOIN_KEYS, MAX_JOIN_KEYS));
	}
	for (auto &child : op.children) {
		Visit(context, *child);
	}
}

void MarkWholeQuery(LogicalOperator &op) {
	if (op.type == LogicalOperatorType::LOGICAL_PROJECTION) {
		MarkWholeQuery(*op.children[0]);
	} else if (auto data = CallData::Of(op)) {
		data->is_whole_query = true;
	}
}

void AfterOptimizing(OptimizerExtensionInput &input, unique_ptr<LogicalOperator> &plan) {
	if (ConnectionState::Exists(input.context)) {
		Visit(input.context, *plan);
		MarkWholeQuery(*plan);
		TraceColumns(input.context, plan);
	}
}

} // namespace

void RegisterOptimizer(DBConfig &config) {
	OptimizerExtension extension;
	extension.optimize_function = AfterOptimizing;
	OptimizerExtension::Register(config, std::move(extension));
}

} // namespace duckdb::paimon
