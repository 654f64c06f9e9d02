// The aggregate that turns the numbers of a search's rows into a BLOB. vectorsearch/stored/subset.go has the layout.
#pragma once

#include "duckdb.hpp"

namespace duckdb::paimon {

// It is in the catalog because DuckDB finds it there when it copies a plan.
void RegisterRowSet(ExtensionLoader &loader);

// Of no rows it gives NULL.
unique_ptr<Expression> BindRowSet(ClientContext &context, unique_ptr<Expression> number);

} // namespace duckdb::paimon
