#include "definition.hpp"

#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/parser/constraints/list.hpp"
#include "duckdb/parser/expression/cast_expression.hpp"
#include "duckdb/parser/expression/columnref_expression.hpp"
#include "duckdb/parser/expression/function_expression.hpp"
#include "duckdb/parser/parsed_data/alter_table_info.hpp"
#include "duckdb/parser/parsed_data/comment_on_column_info.hpp"
#include "duckdb/parser/parsed_expression_iterator.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/expression_binder/constant_binder.hpp"

namespace duckdb::paimon {
namespace {

const string &Text(const Identifier &name) {
	return name.GetIdentifierName();
}

// The type to cast to, for one that cannot be written.
const char *StandIn(const LogicalType &type) {
	switch (type.id()) {
	case LogicalTypeId::UTINYINT:
		return "SMALLINT";
	case LogicalTypeId::USMALLINT:
		return "INTEGER";
	case LogicalTypeId::UINTEGER:
		return "BIGINT";
	case LogicalTypeId::UBIGINT:
		return "DECIMAL(20, 0)";
	case LogicalTypeId::HUGEINT:
	case LogicalTypeId::UHUGEINT:
		return "BIGINT or DECIMAL(38, 0)";
	case LogicalTypeId::TIME_TZ:
	case LogicalTypeId::TIME_NS:
		return "TIME or VARCHAR";
	case LogicalTypeId::VARIANT:
		return "JSON";
	case LogicalTypeId::GEOMETRY:
		return "BLOB";
	default:
		return "VARCHAR";
	}
}

// Spells a type as Paimon's SQL does.
string TypeText(const LogicalType &type, const string &column) {
	switch (type.id()) {
	case LogicalTypeId::BOOLEAN:
	case LogicalTypeId::TINYINT:
	case LogicalTypeId::SMALLINT:
	case LogicalTypeId::BIGINT:
	case LogicalTypeId::FLOAT:
	case LogicalTypeId::DOUBLE:
	case LogicalTypeId::DATE:
		return LogicalType(type.id()).ToString();
	case LogicalTypeId::INTEGER:
	case LogicalTypeId::SQLNULL:
		return "INT";
	case LogicalTypeId::DECIMAL:
		return StringUtil::Format("DECIMAL(%d, %d)", DecimalType::GetWidth(type), DecimalType::GetScale(type));
	case LogicalTypeId::VARCHAR:
		if (!StringType::GetCollation(type).empty()) {
			throw NotImplementedException("Paimon has no collations, but column %s has one", column);
		}
		return "STRING";
	case LogicalTypeId::BLOB:
		return "BYTES";
	case LogicalTypeId::TIME:
		return "TIME(3)";
	case LogicalTypeId::TIMESTAMP_SEC:
		return "TIMESTAMP(0)";
	case LogicalTypeId::TIMESTAMP_MS:
		return "TIMESTAMP(3)";
	case LogicalTypeId::TIMESTAMP:
		return "TIMESTAMP(6)";
	case LogicalTypeId::TIMESTAMP_NS:
		return "TIMESTAMP(9)";
	case LogicalTypeId::TIMESTAMP_TZ:
		return "TIMESTAMP(6) WITH LOCAL TIME ZONE";
	case LogicalTypeId::LIST:
		return "ARRAY<" + TypeText(ListType::GetChildType(type), column) + ">";
	case LogicalTypeId::ARRAY: {
		auto &element = ArrayType::GetChildType(type);
		if (!element.IsNumeric() && element.id() != LogicalTypeId::BOOLEAN) {
			throw InvalidInputException("Paimon has arrays of a fixed size only of numbers, so cast column %s to %s[]",
			                            column, element.ToString());
		}
		return "VECTOR<" + TypeText(element, column) + ", " + to_string(ArrayType::GetSize(type)) + ">";
	}
	case LogicalTypeId::MAP:
		return "MAP<" + TypeText(MapType::KeyType(type), column) + ", " + TypeText(MapType::ValueType(type), column) +
		       ">";
	case LogicalTypeId::STRUCT: {
		vector<string> members;
		for (auto &[name, member] : StructType::GetChildTypes(type)) {
			members.push_back("`" + StringUtil::Replace(Text(name), "`", "``") + "` " +
			                  TypeText(member, column + "." + Text(name)));
		}
		return "ROW<" + StringUtil::Join(members, ", ") + ">";
	}
	case LogicalTypeId::GEOMETRY:
	case LogicalTypeId::VARIANT:
		throw NotImplementedException("This extension does not write the type %s of column %s; cast it to %s",
		                              type.ToString(), column, StandIn(type));
	default:
		throw InvalidInputException("Paimon cannot hold the type %s of column %s; cast it to %s", type.ToString(),
		                            column, StandIn(type));
	}
}

// Binding would turn now() into a constant too.
bool IsLiteral(const ParsedExpression &expression) {
	auto kind = expression.GetExpressionClass();
	auto is_literal = kind == ExpressionClass::FUNCTION ? expression.Cast<FunctionExpression>().IsOperator()
	                                                    : kind != ExpressionClass::COLUMN_REF;
	ParsedExpressionIterator::EnumerateChildren(expression,
	                                            [&](const ParsedExpression &child) { is_literal &= IsLiteral(child); });
	return is_literal;
}

Value Constant(ClientContext &context, const ParsedExpression &expression, const string &what) {
	if (!IsLiteral(expression)) {
		throw NotImplementedException("%s of a Paimon table must be a constant, unlike %s", what,
		                              expression.ToString());
	}
	auto binder = Binder::CreateBinder(context);
	auto copy = expression.Copy();
	return ExpressionExecutor::EvaluateScalar(context, *ConstantBinder(*binder, context, what).Bind(copy), true);
}

string OptionValue(ClientContext &context, const string &key, const unique_ptr<ParsedExpression> &expression) {
	auto value = expression ? Constant(context, *expression, "An option") : Value();
	if (value.IsNull()) {
		throw InvalidInputException("The option '%s' needs a value", key);
	}
	return value.ToString();
}

// Paimon keeps a default as text, which Java parses in its own way. These types it reads as DuckDB writes them.
optional<string> DefaultText(ClientContext &context, const ParsedExpression &expression, const LogicalType &type) {
	auto value = Constant(context, expression, "A DEFAULT").CastAs(context, type);
	if (value.IsNull()) {
		return {};
	}
	if (type.id() == LogicalTypeId::VARCHAR) {
		return "'" + value.ToString() + "'";
	}
	auto id = type.id();
	if (!type.IsNumeric() && id != LogicalTypeId::BOOLEAN && id != LogicalTypeId::DATE &&
	    id != LogicalTypeId::TIMESTAMP) {
		throw NotImplementedException("A column of type %s cannot have a DEFAULT in a Paimon table", type.ToString());
	}
	return value.ToString();
}

vector<string> Texts(const vector<Identifier> &names) {
	vector<string> texts;
	for (auto &name : names) {
		texts.push_back(Text(name));
	}
	return texts;
}

void AddList(Wire &wire, const vector<string> &texts) {
	wire.Open();
	for (auto &text : texts) {
		wire.Text(text);
	}
	wire.Close();
}

struct Changes {
	void Add(const char *action, const vector<Identifier> &path, const string &type = "", const string &key = "",
	         const string &text = "") {
		AddList(wire.Open().Text(action), Texts(path));
		wire.Text(type).Text(key).Text(text).Close();
	}
	void AddColumn(vector<Identifier> path, ColumnDefinition &column) {
		if (column.Generated() ||
		    (column.HasDefaultValue() && !Constant(context, column.DefaultValue(), "A DEFAULT").IsNull())) {
			throw NotImplementedException("A new column of a Paimon table is NULL in the rows that are there. Add it "
			                              "without a value, and then UPDATE it or SET DEFAULT");
		}
		path.push_back(column.Name());
		Add("add", path, TypeText(Bound(column.Type()), Text(column.Name())));
	}
	LogicalType Bound(LogicalType type) {
		Binder::CreateBinder(context)->BindLogicalType(type);
		return type;
	}
	bool Has(const vector<Identifier> &path) const {
		if (!columns.ColumnExists(path[0])) {
			return false;
		}
		auto type = columns.GetColumn(path[0]).Type();
		for (idx_t i = 1; i < path.size() && type.id() == LogicalTypeId::STRUCT; i++) {
			auto members = StructType::GetChildTypes(type);
			auto found =
			    std::find_if(members.begin(), members.end(), [&](auto &member) { return member.first == path[i]; });
			if (found == members.end()) {
				return false;
			}
			type = found->second;
		}
		return true;
	}
	void AddType(ChangeColumnTypeInfo &info);
	void AddAll(AlterTableInfo &info);

	ClientContext &context;
	const ColumnList &columns;
	Wire &wire;
};

void Changes::AddType(ChangeColumnTypeInfo &info) {
	// Without USING, the parser puts a plain cast here.
	auto &expression = info.expression;
	if (expression && (expression->GetExpressionClass() != ExpressionClass::CAST ||
	                   expression->Cast<CastExpression>().Child().GetExpressionClass() != ExpressionClass::COLUMN_REF ||
	                   expression->Cast<CastExpression>().Child().Cast<ColumnRefExpression>().GetColumnName() !=
	                       info.column_path.back())) {
		throw NotImplementedException("Paimon changes a type without rewriting rows, so it takes no USING");
	}
	Add("type", info.column_path, TypeText(Bound(info.target_type), Text(info.column_path.back())));
}

void Changes::AddAll(AlterTableInfo &info) {
	switch (info.alter_table_type) {
	case AlterTableType::ADD_COLUMN: {
		auto &add = info.Cast<AddColumnInfo>();
		if (add.add_column_constraints.add_not_null || add.add_column_constraints.add_unique) {
			throw NotImplementedException("A new column of a Paimon table cannot be NOT NULL or UNIQUE");
		}
		return add.if_column_not_exists && Has({add.new_column.Name()}) ? void() : AddColumn({}, add.new_column);
	}
	case AlterTableType::ADD_FIELD: {
		auto &add = info.Cast<AddFieldInfo>();
		auto path = add.column_path;
		path.push_back(add.new_field.Name());
		return add.if_field_not_exists && Has(path) ? void() : AddColumn(add.column_path, add.new_field);
	}
	case AlterTableType::REMOVE_COLUMN: {
		auto &drop = info.Cast<RemoveColumnInfo>();
		return drop.if_column_exists && !Has({drop.removed_column}) ? void() : Add("drop", {drop.removed_column});
	}
	case AlterTableType::REMOVE_FIELD: {
		auto &drop = info.Cast<RemoveFieldInfo>();
		return drop.if_column_exists && !Has(drop.column_path) ? void() : Add("drop", drop.column_path);
	}
	case AlterTableType::RENAME_COLUMN:
		return Add("rename", {info.Cast<RenameColumnInfo>().old_name}, "",
		           Text(info.Cast<RenameColumnInfo>().new_name));
	case AlterTableType::RENAME_FIELD:
		return Add("rename", info.Cast<RenameFieldInfo>().column_path, "", Text(info.Cast<RenameFieldInfo>().new_name));
	case AlterTableType::ALTER_COLUMN_TYPE:
		return AddType(info.Cast<ChangeColumnTypeInfo>());
	case AlterTableType::SET_NOT_NULL:
		return Add("set not null", info.Cast<SetNotNullInfo>().column_path);
	case AlterTableType::DROP_NOT_NULL:
		return Add("drop not null", info.Cast<DropNotNullInfo>().column_path);
	case AlterTableType::SET_DEFAULT: {
		auto &set = info.Cast<SetDefaultInfo>();
		optional<string> text;
		if (set.expression && Has(set.column_path)) {
			text = DefaultText(context, *set.expression, columns.GetColumn(set.column_path[0]).Type());
		}
		return Add("default", set.column_path, "", "", text.value_or(""));
	}
	case AlterTableType::SET_TABLE_OPTIONS:
		for (auto &[key, value] : info.Cast<SetTableOptionsInfo>().table_options) {
			Add("set option", {}, "", key, OptionValue(context, key, value));
		}
		return;
	case AlterTableType::RESET_TABLE_OPTIONS:
		for (auto &key : info.Cast<ResetTableOptionsInfo>().table_options) {
			Add("reset option", {}, "", Text(Identifier(key)));
		}
		return;
	default:
		throw NotImplementedException("The keys, partitions and sort order of a Paimon table cannot be altered");
	}
}

} // namespace

void Definition::AddColumn(const string &name, const LogicalType &type) {
	columns.push_back({name, TypeText(type, name), {}});
}

Definition::Definition(ClientContext &context, CreateTableInfo &info) {
	if (!info.sort_keys.empty()) {
		throw NotImplementedException(
		    "A Paimon table has no SORTED BY; it is sorted by its PRIMARY KEY, if it has one");
	}
	for (auto &column : info.columns.Logical()) {
		if (column.Generated()) {
			throw NotImplementedException("A Paimon table cannot have a generated column such as %s", column.Name());
		}
		AddColumn(Text(column.Name()), column.Type());
		if (column.HasDefaultValue()) {
			columns.back().default_value = DefaultText(context, column.DefaultValue(), column.Type());
		}
	}
	auto spelled = [&](const Identifier &name) {
		return info.columns.ColumnExists(name) ? Text(info.columns.GetColumn(name).Name()) : Text(name);
	};
	for (auto &constraint : info.constraints) {
		if (constraint->type == ConstraintType::NOT_NULL) {
			auto &type = columns[constraint->Cast<NotNullConstraint>().index.index].type;
			type += StringUtil::EndsWith(type, " NOT NULL") ? "" : " NOT NULL";
		} else if (constraint->type == ConstraintType::UNIQUE && constraint->Cast<UniqueConstraint>().IsPrimaryKey()) {
			for (auto index : constraint->Cast<UniqueConstraint>().GetLogicalIndexes(info.columns)) {
				primary_key.push_back(columns[index.index].name);
			}
		} else {
			throw NotImplementedException("A Paimon table has only PRIMARY KEY and NOT NULL, not %s",
			                              constraint->ToString());
		}
	}
	for (auto &key : info.partition_keys) {
		if (key->GetExpressionClass() != ExpressionClass::COLUMN_REF) {
			throw NotImplementedException("A Paimon table is partitioned by columns; make one of %s", key->ToString());
		}
		partition_key.push_back(spelled(key->Cast<ColumnRefExpression>().GetColumnName()));
	}
	for (auto &[key, value] : info.options) {
		options.emplace_back(key, OptionValue(context, key, value));
	}
}

void Definition::Encode(Wire &wire) const {
	wire.Open().Open();
	for (auto &column : columns) {
		wire.Open().Text(column.name).Text(column.type);
		(column.default_value ? wire.Text(*column.default_value) : wire).Close();
	}
	AddList(wire.Close(), primary_key);
	AddList(wire, partition_key);
	wire.Open();
	for (auto &[key, value] : options) {
		wire.Text(key).Text(value);
	}
	wire.Close().Close();
}

void EncodeChanges(ClientContext &context, AlterInfo &info, const ColumnList &columns, Wire &wire) {
	Changes changes{context, columns, wire};
	auto comment = [](const Value &value) { return value.IsNull() ? "" : value.ToString(); };
	if (info.type == AlterType::SET_COMMENT) {
		changes.Add("comment", {}, "", "", comment(info.Cast<SetCommentInfo>().comment_value));
	} else if (info.type == AlterType::SET_COLUMN_COMMENT) {
		auto &set = info.Cast<SetColumnCommentInfo>();
		changes.Add("column comment", {set.column_name}, "", "", comment(set.comment_value));
	} else if (info.type == AlterType::ALTER_TABLE) {
		changes.AddAll(info.Cast<AlterTableInfo>());
	} else {
		throw NotImplementedException("This kind of ALTER is not supported for a Paimon table");
	}
}

} // namespace duckdb::paimon
