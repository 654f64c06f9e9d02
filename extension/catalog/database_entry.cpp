#include "database_entry.hpp"

#include "connection.hpp"
#include "duckdb/catalog/entry_scan_filters.hpp"
#include "duckdb/catalog/schema_scan_filters.hpp"
#include "listing_policy.hpp"
#include "transaction.hpp"

namespace duckdb::paimon {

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

// Every misspelt name in any catalog comes here, so it must ask nothing remote.
SimilarCatalogEntry DatabaseEntry::GetSimilarEntry(CatalogTransaction transaction, const EntryLookupInfo &lookup) {
	SimilarCatalogEntry best;
	if (lookup.GetCatalogType() != CatalogType::TABLE_ENTRY) {
		return best;
	}
	for (auto &table : attachment.Tables(transaction.GetContext(), database, false)) {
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

} // namespace duckdb::paimon
