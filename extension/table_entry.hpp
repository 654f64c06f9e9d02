// A table of an attached warehouse, as one transaction sees it.
#pragma once

#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/table_catalog_entry.hpp"
#include "duckdb/planner/tableref/bound_at_clause.hpp"
#include "warehouse.hpp"

namespace duckdb::paimon {

[[noreturn]] void RefuseChange(const Catalog &catalog);

// The argument that chooses the snapshot of an AT clause.
Arguments Selector(ClientContext &context, const BoundAtClause &at);

class TableEntry : public TableCatalogEntry {
public:
	// Throws if the table cannot be read.
	static unique_ptr<TableEntry> Open(ClientContext &context, SchemaCatalogEntry &schema, const Warehouse &warehouse,
	                                   const TableDescription &table);
	// Stands for a table that cannot be read in listings, with the reason as its comment.
	static unique_ptr<TableEntry> Unreadable(SchemaCatalogEntry &schema, const Warehouse &warehouse,
	                                         const TableDescription &table, const string &reason);
	TableEntry(SchemaCatalogEntry &schema, CreateTableInfo &info, const Warehouse &warehouse, Arguments target);

	const ColumnList &GetColumns() const override {
		return columns;
	}
	virtual_column_map_t GetVirtualColumns() const override {
		return virtual_columns;
	}
	unique_ptr<BaseStatistics> GetStatistics(ClientContext &, column_t) override {
		return nullptr;
	}
	TableStorageInfo GetStorageInfo(ClientContext &context) override;
	using TableCatalogEntry::GetScanFunction;
	TableFunction GetScanFunction(ClientContext &context, unique_ptr<FunctionData> &bind_data) override;

	// Only statements that change a table ask for these.
	vector<column_t> GetRowIdColumns() const override {
		RefuseChange(catalog);
	}
	DataTable &GetStorage() override {
		RefuseChange(catalog);
	}

private:
	const Warehouse &warehouse;
	Arguments target;
	ColumnList columns;
	virtual_column_map_t virtual_columns;
	optional_idx estimated_rows;
};

} // namespace duckdb::paimon
