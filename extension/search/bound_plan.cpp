#include "bound_plan.hpp"

#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression/bound_subquery_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/logical_operator_deep_copy.hpp"
#include "duckdb/planner/operator/logical_cte.hpp"
#include "duckdb/planner/operator/logical_cteref.hpp"

#include <utility>

namespace duckdb::paimon {
namespace {

template <class T> void VisitParts(LogicalOperator &op, const std::function<void(T &)> &visit) {
	LogicalOperatorVisitor::EnumerateExpressions(op, [&](unique_ptr<Expression> *expression) {
		ExpressionIterator::EnumerateExpression(*expression, [&](Expression &part) {
			if (part.GetExpressionClass() == T::TYPE) {
				visit(part.Cast<T>());
			}
		});
	});
}

bool IsCTE(const LogicalOperator &op) {
	return op.type == LogicalOperatorType::LOGICAL_MATERIALIZED_CTE ||
	       op.type == LogicalOperatorType::LOGICAL_RECURSIVE_CTE;
}

// A depth of 0 marks the row number by which DuckDB decorrelates over lists, which no table has yet.
bool IsRowNumber(const CorrelatedColumnInfo &column) {
	return column.depth == 0;
}

// Visits each mention of a column, in expressions and in lists of correlated columns. Changes to it are kept.
void VisitColumns(LogicalOperator &plan, const std::function<void(CorrelatedColumnInfo &)> &visit) {
	auto visit_list = [&](CorrelatedColumns &columns) {
		for (auto &column : columns) {
			if (!IsRowNumber(column)) {
				visit(column);
			}
		}
	};
	VisitOperators(plan, [&](LogicalOperator &op) {
		VisitParts<BoundColumnRefExpression>(op, [&](auto &reference) {
			CorrelatedColumnInfo column(reference);
			visit(column);
			reference.BindingMutable() = column.binding;
			reference.DepthMutable() = column.depth;
		});
		VisitParts<BoundSubqueryExpression>(
		    op, [&](auto &subquery) { visit_list(subquery.GetBinder()->correlated_columns); });
		if (op.type == LogicalOperatorType::LOGICAL_DEPENDENT_JOIN) {
			visit_list(op.Cast<LogicalDependentJoin>().correlated_columns);
		} else if (IsCTE(op)) {
			visit_list(op.Cast<LogicalCTE>().correlated_columns);
		}
	});
}

vector<TableIndex> OwnTables(LogicalOperator &op) {
	auto join = dynamic_cast<LogicalJoin *>(&op);
	return join && join->join_type == JoinType::MARK ? vector<TableIndex>{join->mark_index} : op.GetTableIndex();
}

// DuckDB copies by serializing, which it cannot do to these.
Plan CopyDependentJoin(Binder &binder, const LogicalDependentJoin &join) {
	auto copy = make_uniq<LogicalDependentJoin>(join.join_type);
	copy->condition = join.condition ? join.condition->Copy() : nullptr;
	copy->any_join = join.any_join;
	copy->propagate_null_values = join.propagate_null_values;
	for (auto &column : join.correlated_columns) {
		if (!IsRowNumber(column)) {
			copy->correlated_columns.AddColumnToBack(column);
		}
	}
	if (join.join_type == JoinType::MARK) {
		copy->mark_index = binder.GenerateTableIndex();
	}
	return std::move(copy);
}

Plan CopySerializable(Binder &binder, Plan &op) {
	auto children = std::exchange(op->children, {});
	Plan copy;
	try {
		copy = LogicalOperatorDeepCopy(binder, nullptr).DeepCopy(op);
	} catch (const std::exception &exception) {
		auto type = ErrorData(exception).Type();
		if (type != ExceptionType::NOT_IMPLEMENTED && type != ExceptionType::SERIALIZATION) {
			throw;
		}
	}
	op->children = std::move(children);
	if (copy && IsCTE(*op)) {
		copy->Cast<LogicalCTE>().correlated_columns = op->Cast<LogicalCTE>().correlated_columns;
	}
	return copy;
}

} // namespace

void VisitSubqueries(LogicalOperator &op, const std::function<void(LogicalOperator &)> &visit) {
	VisitParts<BoundSubqueryExpression>(op, [&](auto &subquery) { visit(*subquery.SubqueryMutable().plan); });
}

void VisitOperators(LogicalOperator &op, const std::function<void(LogicalOperator &)> &visit) {
	for (auto &child : op.children) {
		VisitOperators(*child, visit);
	}
	VisitSubqueries(op, [&](LogicalOperator &plan) { VisitOperators(plan, visit); });
	visit(op);
}

Tables TablesIn(const Expression &expression) {
	Tables tables;
	ExpressionIterator::VisitExpression<BoundColumnRefExpression>(
	    expression, [&](auto &column) { tables.insert(column.Binding().table_index); });
	return tables;
}

Tables TablesOf(LogicalOperator &plan) {
	Tables tables;
	VisitOperators(plan, [&](LogicalOperator &op) {
		auto own = OwnTables(op);
		tables.insert(own.begin(), own.end());
	});
	return tables;
}

CorrelatedColumns OuterColumns(LogicalOperator &plan) {
	auto own = TablesOf(plan);
	CorrelatedColumns outer;
	VisitColumns(plan, [&](CorrelatedColumnInfo &column) {
		if (!own.count(column.binding.table_index) && std::find(outer.begin(), outer.end(), column) == outer.end()) {
			outer.AddColumnToBack(column);
		}
	});
	return outer;
}

idx_t CountMentions(LogicalOperator &plan, ColumnBinding binding) {
	idx_t count = 0;
	VisitColumns(plan, [&](CorrelatedColumnInfo &column) { count += column.binding == binding; });
	return count;
}

bool MayVary(const Expression &expression) {
	if (expression.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION) {
		// error() is volatile only to keep it from being folded, and every scalar subquery calls it.
		auto &function = expression.Cast<BoundFunctionExpression>().Function();
		if (function.HasBindLambdaCallback()
		        ? expression.IsVolatile()
				: function.GetStability() == FunctionStability::VOLATILE && function.GetName() != "error") {
			return true;
		}
	}
	bool varies = expression.GetExpressionClass() == ExpressionClass::BOUND_PARAMETER;
	ExpressionIterator::EnumerateChildren(expression, [&](const Expression &child) { varies |= MayVary(child); });
	return varies;
}

bool MayVary(LogicalOperator &plan) {
	bool varies = false;
	VisitOperators(plan, [&](LogicalOperator &op) {
		LogicalOperatorVisitor::EnumerateExpressions(
		    op, [&](unique_ptr<Expression> *expression) { varies |= MayVary(**expression); });
	});
	return varies;
}

Plan CopyOperator(Binder &binder, Plan &op, TableMap &tables) {
	bool has_subquery = false;
	VisitSubqueries(*op, [&](LogicalOperator &) { has_subquery = true; });
	if (has_subquery || op->type == LogicalOperatorType::LOGICAL_SAMPLE) {
		return nullptr;
	}
	auto copy = op->type == LogicalOperatorType::LOGICAL_DEPENDENT_JOIN
	                ? CopyDependentJoin(binder, op->Cast<LogicalDependentJoin>())
	                : CopySerializable(binder, op);
	if (copy) {
		auto from = OwnTables(*op), to = OwnTables(*copy);
		for (idx_t i = 0; i < from.size(); i++) {
			tables[from[i]] = to[i];
		}
	}
	return copy;
}

Plan CopyPlan(Binder &binder, Plan &plan, TableMap &tables) {
	auto copy = CopyOperator(binder, plan, tables);
	for (idx_t i = 0; copy && i < plan->children.size(); i++) {
		copy->children.push_back(CopyPlan(binder, plan->children[i], tables));
		if (!copy->children.back()) {
			return nullptr;
		}
	}
	return copy;
}

void Rebind(LogicalOperator &plan, const TableMap &tables) {
	auto rebind = [&](TableIndex &table) {
		if (auto found = tables.find(table); found != tables.end()) {
			table = found->second;
		}
	};
	VisitColumns(plan, [&](CorrelatedColumnInfo &column) { rebind(column.binding.table_index); });
	VisitOperators(plan, [&](LogicalOperator &op) {
		if (op.type == LogicalOperatorType::LOGICAL_CTE_REF) {
			rebind(op.Cast<LogicalCTERef>().cte_index);
		}
	});
}

unique_ptr<LogicalDependentJoin> Correlate(JoinType type, Plan left, Plan right) {
	// Decorrelation goes by bindings. Of a depth it asks only whether it is 0.
	auto own = TablesOf(*right);
	VisitColumns(*right, [&](CorrelatedColumnInfo &column) { column.depth += !own.count(column.binding.table_index); });
	auto join = make_uniq<LogicalDependentJoin>(type);
	join->correlated_columns = OuterColumns(*right);
	join->AddChild(std::move(left));
	join->AddChild(std::move(right));
	return join;
}

} // namespace duckdb::paimon
