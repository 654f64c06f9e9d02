#include "table_entry.hpp"

#include "duckdb/catalog/catalog_entry/schema_catalog_entry.hpp"
#include "duckdb/parser/constraints/not_null_constraint.hpp"
#include "duckdb/parser/constraints/unique_constraint.hpp"
#include "duckdb/parser/parsed_data/create_table_info.hpp"
#include "duckdb/storage/table_storage_info.hpp"
#include "table_function.hpp"

namespace duckdb::paimon {
namespace {

struct TableScanData : CallData {
	optional_ptr<TableCatalogEntry> table;
};

// Only the binder may know the table. The optimizer takes two scans of one table for the same rows, which hints would
// make wrong.
optional_ptr<TableCatalogEntry> TableWhileBinding(optional_ptr<const FunctionData> data) {
	auto scan = dynamic_cast<const TableScanData *>(data.get());
	return scan && !scan->where_was_seen ? scan->table : nullptr;
}

// A copy of a plan finds its functions again by name, so every table is read under a registered one.
TableFunction ScanFunction() {
	auto &all = Signature::All();
	auto &scan = *std::find_if(all.begin(), all.end(), [](auto &signature) { return signature.name == "paimon_scan"; });
	auto function = MakeTableFunction(scan, scan.forms.front());
	function.get_table_entry = TableWhileBinding;
	return function;
}

void AddColumns(CreateTableInfo &info, const BoundCall &call, const TableDescription &table) {
	vector<Identifier> names;
	for (idx_t i = 0; i < call.visible_columns; i++) {
		names.push_back(call.columns[i].name);
	}
	QueryResult::DeduplicateColumns(names);
	auto described = table.columns.size() == names.size();
	for (idx_t i = 0; i < names.size(); i++) {
		ColumnDefinition column(names[i], call.columns[i].type);
		if (described) {
			column.SetComment(table.columns[i].comment);
		}
		info.columns.AddColumn(std::move(column));
		if (described && table.columns[i].not_null) {
			info.constraints.push_back(make_uniq<NotNullConstraint>(LogicalIndex(i)));
		}
	}
	if (described && !table.primary_key.empty()) {
		vector<Identifier> key;
		bool not_null = true; // Paimon's keys may allow NULL, which makes them UNIQUE to DuckDB
		for (auto position : table.primary_key) {
			key.push_back(names[position]);
			not_null &= table.columns[position].not_null;
		}
		info.constraints.push_back(make_uniq<UniqueConstraint>(std::move(key), not_null));
	}
}

} // namespace

void RefuseChange(const Catalog &catalog) {
	throw NotImplementedException("%s is a Paimon warehouse, whose databases, tables and rows cannot be changed from "
	                              "DuckDB. Use Flink, Spark or pypaimon; to index a table, CALL paimon_create_index",
	                              catalog.GetName());
}

Arguments Selector(ClientContext &context, const BoundAtClause &at) {
	auto &value = at.GetValue();
	if (value.IsNull()) {
		throw BinderException("The %s of an AT clause must not be NULL", at.Unit().GetIdentifierName());
	}
	if (at.Unit() == "TIMESTAMP") {
		return {{"snapshot_from_timestamp", Parameter{"TIMESTAMP", "TIMESTAMPTZ"}.Convert(context, value)}};
	}
	if (at.Unit() == "VERSION" && value.type().IsIntegral()) {
		return {{"snapshot_from_id", Parameter{"VERSION", "BIGINT"}.Convert(context, value)}};
	}
	if (at.Unit() == "VERSION" && value.type().id() == LogicalTypeId::VARCHAR) {
		return {{"version", value}};
	}
	throw BinderException("A Paimon table is read AT (VERSION => a snapshot id or a tag's name) or AT (TIMESTAMP => a "
	                      "time), not AT (%s => %s)",
	                      at.Unit().GetIdentifierName(), value.ToSQLString());
}

unique_ptr<TableEntry> TableEntry::Open(ClientContext &context, SchemaCatalogEntry &schema, const Warehouse &warehouse,
                                        const TableDescription &table) {
	auto call = warehouse.Read(context, table.target);
	CreateTableInfo info(schema, Identifier(table.name));
	info.comment = table.comment;
	AddColumns(info, *call, table);
	auto entry = make_uniq<TableEntry>(schema, info, warehouse, table.target);
	entry->virtual_columns = call->VirtualColumns();
	entry->estimated_rows = call->estimated_rows;
	return entry;
}

unique_ptr<TableEntry> TableEntry::Unreadable(SchemaCatalogEntry &schema, const Warehouse &warehouse,
                                              const TableDescription &table, const string &reason) {
	CreateTableInfo info(schema, Identifier(table.name));
	info.comment = Value(reason);
	// SHOW ALL TABLES leaves out a table without columns.
	info.columns.AddColumn(ColumnDefinition("__unreadable", LogicalType::VARCHAR));
	return make_uniq<TableEntry>(schema, info, warehouse, table.target);
}

TableEntry::TableEntry(SchemaCatalogEntry &schema, CreateTableInfo &info, const Warehouse &warehouse, Arguments target)
    : TableCatalogEntry(schema.catalog, schema, info), warehouse(warehouse), target(std::move(target)),
      columns(std::move(info.columns)) {}

TableStorageInfo TableEntry::GetStorageInfo(ClientContext &) {
	TableStorageInfo info;
	info.cardinality = estimated_rows;
	// Without it, INSERT OR REPLACE would complain that there is no key.
	for (auto &constraint : constraints) {
		if (constraint->type == ConstraintType::UNIQUE) {
			auto &key = constraint->Cast<UniqueConstraint>();
			auto &index = info.index_info.emplace_back();
			index.is_unique = true;
			index.is_primary = key.IsPrimaryKey();
			for (auto &column : key.GetColumnNames()) {
				index.column_set.insert(columns.GetColumn(column).Oid());
			}
		}
	}
	return info;
}

TableFunction TableEntry::GetScanFunction(ClientContext &context, unique_ptr<FunctionData> &bind_data) {
	auto data = make_uniq<TableScanData>();
	// Binding again takes up the settings of the moment, and finds the transaction's snapshot without any I/O.
	data->call = warehouse.Read(context, target);
	data->table = this;
	bind_data = std::move(data);
	return ScanFunction();
}

} // namespace duckdb::paimon
