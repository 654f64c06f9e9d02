// s3fs, gcsfs and their like keep each listing for ever, and answer from it whether a file exists. DuckDB passes on no
// call that would make them forget, so this asks Python directly.
#pragma once

#include <string>

namespace duckdb::paimon {

// Has the fsspec file systems for a URL's scheme drop their listings of it and of the directories around it.
// It does nothing in another host than Python. The calling thread must not hold Python's lock.
void ForgetFsspecListings(const std::string &url);

} // namespace duckdb::paimon
