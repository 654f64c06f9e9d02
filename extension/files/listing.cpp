#include "listing.hpp"

#include "duckdb/common/map.hpp"
#include "duckdb/common/string_util.hpp"
#include "files.hpp"

#include <dirent.h>
#include <future>
#include <sys/stat.h>
#include <system_error>
#include <utility>

namespace duckdb::paimon {
namespace {

// What httpfs takes for a pattern.
constexpr auto WILDCARDS = "*[\\";

string Escaped(const string &path) {
	string pattern;
	for (auto letter : path) {
		pattern += strchr("*?[", letter) ? string{'[', letter, ']'} : string{letter};
	}
	return pattern;
}

// DuckDB takes it that fsspec's ls gives details, which those of s3fs and gcsfs do not unless asked. A glob works, and
// matches only directories if it ends with a slash.
string GlobNames(FileSystem &file_system, const string &directory) {
	auto pattern = Escaped(directory);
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

// httpfs lists by a glob, but neither escapes the directory's name nor keeps its parameters at the end.
string GlobAtAnyDepth(FileSystem &file_system, const string &directory, const string &query) {
	string names, start = directory + "/";
	for (auto &file : file_system.Glob(StringUtil::Replace(Escaped(start), "\\", "\\\\") + "**" + query)) {
		if (StringUtil::StartsWith(file.path, start) && StringUtil::EndsWith(file.path, query)) {
			names += file.path.substr(start.size(), file.path.size() - start.size() - query.size()) + '\0';
		} else if (StringUtil::EndsWith(file.path, "/**" + query)) {
			return string("**") + '\0';
		}
	}
	return names;
}

// httpfs lists every file at any depth, and asks for the next thousand when the last have been taken.
struct Enough {};
constexpr idx_t FILES_IN_A_REPLY = 900;

string ListPlainly(Remote &remote, const string &directory, idx_t most_files, bool &complete) {
	string names;
	idx_t files = 0;
	try {
		remote.ListFiles(directory, [&](const string &name, bool is_directory) {
			if (!is_directory && files++ == most_files) {
				throw Enough();
			}
			names += name + (is_directory && !StringUtil::EndsWith(name, "/") ? "/" : "") + '\0';
		});
		return names;
	} catch (const Enough &) {
		complete = false;
		return names;
	} catch (const std::exception &exception) {
		ErrorData error(exception);
		if (error.Type() == ExceptionType::NOT_IMPLEMENTED ||
		    StringUtil::Contains(error.RawMessage(), "NotImplementedError")) {
			throw NoListing("its file system lists no directories");
		}
		if (StringUtil::Contains(error.RawMessage(), "TypeError")) {
			return GlobNames(remote, directory);
		}
		if (StringUtil::StartsWith(error.RawMessage(), "Globbed directory")) {
			return ""; // as a pattern, its name has matched another's
		}
		// fsspec throws for a missing directory, where the others list nothing.
		auto missing = IsUrl(directory) && error.Type() != ExceptionType::IO ? remote.SaysMissing(directory, error)
		                                                                     : !remote.DirectoryExists(directory);
		if (!missing) {
			throw;
		}
		return "";
	}
}

string ListRemote(Remote &remote, const string &directory, idx_t most_files, bool &complete) {
	remote.ForgetListings(directory);
	auto is_web = StringUtil::StartsWith(directory, "http");
	auto end = is_web ? string::npos : directory.find("?s3_");
	auto names = end == string::npos ? ListPlainly(remote, directory, most_files, complete)
	                                 : GlobAtAnyDepth(remote, directory.substr(0, end), directory.substr(end));
	if (names.empty() && end == string::npos && directory.find_first_of(WILDCARDS) != string::npos) {
		names = GlobAtAnyDepth(remote, directory, "");
	}
	if (names == string("**") + '\0') {
		throw NoListing("httpfs lists no directories under s3_url_compatibility_mode");
	}
	if (names.empty()) {
		try {
			remote.OpenFile(directory, ReadFlags());
		} catch (const std::exception &exception) {
			RefuseIfUnclaimed(directory, ErrorData(exception));
		}
	}
	return names;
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

string ListNames(ClientContext &context, const string &directory, bool &complete) {
	Remote remote(context);
	auto most_files = std::exchange(complete, true) ? NumericLimits<idx_t>::Maximum() : FILES_IN_A_REPLY;
	if (IsUrl(directory)) {
		return ListRemote(remote, directory, most_files, complete);
	}
	string names;
	return ListLocal(FileSystem::GetFileSystem(context), directory, names)
	           ? names
			   : ListPlainly(remote, directory, most_files, complete);
}

} // namespace duckdb::paimon
