#include "write_target.hpp"

#include "duckdb/parser/query_node/delete_query_node.hpp"
#include "duckdb/parser/query_node/insert_query_node.hpp"
#include "duckdb/parser/query_node/merge_query_node.hpp"
#include "duckdb/parser/query_node/update_query_node.hpp"
#include "duckdb/parser/statement/copy_statement.hpp"
#include "duckdb/parser/statement/delete_statement.hpp"
#include "duckdb/parser/statement/insert_statement.hpp"
#include "duckdb/parser/statement/merge_into_statement.hpp"
#include "duckdb/parser/statement/update_statement.hpp"
#include "duckdb/parser/tableref/basetableref.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/planner_extension.hpp"
#include "table_argument.hpp"
#include "view_entry.hpp"

namespace duckdb::paimon {
namespace {

const QualifiedName *NameOf(const unique_ptr<TableRef> &table) {
	auto is_named = table && table->type == TableReferenceType::BASE_TABLE;
	return is_named ? &table->Cast<BaseTableRef>().GetQualifiedName() : nullptr;
}

const QualifiedName *TargetOf(SQLStatement &statement) {
	switch (statement.type) {
	case StatementType::INSERT_STATEMENT:
		return &statement.Cast<InsertStatement>().node->qualified_name;
	case StatementType::UPDATE_STATEMENT:
		return NameOf(statement.Cast<UpdateStatement>().node->table);
	case StatementType::DELETE_STATEMENT:
		return NameOf(statement.Cast<DeleteStatement>().node->table);
	case StatementType::MERGE_INTO_STATEMENT:
		return NameOf(statement.Cast<MergeIntoStatement>().node->target);
	case StatementType::COPY_STATEMENT: {
		auto &info = *statement.Cast<CopyStatement>().info;
		return info.is_from ? &info.GetQualifiedName() : nullptr;
	}
	default:
		return nullptr;
	}
}

void BeforeBind(PlannerExtensionInput &input, SQLStatement &statement) {
	auto &retriever = input.binder.EntryRetriever();
	auto name = TargetOf(statement);
	if (name && MayBeAttached(retriever, *name)) {
		EntryLookupInfo lookup(CatalogType::TABLE_ENTRY, Binder::BindTableName(retriever, *name));
		if (auto entry = retriever.GetEntry(lookup, OnEntryNotFound::RETURN_NULL)) {
			RefuseIfFormatTable(*entry);
		}
	}
}

} // namespace

void RegisterWriteTargetCheck(DBConfig &config) {
	PlannerExtension extension;
	extension.pre_bind_function = BeforeBind;
	PlannerExtension::Register(config, std::move(extension));
}

} // namespace duckdb::paimon
