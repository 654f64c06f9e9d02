#include "database_entry.hpp"

#include "connection.hpp"
#include "duckdb/catalog/entry_scan_filters.hpp"
#include "duckdb/catalog/schema_scan_filters.hpp"
#include "duckdb/parser/parsed_data/alter_table_info.hpp"
#include "duckdb/parser/parsed_data/drop_info.hpp"
#include "duckdb/planner/parsed_data/bound_create_table_info.hpp"
#include "listing_policy.hpp"
#include "transaction.hpp"
#include "view_entry.hpp"
#include "write/definition.hpp"

namespace duckdb::paimon {
namespace {

// The name that this thread last failed to find, and where. DuckDB asks for a similar one right afterwards.
thread_local struct {
	const DatabaseEntry *database;
	int64_t query;
	string name;
} missed;

} // namespace

DatabaseEntry::DatabaseEntry(Catalog &catalog, CreateSchemaInfo &info, const Attachment &attachment)
    : SchemaCatalogEntry(catalog, info), attachment(attachment), database(name.GetIdentifierName()) {}

CatalogEntry &DatabaseEntry::EntryOf(ClientContext &context, const TableName &table, optional_ptr<BoundAtClause> at) {
	auto &transaction = Transaction::Get(context, catalog).Cast<CatalogEntries>();
	auto selector = at ? Selector(context, *at) : Arguments();
	auto variant = table.listed ? "listed" : at ? selector[0].first + selector[0].second.ToString() : "";
	optional<CatalogEntries::Key> key(std::in_place, database, table.name, variant);
	// Each statement checks a view's query anew.
	CatalogEntries::Key view_key(database, table.name,
	                             variant + " in " + to_string(ConnectionState::Get(context)->QueryNumber()));
	for (auto &candidate : {*key, view_key}) {
		if (auto known = transaction.Find(candidate)) {
			return *known;
		}
	}
	auto entry = TableEntry::Open(context, *this, table, std::move(selector));
	if (entry->type == CatalogType::VIEW_ENTRY) {
		key = view_key;
	} else if (!entry->Cast<TableEntry>().IsReadable()) {
		key.reset(); // the failure may pass
	}
	// Tools join on a table's oid from one query to the next, so it outlives the entry.
	lock_guard<mutex> guard(lock);
	entry->oid = oids.emplace(table.name, entry->oid).first->second;
	return transaction.Keep(key, std::move(entry));
}

optional_ptr<CatalogEntry> DatabaseEntry::LookupEntry(CatalogTransaction transaction, const EntryLookupInfo &lookup) {
	if (lookup.GetCatalogType() != CatalogType::TABLE_ENTRY) {
		return nullptr;
	}
	auto &context = transaction.GetContext();
	auto tables = attachment.FindTables(context, database, {lookup.GetEntryName()});
	return tables.empty() ? nullptr : &EntryOf(context, tables[0], lookup.GetAtClause());
}

void DatabaseEntry::NoteMissing(ClientContext &context, const string &table) const {
	missed = {this, ConnectionState::Get(context)->QueryNumber(), table};
}

// Every misspelt name in any catalog comes here, so it must ask nothing remote.
SimilarCatalogEntry DatabaseEntry::GetSimilarEntry(CatalogTransaction transaction, const EntryLookupInfo &lookup) {
	SimilarCatalogEntry best;
	if (lookup.GetCatalogType() != CatalogType::TABLE_ENTRY) {
		return best;
	}
	auto &context = transaction.GetContext();
	auto was_missed = missed.database == this && missed.name == lookup.GetEntryName() &&
	                  missed.query == ConnectionState::Get(context)->QueryNumber();
	for (auto &table : attachment.Tables(context, database, false)) {
		if (was_missed && StringUtil::CIEquals(table, missed.name)) {
			throw CatalogException(
			    "Table with name %s does not exist! %s.%s lists that name, but it is no Paimon table: "
			    "a table's folder holds a file such as schema/schema-0",
			    table, catalog.GetName().GetIdentifierName(), database);
		}
		auto score = StringUtil::SimilarityRating(table, lookup.GetEntryName());
		if (score > best.score) {
			best.score = score;
			best.name = Identifier(table);
		}
	}
	return best;
}

void DatabaseEntry::Scan(ClientContext &context, SchemaScanInfo &info) {
	auto only_views = info.type == CatalogType::VIEW_ENTRY;
	if (info.type != CatalogType::TABLE_ENTRY && !only_views) {
		return;
	}
	auto filter = info.filter ? info.filter->GetName() : nullptr;
	vector<string> wanted;
	for (auto &table : attachment.Tables(context, database, NeedsCompleteListings(context), only_views)) {
		if (SchemaScanFilters::Satisfies(context, filter, Value(table))) {
			wanted.push_back(table);
		}
	}
	for (auto &table : attachment.FindTables(context, database, wanted, true)) {
		auto &entry = EntryOf(context, table, nullptr);
		if (!only_views || entry.type == CatalogType::VIEW_ENTRY) {
			info.callback(entry);
		}
	}
}

void DatabaseEntry::Scan(ClientContext &context, CatalogType type, const Callback &callback) {
	SchemaScanInfo info{type, callback, nullptr};
	Scan(context, info);
}

TableName DatabaseEntry::NameFor(ClientContext &context, const Identifier &name) const {
	auto found = attachment.FindTables(context, database, {name.GetIdentifierName()});
	return found.empty() ? TableName{attachment, database, name.GetIdentifierName(), false} : found[0];
}

optional_ptr<CatalogEntry> DatabaseEntry::CreateTable(CatalogTransaction transaction, BoundCreateTableInfo &info) {
	auto &context = transaction.GetContext();
	auto &base = info.Base();
	auto exists = !attachment.FindTables(context, database, {base.GetTableName().GetIdentifierName()}).empty();
	if (exists && base.on_conflict == OnCreateConflict::IGNORE_ON_CONFLICT) {
		return nullptr;
	}
	if (exists && base.on_conflict != OnCreateConflict::REPLACE_ON_CONFLICT) {
		throw CatalogException::EntryAlreadyExists(CatalogType::TABLE_ENTRY, base.GetTableName());
	}
	Wire rest;
	Definition(context, base).Encode(rest.Open().Close());
	attachment.Define(context, "create table", database, NameFor(context, base.GetTableName()).name, "", exists,
	                  rest.bytes);
	return nullptr;
}

void DatabaseEntry::DropEntry(ClientContext &context, DropInfo &info) {
	if (info.type != CatalogType::TABLE_ENTRY) {
		RefuseEntry();
	}
	attachment.Define(context, "drop table", database, NameFor(context, info.GetQualifiedName().Name()).name);
}

void DatabaseEntry::Alter(CatalogTransaction transaction, AlterInfo &info) {
	auto &context = transaction.GetContext();
	auto name = NameFor(context, info.GetQualifiedName().Name());
	auto &entry = EntryOf(context, name, nullptr);
	RefuseIfFormatTable(entry);
	if (entry.type != CatalogType::TABLE_ENTRY) {
		RefuseEntry();
	}
	if (info.type == AlterType::ALTER_TABLE &&
	    info.Cast<AlterTableInfo>().alter_table_type == AlterTableType::RENAME_TABLE) {
		auto &to = info.Cast<RenameTableInfo>().new_table_name;
		auto taken = attachment.FindTables(context, database, {to.GetIdentifierName()});
		if (!taken.empty() && (taken[0].name != name.name || to.GetIdentifierName() == name.name)) {
			throw CatalogException::EntryAlreadyExists(CatalogType::TABLE_ENTRY, to);
		}
		return attachment.Define(context, "rename table", database, name.name, to.GetIdentifierName());
	}
	Wire changes;
	EncodeChanges(context, info, entry.Cast<TableEntry>().GetColumns(), changes.Open());
	if (changes.Close().bytes != "()") {
		attachment.Define(context, "alter table", database, name.name, "", false, changes.bytes);
	}
}

void DatabaseEntry::RefuseEntry() const {
	throw NotImplementedException("%s is a Paimon catalog, in which only schemas and tables can be created, altered or "
	                              "dropped. Keep views, macros and the like in a DuckDB database",
	                              catalog.GetName());
}

void RefuseIndex() {
	throw NotImplementedException("A Paimon table is indexed by CALL paimon_create_index, not by CREATE INDEX");
}

} // namespace duckdb::paimon
