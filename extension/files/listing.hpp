// Lists directories through any of DuckDB's file systems, each of which does it differently.
#pragma once

#include "duckdb/common/file_system.hpp"

namespace duckdb::paimon {

// Thrown where a file system can open files, but not list them. It says why.
struct NoListing : std::runtime_error {
	using runtime_error::runtime_error;
};

// Returns the names that the file system gives, each followed by a NUL, and by "/" before that if it is a directory.
// Unless complete is set, it may stop after about one request. On return that says whether it got them all.
string ListNames(ClientContext &context, const string &directory, bool &complete);

} // namespace duckdb::paimon
