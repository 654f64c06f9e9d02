#include "statement.hpp"

#include "catalog/listing_policy.hpp"
#include "duckdb/transaction/meta_transaction.hpp"
#include "settings.hpp"

namespace duckdb::paimon {

LastingStatement::LastingStatement(ClientContext &context)
    : state(ConnectionState::Get(context)), poller(context, ExecutorOfListing(context)), lent(context) {
	Wire wire;
	wire.Open().Int(static_cast<int64_t>(MetaTransaction::Get(context).global_transaction_id));
	AddSettings(context, wire.Int(state->QueryNumber()));
	encoded = std::move(wire.Close().bytes);
	connection = state->CoreConnection();
	host = &lent.callbacks;
	settings = Lend(encoded);
	Core().check_signals();
}

} // namespace duckdb::paimon
