#include "files.hpp"

#include "duckdb/common/string_util.hpp"
#include "interrupt_poller.hpp"

#include <future>
#include <sys/stat.h>
#include <system_error>

namespace duckdb::paimon {
namespace {

// Enough for hints, snapshots, schemas and most index manifests.
constexpr idx_t HEAD_SIZE = 128 << 10;

// httpfs spares its HEAD request only if it is told all three. It checks no empty tag.
OpenFileInfo Described(const string &path, idx_t size) {
	OpenFileInfo file(path);
	file.extended_info = make_shared_ptr<ExtendedOpenFileInfo>();
	file.extended_info->options = {
	    {"file_size", Value::UBIGINT(size)}, {"etag", Value("")}, {"last_modified", Value::TIMESTAMP(timestamp_t(0))}};
	return file;
}

void ReadOnwards(FileHandle &handle, char *buffer, idx_t length, idx_t offset) {
	handle.Seek(offset);
	for (idx_t done = 0; done < length;) {
		auto count = handle.Read(buffer + done, length - done);
		if (count <= 0) {
			throw IOException("got only %llu of %llu bytes at offset %llu", done, length, offset);
		}
		done += NumericCast<idx_t>(count);
	}
}

} // namespace

void ThrowUnlessMissing(int error) {
	if (error != ENOENT && error != ENOTDIR && error != ENAMETOOLONG) {
		throw IOException(std::generic_category().message(error));
	}
}

File::File(ClientContext &context, string path_p, int64_t known_size) : remote(context), path(std::move(path_p)) {
	if (!IsUrl(path)) {
		auto &file_system = FileSystem::GetFileSystem(context);
		auto handle = file_system.OpenFile(path, ReadFlags() | FileFlags::FILE_FLAGS_NULL_IF_NOT_EXISTS);
		if (!handle) {
			throw MissingFile();
		}
		size = handle->GetFileSize();
		if (handle->file_system.IsLocalFileSystem()) {
			local = std::move(handle);
		} else {
			idle.push_back(std::move(handle));
		}
	} else if (known_size >= 0) {
		size = NumericCast<idx_t>(known_size);
		immutable = true;
	} else {
		WithHandle(remote.Open(path), [&](FileHandle &handle) { ReadHead(handle); });
	}
}

File::~File() {
	for (auto &handle : idle) {
		CloseKeepingCtrlC(std::move(handle));
	}
}

// A handle serves one read at a time: fsspec's positioned read is a seek and a read, and hides a short count.
void File::WithHandle(unique_ptr<FileHandle> handle, const std::function<void(FileHandle &)> &read) {
	for (auto may_retry = true;; may_retry = false) {
		try {
			read(*handle);
			break;
		} catch (const std::exception &exception) {
			ErrorData error(exception);
			if (error.Type() != ExceptionType::IO && remote.SaysMissing(path, error)) {
				throw MissingFile();
			}
			// Past its head, a file that has been replaced would be read half old and half new.
			if (!may_retry || error.Type() != ExceptionType::HTTP || !(immutable || head.empty())) {
				throw;
			}
		}
		// httpfs finds a bucket's region, renews a secret and learns of a replaced file only by asking for the size.
		remote.ForgetSizes();
		handle = remote.Open(path);
	}
	lock_guard<mutex> guard(lock);
	idle.push_back(std::move(handle));
}

// fsspec makes a request for the size even of an open file, so the first read goes beside it.
void File::ReadHead(FileHandle &handle) {
	auto asked = std::async(std::launch::async, [&] { return handle.GetFileSize(); });
	string buffer(HEAD_SIZE, '\0');
	auto count = NumericCast<idx_t>(handle.Read(buffer.data(), buffer.size()));
	size = asked.get();
	head = buffer.substr(0, count);
}

void File::Read(char *buffer, idx_t length, idx_t offset) {
	if (local) {
		local->Read(buffer, length, offset);
		return;
	}
	auto known = offset < head.size() ? head.copy(buffer, length, offset) : 0;
	if (known == length) {
		return;
	}
	WithHandle(TakeHandle(),
	           [&](FileHandle &handle) { ReadOnwards(handle, buffer + known, length - known, offset + known); });
}

unique_ptr<FileHandle> File::TakeHandle() {
	{
		lock_guard<mutex> guard(lock);
		if (!idle.empty()) {
			auto handle = std::move(idle.back());
			idle.pop_back();
			return handle;
		}
	}
	return remote.Open(immutable ? Described(path, size) : OpenFileInfo(path));
}

// Every file system answers "no" on any failure, which would hide a new snapshot.
bool FileExists(ClientContext &context, const string &path) {
	if (!IsUrl(path)) {
		auto &file_system = FileSystem::GetFileSystem(context);
		if (file_system.FileExists(path)) {
			return true;
		}
		struct stat status;
		if (stat(file_system.ExpandPath(path).c_str(), &status) != 0) {
			ThrowUnlessMissing(errno);
			return false;
		}
		return S_ISREG(status.st_mode);
	}
	try {
		Remote remote(context);
		auto handle = remote.Open(path);
		// s3fs opens folders too, but they have no bytes.
		char first;
		auto exists = remote.FileExists(path) || handle->Read(&first, 1) > 0;
		CloseKeepingCtrlC(std::move(handle));
		return exists;
	} catch (const MissingFile &) {
		return false;
	} catch (const std::exception &exception) {
		if (StringUtil::Contains(ErrorData(exception).RawMessage(), "IsADirectoryError")) {
			return false;
		}
		throw;
	}
}

} // namespace duckdb::paimon
