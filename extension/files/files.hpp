// Reads files through any of DuckDB's file systems, with as few requests as each allows.
#pragma once

#include "duckdb/common/mutex.hpp"
#include "remote.hpp"

namespace duckdb::paimon {

// A file that several threads may read at once. Opening and reading throw MissingFile if it is not there.
class File {
public:
	// A remote file of known size, which is otherwise -1, is not opened until it is read.
	File(ClientContext &context, string path, int64_t known_size);
	~File();

	idx_t Size() const {
		return size;
	}
	void Read(char *buffer, idx_t length, idx_t offset);

private:
	void ReadHead(FileHandle &handle);
	void WithHandle(unique_ptr<FileHandle> handle, const std::function<void(FileHandle &)> &read);
	unique_ptr<FileHandle> TakeHandle();

	Remote remote;
	string path;
	idx_t size = 0;
	bool immutable = false;
	string head; // the first bytes of a remote file whose size was not known
	unique_ptr<FileHandle> local;
	mutex lock;
	vector<unique_ptr<FileHandle>> idle;
};

// Unlike FileSystem::FileExists, it throws if a remote file system gives no answer.
bool FileExists(ClientContext &context, const string &path);

// Takes an errno of the local disk.
void ThrowUnlessMissing(int error);

} // namespace duckdb::paimon
