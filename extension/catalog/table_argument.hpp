// A function's table argument may be a path, or a name that means what it does in FROM.
#pragma once

#include "call.hpp"
#include "duckdb/catalog/catalog_entry_retriever.hpp"

namespace duckdb::paimon {

// Whether a name could be found in a Paimon catalog. It asks none.
bool MayBeAttached(CatalogEntryRetriever &retriever, const QualifiedName &name);

// Returns null for a path. The table need not be readable without the call's options.
optional_ptr<const TableName> FindAttachedTable(CatalogEntryRetriever &retriever, const Arguments &arguments);

} // namespace duckdb::paimon
