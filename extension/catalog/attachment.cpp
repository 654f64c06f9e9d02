#include "attachment.hpp"

#include "files/remote.hpp"
#include "signature.hpp"
#include "statement.hpp"
#include "transaction.hpp"
#include "wire.hpp"

namespace duckdb::paimon {
namespace {

vector<string> TakeNames(paimon_names names, const Failure &failure) {
	auto owner = Own(names.data);
	failure.ThrowIfSet();
	return SplitNames(names);
}

} // namespace

Attachment::Attachment(ClientContext &context, AttachedDatabase &database, string path_p, AttachOptions &options)
    : database(database), path(std::move(path_p)) {
	Wire request;
	request.Open().Text(path).Bool(options.access_mode == AccessMode::READ_ONLY);
	request.Bool(!IsUrl(path) && FileSystem::GetFileSystem(context).DirectoryExists(path)).Open();
	for (auto &[spelled, value] : options.options) {
		auto name = StringUtil::Lower(spelled);
		request.Text(name).Add(name == "options" ? Parameter{"OPTIONS", "MAP(VARCHAR, VARCHAR)"}.Convert(context, value)
		                                         : Value(value.ToString()));
		if (name == "token" || StringUtil::StartsWith(name, "header.")) {
			value = Value("redacted"); // duckdb_databases() shows what is left here
		}
	}
	Statement statement(context);
	Failure failure;
	handle = Handle(Core().attach(&statement, Lend(request.Close().Close().bytes), &failure));
	failure.ThrowIfSet();
}

vector<string> Attachment::Databases(ClientContext &context, bool complete) const {
	return Tables(context, "", complete);
}

vector<string> Attachment::Tables(ClientContext &context, const string &database, bool complete,
                                  bool only_views) const {
	Statement statement(context);
	Failure failure;
	return TakeNames(Core().list(&statement, handle.Get(), Lend(database), complete, only_views, &failure), failure);
}

optional<string> Attachment::FindDatabase(ClientContext &context, const string &name) const {
	Statement statement(context);
	Failure failure;
	auto found = TakeNames(Core().find_database(&statement, handle.Get(), Lend(name), &failure), failure);
	return found.empty() ? optional<string>() : found[0];
}

vector<TableName> Attachment::FindTables(ClientContext &context, const string &database, const vector<string> &names,
                                         bool listed) const {
	string joined;
	for (auto &name : names) {
		joined += name.find('\0') == string::npos ? name + '\0' : "";
	}
	Statement statement(context);
	Failure failure;
	auto pairs = TakeNames(Core().find_tables(&statement, handle.Get(), Lend(database), Lend(joined), listed, &failure),
	                       failure);
	vector<TableName> tables;
	for (idx_t i = 0; i < pairs.size(); i += 2) {
		tables.push_back({*this, pairs[i], pairs[i + 1], listed});
	}
	return tables;
}

void Attachment::Define(ClientContext &context, const char *verb, const string &database, const string &name,
                        const string &new_name, bool forced, const string &rest) const {
	Wire request;
	request.Open().Text(verb).Text(database).Text(name).Text(new_name).Bool(forced).bytes += rest;
	NoteChange(context, *this);
	Statement statement(context);
	Failure failure;
	Core().define(&statement, handle.Get(), Lend(request.Close().bytes), &failure);
	failure.ThrowIfSet();
}

} // namespace duckdb::paimon
