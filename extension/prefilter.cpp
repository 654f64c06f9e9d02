#include "prefilter.hpp"

#include "call.hpp"
#include "connection.hpp"
#include "duckdb/planner/bound_statement.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/expression/bound_subquery_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/logical_operator_visitor.hpp"
#include "duckdb/planner/operator/logical_join.hpp"
#include "duckdb/planner/operator/logical_projection.hpp"
#include "duckdb/planner/planner_extension.hpp"

#include <utility>

namespace duckdb::paimon {
namespace {

// What lies between an operator and the top of its SELECT's FROM clause.
struct Scope {
	// The table index of the SELECT's projection. It is drawn after those of the FROM, and before those of the WHERE.
	optional_idx select;
	optional_ptr<LogicalOperator> where;
	// A filter below a join is a part of its ON.
	bool below_join = false;
	// An outer join makes up a row of NULLs where this side has none.
	bool may_be_padded = false;
	// The projection of an UPDATE is no SELECT's.
	bool in_update = false;
};

bool CanGoFirst(const CallData &data, const Expression &condition) {
	bool has_column = false, all_allowed = true;
	ExpressionIterator::VisitExpression<BoundReferenceExpression>(condition, [&](auto &column) {
		has_column = true;
		all_allowed &= (data.call->columns[column.Index()].flags & PAIMON_COLUMN_PREFILTER) != 0;
	});
	return has_column && all_allowed;
}

void TakeConditions(LogicalGet &get, CallData &data, const Scope &scope) {
	auto where = scope.where;
	for (auto &condition : where->expressions) {
		if (condition->IsVolatile() || condition->HasSubquery() || condition->HasParameter() ||
		    (scope.may_be_padded && !condition->PropagatesNullValues())) {
			continue;
		}
		if (auto local = data.Localize(get, *condition); local && CanGoFirst(data, *local)) {
			data.exact.push_back(std::move(local));
		}
	}
}

// An inner join whose ON has a subquery is bound as a filter over a cross product, just like a WHERE. But its subquery
// was planned as a part of the FROM. The planner's references to a subquery have no place in the text and no name of
// a column.
bool IsOn(LogicalOperator &filter, const Scope &scope) {
	auto &below = *filter.children[0];
	if (!scope.select.IsValid() || below.children.size() != 2) {
		return false;
	}
	auto left = below.children[0]->GetColumnBindings();
	bool found = false;
	for (auto &condition : filter.expressions) {
		ExpressionIterator::VisitExpression<BoundColumnRefExpression>(*condition, [&](auto &column) {
			auto table = column.Binding().table_index;
			auto &name = column.GetAlias().GetIdentifierName();
			found |= !column.HasQueryLocation() && (name.empty() || name == "SUBQUERY") && column.Depth() == 0 &&
			         table.index < scope.select.GetIndex() &&
			         std::none_of(left.begin(), left.end(), [&](auto &other) { return other.table_index == table; });
		});
	}
	return found;
}

Scope ScopeOfChild(LogicalOperator &op, idx_t child, Scope scope) {
	switch (op.type) {
	case LogicalOperatorType::LOGICAL_UPDATE: {
		Scope inner;
		inner.in_update = true;
		return inner;
	}
	case LogicalOperatorType::LOGICAL_PROJECTION: {
		Scope inner;
		if (!scope.in_update) {
			inner.select = op.Cast<LogicalProjection>().table_index.index;
		}
		return inner;
	}
	case LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY:
	case LogicalOperatorType::LOGICAL_WINDOW:
	case LogicalOperatorType::LOGICAL_UNNEST: {
		Scope inner;
		inner.select = scope.select;
		return inner;
	}
	case LogicalOperatorType::LOGICAL_FILTER:
		scope.below_join |= IsOn(op, scope);
		if (!scope.where && !scope.below_join) {
			scope.where = op;
		}
		return scope;
	case LogicalOperatorType::LOGICAL_CROSS_PRODUCT:
		// Above the WHERE it attaches a subquery of the select list, as its second child.
		scope.below_join |= child == 1;
		return scope;
	case LogicalOperatorType::LOGICAL_COMPARISON_JOIN:
	case LogicalOperatorType::LOGICAL_ANY_JOIN:
	case LogicalOperatorType::LOGICAL_ASOF_JOIN:
	case LogicalOperatorType::LOGICAL_DEPENDENT_JOIN: {
		auto type = op.Cast<LogicalJoin>().join_type;
		// These two attach subqueries, also those of the select list, which come above the WHERE.
		scope.below_join |= type != JoinType::MARK && type != JoinType::SINGLE;
		scope.may_be_padded |= child == 0 ? IsRightOuterJoin(type) : IsLeftOuterJoin(type);
		return scope;
	}
	default:
		return {};
	}
}

void Visit(LogicalOperator &op, const Scope &scope) {
	if (auto data = CallData::Of(op); data && !std::exchange(data->where_was_seen, true) && scope.where) {
		TakeConditions(op.Cast<LogicalGet>(), *data, scope);
	}
	for (idx_t i = 0; i < op.children.size(); i++) {
		Visit(*op.children[i], ScopeOfChild(op, i, scope));
	}
	// Nested subqueries are still inside expressions.
	LogicalOperatorVisitor::EnumerateExpressions(op, [](unique_ptr<Expression> *expression) {
		ExpressionIterator::EnumerateExpression(*expression, [](Expression &part) {
			if (part.GetExpressionClass() == ExpressionClass::BOUND_SUBQUERY) {
				Visit(*part.Cast<BoundSubqueryExpression>().SubqueryMutable().plan, {});
			}
		});
	});
}

void AfterBind(PlannerExtensionInput &input, BoundStatement &statement) {
	if (statement.plan && ConnectionState::Exists(input.context)) {
		Visit(*statement.plan, {});
	}
}

} // namespace

void RegisterPrefilter(DBConfig &config) {
	PlannerExtension extension;
	extension.post_bind_function = AfterBind;
	PlannerExtension::Register(config, std::move(extension));
}

} // namespace duckdb::paimon
