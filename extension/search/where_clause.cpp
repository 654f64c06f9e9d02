#include "where_clause.hpp"

#include "call.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_comparison_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/planner/expression/bound_operator_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "row_set_plan.hpp"

namespace duckdb::paimon {
namespace {

using Role = Source::Role;

// What an expression depends on, also through the subqueries and lateral joins that it names.
struct Needs {
	bool row = false;   // a column of the searched table
	bool outer = false; // a column that is fixed while the search runs
	bool after = false; // what the search computes, or chance
	set<idx_t> sources;
};

class Where {
public:
	Where(Binder &binder, LogicalOperator &filter, Search &search)
	    : binder(binder), conditions(filter.expressions), search(search), data(*CallData::Of(search.get)) {}

	void Apply() {
		vector<idx_t> exclusions;
		for (idx_t i = 0; i < conditions.size(); i++) {
			needs.push_back(NeedsOf(*conditions[i]));
			if (!GoesFirst(i)) {
				continue;
			}
			if (needs[i].sources.empty() && !needs[i].outer) {
				data.exact.push_back(data.Localize(search.get, *conditions[i]));
				continue;
			}
			data.planned.push_back(conditions[i]->ToString());
			if (auto own = ExcludingSide(*conditions[i])) {
				exclusions.push_back(i);
				RequireValue(*conditions[i], *own);
			} else {
				planned.insert(i);
			}
		}
		// Only now is data.exact whole, which these copy.
		for (auto i : exclusions) {
			Exclude(*conditions[i]);
		}
		if (!planned.empty()) {
			PlanConditionsOnCommas();
			Restrict();
		}
	}

private:
	void Add(Needs &found, const ColumnBinding &column) const {
		auto table = column.table_index;
		if (table == search.get.table_index) {
			(data.call->IsPrefiltered(search.get.GetColumnIndex(column).GetPrimaryIndex()) ? found.row : found.after) =
			    true;
			return;
		}
		if (search.ordinality && table == search.ordinality->GetTableIndex()[0]) {
			found.after = true;
			return;
		}
		auto &all = search.sources;
		auto source = std::find_if(all.begin(), all.end(), [&](auto &other) { return other.tables.count(table); });
		if (source == all.end() || source->role == Role::OUTER) {
			found.outer = true;
		} else if (found.sources.insert(NumericCast<idx_t>(source - all.begin())).second &&
		           (source->role == Role::SUBQUERY || source->role == Role::COMMA)) {
			found.after |= MayVary(*source->plan);
			for (auto &outer : OuterColumns(*source->plan)) {
				Add(found, outer.binding);
			}
			if (source->join) {
				LogicalOperatorVisitor::EnumerateExpressions(
				    **source->join, [&](unique_ptr<Expression> *expression) { Add(found, **expression); });
			}
		}
	}

	void Add(Needs &found, const Expression &expression) const {
		found.after |= MayVary(expression);
		ExpressionIterator::VisitExpression<BoundColumnRefExpression>(
		    expression, [&](auto &column) { Add(found, column.Binding()); });
	}

	Needs NeedsOf(const Expression &expression) const {
		Needs found;
		Add(found, expression);
		return found;
	}

	bool Names(idx_t i, Role role) const {
		auto &sources = needs[i].sources;
		return std::any_of(sources.begin(), sources.end(), [&](idx_t n) { return search.sources[n].role == role; });
	}

	[[noreturn]] void Refuse(const Expression &condition, const string &cause) const {
		throw BinderException(
		    condition,
		    "%s cannot apply the condition %s before it picks the top k, because %s. With "
		    "prefilter := false the whole WHERE applies afterwards, which may leave fewer than k rows",
		    data.call->signature.name, condition.ToString(), cause);
	}

	bool GoesFirst(idx_t i) const {
		auto &condition = *conditions[i];
		if (!needs[i].row || needs[i].after || Names(i, Role::LATER_SEARCH)) {
			return false;
		}
		if (Names(i, Role::ON)) {
			Refuse(condition, "it also names a table that is joined to the search's result. Move it into the ON");
		}
		if (Names(i, Role::OTHER_SEARCH)) {
			Refuse(condition, "it also depends on another search. Join the two with ON");
		}
		if (search.may_be_padded && AcceptsPadding(i)) {
			// An anti-join asks which rows the search did not find.
			if (condition.GetExpressionType() == ExpressionType::OPERATOR_IS_NULL) {
				return false;
			}
			Refuse(condition, "it also tests the NULLs that an outer join gives where the search found nothing. Move "
			                  "it into a subquery around the search, or into an outer query");
		}
		return true;
	}

	bool AcceptsPadding(idx_t i) const {
		auto padded = conditions[i]->Copy();
		if (needs[i].outer || !needs[i].sources.empty()) {
			// It cannot be evaluated yet, so this goes by whether the query's own text looks for NULL.
			bool accepts = false;
			ExpressionIterator::EnumerateExpression(padded, [&](Expression &part) {
				auto type = part.GetExpressionType();
				accepts |= (type == ExpressionType::OPERATOR_IS_NULL || type == ExpressionType::OPERATOR_COALESCE) &&
				           part.HasQueryLocation() && TablesIn(part).count(search.get.table_index);
			});
			return accepts;
		}
		ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(padded, [](auto &column, auto &owner) {
			owner = make_uniq<BoundConstantExpression>(Value(column.GetReturnType()));
		});
		auto result = ExpressionExecutor::EvaluateScalar(binder.context, *padded, true);
		return !result.IsNull() && result.GetValue<bool>();
	}

	// Returns the row's side of `row <> outer`. Nearly all pairs pass that, so those that fail are found instead, by a
	// hash join.
	optional_ptr<const Expression> ExcludingSide(const Expression &condition) const {
		auto type = condition.GetExpressionType();
		if (type != ExpressionType::COMPARE_NOTEQUAL && type != ExpressionType::COMPARE_DISTINCT_FROM) {
			return nullptr;
		}
		auto &comparison = condition.Cast<BoundFunctionExpression>();
		auto own = &BoundComparisonExpression::Left(comparison), other = &BoundComparisonExpression::Right(comparison);
		if (NeedsOf(*own).outer) {
			std::swap(own, other);
		}
		auto apart = !NeedsOf(*own).outer && !NeedsOf(*other).row && NeedsOf(condition).sources.empty();
		return apart && !own->GetReturnType().IsNested() ? own : nullptr;
	}

	// A NULL fails <> without being equal. If the outer side is NULL, the WHERE itself drops every row.
	void RequireValue(const Expression &condition, const Expression &own) {
		if (condition.GetExpressionType() == ExpressionType::COMPARE_NOTEQUAL) {
			BoundOperatorExpression has_value(ExpressionType::OPERATOR_IS_NOT_NULL, LogicalType::BOOLEAN);
			has_value.GetChildrenMutable().push_back(own.Copy());
			data.exact.push_back(data.Localize(search.get, has_value));
		}
	}

	void Exclude(const Expression &condition) {
		vector<unique_ptr<Expression>> failing;
		failing.push_back(condition.Copy());
		BoundComparisonExpression::SetType(failing[0]->Cast<BoundFunctionExpression>(),
		                                   condition.GetExpressionType() == ExpressionType::COMPARE_NOTEQUAL
		                                       ? ExpressionType::COMPARE_EQUAL
											   : ExpressionType::COMPARE_NOT_DISTINCT_FROM);
		data.except_inputs.push_back(AddRowSet(binder, search, std::move(failing), {}).GetIndex());
	}

	set<idx_t> SourcesOf(const set<idx_t> &some) const {
		set<idx_t> sources;
		for (auto i : some) {
			sources.insert(needs[i].sources.begin(), needs[i].sources.end());
		}
		return sources;
	}

	// In `s.id = t.id AND t.allowed` the second condition also decides which of the search's rows can pass.
	void PlanConditionsOnCommas() {
		for (idx_t before = 0; before != planned.size();) {
			before = planned.size();
			auto named = SourcesOf(planned);
			for (idx_t i = 0; i < conditions.size(); i++) {
				auto &sources = needs[i].sources;
				auto related = std::any_of(sources.begin(), sources.end(), [&](idx_t n) { return named.count(n); });
				if (related && !needs[i].after && !Names(i, Role::ON) && !Names(i, Role::OTHER_SEARCH) &&
				    !Names(i, Role::LATER_SEARCH)) {
					planned.insert(i);
				}
			}
		}
	}

	// Gives the search the rows that pass the planned conditions. One with a subquery leaves the WHERE, so that the
	// subquery runs once, unless it has yet to drop a padded row or the other rows of a table.
	void Restrict() {
		vector<unique_ptr<Expression>> copies;
		set<idx_t> staying;
		for (idx_t i = 0; i < conditions.size(); i++) {
			if (planned.count(i)) {
				copies.push_back(conditions[i]->Copy());
			}
			if (!planned.count(i) || search.may_be_padded || Names(i, Role::COMMA) || !Names(i, Role::SUBQUERY)) {
				staying.insert(i);
			}
		}
		auto needed = SourcesOf(staying);
		vector<NamedSource> sources;
		for (auto n : SourcesOf(planned)) {
			sources.push_back({search.sources[n], !needed.count(n)});
		}
		data.only_input = AddRowSet(binder, search, std::move(copies), sources);
		if (!data.only_input.IsValid()) {
			Refuse(*conditions[*planned.begin()],
			       "a table or subquery that it depends on cannot be read twice. Copy that into a table first");
		}
		for (idx_t i = conditions.size(); i > 0; i--) {
			if (!staying.count(i - 1)) {
				conditions.erase_at(i - 1);
			}
		}
	}

	Binder &binder;
	vector<unique_ptr<Expression>> &conditions;
	Search &search;
	CallData &data;
	vector<Needs> needs; // by condition
	set<idx_t> planned;  // the conditions for DuckDB to test in a plan
};

} // namespace

void ApplyWhere(Binder &binder, LogicalOperator &where, Search &search) {
	CallData::Of(search.get)->where_was_seen = true;
	Where(binder, where, search).Apply();
}

} // namespace duckdb::paimon
