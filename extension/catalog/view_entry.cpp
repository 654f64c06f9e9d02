#include "view_entry.hpp"

#include "duckdb/catalog/catalog_entry/schema_catalog_entry.hpp"
#include "duckdb/catalog/catalog_entry/view_catalog_entry.hpp"
#include "duckdb/function/cast/cast_function_set.hpp"
#include "duckdb/parser/expression/cast_expression.hpp"
#include "duckdb/parser/expression/positional_reference_expression.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/parser/parser.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "duckdb/parser/tableref/subqueryref.hpp"
#include "duckdb/planner/binder.hpp"

namespace duckdb::paimon {
namespace {

constexpr idx_t MOST_NESTED = 32;

struct FormatTableEntry : ViewCatalogEntry {
	using ViewCatalogEntry::ViewCatalogEntry;
};

// The views that this thread is checking, each within the one before.
thread_local vector<string> checking;

struct Checking {
	explicit Checking(const string &name) {
		if (std::count(checking.begin(), checking.end(), name) || checking.size() == MOST_NESTED) {
			throw BinderException("it refers to itself, or through more than %llu other views", MOST_NESTED);
		}
		checking.push_back(name);
	}
	Checking(const Checking &) = delete;
	~Checking() {
		checking.pop_back();
	}
};

// The query runs with its reader's rights, so it gets no way to files, addresses or settings. A name that stands for a
// file comes here too, as the function that reads it. Nor may a name happen to mean one of the reader's own tables.
void RefuseUnlessHarmless(const Catalog &own, CatalogEntry &entry) {
	static const unordered_set<string> HARMLESS = {"range", "generate_series", "unnest", "json_each", "json_tree"},
	                                   PRYING = {"current_setting", "getvariable", "getenv"},
	                                   CHANGING = {"paimon_create_index", "paimon_drop_index", "paimon_compact",
									               "paimon_create_tag", "paimon_delete_tag"};
	auto name = StringUtil::Lower(entry.name.GetIdentifierName());
	if (entry.type == CatalogType::TABLE_ENTRY || entry.type == CatalogType::VIEW_ENTRY) {
		if (&entry.ParentCatalog() != &own) {
			RefuseInView(entry.ParentCatalog().GetName().GetIdentifierName() + "." + name + " of this session");
		}
	} else if (entry.type == CatalogType::TABLE_FUNCTION_ENTRY
	               ? !HARMLESS.count(name) && (!StringUtil::StartsWith(name, "paimon_") || CHANGING.count(name))
				   : PRYING.count(name) > 0) {
		RefuseInView(name);
	}
}

unique_ptr<SelectStatement> Parse(ClientContext &context, const string &query) {
	Parser parser(context);
	return CreateViewInfo::ParseSelect(parser, query);
}

// Another engine's 7 / 2 is a whole number, so a DOUBLE in its place shows that DuckDB means something else by the
// query.
bool CanStandFor(ClientContext &context, const LogicalType &found, const LogicalType &declared) {
	auto is_exact = [](const LogicalType &type) { return type.IsIntegral() || type.id() == LogicalTypeId::DECIMAL; };
	return found == declared || (found.IsIntegral() && declared.IsIntegral()) ||
	       (is_exact(found) && declared.id() == LogicalTypeId::DECIMAL) ||
	       CastFunctionSet::ImplicitCastCost(context, found, declared) >= 0;
}

// Returns the query under the declared names and types.
unique_ptr<SelectStatement> Check(ClientContext &context, SchemaCatalogEntry &schema, const BoundCall &view) {
	auto node = make_uniq<SelectNode>();
	auto query = Parse(context, view.view_query.ToString());
	auto binder = Binder::CreateBinder(context);
	binder->SetCanContainNulls(true);
	binder->SetSearchPath(schema.catalog, schema.name);
	if (!view.view_is_own) {
		binder->SetCatalogLookupCallback([&](CatalogEntry &entry) { RefuseUnlessHarmless(schema.catalog, entry); });
	}
	auto copy = query->Copy();
	auto found = binder->Bind(*copy).types;
	if (found.size() != view.columns.size()) {
		if (view.view_is_duckdb) {
			return query;
		}
		throw BinderException("it gives %llu columns, but declares %llu", found.size(), view.columns.size());
	}
	for (idx_t i = 0; i < found.size(); i++) {
		auto &declared = view.columns[i];
		if (!view.view_is_duckdb && !CanStandFor(context, found[i], declared.type)) {
			throw BinderException("it gives %s for the column %s, which is declared as %s", found[i].ToString(),
			                      declared.name, declared.type.ToString());
		}
		auto column = make_uniq<CastExpression>(declared.type, make_uniq<PositionalReferenceExpression>(i + 1));
		column->SetAlias(declared.name);
		node->select_list.push_back(std::move(column));
	}
	node->from_table = make_uniq<SubqueryRef>(std::move(query));
	auto cast = make_uniq<SelectStatement>();
	cast->node = std::move(node);
	return cast;
}

// What a listing shows of a query that DuckDB cannot parse.
unique_ptr<SelectStatement> ParseOrQuote(ClientContext &context, const Value &query) {
	try {
		return Parse(context, query.ToString());
	} catch (const std::exception &) {
		return Parse(context, "FROM query(" + query.ToSQLString() + ")");
	}
}

} // namespace

void RefuseIfFormatTable(CatalogEntry &entry) {
	if (dynamic_cast<FormatTableEntry *>(&entry)) {
		throw NotImplementedException(
		    "%s has the type 'format-table', which this extension reads, but does not write or "
		    "alter; COPY ... TO can add a file to its directory",
		    entry.name);
	}
}

void RefuseInView(const string &what) {
	if (!checking.empty()) {
		throw PermissionException(
		    "it uses %s, but a catalog's view may read only tables of that catalog, by their names", what);
	}
}

unique_ptr<CatalogEntry> OpenView(ClientContext &context, SchemaCatalogEntry &schema, const TableName &name,
                                  const BoundCall &view) {
	CreateViewInfo info(schema, Identifier(name.name));
	info.sql = view.view_query.ToString();
	info.comment = view.comment;
	for (idx_t i = 0; i < view.columns.size(); i++) {
		info.names.push_back(view.columns[i].name);
		info.types.push_back(view.columns[i].type);
		info.column_comments_map[view.columns[i].name] = view.declared[i].comment;
	}
	auto full = schema.catalog.GetName().GetIdentifierName() + "." + name.database + "." + name.name;
	try {
		Checking guard(full);
		info.query = name.listed ? ParseOrQuote(context, view.view_query) : Check(context, schema, view);
	} catch (const std::exception &exception) {
		ErrorData error(exception);
		auto type = error.Type();
		if (type == ExceptionType::INTERRUPT || type == ExceptionType::OUT_OF_MEMORY) {
			throw;
		}
		auto is_sql = type == ExceptionType::PARSER || type == ExceptionType::BINDER || type == ExceptionType::CATALOG;
		auto advice = is_sql && !view.view_is_duckdb && checking.empty()
		                  ? "\nIt was written for another engine. Its owner can add a dialect named duckdb."
		                  : "";
		throw Exception(is_sql ? ExceptionType::BINDER : type, (view.view_is_own ? "The format table " : "The view ") +
		                                                           full + " cannot be read: " + error.RawMessage() +
		                                                           advice);
	}
	if (view.view_is_own) {
		return make_uniq<FormatTableEntry>(schema.catalog, schema, info);
	}
	return make_uniq<ViewCatalogEntry>(schema.catalog, schema, info);
}

} // namespace duckdb::paimon
