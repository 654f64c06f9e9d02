#include "table_entry.hpp"

#include "connection.hpp"
#include "duckdb/catalog/catalog_entry/schema_catalog_entry.hpp"
#include "duckdb/parser/constraints/not_null_constraint.hpp"
#include "duckdb/parser/constraints/unique_constraint.hpp"
#include "duckdb/parser/expression/cast_expression.hpp"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/parser/parsed_data/create_table_info.hpp"
#include "duckdb/planner/operator/logical_update.hpp"
#include "duckdb/storage/table_storage_info.hpp"
#include "table_function.hpp"
#include "view_entry.hpp"

namespace duckdb::paimon {
namespace {

// Set from GetRowIdColumns until the call of GetVirtualColumns that follows it.
thread_local bool wants_locator = false;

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

shared_ptr<BoundCall> Read(ClientContext &context, const TableName &table, const Arguments &selector) {
	static const Signature unnamed{"", "", "", {}, {}, true, {}};
	return make_shared_ptr<BoundCall>(context, unnamed, selector, false, table);
}

// Paimon keeps a default as text. Listings show it as they would a native table's, where a literal says the same.
unique_ptr<ParsedExpression> DefaultOf(const LogicalType &type, const string &text) {
	constexpr idx_t SAFE_DIGITS = 18;
	if (type.id() == LogicalTypeId::VARCHAR) {
		return ConstantExpression::String(text);
	}
	if (type.id() == LogicalTypeId::BOOLEAN && (text == "true" || text == "false")) {
		return ConstantExpression::Boolean(text == "true");
	}
	auto digits = text.substr(StringUtil::StartsWith(text, "-"));
	if (type.IsNumeric() && !digits.empty() && digits.size() <= SAFE_DIGITS &&
	    std::all_of(digits.begin(), digits.end(), StringUtil::CharacterIsDigit)) {
		return ConstantExpression::Integer(std::stoll(text));
	}
	return make_uniq<CastExpression>(type, ConstantExpression::String(text));
}

void AddColumns(CreateTableInfo &info, const BoundCall &call) {
	vector<Identifier> names;
	for (idx_t i = 0; i < call.visible_columns; i++) {
		names.push_back(call.columns[i].name);
	}
	QueryResult::DeduplicateColumns(names);
	map<idx_t, Identifier> key;
	bool key_not_null = true; // Paimon's keys may allow NULL, which makes them UNIQUE to DuckDB
	for (idx_t i = 0; i < names.size(); i++) {
		ColumnDefinition column(names[i], call.columns[i].type);
		if (!call.declared.empty()) {
			auto &declared = call.declared[i];
			column.SetComment(declared.comment);
			if (!declared.default_value.IsNull()) {
				column.SetDefaultValue(DefaultOf(column.Type(), declared.default_value.ToString()));
			}
			if (declared.not_null) {
				info.constraints.push_back(make_uniq<NotNullConstraint>(LogicalIndex(i)));
			}
			if (declared.key_position.IsValid()) {
				key[declared.key_position.GetIndex()] = names[i];
				key_not_null &= declared.not_null;
			}
		}
		info.columns.AddColumn(std::move(column));
	}
	if (!key.empty()) {
		vector<Identifier> in_order;
		for (auto &part : key) {
			in_order.push_back(part.second);
		}
		info.constraints.push_back(make_uniq<UniqueConstraint>(std::move(in_order), key_not_null));
	}
}

} // namespace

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

unique_ptr<CatalogEntry> TableEntry::Open(ClientContext &context, SchemaCatalogEntry &schema, const TableName &table,
                                          Arguments selector) {
	CreateTableInfo info(schema, Identifier(table.name));
	shared_ptr<BoundCall> call;
	try {
		call = Read(context, table, selector);
	} catch (const std::exception &exception) {
		ErrorData error(exception);
		if (error.Type() == ExceptionType::INTERRUPT || error.Type() == ExceptionType::OUT_OF_MEMORY) {
			throw;
		}
		info.comment = Value(error.RawMessage());
		// SHOW ALL TABLES leaves out a table without columns.
		info.columns.AddColumn(ColumnDefinition("__unreadable", LogicalType::VARCHAR));
		auto entry = make_uniq<TableEntry>(schema, info, table);
		entry->failure = std::move(error);
		return std::move(entry);
	}
	if (!call->view_query.IsNull()) {
		return OpenView(context, schema, table, *call);
	}
	info.comment = call->comment;
	AddColumns(info, *call);
	auto entry = make_uniq<TableEntry>(schema, info, table);
	entry->selector = std::move(selector);
	if (!table.listed) {
		auto connection = ConnectionState::Get(context);
		connection->Hold(call);
		entry->first_call = call;
		entry->first_query = connection->QueryNumber();
	}
	entry->virtual_columns = call->VirtualColumns();
	entry->estimated_rows = call->estimated_rows;
	for (idx_t i = 0; i < call->columns.size(); i++) {
		auto flags = call->columns[i].flags;
		if (flags & PAIMON_COLUMN_LOCATES) {
			entry->locator.insert(flags & PAIMON_COLUMN_LOCATES_FIRST ? entry->locator.begin() : entry->locator.end(),
			                      i < call->visible_columns ? i : VIRTUAL_COLUMN_START + i);
		}
		if (flags & PAIMON_COLUMN_REWRITTEN) {
			entry->rewritten.insert(PhysicalIndex(i));
		}
	}
	return std::move(entry);
}

TableEntry::TableEntry(SchemaCatalogEntry &schema, CreateTableInfo &info, const TableName &table)
    : TableCatalogEntry(schema.catalog, schema, info), attached{table.attachment, table.database, table.name, false},
      columns(std::move(info.columns)) {}

vector<column_t> TableEntry::GetRowIdColumns() const {
	if (locator.empty()) {
		throw NotImplementedException("%s is a system table, which cannot be changed", name);
	}
	wants_locator = true;
	return locator;
}

// DuckDB looks for the columns that name a row among the virtual ones, and takes a real one for an error anywhere else.
virtual_column_map_t TableEntry::GetVirtualColumns() const {
	auto result = virtual_columns;
	if (std::exchange(wants_locator, false) && HasKey()) {
		for (auto id : locator) {
			auto &column = columns.GetColumn(LogicalIndex(id));
			result.emplace(id, TableColumn(column.Name(), column.Type()));
		}
	}
	return result;
}

void TableEntry::BindUpdateConstraints(Binder &, LogicalGet &get, LogicalProjection &projection, LogicalUpdate &update,
                                       ClientContext &) {
	auto needed = rewritten;
	LogicalUpdate::BindExtraColumns(*this, get, projection, update, needed);
}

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
	if (!IsReadable()) {
		failure.Throw();
	}
	auto data = make_uniq<TableScanData>();
	if (std::exchange(first_query, -1) == ConnectionState::Get(context)->QueryNumber()) {
		data->call = first_call.lock();
	}
	if (!data->call) {
		// Binding again takes up the settings of the moment, and finds the transaction's snapshot without any I/O.
		data->call = Read(context, attached, selector);
	}
	auto &found = data->call->columns;
	auto is_same = data->call->visible_columns == columns.LogicalColumnCount();
	for (idx_t i = 0; is_same && i < data->call->visible_columns; i++) {
		is_same = found[i].type == columns.GetColumn(LogicalIndex(i)).Type();
	}
	if (!is_same) { // its pin was dropped, as when the rules of file access change
		throw TransactionException("The columns of %s have changed since this transaction first read it", name);
	}
	data->table = this;
	bind_data = std::move(data);
	static const TableFunction function = ScanFunction();
	return function;
}

} // namespace duckdb::paimon
