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
		auto is_named = [&] { return TablesIn(key).count(op->GetTableIndex()[0]) > 0; };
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
				Descend({&op, 0, &op->children[0]}, *inlined);
			}
			return;
		case LogicalOperatorType::LOGICAL_CTE_REF:
			if (auto found = definitions.find(op->Cast<LogicalCTERef>().cte_index);
			    found != definitions.end() && is_named()) {
				DescendByPosition({&op, 0, found->second}, key);
			}
			return;
		case LogicalOperatorType::LOGICAL_UNION:
			for (idx_t i = 0; i < op->children.size() && is_named(); i++) {
				DescendByPosition({&op, i, &op->children[i]}, key);
			}
			return;
		case LogicalOperatorType::LOGICAL_LIMIT:
			return; // which rows come through is settled below it
		default:
			for (idx_t i = 0; i < op->children.size(); i++) {
				Descend({&op, i, &op->children[i]}, key);
			}
		}
	}

	void Descend(SortedCall::Step step, const Expression &key) {
		work++;
		way.push_back(step);
		Follow(*step.below, key);
		way.pop_back();
	}

	void DescendByPosition(SortedCall::Step step, const Expression &key) {
		auto rebound = key.Copy();
		Rename(**step.op, **step.below, rebound);
		Descend(step, *rebound);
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

void Rename(LogicalOperator &op, LogicalOperator &child, unique_ptr<Expression> &expression) {
	auto table = op.GetTableIndex()[0];
	auto columns = child.GetColumnBindings();
	ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(expression, [&](auto &column, auto &) {
		if (auto &binding = column.BindingMutable(); binding.table_index == table) {
			binding = columns[binding.column_index];
		}
	});
}

bool InlineCTE(Binder &binder, Plan &reference, Plan &definition) {
	auto is_plain = !MayVary(*definition) && OuterColumns(*definition).empty();
	VisitOperators(*definition, [&](LogicalOperator &op) {
		is_plain &= op.type == LogicalOperatorType::LOGICAL_PROJECTION ||
		            op.type == LogicalOperatorType::LOGICAL_FILTER || op.type == LogicalOperatorType::LOGICAL_CTE_REF ||
		            CallData::Of(op);
	});
	TableMap tables;
	auto copy = is_plain ? CopyPlan(binder, definition, tables) : nullptr;
	if (!copy) {
		return false;
	}
	Rebind(*copy, tables);
	auto &old = reference->Cast<LogicalCTERef>();
	auto bindings = copy->GetColumnBindings();
	vector<unique_ptr<Expression>> columns;
	for (idx_t i = 0; i < old.chunk_types.size(); i++) {
		columns.push_back(make_uniq<BoundColumnRefExpression>(old.bound_columns[i], old.chunk_types[i], bindings[i]));
	}
	reference = make_uniq<LogicalProjection>(old.table_index, std::move(columns));
	reference->AddChild(std::move(copy));
	return true;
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
