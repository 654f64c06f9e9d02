// A Paimon database as a schema. It holds no tables, so it may outlive the database.
#pragma once

#include "duckdb/catalog/catalog_entry/schema_catalog_entry.hpp"
#include "table_entry.hpp"

namespace duckdb::paimon {

[[noreturn]] void RefuseIndex();

class DatabaseEntry : public SchemaCatalogEntry {
public:
	using Callback = std::function<void(CatalogEntry &)>;

	DatabaseEntry(Catalog &catalog, CreateSchemaInfo &info, const Attachment &attachment);

	// Returns the transaction's entry for one of the database's tables.
	CatalogEntry &EntryOf(ClientContext &context, const TableName &table, optional_ptr<BoundAtClause> at);

	optional_ptr<CatalogEntry> LookupEntry(CatalogTransaction transaction, const EntryLookupInfo &lookup) override;
	// Keeps a folder that was found to be no table from being suggested in its own place.
	void NoteMissing(ClientContext &context, const string &table) const;
	SimilarCatalogEntry GetSimilarEntry(CatalogTransaction transaction, const EntryLookupInfo &lookup) override;
	using SchemaCatalogEntry::Scan;
	void Scan(ClientContext &context, SchemaScanInfo &info) override;
	void Scan(ClientContext &context, CatalogType type, const Callback &callback) override;
	// Without a connection there is no file system.
	void Scan(CatalogType, const Callback &) override {}

	// Returns the name of the table that has this one in any letter case, or else this one.
	TableName NameFor(ClientContext &context, const Identifier &name) const;

	optional_ptr<CatalogEntry> CreateTable(CatalogTransaction transaction, BoundCreateTableInfo &info) override;
	void DropEntry(ClientContext &context, DropInfo &info) override;
	void Alter(CatalogTransaction transaction, AlterInfo &info) override;

	optional_ptr<CatalogEntry> CreateIndex(CatalogTransaction, CreateIndexInfo &, TableCatalogEntry &) override {
		RefuseIndex();
	}
	optional_ptr<CatalogEntry> CreateFunction(CatalogTransaction, CreateFunctionInfo &) override {
		RefuseEntry();
	}
	optional_ptr<CatalogEntry> CreateView(CatalogTransaction, CreateViewInfo &) override {
		RefuseEntry();
	}
	optional_ptr<CatalogEntry> CreateSequence(CatalogTransaction, CreateSequenceInfo &) override {
		RefuseEntry();
	}
	optional_ptr<CatalogEntry> CreateType(CatalogTransaction, CreateTypeInfo &) override {
		RefuseEntry();
	}

private:
	[[noreturn]] void RefuseEntry() const;

	const Attachment &attachment;
	const string database;
	mutex lock;
	unordered_map<string, idx_t> oids;
};

} // namespace duckdb::paimon
