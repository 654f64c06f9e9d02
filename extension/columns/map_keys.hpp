// Tells a scan which keys a query looks up in a MAP, since a shredded map stores them apart.
#pragma once

#include "columns/column_flow.hpp"

namespace duckdb::paimon {

// The keys, unless the plan looks at anything else of the column.
optional<set<string>> KeysLookedUp(const PlanPath &path, idx_t position);

} // namespace duckdb::paimon
