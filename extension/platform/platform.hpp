// What the shell needs of an operating system beyond POSIX. The files of this folder that are named after it supply
// that.
#pragma once

namespace duckdb::paimon {

// Loads the Go core that the extension embeds, and returns one of its symbols.
void *LoadCore(const char *symbol);

bool IsMainThread();

} // namespace duckdb::paimon
