#include "table_argument.hpp"

#include "catalog.hpp"
#include "duckdb/catalog/catalog_search_path.hpp"
#include "duckdb/planner/binder.hpp"
#include "table_entry.hpp"

namespace duckdb::paimon {
namespace {

optional<QualifiedName> NameIn(const Arguments &arguments) {
	string text, problem;
	for (auto &[parameter, value] : arguments) {
		if (parameter == "warehouse") {
			return {};
		}
		text = parameter == "table" && !value.IsNull() ? value.ToString() : text;
	}
	QualifiedName name;
	if (StringUtil::Contains(text, "/") || !QualifiedName::TryParse(text, name, problem) || name.Path().empty() ||
	    name.Path().size() > 3) {
		return {};
	}
	return name;
}

bool IsPaimon(CatalogEntryRetriever &retriever, const Identifier &name) {
	auto catalog = name.empty() ? nullptr : Catalog::GetCatalogEntry(retriever, name);
	return catalog && catalog->GetCatalogType() == CATALOG_TYPE;
}

optional_ptr<const TableName> LookUp(CatalogEntryRetriever &retriever, const QualifiedName &name,
                                     OnEntryNotFound if_not_found) {
	auto entry = retriever.GetEntry(EntryLookupInfo(CatalogType::TABLE_ENTRY, name), if_not_found);
	auto table = dynamic_cast<TableEntry *>(entry.get());
	if (!table && entry && if_not_found == OnEntryNotFound::THROW_EXCEPTION) {
		throw BinderException("%s is not a Paimon table; a view or a format table is read with FROM alone",
		                      name.ToString());
	}
	return table ? &table->attached : nullptr;
}

} // namespace

bool MayBeAttached(CatalogEntryRetriever &retriever, const QualifiedName &name) {
	auto path = retriever.GetSearchPath().Get();
	return (name.Path().size() > 1 && IsPaimon(retriever, name.Path()[0])) ||
	       std::any_of(path.begin(), path.end(), [&](auto &entry) { return IsPaimon(retriever, entry.GetCatalog()); });
}

optional_ptr<const TableName> FindAttachedTable(CatalogEntryRetriever &retriever, const Arguments &arguments) {
	auto name = NameIn(arguments);
	if (!name) {
		return nullptr;
	}
	auto is_qualified = name->Path().size() > 1;
	if (is_qualified && IsPaimon(retriever, name->Path()[0])) {
		return LookUp(retriever, Binder::BindTableName(retriever, *name), OnEntryNotFound::THROW_EXCEPTION);
	}
	// Other catalogs hold nothing that a function could read, so they hide nothing.
	for (auto &entry : retriever.GetSearchPath().Get()) {
		if (name->Path().size() < 3 && IsPaimon(retriever, entry.GetCatalog())) {
			QualifiedName full(entry.GetCatalog(), is_qualified ? name->Schema() : entry.GetSchema(), name->Name());
			if (auto table = LookUp(retriever, full, OnEntryNotFound::RETURN_NULL)) {
				return table;
			}
		}
	}
	return nullptr;
}

} // namespace duckdb::paimon
