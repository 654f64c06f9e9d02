// Lends a connection's file system, memory limit and interruption to the core.
#pragma once

#include "core.hpp"

namespace duckdb::paimon {

class Condition;

class Host {
public:
	explicit Host(ClientContext &context, optional_ptr<Condition> condition = nullptr);
	Host(const Host &) = delete;

	ClientContext &context;
	optional_ptr<Condition> condition;
	paimon_host callbacks;
	// Whether the call is all that its query does. Any other query stays interruptible after a commit.
	bool is_whole_query = false;
};

} // namespace duckdb::paimon
