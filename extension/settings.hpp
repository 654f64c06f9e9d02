// The extension's settings.
#pragma once

#include "wire.hpp"

namespace duckdb::paimon {

void RegisterSettings(DBConfig &config);
// Adds the settings part of a bind request.
void AddSettings(ClientContext &context, Wire &request);
bool UsesIndexes(ClientContext &context);

} // namespace duckdb::paimon
