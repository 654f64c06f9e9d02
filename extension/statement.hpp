// A connection's current statement, as the core needs it to bind a call or to answer for a catalog.
#pragma once

#include "connection.hpp"
#include "host.hpp"
#include "interrupt_poller.hpp"

namespace duckdb::paimon {

// One that may be kept, and go from thread to thread.
struct LastingStatement : paimon_statement {
	// Starts the core if need be.
	explicit LastingStatement(ClientContext &context);

	const shared_ptr<ConnectionState> state;
	InterruptPoller poller;

private:
	Host lent;
	string encoded;
};

// One for a single call.
struct Statement : LastingStatement {
	using LastingStatement::LastingStatement;

private:
	InterruptPoller::Scope polling{poller};
};

} // namespace duckdb::paimon
