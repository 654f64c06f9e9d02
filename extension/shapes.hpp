// Gives the core's GEOMETRY columns, which Arrow carries as binary, DuckDB's own type.
#pragma once

#include "duckdb/common/arrow/arrow.hpp"
#include "duckdb/common/types/vector.hpp"

namespace duckdb::paimon {

// Returns the type that DuckDB took a schema for, with GEOMETRY wherever the schema names a reference system.
LogicalType WithShapes(ClientContext &context, const LogicalType &type, const ArrowSchema &schema);

// Turns the well-known binary in a flat vector into the one form of it that DuckDB works on.
void NormalizeShapes(Vector &shapes, idx_t count);

} // namespace duckdb::paimon
