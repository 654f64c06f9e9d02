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
};

} // namespace duckdb::paimon
