#include "statement.hpp"

#include "catalog/listing_policy.hpp"

namespace duckdb::paimon {

LastingStatement::LastingStatement(ClientContext &context)
    : state(ConnectionState::Get(context)), poller(context, ExecutorOfListing(context)), lent(context),
      encoded(state->EncodedSettings(context)) {
	connection = state->CoreConnection();
	host = &lent.callbacks;
	settings = Lend(encoded);
}

} // namespace duckdb::paimon
