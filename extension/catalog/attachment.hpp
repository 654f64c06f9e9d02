// An attached catalog as the core knows it. sql/session/names.go is the other side.
#pragma once

#include "core.hpp"
#include "duckdb/main/attached_database.hpp"

namespace duckdb::paimon {

class Attachment;

// A table's name as its catalog spells it. It may end in $branch_BRANCH and $SYSTEM_TABLE.
struct TableName {
	const Attachment &attachment;
	string database, name;
	// Whether only its columns are wanted, for which what a listing told of it will do.
	bool listed;
};

// Throughout a transaction, each question has one answer. Threads may share it.
class Attachment {
public:
	// Throws unless there is such a catalog and the options are ours. It hides those that are secret.
	Attachment(ClientContext &context, AttachedDatabase &database, string path, AttachOptions &options);

	// Unless complete is set, these two ask nothing remote and may leave names out.
	vector<string> Databases(ClientContext &context, bool complete) const;
	// Some of the names may turn out to be no table's. Views count as tables.
	vector<string> Tables(ClientContext &context, const string &database, bool complete, bool only_views = false) const;

	// These two match any letter case, and prefer the exact spelling.
	optional<string> FindDatabase(ClientContext &context, const string &name) const;
	// Leaves out the names that are no table's.
	vector<TableName> FindTables(ClientContext &context, const string &database, const vector<string> &names,
	                             bool listed = false) const;

	// Adds a DDL statement to the transaction. rest encodes what follows forced in wire.DefineRequest, if anything
	// does.
	void Define(ClientContext &context, const char *verb, const string &database, const string &name = "",
	            const string &new_name = "", bool forced = false, const string &rest = "()") const;

	AttachedDatabase &database;
	const string path;
	Handle handle;
};

} // namespace duckdb::paimon
