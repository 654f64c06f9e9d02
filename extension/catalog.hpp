// ATTACH ... (TYPE paimon): a warehouse as a catalog, and its databases as schemas.
#pragma once

#include "call.hpp"

namespace duckdb::paimon {

void RegisterCatalog(DBConfig &config);

// If the table argument is the name of an attached table, makes the arguments read it as the catalog would.
void ResolveTableName(ClientContext &context, Arguments &arguments);

} // namespace duckdb::paimon
