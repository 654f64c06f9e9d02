// Memory that the core keeps between queries: counted against the limit, and taken back when anything needs the room.
#pragma once

#include "core.hpp"

namespace duckdb::paimon {

// Counts the bytes until DuckDB takes them back, which releases the handle. It may do so at once.
void ReserveCached(ClientContext &context, Handle reservation, idx_t bytes);
void ReleaseCached(ClientContext &context, paimon_handle reservation);

} // namespace duckdb::paimon
