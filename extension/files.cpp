#include "files.hpp"

#include "duckdb/common/error_data.hpp"
#include "duckdb/common/exception/http_exception.hpp"
#include "duckdb/common/map.hpp"
#include "duckdb/common/string_util.hpp"

#include <dirent.h>
#include <future>
#include <sys/stat.h>
#include <system_error>

namespace duckdb::paimon {
namespace {

// Enough for hints, snapshots, schemas and most index manifests.
constexpr idx_t HEAD_SIZE = 128 << 10;

// Parallel access turns off httpfs's own buffer, so that a read is one request for exactly its range.
FileOpenFlags ReadFlags() {
	return FileFlags::FILE_FLAGS_READ | FileFlags::FILE_FLAGS_PARALLEL_ACCESS;
}

bool IsUrl(const string &path) {
	auto end = path.find("://");
	return end != string::npos && end < path.find('/');
}

string Detail(const ErrorData &error, const string &name) {
	auto found = error.ExtraInfo().find(name);
	return found == error.ExtraInfo().end() ? "" : found->second;
}

// DuckDB hands a URL that no file system claims to the local one.
void RefuseIfUnclaimed(const string &path, const ErrorData &error) {
	if (Detail(error, "errno") != to_string(ENOENT) ||
	    !StringUtil::StartsWith(error.RawMessage(), "Cannot open file")) {
		return;
	}
	auto scheme = path.substr(0, path.find("://"));
	auto bucket = path.substr(0, path.find('/', scheme.size() + 3));
	auto endpoint = scheme == "oss" ? "oss-REGION.aliyuncs.com" : "...";
	throw IOException("DuckDB has no file system for %s:// paths. If the store speaks S3's protocol, run\n"
	                  "  LOAD httpfs;\n"
	                  "  SET s3_url_scheme_aliases = ['%s'];\n"
	                  "  CREATE SECRET (TYPE s3, SCOPE '%s', ENDPOINT '%s', KEY_ID '...', SECRET '...');\n"
	                  "In Python, register_filesystem adds any fsspec file system",
	                  scheme, scheme, bucket, endpoint);
}

bool SaysMissing(FileSystem &file_system, const string &path, const ErrorData &error) {
	auto &message = error.RawMessage();
	if (auto status = Detail(error, "status_code"); !status.empty()) {
		return status == "404";
	}
	if (error.Type() == ExceptionType::IO) {
		// A failed connection of httpfs names the HTTP request. Other extensions each have their own words.
		return !StringUtil::Contains(message, "HTTP") && !file_system.FileExists(path);
	}
	for (auto python_error : {"FileNotFoundError", "IsADirectoryError", "NotADirectoryError", "KeyError"}) {
		if (StringUtil::Contains(message, python_error)) {
			return true;
		}
	}
	return false;
}

// FILE_FLAGS_NULL_IF_NOT_EXISTS would cost fsspec another request, and make httpfs report any failure, such as a
// wrong secret, as a missing file.
unique_ptr<FileHandle> OpenRemote(FileSystem &file_system, const OpenFileInfo &file) {
	try {
		return file_system.OpenFile(file, ReadFlags());
	} catch (const std::exception &exception) {
		ErrorData error(exception);
		RefuseIfUnclaimed(file.path, error);
		if (SaysMissing(file_system, file.path, error)) {
			throw MissingFile();
		}
		throw;
	}
}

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

// DuckDB takes it that fsspec's ls gives details, which those of s3fs and gcsfs do not unless asked. A glob works, and
// matches only directories if it ends with a slash.
string GlobNames(FileSystem &file_system, const string &directory) {
	string pattern;
	for (auto letter : directory) {
		pattern += strchr("*?[", letter) ? string{'[', letter, ']'} : string{letter};
	}
	auto directories = std::async(std::launch::async, [&] { return file_system.Glob(pattern + "/*/"); });
	map<string, bool> found;
	for (auto &file : file_system.Glob(pattern + "/*")) {
		found[file.path] = false;
	}
	for (auto &file : directories.get()) {
		found[file.path] = true;
	}
	string names;
	for (auto &[path, is_directory] : found) {
		// The object that marks a folder is listed in it, with a slash.
		if (!StringUtil::EndsWith(path, "/")) {
			names += path + (is_directory ? "/" : "") + '\0';
		}
	}
	return names;
}

void ThrowUnlessMissing(int error) {
	if (error != ENOENT && error != ENOTDIR && error != ENAMETOOLONG) {
		throw IOException(std::generic_category().message(error));
	}
}

// DuckDB lists nothing of a local directory that it cannot read, or whose path has a backslash, and a table would look
// empty. This returns false if the disk has no such directory.
bool ListLocal(FileSystem &file_system, const string &directory, string &names) {
	file_system.DirectoryExists(directory); // throws if the configuration forbids it
	std::unique_ptr<DIR, int (*)(DIR *)> stream(opendir(file_system.ExpandPath(directory).c_str()), closedir);
	if (!stream) {
		ThrowUnlessMissing(errno);
		return false;
	}
	for (dirent *entry; errno = 0, entry = readdir(stream.get());) {
		string name = entry->d_name;
		struct stat status;
		auto is_directory =
		    entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN
		        ? fstatat(dirfd(stream.get()), entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode)
		        : entry->d_type == DT_DIR;
		if (name != "." && name != "..") {
			names += name + (is_directory ? "/" : "") + '\0';
		}
	}
	if (errno != 0) {
		throw IOException(std::generic_category().message(errno));
	}
	return true;
}

} // namespace

File::File(FileSystem &file_system, string path_p, int64_t known_size)
    : file_system(file_system), path(std::move(path_p)) {
	if (!IsUrl(path)) {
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
		idle.push_back(OpenRemote(file_system, path));
		ReadHead(*idle.back());
	}
}

// fsspec makes a request for the size even of an open file, so the first read goes beside it.
void File::ReadHead(FileHandle &handle) {
	auto asked = std::async(std::launch::async, [&] { return handle.GetFileSize(); });
	head.resize(HEAD_SIZE);
	head.resize(NumericCast<idx_t>(handle.Read(head.data(), head.size())));
	head.shrink_to_fit();
	size = asked.get();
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
	try {
		ReadRemote(TakeHandle(), buffer + known, length - known, offset + known);
	} catch (const HTTPException &) {
		if (!immutable) {
			throw;
		}
		// The request that was spared is the one that finds a bucket's region, renews a secret or misses the file.
		ReadRemote(OpenRemote(file_system, path), buffer, length, offset);
	}
}

// A handle serves one read at a time: fsspec's positioned read is a seek and a read, and hides a short count.
void File::ReadRemote(unique_ptr<FileHandle> handle, char *buffer, idx_t length, idx_t offset) {
	ReadOnwards(*handle, buffer, length, offset);
	lock_guard<mutex> guard(lock);
	idle.push_back(std::move(handle));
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
	return OpenRemote(file_system, immutable ? Described(path, size) : OpenFileInfo(path));
}

// Every file system answers "no" on any failure, which would hide a new snapshot.
bool FileExists(FileSystem &file_system, const string &path) {
	if (!IsUrl(path)) {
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
		auto handle = OpenRemote(file_system, path);
		// s3fs opens folders too, but they have no bytes.
		char first;
		return file_system.FileExists(path) || handle->Read(&first, 1) > 0;
	} catch (const MissingFile &) {
		return false;
	} catch (const std::exception &exception) {
		if (StringUtil::Contains(ErrorData(exception).RawMessage(), "IsADirectoryError")) {
			return false;
		}
		throw;
	}
}

string ListNames(FileSystem &file_system, const string &directory) {
	string names;
	if (!IsUrl(directory) && ListLocal(file_system, directory, names)) {
		return names;
	}
	try {
		file_system.ListFiles(directory, [&](const string &name, bool is_directory) {
			names += name + (is_directory && !StringUtil::EndsWith(name, "/") ? "/" : "") + '\0';
		});
	} catch (const std::exception &exception) {
		ErrorData error(exception);
		if (StringUtil::Contains(error.RawMessage(), "TypeError")) {
			return GlobNames(file_system, directory);
		}
		// fsspec throws for a missing directory, where the others list nothing.
		auto missing = IsUrl(directory) && error.Type() != ExceptionType::IO
		                   ? SaysMissing(file_system, directory, error)
		                   : !file_system.DirectoryExists(directory);
		if (!missing) {
			throw;
		}
		return "";
	}
	if (names.empty() && IsUrl(directory)) {
		try {
			file_system.OpenFile(directory, ReadFlags());
		} catch (const std::exception &exception) {
			RefuseIfUnclaimed(directory, ErrorData(exception));
		}
	}
	return names;
}

} // namespace duckdb::paimon
