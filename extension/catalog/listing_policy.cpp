#include "listing_policy.hpp"

#include "duckdb/main/client_context_state.hpp"
#include "duckdb/planner/bound_statement.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "duckdb/planner/planner_extension.hpp"
#include "search/bound_plan.hpp"

namespace duckdb::paimon {
namespace {

constexpr auto STATE_KEY = "paimon_listing_policy";

struct Policy : ClientContextState {
	// A prepared statement may run without being bound again.
	void QueryBegin(ClientContext &) override {
		known_names_suffice = false;
	}

	std::atomic<bool> known_names_suffice{false};
};

// While binding, only these two go through a catalog for more than a suggestion.
void BeforeBind(PlannerExtensionInput &input, SQLStatement &statement) {
	input.context.registered_state->GetOrCreate<Policy>(STATE_KEY)->known_names_suffice =
	    statement.type != StatementType::EXPORT_STATEMENT && statement.type != StatementType::COPY_DATABASE_STATEMENT;
}

void AfterBind(PlannerExtensionInput &input, BoundStatement &statement) {
	static const unordered_set<string> OF_RELATIONS = {"duckdb_schemas", "duckdb_tables", "duckdb_views",
	                                                   "duckdb_columns", "duckdb_constraints"},
	                                   OF_WHAT_PAIMON_LACKS = {"duckdb_functions",         "duckdb_types",
									                           "duckdb_sequences",         "duckdb_indexes",
									                           "duckdb_triggers",          "pragma_collations",
									                           "duckdb_coordinate_systems"};
	bool lists_relations = false, lists_others = false;
	if (statement.plan) {
		VisitOperators(*statement.plan, [&](LogicalOperator &op) {
			if (op.type == LogicalOperatorType::LOGICAL_GET) {
				auto &name = op.Cast<LogicalGet>().function.GetName().GetIdentifierName();
				lists_relations |= OF_RELATIONS.count(name) > 0;
				lists_others |= OF_WHAT_PAIMON_LACKS.count(name) > 0;
			}
		});
	}
	input.context.registered_state->GetOrCreate<Policy>(STATE_KEY)->known_names_suffice =
	    lists_others && !lists_relations;
}

} // namespace

void RegisterListingPolicy(DBConfig &config) {
	PlannerExtension extension;
	extension.pre_bind_function = BeforeBind;
	extension.post_bind_function = AfterBind;
	PlannerExtension::Register(config, std::move(extension));
}

bool NeedsCompleteListings(ClientContext &context) {
	auto policy = context.registered_state->Get<Policy>(STATE_KEY);
	auto is_in_query = context.transaction.GetActiveQuery() != MAXIMUM_QUERY_ID;
	return is_in_query && !(policy && policy->known_names_suffice);
}

} // namespace duckdb::paimon
