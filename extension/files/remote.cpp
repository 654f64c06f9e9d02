#include "remote.hpp"

#include "duckdb/common/string_util.hpp"
#include "duckdb/main/client_context_state.hpp"
#include "duckdb/main/config.hpp"
#include "fsspec.hpp"

namespace duckdb::paimon {
namespace {

string Detail(const ErrorData &error, const string &name) {
	auto found = error.ExtraInfo().find(name);
	return found == error.ExtraInfo().end() ? "" : found->second;
}

} // namespace

bool IsUrl(const string &path) {
	auto end = path.find("://");
	return end != string::npos && end < path.find('/');
}

FileOpenFlags ReadFlags() {
	return FileFlags::FILE_FLAGS_READ | FileFlags::FILE_FLAGS_PARALLEL_ACCESS;
}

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
	                  "The first line is enough if a catalog vends the keys. In Python, register_filesystem adds any "
	                  "fsspec file system",
	                  scheme, scheme, bucket, endpoint);
}

SettingLookupResult Remote::Opener::TryGetCurrentSetting(const Identifier &key, Value &result) {
	auto found = ClientContextFileOpener::TryGetCurrentSetting(key, result);
	if (found && key == "enable_http_metadata_cache") {
		result = Value::BOOLEAN(false);
	}
	return found;
}

FileSystem &Remote::GetFileSystem() const {
	return *DBConfig::GetConfig(context).file_system;
}

bool Remote::SaysMissing(const string &path, const ErrorData &error) {
	auto &message = error.RawMessage();
	if (auto status = Detail(error, "status_code"); !status.empty()) {
		return status == "404";
	}
	if (error.Type() == ExceptionType::HTTP) {
		return StringUtil::EndsWith(message, "(HTTP 404)"); // from the download of a whole file
	}
	if (error.Type() == ExceptionType::IO) {
		// A failed connection of httpfs names the HTTP request. Other extensions each have their own words.
		return !StringUtil::Contains(message, "HTTP") && !FileExists(path);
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
unique_ptr<FileHandle> Remote::Open(const OpenFileInfo &file) {
	ForgetListings(file.path);
	try {
		return OpenFile(file, ReadFlags());
	} catch (const std::exception &exception) {
		ErrorData error(exception);
		RefuseIfUnclaimed(file.path, error);
		if (SaysMissing(file.path, error)) {
			throw MissingFile();
		}
		throw;
	}
}

void Remote::ForgetListings(const string &path) {
	// One of fsspec is named by its protocol. Python has one of its own, and the others have names such as
	// S3FileSystem.
	auto names = ListSubSystems();
	if (std::any_of(names.begin(), names.end(), [](auto &name) { return name == StringUtil::Lower(name); })) {
		ForgetFsspecListings(path);
	}
}

void Remote::ForgetSizes() {
	if (auto cache = context.registered_state->Get<ClientContextState>("http_cache")) {
		cache->QueryEnd(context);
	}
}

} // namespace duckdb::paimon
