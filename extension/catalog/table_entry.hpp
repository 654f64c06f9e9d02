// A table of an attached warehouse, as one transaction sees it.
#pragma once

#include "call.hpp"
#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/table_catalog_entry.hpp"
#include "duckdb/planner/tableref/bound_at_clause.hpp"

namespace duckdb::paimon {

// The argument that chooses the snapshot of an AT clause.
Arguments Selector(ClientContext &context, const BoundAtClause &at);

class TableEntry : public TableCatalogEntry {
public:
	// A table that cannot be read gets an entry too, with the reason as its comment. Reading it throws.
	// A view gets a view's.
	static unique_ptr<CatalogEntry> Open(ClientContext &context, SchemaCatalogEntry &schema, const TableName &table,
	                                     Arguments selector);
	TableEntry(SchemaCatalogEntry &schema, CreateTableInfo &info, const TableName &table);

	bool IsReadable() const {
		return !failure.HasError();
	}

	const ColumnList &GetColumns() const override {
		return columns;
	}
	virtual_column_map_t GetVirtualColumns() const override;
	unique_ptr<BaseStatistics> GetStatistics(ClientContext &, column_t) override {
		return nullptr;
	}
	TableStorageInfo GetStorageInfo(ClientContext &context) override;
	using TableCatalogEntry::GetScanFunction;
	TableFunction GetScanFunction(ClientContext &context, unique_ptr<FunctionData> &bind_data) override;

	// Only statements that change a table ask for these.
	vector<column_t> GetRowIdColumns() const override;
	void BindUpdateConstraints(Binder &binder, LogicalGet &get, LogicalProjection &projection, LogicalUpdate &update,
	                           ClientContext &context) override;
	idx_t LocatorCount() const {
		return locator.size();
	}
	bool HasKey() const {
		return !locator.empty() && !IsVirtualColumn(locator[0]);
	}

	const TableName attached;

private:
	Arguments selector;
	ErrorData failure;
	// The call that gave the columns. It serves the first scan, if that is in the same query.
	weak_ptr<BoundCall> first_call;
	int64_t first_query = -1;
	ColumnList columns;
	virtual_column_map_t virtual_columns;
	optional_idx estimated_rows;
	vector<column_t> locator;
	physical_index_set_t rewritten;
};

} // namespace duckdb::paimon
