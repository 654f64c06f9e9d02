// A connection's current statement, as the core needs it to bind a call or to answer for a catalog.
#pragma once

#include "connection.hpp"
#include "host.hpp"
#include "interrupt_poller.hpp"

namespace duckdb::paimon {

struct Statement : paimon_statement {
	// Starts the core if need be.
	explicit Statement(ClientContext &context);

	const shared_ptr<ConnectionState> state;

private:
	Host lent;
	string encoded;
	InterruptPoller poller;
	InterruptPoller::Scope polling{poller};
};

} // namespace duckdb::paimon
