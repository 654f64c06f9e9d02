// An attached warehouse as the core describes it. sql/functions/catalog.go is the other side.
#pragma once

#include "call.hpp"

namespace duckdb::paimon {

// What a name in a database stands for.
struct TableDescription {
	struct Column {
		Value comment;
		bool not_null;
	};

	string name;
	// The table, branch and system_table to read. The last two may be NULL.
	Arguments target;
	Value comment;
	// Both are empty for a system table, and for one that cannot be opened.
	vector<Column> columns;
	vector<idx_t> primary_key;
};

// Throughout a transaction, each question has one answer. Threads may share it.
class Warehouse {
public:
	// Throws unless the path is a warehouse's and the options are ours.
	Warehouse(ClientContext &context, string path, const unordered_map<string, Value> &options);

	vector<string> Databases(ClientContext &context) const;
	// The names in a database that may be tables.
	vector<string> Names(ClientContext &context, const string &database) const;
	// Leaves out the names that are no table's. The selector, if any, chooses the snapshot and joins each target.
	vector<TableDescription> Describe(ClientContext &context, const string &database, const vector<string> &names,
	                                  const Arguments &selector = {}) const;
	// Binds a read of a description's target.
	shared_ptr<BoundCall> Read(ClientContext &context, Arguments target) const;
	// Adds what every call on one of the warehouse's tables needs.
	Arguments Complete(ClientContext &context, Arguments arguments) const;

	const string path;

private:
	vector<vector<Value>> Ask(ClientContext &context, const string &function, Arguments arguments) const;

	Value local_time_zone;
};

// An argument's value, or null.
optional_ptr<Value> FindArgument(Arguments &arguments, const string &name);

} // namespace duckdb::paimon
