// The query of a full-text search, as the core takes it.
#pragma once

#include "duckdb.hpp"

namespace duckdb::paimon {

// Returns words as they are, and a STRUCT or JSON as a list of one JSON text.
Value ToTextQuery(const string &parameter, const Value &argument);

} // namespace duckdb::paimon
