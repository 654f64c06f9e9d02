// Gives a search the conditions of its own WHERE, which must hold before it picks the top k.
//
// This happens right after binding. The optimizer later copies conditions across joins and out of outer queries, and
// those must not come first.
#pragma once

#include "duckdb.hpp"

namespace duckdb::paimon {

void RegisterPrefilter(ExtensionLoader &loader);

} // namespace duckdb::paimon
