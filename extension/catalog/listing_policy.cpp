#include "listing_policy.hpp"

#include "duckdb/execution/executor.hpp"
#include "duckdb/main/client_context_state.hpp"
#include "duckdb/planner/bound_statement.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "duckdb/planner/planner_extension.hpp"
#include "search/bound_plan.hpp"

#include <thread>

namespace duckdb::paimon {
namespace {

constexpr auto STATE_KEY = "paimon_listing_policy";

struct Policy : ClientContextState {
	// A prepared statement may run without being bound again.
	void QueryBegin(ClientContext &) override {
		known_names_suffice = had_result_buffer = false;
		client_thread = std::this_thread::get_id();
	}

	std::atomic<bool> known_names_suffice{false}, had_result_buffer{false};
	std::atomic<std::thread::id> client_thread{std::this_thread::get_id()};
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

optional_ptr<Executor> ExecutorOfListing(ClientContext &context) {
	auto policy = context.registered_state->Get<Policy>(STATE_KEY);
	// Only a task runs on another thread than the client's.
	if (!policy || !NeedsCompleteListings(context) || policy->client_thread == std::this_thread::get_id()) {
		return nullptr;
	}
	auto &executor = context.GetExecutor();
	if (executor.GetResultBuffer()) {
		policy->had_result_buffer = true;
	} else if (policy->had_result_buffer) {
		context.Interrupt();
	}
	return policy->had_result_buffer ? &executor : nullptr;
}

bool NeedsCompleteListings(ClientContext &context) {
	auto policy = context.registered_state->Get<Policy>(STATE_KEY);
	auto is_in_query = context.transaction.GetActiveQuery() != MAXIMUM_QUERY_ID;
	return is_in_query && !(policy && policy->known_names_suffice);
}

} // namespace duckdb::paimon
