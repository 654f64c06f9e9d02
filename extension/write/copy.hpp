// COPY ... TO 'directory' (FORMAT paimon).
#pragma once

#include "duckdb/main/extension/extension_loader.hpp"

namespace duckdb::paimon {

void RegisterCopy(ExtensionLoader &loader);

} // namespace duckdb::paimon
