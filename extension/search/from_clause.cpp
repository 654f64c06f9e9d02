#include "from_clause.hpp"

#include "call.hpp"

namespace duckdb::paimon {
namespace {

using Role = Source::Role;

bool IsSearch(LogicalOperator &op) {
	auto data = CallData::Of(op);
	return data && data->call->Prefilters();
}

bool IsOrdinality(LogicalOperator &op) {
	if (op.type != LogicalOperatorType::LOGICAL_WINDOW || !IsSearch(*op.children[0])) {
		return false;
	}
	auto &get = op.children[0]->Cast<LogicalGet>();
	return get.source_ordinality == OrdinalityType::WITH_ORDINALITY && !get.ordinality_idx.IsValid();
}

// An operator on the way from the WHERE to a search, and the child that the way takes.
struct Step {
	Plan *op;
	idx_t child;
};

void VisitSearches(Plan &op, vector<Step> &way, const std::function<void(LogicalGet &)> &visit) {
	switch (op->type) {
	case LogicalOperatorType::LOGICAL_GET:
		if (IsSearch(*op)) {
			visit(op->Cast<LogicalGet>());
		}
		return;
	case LogicalOperatorType::LOGICAL_FILTER:
	case LogicalOperatorType::LOGICAL_SAMPLE:
	case LogicalOperatorType::LOGICAL_CROSS_PRODUCT:
	case LogicalOperatorType::LOGICAL_POSITIONAL_JOIN:
	case LogicalOperatorType::LOGICAL_COMPARISON_JOIN:
	case LogicalOperatorType::LOGICAL_ANY_JOIN:
	case LogicalOperatorType::LOGICAL_ASOF_JOIN:
	case LogicalOperatorType::LOGICAL_DEPENDENT_JOIN:
		break;
	default:
		if (!IsOrdinality(*op)) {
			return;
		}
	}
	for (idx_t i = 0; i < op->children.size(); i++) {
		way.push_back({&op, i});
		VisitSearches(op->children[i], way, visit);
		way.pop_back();
	}
}

void AddCommas(vector<Source> &sources, Plan &plan) {
	if (plan->type == LogicalOperatorType::LOGICAL_CROSS_PRODUCT) {
		AddCommas(sources, plan->children[1]);
		AddCommas(sources, plan->children[0]);
		return;
	}
	auto role = Role::COMMA;
	vector<Step> way;
	VisitSearches(plan, way, [&](LogicalGet &) { role = Role::OTHER_SEARCH; });
	sources.push_back({role, plan, nullptr, TablesOf(*plan)});
}

// Whether the step attaches a subquery, given that only such steps lie above it.
bool IsSubquery(const Step &step, optional_idx select) {
	auto &op = **step.op;
	if (step.child != 0 || op.children.size() != 2) {
		return false;
	}
	// The search of an UPDATE or DELETE is on the right of the target.
	return !select.IsValid() || op.children[1]->GetColumnBindings()[0].table_index.index > select.GetIndex() ||
	       (op.type != LogicalOperatorType::LOGICAL_CROSS_PRODUCT &&
	        op.type != LogicalOperatorType::LOGICAL_POSITIONAL_JOIN &&
	        (op.Cast<LogicalJoin>().join_type == JoinType::MARK ||
	         op.Cast<LogicalJoin>().join_type == JoinType::SINGLE));
}

Role RoleInLateralJoin(const LogicalDependentJoin &join, idx_t child) {
	if (child == 1) {
		return Role::OUTER;
	}
	bool has_search = false;
	VisitOperators(*join.children[1], [&](LogicalOperator &op) {
		auto data = CallData::Of(op);
		has_search |= data && data->call->IsSearch();
	});
	return has_search ? Role::LATER_SEARCH : !join.condition || join.condition->IsFoldable() ? Role::COMMA : Role::ON;
}

Search Describe(LogicalGet &get, const vector<Step> &way, optional_idx select) {
	Search search{get, {}, nullptr};
	vector<Source> sources; // downwards
	bool in_from = false, below_on = false;
	for (auto &step : way) {
		auto &op = **step.op;
		in_from = in_from || !IsSubquery(step, select);
		below_on |= op.type == LogicalOperatorType::LOGICAL_FILTER;
		if (op.type == LogicalOperatorType::LOGICAL_WINDOW) {
			search.ordinality = op;
		}
		if (op.children.size() != 2) {
			continue;
		}
		auto &other = op.children[1 - step.child];
		if (in_from && !below_on && op.type == LogicalOperatorType::LOGICAL_CROSS_PRODUCT) {
			AddCommas(sources, other);
			continue;
		}
		Source source{in_from ? Role::ON : Role::SUBQUERY, other, step.op, TablesOf(*other)};
		if (op.type == LogicalOperatorType::LOGICAL_POSITIONAL_JOIN) {
			search.may_be_padded = true;
		} else if (op.type != LogicalOperatorType::LOGICAL_CROSS_PRODUCT) {
			auto &join = op.Cast<LogicalJoin>();
			search.may_be_padded |=
			    step.child == 0 ? IsRightOuterJoin(join.join_type) : IsLeftOuterJoin(join.join_type);
			if (join.join_type == JoinType::MARK) {
				source.tables.insert(join.mark_index);
			} else if (in_from && op.type == LogicalOperatorType::LOGICAL_DEPENDENT_JOIN) {
				source.role = RoleInLateralJoin(op.Cast<LogicalDependentJoin>(), step.child);
			}
		}
		sources.push_back(std::move(source));
	}
	std::move(sources.rbegin(), sources.rend(), std::back_inserter(search.sources));
	return search;
}

} // namespace

optional<Search> NextSearch(LogicalOperator &where, optional_idx select) {
	optional<Search> found;
	vector<Step> way;
	VisitSearches(where.children[0], way, [&](LogicalGet &get) {
		if (!found && !CallData::Of(get)->where_was_seen) {
			found.emplace(Describe(get, way, select));
		}
	});
	return found;
}

} // namespace duckdb::paimon
