// DuckDB asks a catalog for all its schemas to suggest a name, or to list functions, just as it does to list tables.
// Over httpfs that lists every object of a warehouse. So this tells from the statement whether it needs them all.
#pragma once

#include "duckdb.hpp"

namespace duckdb::paimon {

void RegisterListingPolicy(DBConfig &config);

bool NeedsCompleteListings(ClientContext &context);

// If one of DuckDB's workers is listing, returns the executor that InterruptPoller should watch.
optional_ptr<Executor> ExecutorOfListing(ClientContext &context);

} // namespace duckdb::paimon
