#include "host.hpp"

#include "condition.hpp"
#include "duckdb/common/file_system.hpp"
#include "duckdb/storage/buffer_manager.hpp"

namespace duckdb::paimon {
namespace {

// Runs a callback's body. An exception must not unwind through the Go frames below.
template <class BODY> auto Guarded(paimon_error *error, BODY &&body) noexcept -> decltype(body()) {
	try {
		return body();
	} catch (...) {
		ReportException(*error);
		return decltype(body())();
	}
}

class File {
public:
	File(FileSystem &file_system, string path) : file_system(file_system), path(std::move(path)) {}

	// Returns the size, or -1 if there is no such file.
	int64_t Open() {
		auto handle = NewHandle(FileFlags::FILE_FLAGS_NULL_IF_NOT_EXISTS);
		if (!handle) {
			return -1;
		}
		auto size = NumericCast<int64_t>(handle->GetFileSize());
		if (handle->file_system.IsLocalFileSystem()) {
			local = std::move(handle);
		} else {
			idle.push_back(std::move(handle));
		}
		return size;
	}

	void Read(char *buffer, idx_t size, idx_t offset) {
		if (local) {
			local->Read(buffer, size, offset);
			return;
		}
		// Other file systems may seek and then read, so a handle serves one read at a time.
		// Their positioned read also hides a short count.
		auto handle = TakeHandle();
		handle->Seek(offset);
		for (idx_t done = 0; done < size;) {
			auto count = handle->Read(buffer + done, size - done);
			if (count <= 0) {
				throw IOException("got only %llu of %llu bytes at offset %llu", done, size, offset);
			}
			done += NumericCast<idx_t>(count);
		}
		lock_guard<mutex> guard(lock);
		idle.push_back(std::move(handle));
	}

private:
	unique_ptr<FileHandle> NewHandle(FileOpenFlags flags) {
		return file_system.OpenFile(path, flags | FileFlags::FILE_FLAGS_READ | FileFlags::FILE_FLAGS_PARALLEL_ACCESS);
	}

	unique_ptr<FileHandle> TakeHandle() {
		{
			lock_guard<mutex> guard(lock);
			if (!idle.empty()) {
				auto handle = std::move(idle.back());
				idle.pop_back();
				return handle;
			}
		}
		return NewHandle({});
	}

	FileSystem &file_system;
	string path;
	unique_ptr<FileHandle> local;
	mutex lock;
	vector<unique_ptr<FileHandle>> idle;
};

ClientContext &ContextOf(void *self) {
	return static_cast<Host *>(self)->context;
}

FileSystem &FileSystemOf(void *self) {
	return FileSystem::GetFileSystem(ContextOf(self));
}

string Text(paimon_bytes bytes) {
	return string(bytes.data, bytes.size);
}

void *Open(void *self, paimon_bytes path, int64_t *size, paimon_error *error) {
	return Guarded(error, [&]() -> void * {
		auto file = make_uniq<File>(FileSystemOf(self), Text(path));
		*size = file->Open();
		if (*size < 0) {
			*error = {PAIMON_NOT_FOUND, strdup("no such file")};
			return nullptr;
		}
		return file.release();
	});
}

void Read(void *file, void *buffer, int64_t size, int64_t offset, paimon_error *error) {
	Guarded(error, [&] {
		static_cast<File *>(file)->Read(static_cast<char *>(buffer), NumericCast<idx_t>(size),
		                                NumericCast<idx_t>(offset));
	});
}

void Close(void *file) {
	delete static_cast<File *>(file);
}

bool Exists(void *self, paimon_bytes path, paimon_error *error) {
	return Guarded(error, [&] { return FileSystemOf(self).FileExists(Text(path)); });
}

paimon_bytes List(void *self, paimon_bytes path, paimon_error *error) {
	return Guarded(error, [&] {
		auto &file_system = FileSystemOf(self);
		string names;
		try {
			file_system.ListFiles(Text(path), [&](const string &name, bool is_directory) {
				names += name + (is_directory && !StringUtil::EndsWith(name, "/") ? "/" : "") + '\0';
			});
		} catch (const std::exception &) {
			// fsspec throws for a missing directory, where the local file system lists nothing.
			if (file_system.DirectoryExists(Text(path))) {
				throw;
			}
		}
		auto copy = static_cast<char *>(malloc(names.size() + 1));
		if (!copy) {
			throw std::bad_alloc();
		}
		return paimon_bytes{copy, names.copy(copy, names.size())};
	});
}

void Reserve(void *self, int64_t bytes, paimon_error *error) {
	Guarded(error, [&] {
		auto &buffers = BufferManager::GetBufferManager(ContextOf(self));
		if (bytes >= 0) {
			buffers.ReserveMemory(NumericCast<idx_t>(bytes));
		} else {
			buffers.FreeReservedMemory(NumericCast<idx_t>(-bytes));
		}
	});
}

bool Interrupted(void *self) {
	return ContextOf(self).IsInterrupted();
}

int64_t Select(void *self, ArrowArray *batch, int32_t *rows, paimon_error *error) {
	return Guarded(error,
	               [&] { return NumericCast<int64_t>(static_cast<Host *>(self)->condition->Select(*batch, rows)); });
}

void *Create(void *self, paimon_bytes path_p, paimon_error *error) {
	return Guarded(error, [&]() -> void * {
		auto &file_system = FileSystemOf(self);
		auto path = Text(path_p);
		auto directory = path.substr(0, path.rfind('/'));
		if (!file_system.DirectoryExists(directory)) {
			file_system.CreateDirectoriesRecursive(directory);
		}
		return file_system.OpenFile(path, FileFlags::FILE_FLAGS_WRITE | FileFlags::FILE_FLAGS_FILE_CREATE_NEW)
		    .release();
	});
}

void Write(void *output, void *buffer, int64_t size, paimon_error *error) {
	Guarded(error, [&] {
		auto &handle = *static_cast<FileHandle *>(output);
		for (int64_t done = 0; done < size;) {
			auto count = handle.Write(static_cast<char *>(buffer) + done, NumericCast<idx_t>(size - done));
			if (count <= 0) {
				throw IOException("wrote only %lld of %lld bytes", done, size);
			}
			done += count;
		}
	});
}

void Finish(void *output, bool complete, paimon_error *error) {
	Guarded(error, [&] {
		unique_ptr<FileHandle> handle(static_cast<FileHandle *>(output));
		if (!complete) {
			handle->AbortWrite();
			return;
		}
		// Other file systems store a file when it is closed, and not all of them can sync.
		if (handle->file_system.IsLocalFileSystem()) {
			handle->Sync();
		}
		handle->Close();
	});
}

void Remove(void *self, paimon_bytes path, paimon_error *error) {
	Guarded(error, [&] { FileSystemOf(self).TryRemoveFile(Text(path)); });
}

char *Resolve(void *self, paimon_bytes path, paimon_error *error) {
	return Guarded(error, [&] {
		auto &file_system = FileSystemOf(self);
		// This throws if the configuration forbids the path or disables the local file system.
		file_system.FileExists(Text(path));
		auto resolved = strdup(file_system.ExpandPath(Text(path)).c_str());
		if (!resolved) {
			throw std::bad_alloc();
		}
		return resolved;
	});
}

} // namespace

Host::Host(ClientContext &context, optional_ptr<Condition> condition)
    : context(context), condition(condition), callbacks{this,        Open,   Read,   Close, Exists, List,   Reserve,
	                                                    Interrupted, Select, Create, Write, Finish, Remove, Resolve} {}

} // namespace duckdb::paimon
