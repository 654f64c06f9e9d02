#include "optimizer.hpp"

#include "call.hpp"
#include "connection.hpp"
#include "duckdb/main/client_config.hpp"
#include "duckdb/optimizer/optimizer_extension.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/filter/expression_filter.hpp"
#include "duckdb/planner/operator/logical_projection.hpp"
#include "duckdb/planner/operator/logical_top_n.hpp"
#include "search/sorted_call.hpp"
#include "settings.hpp"

namespace duckdb::paimon {
namespace {

// A look-up costs about a page of each column, so more keys than one for every thousand rows cannot beat a scan.
constexpr idx_t ROWS_PER_JOIN_KEY = 1000;
constexpr idx_t MIN_JOIN_KEYS = 2048, MAX_JOIN_KEYS = 65536;

// Follows a sort down through projections and filters. If it reaches a scan, the scan learns the key and every
// condition on the way.
void PushTop(LogicalTopN &sort) {
	if (sort.limit + sort.offset < sort.limit) {
		return;
	}
	auto &order = sort.orders[0];
	vector<unique_ptr<Expression>> expressions; // the key, then the conditions from last to first
	expressions.push_back(order.expression->Copy());
	auto op = sort.children[0].get();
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
			return;
		}
	}
	auto data = CallData::Of(*op);
	if (!data || !data->call->signature.filters) {
		return;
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
			return;
		}
	}
	data->top = Top{local[0], order.type == OrderType::DESCENDING, order.null_order == OrderByNullType::NULLS_FIRST,
	                sort.limit + sort.offset, sort.orders.size() > 1};
	// In the order of the plan, where one condition may keep the next from failing.
	data->exact.assign(local.rbegin(), local.rend() - 1);
}

void Visit(ClientContext &context, LogicalOperator &op) {
	if (op.type == LogicalOperatorType::LOGICAL_TOP_N) {
		PushTop(op.Cast<LogicalTopN>());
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
	}
}

} // namespace

void RegisterOptimizer(DBConfig &config) {
	OptimizerExtension extension;
	extension.optimize_function = AfterOptimizing;
	OptimizerExtension::Register(config, std::move(extension));
}

} // namespace duckdb::paimon
