// A view that a catalog service keeps. Someone else wrote its query, perhaps for another engine.
#pragma once

#include "call.hpp"

namespace duckdb::paimon {

// Throws unless the query binds, reads only tables and gives the declared columns. One that is merely listed is not
// checked.
unique_ptr<CatalogEntry> OpenView(ClientContext &context, SchemaCatalogEntry &schema, const TableName &name,
                                  const BoundCall &view);

// For an entry that is about to be written or altered.
void RefuseIfFormatTable(CatalogEntry &entry);

// Throws if this thread is checking a view, which may not use what is named.
void RefuseInView(const string &what);

} // namespace duckdb::paimon
