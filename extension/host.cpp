#include "host.hpp"

#include "condition.hpp"
#include "duckdb/storage/buffer_manager.hpp"
#include "files/files.hpp"
#include "files/listing.hpp"
#include "interrupt_poller.hpp"
#include "network.hpp"
#include "reservation.hpp"

namespace duckdb::paimon {
namespace {

// Runs a callback's body. An exception must not unwind through the Go frames below.
template <class BODY> auto Guarded(paimon_error *error, BODY &&body) noexcept -> decltype(body()) {
	try {
		return body();
	} catch (const MissingFile &) {
		*error = {PAIMON_NOT_FOUND, strdup("no such file")};
	} catch (const NoListing &reason) {
		*error = {PAIMON_UNSUPPORTED, strdup(reason.what())};
	} catch (...) {
		ReportException(*error);
	}
	return decltype(body())();
}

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
		auto file = make_uniq<File>(ContextOf(self), Text(path), *size);
		*size = NumericCast<int64_t>(file->Size());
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
	return Guarded(error, [&] { return FileExists(ContextOf(self), Text(path)); });
}

// The core frees it.
paimon_bytes Give(const string &bytes) {
	auto copy = static_cast<char *>(malloc(bytes.size() + 1));
	if (!copy) {
		throw std::bad_alloc();
	}
	return {copy, bytes.copy(copy, bytes.size())};
}

paimon_bytes List(void *self, paimon_bytes path, bool *complete, paimon_error *error) {
	return Guarded(error, [&] { return Give(ListNames(ContextOf(self), Text(path), *complete)); });
}

paimon_bytes Access(void *self, paimon_bytes url, paimon_bytes secret, paimon_error *error) {
	return Guarded(error, [&] { return Give(AccessTo(ContextOf(self), Text(url), Text(secret))); });
}

bool Grant(void *self, paimon_bytes scope, paimon_bytes keys, paimon_error *error) {
	return Guarded(error, [&] { return GrantKeys(ContextOf(self), Text(scope), SplitNames(keys)); });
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
	InterruptPoller::Poll();
	return ContextOf(self).IsInterrupted();
}

bool Shield(void *self, bool on) {
	auto open = ClientInterruptState::NOT_INTERRUPTED, shielded = ClientInterruptState::INTERRUPTS_SUPPRESSED;
	auto &context = ContextOf(self);
	if (static_cast<Host *>(self)->is_whole_query && !context.IsInterrupted()) {
		context.interrupt_state.compare_exchange_strong(on ? open : shielded, on ? shielded : open);
	}
	return !context.IsInterrupted();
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

void ReserveCachedBytes(void *self, paimon_handle reservation, int64_t bytes) {
	Failure ignored; // the core learns of a refusal through the handle
	Guarded(&ignored, [&] { ReserveCached(ContextOf(self), Handle(reservation), NumericCast<idx_t>(bytes)); });
}

void ReleaseCachedBytes(void *self, paimon_handle reservation) {
	Failure ignored;
	Guarded(&ignored, [&] { ReleaseCached(ContextOf(self), reservation); });
}

} // namespace

Host::Host(ClientContext &context, optional_ptr<Condition> condition)
    : context(context), condition(condition), callbacks{this,
	                                                    Open,
	                                                    Read,
	                                                    Close,
	                                                    Exists,
	                                                    List,
	                                                    Reserve,
	                                                    Interrupted,
	                                                    Select,
	                                                    Create,
	                                                    Write,
	                                                    Finish,
	                                                    Remove,
	                                                    Resolve,
	                                                    ReserveCachedBytes,
	                                                    ReleaseCachedBytes,
	                                                    Shield,
	                                                    Access,
	                                                    Grant} {}

} // namespace duckdb::paimon
