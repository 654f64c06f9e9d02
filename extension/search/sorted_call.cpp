#include "sorted_call.hpp"

#include "call.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/operator/logical_cte.hpp"
#include "duckdb/planner/operator/logical_cteref.hpp"
#include "duckdb/planner/operator/logical_limit.hpp"

namespace duckdb::paimon {
namespace {

using Definitions = unordered_map<TableIndex, Plan *>;

// Each projection can double a key, and each CTE the ways to a call. The search gives up after so many parts of keys.
constexpr idx_t MAX_WORK = 200'000;

optional_idx RowsKept(const LogicalLimit &limit) {
	auto &offset = limit.offset_val;
	if (limit.limit_val.Type() != LimitNodeType::CONSTANT_VALUE ||
	    (offset.Type() != LimitNodeType::CONSTANT_VALUE && offset.Type() != LimitNodeType::UNSET)) {
		return optional_idx();
	}
	// Each is below 2^63, and LIMIT NULL is the greatest.
	auto rows =
	    limit.limit_val.GetConstantValue() + (offset.Type() == LimitNodeType::UNSET ? 0 : offset.GetConstantValue());
	return rows < NumericCast<idx_t>(NumericLimits<int64_t>::Maximum()) ? rows : optional_idx();
}

struct Tracer {
	void Follow(Plan &op, const Expression &key) {
		if (work > MAX_WORK) {
			return;
		}
		auto is_named = [&] {
			return TablesIn(key).count(op->GetTableIndex()[0]) > 0;
		};
		switch (op->type) {
		case LogicalOperatorType::LOGICAL_GET:
			if (auto data = CallData::Of(*op); data && !data->where_was_seen && is_named()) {
				visit({sort, rows, key, way, op->Cast<LogicalGet>()});
			}
			return;
		case LogicalOperatorType::LOGICAL_PROJECTION:
			if (is_named()) {
				auto inlined = key.Copy();
				Inline(op->Cast<LogicalProjection>(), inlined);
				ExpressionIterator::EnumerateExpression(inlined, [&](Expression &) { work++; });
				Descend({&op, 0}, op->children[0], *inlined);
			}
			return;
		case LogicalOperatorType::LOGICAL_CTE_REF:
			if (auto found = definitions.find(op->Cast<LogicalCTERef>().cte_index);
			    found != definitions.end() && is_named()) {
				DescendByPosition({&op, 0}, *found->second, key);
			}
			return;
		case LogicalOperatorType::LOGICAL_UNION:
			for (idx_t i = 0; i < op->children.size() && is_named(); i++) {
				DescendByPosition({&op, i}, op->children[i], key);
			}
			return;
		case LogicalOperatorType::LOGICAL_LIMIT:
			return; // which rows come through is settled below it
		default:
			for (idx_t i = 0; i < op->children.size(); i++) {
				Descend({&op, i}, op->children[i], key);
			}
		}
	}

	void Descend(SortedCall::Step step, Plan &child, const Expression &key) {
		work++;
		way.push_back(step);
		Follow(child, key);
		way.pop_back();
	}

	// The step's operator gives the child's columns a table of its own.
	void DescendByPosition(SortedCall::Step step, Plan &child, const Expression &key) {
		auto table = (*step.op)->GetTableIndex()[0];
		auto columns = child->GetColumnBindings();
		auto rebound = key.Copy();
		ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(rebound, [&](auto &column, auto &) {
			if (auto &binding = column.BindingMutable(); binding.table_index == table) {
				binding = columns[binding.column_index];
			}
		});
		Descend(step, child, *rebound);
	}

	const Definitions &definitions;
	const std::function<void(const SortedCall &)> &visit;
	const LogicalOrder &sort;
	optional_idx rows;
	vector<SortedCall::Step> way = {};
	idx_t work = 0;
};

} // namespace

void Inline(const LogicalProjection &projection, unique_ptr<Expression> &expression) {
	ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(expression, [&](auto &column, auto &owner) {
		if (column.Binding().table_index == projection.table_index) {
			owner = projection.expressions[column.Binding().column_index]->Copy();
		}
	});
}

void VisitSortedCalls(LogicalOperator &plan, const std::function<void(const SortedCall &)> &visit) {
	Definitions definitions;
	vector<reference<LogicalLimit>> limits;
	VisitOperators(plan, [&](LogicalOperator &op) {
		if (op.type == LogicalOperatorType::LOGICAL_MATERIALIZED_CTE) {
			definitions[op.Cast<LogicalCTE>().table_index] = &op.children[0];
		} else if (op.type == LogicalOperatorType::LOGICAL_LIMIT &&
		           op.children[0]->type == LogicalOperatorType::LOGICAL_ORDER_BY) {
			limits.push_back(op.Cast<LogicalLimit>());
		}
	});
	for (LogicalLimit &limit : limits) {
		auto &sort = limit.children[0]->Cast<LogicalOrder>();
		Tracer{definitions, visit, sort, RowsKept(limit)}.Follow(sort.children[0], *sort.orders[0].expression);
	}
}

} // namespace duckdb::paimon
