#include "warehouse.hpp"

#include "duckdb/common/file_system.hpp"
#include "duckdb/transaction/meta_transaction.hpp"
#include "run.hpp"

namespace duckdb::paimon {
namespace {

Signature Unregistered(const string &name, bool filters) {
	return {name, "", "", {}, {}, filters, ""};
}

vector<string> FirstColumn(const vector<vector<Value>> &rows) {
	vector<string> names;
	for (auto &row : rows) {
		names.push_back(StringValue::Get(row[0]));
	}
	return names;
}

} // namespace

optional_ptr<Value> FindArgument(Arguments &arguments, const string &name) {
	for (auto &argument : arguments) {
		if (argument.first == name) {
			return argument.second;
		}
	}
	return nullptr;
}

Warehouse::Warehouse(ClientContext &context, string path_p, const unordered_map<string, Value> &options)
    : path(std::move(path_p)) {
	InsertionOrderPreservingMap<string> texts;
	for (auto &[name, value] : options) {
		texts[StringUtil::Lower(name)] = value.ToString();
	}
	if (texts.contains("local_time_zone")) {
		local_time_zone = texts["local_time_zone"];
	}
	auto is_directory = !StringUtil::Contains(path, "://") && FileSystem::GetFileSystem(context).DirectoryExists(path);
	Ask(context, "attach", {{"options", Value::MAP(texts)}, {"is_directory", Value::BOOLEAN(is_directory)}});
}

vector<string> Warehouse::Databases(ClientContext &context) const {
	return FirstColumn(Ask(context, "databases", {}));
}

vector<string> Warehouse::Names(ClientContext &context, const string &database) const {
	return FirstColumn(Ask(context, "names", {{"database", database}}));
}

vector<TableDescription> Warehouse::Describe(ClientContext &context, const string &database,
                                             const vector<string> &names, const Arguments &selector) const {
	auto arguments = selector;
	arguments.emplace_back("database", database);
	arguments.emplace_back("names", Value::LIST(LogicalType::VARCHAR, vector<Value>(names.begin(), names.end())));
	vector<TableDescription> tables;
	for (auto &row : Ask(context, "describe", std::move(arguments))) {
		auto &table = tables.emplace_back();
		table.name = StringValue::Get(row[0]);
		table.target = {{"table", row[1]}, {"branch", row[2]}, {"system_table", row[3]}};
		table.target.insert(table.target.end(), selector.begin(), selector.end());
		table.comment = row[4];
		for (auto &column : ListValue::GetChildren(row[5])) {
			auto &members = StructValue::GetChildren(column);
			table.columns.push_back({members[0], BooleanValue::Get(members[1])});
		}
		for (auto &position : ListValue::GetChildren(row[6])) {
			table.primary_key.push_back(NumericCast<idx_t>(IntegerValue::Get(position)));
		}
	}
	return tables;
}

shared_ptr<BoundCall> Warehouse::Read(ClientContext &context, Arguments target) const {
	static const auto read = Unregistered("read", true);
	return make_shared_ptr<BoundCall>(context, read, Complete(context, std::move(target)), false);
}

Arguments Warehouse::Complete(ClientContext &context, Arguments arguments) const {
	auto transaction = MetaTransaction::Get(context).global_transaction_id;
	arguments.emplace_back("transaction", Value::BIGINT(static_cast<int64_t>(transaction)));
	// Of two arguments with one name the core takes the last.
	if (auto given = FindArgument(arguments, "local_time_zone"); !given || given->IsNull()) {
		arguments.emplace_back("local_time_zone", local_time_zone);
	}
	return arguments;
}

vector<vector<Value>> Warehouse::Ask(ClientContext &context, const string &function, Arguments arguments) const {
	auto signature = Unregistered(function, false);
	arguments.emplace_back("warehouse", path);
	CallData data;
	data.call = make_shared_ptr<BoundCall>(context, signature, Complete(context, std::move(arguments)), false);
	vector<column_t> columns;
	for (column_t id = 0; id < data.call->visible_columns; id++) {
		columns.push_back(id);
	}
	TableFunctionInitInput input(data, columns, {}, nullptr);
	Cursor cursor(Run::Start(context, input));
	DataChunk chunk;
	chunk.Initialize(context, cursor.Types());
	vector<vector<Value>> rows;
	for (; cursor.Next(chunk) != Cursor::Step::END; chunk.Reset()) {
		for (idx_t i = 0; i < chunk.size(); i++) {
			auto &row = rows.emplace_back();
			for (auto column : columns) {
				row.push_back(chunk.GetValue(column, i));
			}
		}
	}
	return rows;
}

} // namespace duckdb::paimon
