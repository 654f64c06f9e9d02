// Reads and lists files through any of DuckDB's file systems, with as few requests as each allows.
#pragma once

#include "duckdb/common/file_system.hpp"
#include "duckdb/common/mutex.hpp"

namespace duckdb::paimon {

struct MissingFile : std::exception {};

// A file that several threads may read at once. Opening and reading throw MissingFile if it is not there.
class File {
public:
	// A remote file of known size, which is otherwise -1, is not opened until it is read.
	File(FileSystem &file_system, string path, int64_t known_size);

	idx_t Size() const {
		return size;
	}
	void Read(char *buffer, idx_t length, idx_t offset);

private:
	void ReadHead(FileHandle &handle);
	void ReadRemote(unique_ptr<FileHandle> handle, char *buffer, idx_t length, idx_t offset);
	unique_ptr<FileHandle> TakeHandle();

	FileSystem &file_system;
	string path;
	idx_t size = 0;
	bool immutable = false;
	string head; // the first bytes of a remote file whose size was not known
	unique_ptr<FileHandle> local;
	mutex lock;
	vector<unique_ptr<FileHandle>> idle;
};

// Unlike FileSystem::FileExists, it throws if a remote file system gives no answer.
bool FileExists(FileSystem &file_system, const string &path);

// Returns the names that the file system gives, each followed by a NUL, and by "/" before that if it is a directory.
string ListNames(FileSystem &file_system, const string &directory);

} // namespace duckdb::paimon
