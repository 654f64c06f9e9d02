// Expressions about the timestamps that the core clamps to infinity because TIMESTAMP_NS cannot hold them.
#pragma once

#include "duckdb/planner/expression.hpp"

namespace duckdb::paimon {

// Whether a value holds no clamped timestamp, at any depth.
unique_ptr<Expression> IsInRange(unique_ptr<Expression> value);
// The value itself, or an error that names its column.
unique_ptr<Expression> Checked(unique_ptr<Expression> value, const string &column);
// True, or that error.
unique_ptr<Expression> PassesCheck(unique_ptr<Expression> value, const string &column);
// Whether PassesCheck made a condition, which then leaves out no row.
bool IsCheck(const Expression &condition);

} // namespace duckdb::paimon
