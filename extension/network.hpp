// What the core needs of DuckDB to reach a catalog service: secrets, proxy and certificates, and a place for vended
// keys.
#pragma once

#include "duckdb/main/extension/extension_loader.hpp"

namespace duckdb::paimon {

// CREATE SECRET (TYPE paimon).
void RegisterSecretType(ExtensionLoader &loader);

// Returns the settings and the secret for a URL, as wire.Access decodes them. Throws if external access is off.
string AccessTo(ClientContext &context, const string &url, const string &secret_name);

// Makes a secret of type s3 that lasts for the transaction. Returns false if no extension has that type.
bool GrantKeys(ClientContext &context, const string &scope, const vector<string> &names_and_values);

} // namespace duckdb::paimon
