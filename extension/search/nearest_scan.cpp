#include "nearest_scan.hpp"

#include "call.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression/bound_operator_expression.hpp"
#include "duckdb/planner/operator/logical_dummy_scan.hpp"
#include "duckdb/planner/operator/logical_filter.hpp"
#include "settings.hpp"
#include "sort_key.hpp"
#include "sorted_call.hpp"
#include "table_function.hpp"
#include "where_clause.hpp"

#include <list>

namespace duckdb::paimon {
namespace {

constexpr auto APPROXIMATE = "__paimon_approx";
constexpr auto SCAN = "paimon_scan";

const Signature &VectorSearch() {
	auto &all = Signature::All();
	return *std::find_if(all.begin(), all.end(), [](auto &other) { return other.name == "paimon_vector_search"; });
}

// A scan's signature, for a call whose one input is the vector. An attached table's has no name.
const Signature &WithInput(const Signature &scan) {
	auto named = [](const char *name) {
		auto signature = VectorSearch();
		signature.name = name;
		signature.forms = {{{"query", "ANY"}}};
		return signature;
	};
	static const Signature by_path = named(SCAN), attached = named("");
	return scan.name.empty() ? attached : by_path;
}

// One scan under one sort.
class NearestScan {
public:
	NearestScan(Binder &binder, const SortedCall &sorted)
	    : binder(binder), context(binder.context), get(sorted.get), data(*CallData::Of(get)), own{get.table_index},
	      way(sorted.way), rows(sorted.rows), ties(sorted.sort.orders.size() > 1),
	      nulls_first(sorted.sort.orders[0].null_order == OrderByNullType::NULLS_FIRST), key(sorted.key.Copy()),
	      distance(Unwrap(context, *key, sorted.sort.orders[0].type == OrderType::DESCENDING, !ties)) {
		for (auto read : {&NearestScan::ReadWay, &NearestScan::ReadKey, &NearestScan::ReadConditions}) {
			if (obstacle.empty()) {
				obstacle = (this->*read)();
			}
		}
	}

	// What keeps the scan from being a search, or nothing.
	string obstacle;

	bool IsInCTE() const {
		return FirstCTE() != way.end();
	}

	// Gives the sort a scan of its own, which must then be found afresh.
	bool LeaveCTE() {
		auto reference = FirstCTE();
		return reference != way.end() && InlineCTE(binder, *reference->op, *reference->below);
	}

	// Tells the scan its obstacle, or else this reason.
	void Explain(const char *reason) {
		Arguments told{{"order.obstacle", Value(obstacle.empty() ? reason : obstacle)}};
		if (is_exact) {
			told.emplace_back("order.exact", Value::BOOLEAN(true));
		}
		data.call = data.call->With(context, data.call->signature, told, false);
	}

	void Convert() {
		auto position = data.call->PositionOf(get.GetColumnIndex(column->Binding()).GetPrimaryIndex());
		auto &function = distance.expression->Cast<BoundFunctionExpression>().Function();
		Arguments order{{"order.function", Value(function.GetName().GetIdentifierName())},
		                {"order.column", Value::BIGINT(NumericCast<int64_t>(position.GetIndex()))},
		                {"order.descending", Value::BOOLEAN(distance.descending)},
		                {"order.limit", Value::BIGINT(NumericCast<int64_t>(rows.GetIndex()))},
		                {"order.ties", Value::BOOLEAN(ties)}};
		auto search = data.call->With(context, WithInput(data.call->signature), order, true);
		if (!search->Prefilters()) {
			// The core has an obstacle of its own, which it will note.
			data.call = data.call->With(context, data.call->signature, order, true);
			return;
		}
		data.call = std::move(search);
		data.lateral_inputs = {0};
		// A copy of a plan finds its functions again by name, and that of a scan takes no input.
		get.function = BoundTableFunction(MakeTableFunction(VectorSearch(), VectorSearch().forms.front()));
		vector<unique_ptr<Expression>> input;
		input.push_back(query->Copy());
		get.AddChild(make_uniq<LogicalProjection>(binder.GenerateTableIndex(), std::move(input)));
		get.children[0]->AddChild(make_uniq<LogicalDummyScan>(binder.GenerateTableIndex()));

		LogicalFilter where;
		where.expressions = std::move(conditions);
		Search alone{get, {}, nullptr};
		ApplyWhere(binder, where, alone);
		std::for_each(way.rbegin(), way.rend(), MakeLateral);
	}

private:
	vector<SortedCall::Step>::const_iterator FirstCTE() const {
		return std::find_if(way.begin(), way.end(),
		                    [](auto &step) { return (*step.op)->type == LogicalOperatorType::LOGICAL_CTE_REF; });
	}

	// These three return an obstacle, or nothing.

	// Which of the scan's rows come first must not depend on what lies on the way, unless it is a condition.
	string ReadWay() {
		string found;
		for (auto &step : way) {
			auto &op = **step.op;
			switch (op.type) {
			case LogicalOperatorType::LOGICAL_PROJECTION:
				for (auto &condition : conditions) {
					Inline(op.Cast<LogicalProjection>(), condition);
				}
				break;
			case LogicalOperatorType::LOGICAL_FILTER:
				for (auto condition = op.expressions.rbegin(); condition != op.expressions.rend(); ++condition) {
					is_exact |= IsOfExactJoin(**condition);
					conditions.insert(conditions.begin(), (*condition)->Copy());
				}
				break;
			case LogicalOperatorType::LOGICAL_CROSS_PRODUCT:
			case LogicalOperatorType::LOGICAL_ORDER_BY:
				break;
			case LogicalOperatorType::LOGICAL_COMPARISON_JOIN:
			case LogicalOperatorType::LOGICAL_ANY_JOIN:
			case LogicalOperatorType::LOGICAL_DEPENDENT_JOIN:
				if (!KeepsRows(op.Cast<LogicalJoin>(), step.child)) {
					found = "a join comes before it";
				}
				break;
			case LogicalOperatorType::LOGICAL_CTE_REF:
				for (auto &condition : conditions) {
					Rename(op, **step.below, condition);
				}
				break;
			default:
				found = "a step comes before it that needs all rows: " + LogicalOperatorToString(op.type);
			}
		}
		return is_exact ? "NEAREST is exact unless the query itself says APPROX" : found;
	}

	string ReadKey() {
		if (!IsVectorFunction(*distance.expression)) {
			return "the key is more than a distance and constants";
		}
		for (auto &argument : distance.expression->Cast<BoundFunctionExpression>().GetChildren()) {
			if (Names(*argument, own)) {
				column = ColumnIn(*argument);
			} else {
				query = *argument;
			}
		}
		if (!column || !query) {
			return "the distance is not between a column and a vector from elsewhere";
		}
		if (MayVary(*query) || query->HasSubquery() || Names(*query, joined)) {
			return "the query vector may differ from row to row";
		}
		return rows.IsValid() && rows.GetIndex() > 0 ? "" : "LIMIT or OFFSET is not a constant";
	}

	// Leaves those conditions that must come before the search.
	string ReadConditions() {
		vector<unique_ptr<Expression>> first;
		for (auto &condition : conditions) {
			if (MayVary(*condition) || condition->HasSubquery() || Names(*condition, joined)) {
				return "a condition is random, or tests each row against a subquery or a joined table";
			}
			if (KeepsFirstRows(context, *condition, distance, own)) {
				nulls_first = false;
			} else if (Names(*condition, own)) {
				first.push_back(std::move(condition));
			}
		}
		conditions = std::move(first);
		return nulls_first ? "NULLs come first" : "";
	}

	// The condition that the binder adds to a NEAREST join has no place in the text.
	static bool IsOfExactJoin(const Expression &condition) {
		if (condition.GetExpressionType() != ExpressionType::OPERATOR_IS_NOT_NULL || condition.HasQueryLocation()) {
			return false;
		}
		auto &ranking = *condition.Cast<BoundOperatorExpression>().GetChildren()[0];
		return ranking.GetReturnType().IsFloating() && ranking.GetAlias() != APPROXIMATE;
	}

	bool KeepsRows(LogicalJoin &join, idx_t child) {
		auto type = join.join_type;
		if (child != 0 || (type != JoinType::LEFT && type != JoinType::SINGLE && type != JoinType::MARK)) {
			return false;
		}
		joined.merge(TablesOf(*join.children[1]));
		if (type == JoinType::MARK) {
			joined.insert(join.mark_index);
		}
		return true;
	}

	// A scalar subquery or a table after a comma must come first, if the search now takes columns from it.
	static void MakeLateral(const SortedCall::Step &step) {
		auto &op = *step.op;
		if (op->type != LogicalOperatorType::LOGICAL_CROSS_PRODUCT) {
			return;
		}
		auto &searched = op->children[step.child], &other = op->children[1 - step.child];
		auto tables = TablesOf(*other);
		auto needed = OuterColumns(*searched);
		if (std::any_of(needed.begin(), needed.end(), [&](auto &n) { return tables.count(n.binding.table_index); })) {
			auto join = Correlate(JoinType::INNER, std::move(other), std::move(searched));
			join->propagate_null_values = false;
			op = std::move(join);
		}
	}

	Binder &binder;
	ClientContext &context;
	LogicalGet &get;
	CallData &data;
	const Tables own;
	const vector<SortedCall::Step> way;
	const optional_idx rows;
	const bool ties;
	bool nulls_first, is_exact = false;
	const unique_ptr<Expression> key;
	const SortKey distance;
	optional_ptr<const BoundColumnRefExpression> column;
	optional_ptr<const Expression> query;
	vector<unique_ptr<Expression>> conditions; // the lowest first, since one may keep the next from failing
	Tables joined;                             // those whose rows depend on the scan's
};

using Sorts = unordered_map<const LogicalOrder *, std::list<NearestScan>>;

Sorts FindScans(Binder &binder, LogicalOperator &plan) {
	Sorts sorts;
	VisitSortedCalls(plan, [&](const SortedCall &sorted) {
		auto &name = CallData::Of(sorted.get)->call->signature.name;
		if ((name == SCAN || name.empty()) && HasVectorFunction(sorted.key, {sorted.get.table_index})) {
			sorts[&sorted.sort].emplace_back(binder, sorted);
		}
	});
	return sorts;
}

// Returns the one scan that a sort should search, if that is clear. Any other gives the query vector, as a CTE often
// does.
optional_ptr<NearestScan> Choose(std::list<NearestScan> &scans) {
	for (auto in_cte : {false, true}) {
		auto fits = [&](auto &scan) { return scan.obstacle.empty() && scan.IsInCTE() == in_cte; };
		if (auto count = std::count_if(scans.begin(), scans.end(), fits)) {
			return count == 1 ? &*std::find_if(scans.begin(), scans.end(), fits) : nullptr;
		}
	}
	return nullptr;
}

} // namespace

void MarkApproximateJoin(JoinRef &join) {
	if (join.ref_type == JoinRefType::NEAREST && join.nearest_approx) {
		join.ranking_expression->SetAlias(APPROXIMATE);
	}
}

void SearchSortedScans(Binder &binder, LogicalOperator &plan) {
	if (!ApproximatesOrderBy(binder.context)) {
		return;
	}
	Sorts sorts;
	for (bool changed = true; changed;) {
		sorts = FindScans(binder, plan);
		changed = false;
		for (auto &[sort, scans] : sorts) {
			auto chosen = Choose(scans);
			changed |= chosen && chosen->LeaveCTE();
		}
	}
	for (auto &[sort, scans] : sorts) {
		if (auto chosen = Choose(scans); chosen && !chosen->IsInCTE()) {
			chosen->Convert();
		} else {
			for (auto &scan : scans) {
				scan.Explain(chosen ? "its WITH does more than filter and compute columns"
				                    : "either table could be the one to search; take the vector from a subquery");
			}
		}
	}
}

} // namespace duckdb::paimon
