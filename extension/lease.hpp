// Memory that the core keeps between queries: counted against the limit, and taken back when anything needs the room.
#pragma once

#include "core.hpp"

namespace duckdb::paimon {

// Counts the bytes until DuckDB takes them back, which releases the handle. It may do so at once.
void StartLease(ClientContext &context, Handle lease, idx_t bytes);
void EndLease(ClientContext &context, paimon_handle lease);

} // namespace duckdb::paimon
