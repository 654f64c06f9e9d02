// Tells each scan what the finished plan does with its maps and its nanosecond timestamps.
#pragma once

#include "duckdb/planner/logical_operator.hpp"

namespace duckdb::paimon {

void TraceColumns(ClientContext &context, unique_ptr<LogicalOperator> &plan);

} // namespace duckdb::paimon
