// The extension's settings.
#pragma once

#include "wire.hpp"

namespace duckdb::paimon {

void RegisterSettings(DBConfig &config);
// Adds the settings that end the encoding of a statement.
void AddSettings(ClientContext &context, Wire &request);
bool UsesIndexes(ClientContext &context);
bool ApproximatesOrderBy(ClientContext &context);

} // namespace duckdb::paimon
