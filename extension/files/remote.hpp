// Reaches remote file systems past their caches, since Paimon adds and replaces files while they are being read.
#pragma once

#include "duckdb/common/error_data.hpp"
#include "duckdb/common/opener_file_system.hpp"
#include "duckdb/main/client_context_file_opener.hpp"

namespace duckdb::paimon {

struct MissingFile : std::exception {};

bool IsUrl(const string &path);
// Parallel access turns off httpfs's own buffer, so that a read is one request for exactly its range.
FileOpenFlags ReadFlags();
// DuckDB hands a URL that no file system claims to the local one. This explains the error that comes of it.
void RefuseIfUnclaimed(const string &path, const ErrorData &error);

// A connection's file system, with its secrets and access rules, but without enable_http_metadata_cache.
class Remote : public OpenerFileSystem {
public:
	explicit Remote(ClientContext &context) : context(context), opener(context) {}

	FileSystem &GetFileSystem() const override;
	optional_ptr<FileOpener> GetOpener() const override {
		return &opener;
	}

	// Throws MissingFile if the file is not there.
	unique_ptr<FileHandle> Open(const OpenFileInfo &file);
	bool SaysMissing(const string &path, const ErrorData &error);
	// Has the next call about path ask the store, and not a listing that an fsspec file system has kept.
	void ForgetListings(const string &path);
	// Drops the sizes and tags that httpfs keeps until the query ends.
	void ForgetSizes();

private:
	struct Opener : ClientContextFileOpener {
		using ClientContextFileOpener::ClientContextFileOpener;
		SettingLookupResult TryGetCurrentSetting(const Identifier &key, Value &result) override;
		SettingLookupResult TryGetCurrentSetting(const Identifier &key, Value &result, FileOpenerInfo &) override {
			return TryGetCurrentSetting(key, result);
		}
	};

	ClientContext &context;
	mutable Opener opener;
};

} // namespace duckdb::paimon
