// DuckDB's types and DDL in Paimon's terms. bridge/wire/changes.go is the other side.
#pragma once

#include "duckdb/parser/parsed_data/alter_info.hpp"
#include "duckdb/parser/parsed_data/create_table_info.hpp"
#include "wire.hpp"

namespace duckdb::paimon {

// What Paimon knows of a new table.
struct Definition {
	struct Column {
		string name, type;
		optional<string> default_value;
	};

	Definition() = default;
	// Throws for what Paimon cannot hold.
	Definition(ClientContext &context, CreateTableInfo &info);

	void AddColumn(const string &name, const LogicalType &type);
	void Encode(Wire &wire) const;

	vector<Column> columns;
	vector<string> primary_key, partition_key;
	vector<std::pair<string, string>> options;
};

// Encodes the changes of an ALTER TABLE or a COMMENT, of which there may be none.
void EncodeChanges(ClientContext &context, AlterInfo &info, const ColumnList &columns, Wire &wire);

} // namespace duckdb::paimon
