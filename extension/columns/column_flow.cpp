#include "columns/column_flow.hpp"

#include "call.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/filter/expression_filter.hpp"
#include "duckdb/planner/logical_operator_visitor.hpp"
#include "duckdb/planner/operator/logical_cte.hpp"
#include "duckdb/planner/operator/logical_cteref.hpp"

namespace duckdb::paimon {
namespace {

IsColumnCallback IsReference(idx_t index) {
	return [index](const Expression &expression) {
		return expression.GetExpressionClass() == ExpressionClass::BOUND_REF &&
		       expression.Cast<BoundReferenceExpression>().Index() == index;
	};
}

// Where a scan reads a column. That is nowhere if only the core's conditions name it.
vector<ProjectionIndex> ReadsOf(LogicalGet &get, idx_t position) {
	vector<ProjectionIndex> reads;
	for (idx_t i = 0; i < get.GetColumnIds().size(); i++) {
		if (CallData::Of(get)->call->PositionOf(get.GetColumnIds()[i].GetPrimaryIndex()) == position) {
			reads.emplace_back(i);
		}
	}
	return reads;
}

void FindReaders(PlanPath &path, TableIndex cte, vector<PlanPath> &found) {
	auto &op = **path.back();
	if (op.type == LogicalOperatorType::LOGICAL_CTE_REF && op.Cast<LogicalCTERef>().cte_index == cte) {
		found.push_back(path);
	}
	for (auto &child : op.children) {
		path.push_back(&child);
		FindReaders(path, cte, found);
		path.pop_back();
	}
}

} // namespace

void ColumnFlow::Follow(const PlanPath &path, idx_t position, const std::function<bool(const ColumnFlow &)> &step) {
	auto &get = (*path.back())->Cast<LogicalGet>();
	vector<ColumnFlow> ways;
	for (auto read : ReadsOf(get, position)) {
		ways.push_back(ColumnFlow(path, ColumnBinding(get.table_index, read)));
	}
	column_binding_set_t started;
	while (!ways.empty()) {
		auto flow = std::move(ways.back());
		ways.pop_back();
		while (!flow.bindings.empty() && !flow.DefinesCTE() && step(flow) && flow.Consumer()) {
			flow.Ascend();
		}
		for (auto &reader : flow.DefinesCTE() ? flow.Readers() : vector<ColumnFlow>()) {
			if (started.insert(reader.Binding()).second) {
				ways.push_back(std::move(reader));
			}
		}
	}
}

ColumnFlow::ColumnFlow(PlanPath path, ColumnBinding binding) : path(std::move(path)), bindings{binding} {
	KeepOutputs();
}

optional_ptr<LogicalOperator> ColumnFlow::Parent() const {
	return path.size() < 2 ? nullptr : path[path.size() - 2]->get();
}

bool ColumnFlow::DefinesCTE() const {
	auto parent = Parent();
	return parent && parent->type == LogicalOperatorType::LOGICAL_MATERIALIZED_CTE &&
	       path.back() == &parent->children[0];
}

vector<ColumnFlow> ColumnFlow::Readers() const {
	PlanPath root{path.front()};
	vector<PlanPath> paths;
	FindReaders(root, Parent()->Cast<LogicalCTE>().table_index, paths);
	vector<ColumnFlow> readers;
	auto outputs = Owner()->GetColumnBindings();
	for (auto &reader : paths) {
		auto inputs = (*reader.back())->GetColumnBindings();
		for (idx_t i = 0; i < MinValue(outputs.size(), inputs.size()); i++) {
			if (bindings.count(outputs[i])) {
				readers.push_back(ColumnFlow(reader, inputs[i]));
			}
		}
	}
	return readers;
}

bool ColumnFlow::IsColumn(const Expression &expression) const {
	return expression.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF &&
	       bindings.count(expression.Cast<BoundColumnRefExpression>().Binding());
}

optional_ptr<LogicalOperator> ColumnFlow::Consumer() const {
	switch (Parent() ? Parent()->type : LogicalOperatorType::LOGICAL_INVALID) {
	case LogicalOperatorType::LOGICAL_PROJECTION:
	case LogicalOperatorType::LOGICAL_FILTER:
	case LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY:
	case LogicalOperatorType::LOGICAL_WINDOW:
	case LogicalOperatorType::LOGICAL_UNNEST:
	case LogicalOperatorType::LOGICAL_LIMIT:
	case LogicalOperatorType::LOGICAL_ORDER_BY:
	case LogicalOperatorType::LOGICAL_TOP_N:
	case LogicalOperatorType::LOGICAL_COMPARISON_JOIN:
	case LogicalOperatorType::LOGICAL_DELIM_JOIN:
	case LogicalOperatorType::LOGICAL_ASOF_JOIN:
	case LogicalOperatorType::LOGICAL_ANY_JOIN:
	case LogicalOperatorType::LOGICAL_CROSS_PRODUCT:
	case LogicalOperatorType::LOGICAL_MATERIALIZED_CTE: // as the query that reads it
		return Parent();
	default:
		return nullptr;
	}
}

void ColumnFlow::VisitConsumer(const ExpressionCallback &visit) const {
	auto &consumer = *Consumer();
	LogicalOperatorVisitor::EnumerateExpressions(consumer, [&](unique_ptr<Expression> *expression) {
		if (consumer.type != LogicalOperatorType::LOGICAL_PROJECTION || !IsColumn(**expression)) {
			visit(*expression);
		}
	});
}

void ColumnFlow::Ascend() {
	auto &consumer = *Consumer();
	if (consumer.type == LogicalOperatorType::LOGICAL_PROJECTION) {
		auto outputs = consumer.GetColumnBindings();
		for (idx_t i = 0; i < outputs.size(); i++) {
			if (IsColumn(*consumer.expressions[i])) {
				bindings.insert(outputs[i]);
			}
		}
	}
	path.pop_back();
	KeepOutputs();
}

void ColumnFlow::KeepOutputs() {
	column_binding_set_t kept;
	for (auto &output : Owner()->GetColumnBindings()) {
		if (bindings.count(output)) {
			kept.insert(output);
		}
	}
	bindings = std::move(kept);
}

void VisitScanConditions(LogicalGet &get, idx_t position,
                         const std::function<void(unique_ptr<Expression> &, const IsColumnCallback &)> &visit) {
	for (auto read : ReadsOf(get, position)) {
		if (auto filter = get.table_filters.TryGetFilterByColumnIndexMutable(read)) {
			visit(ExpressionFilter::GetExpressionFilter(*filter, "paimon").expr, IsReference(0));
		}
	}
	for (auto &shared : CallData::Of(get)->exact) {
		auto condition = shared->Copy();
		visit(condition, IsReference(position));
		shared = std::move(condition);
	}
}

} // namespace duckdb::paimon
