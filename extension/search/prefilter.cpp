#include "prefilter.hpp"

#include "call.hpp"
#include "connection.hpp"
#include "default_k.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/bound_statement.hpp"
#include "duckdb/planner/operator/logical_projection.hpp"
#include "duckdb/planner/planner_extension.hpp"
#include "nearest_scan.hpp"
#include "on_clause.hpp"
#include "packed_query.hpp"
#include "row_set.hpp"
#include "where_clause.hpp"

namespace duckdb::paimon {
namespace {

// What lies between an operator and the top of its SELECT.
struct Scope {
	// See NextSearch.
	optional_idx select;
	// A filter below the WHERE or a join is a part of an ON.
	bool in_from = false;
	// The projection of an UPDATE is no SELECT's.
	bool in_update = false;
};

Scope ScopeOfChild(LogicalOperator &op, idx_t child, Scope scope) {
	Scope inner;
	switch (op.type) {
	case LogicalOperatorType::LOGICAL_UPDATE:
		inner.in_update = true;
		return inner;
	case LogicalOperatorType::LOGICAL_PROJECTION:
		if (!scope.in_update) {
			inner.select = op.Cast<LogicalProjection>().table_index.index;
		}
		return inner;
	case LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY:
	case LogicalOperatorType::LOGICAL_WINDOW:
	case LogicalOperatorType::LOGICAL_UNNEST:
		inner.select = scope.select;
		return inner;
	case LogicalOperatorType::LOGICAL_FILTER:
	case LogicalOperatorType::LOGICAL_POSITIONAL_JOIN:
	case LogicalOperatorType::LOGICAL_SAMPLE:
		scope.in_from = true;
		return scope;
	case LogicalOperatorType::LOGICAL_CROSS_PRODUCT:
		// Above the WHERE it attaches a subquery of the select list, as its second child.
		scope.in_from |= child == 1;
		return scope;
	case LogicalOperatorType::LOGICAL_COMPARISON_JOIN:
	case LogicalOperatorType::LOGICAL_ANY_JOIN:
	case LogicalOperatorType::LOGICAL_ASOF_JOIN:
	case LogicalOperatorType::LOGICAL_DEPENDENT_JOIN: {
		auto type = op.Cast<LogicalJoin>().join_type;
		// These two attach subqueries, also those of the select list, which come above the WHERE.
		scope.in_from |= type != JoinType::MARK && type != JoinType::SINGLE;
		return scope;
	}
	default:
		return inner;
	}
}

// Inner searches come first, so that they are finished before they are moved or copied.
void Visit(Binder &binder, LogicalOperator &op, const Scope &scope) {
	for (idx_t i = 0; i < op.children.size(); i++) {
		Visit(binder, *op.children[i], ScopeOfChild(op, i, scope));
	}
	VisitSubqueries(op, [&](LogicalOperator &plan) { Visit(binder, plan, {}); });
	if (op.type == LogicalOperatorType::LOGICAL_FILTER && !scope.in_from) {
		while (auto search = NextSearch(op, scope.select)) {
			if (IsOn(op, scope.select)) {
				return;
			}
			ApplyWhere(binder, op, *search);
		}
	}
}

void BeforeBind(PlannerExtensionInput &, SQLStatement &statement) {
	MarkOnClauses(statement);
}

void AfterBind(PlannerExtensionInput &input, BoundStatement &statement) {
	if (!statement.plan || !ConnectionState::Exists(input.context)) {
		return;
	}
	RaiseDefaultK(input.context, *statement.plan); // first, since a prefilter shares its search's call
	Visit(input.binder, *statement.plan, {});
	SearchSortedScans(input.binder, *statement.plan);
	PackQueries(input.binder, *statement.plan);
	VisitOperators(*statement.plan, [](LogicalOperator &op) {
		if (auto data = CallData::Of(op)) {
			data->where_was_seen = true;
		}
	});
}

} // namespace

void RegisterPrefilter(ExtensionLoader &loader) {
	RegisterRowSet(loader);
	RegisterPackedQuery(loader);
	PlannerExtension extension;
	extension.pre_bind_function = BeforeBind;
	extension.post_bind_function = AfterBind;
	PlannerExtension::Register(DBConfig::GetConfig(loader.GetDatabaseInstance()), std::move(extension));
}

} // namespace duckdb::paimon
