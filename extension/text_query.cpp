#include "text_query.hpp"

#include "duckdb/common/json_document.hpp"

namespace duckdb::paimon {
namespace {

// DuckDB's own cast needs the json extension, and would keep the NULLs.
JSONMutableValue ToJSON(JSONWriter &writer, const Value &value) {
	auto &type = value.type();
	if (value.IsNull()) {
		return writer.CreateNull();
	}
	if (type.IsJSONType()) {
		auto &text = StringValue::Get(value);
		return writer.CreateCopy(JSONDocument::Parse(text.data(), text.size())->GetRoot());
	}
	if (type.id() == LogicalTypeId::STRUCT) {
		auto object = writer.CreateObject();
		auto &members = StructValue::GetChildren(value);
		for (idx_t i = 0; i < members.size(); i++) {
			// In a list of unlike structs, each has the others' members as NULL.
			if (!members[i].IsNull()) {
				object.Add(StructType::GetChildName(type, i).GetIdentifierName(), ToJSON(writer, members[i]));
			}
		}
		return object;
	}
	if (type.id() == LogicalTypeId::MAP) {
		auto object = writer.CreateObject();
		for (auto &entry : MapValue::GetChildren(value)) {
			auto &pair = StructValue::GetChildren(entry);
			object.Add(pair[0].ToString(), ToJSON(writer, pair[1]));
		}
		return object;
	}
	if (type.id() == LogicalTypeId::LIST || type.id() == LogicalTypeId::ARRAY || type.id() == LogicalTypeId::TUPLE) {
		auto array = writer.CreateArray();
		for (auto &item : type.id() == LogicalTypeId::LIST    ? ListValue::GetChildren(value)
		                  : type.id() == LogicalTypeId::ARRAY ? ArrayValue::GetChildren(value)
		                                                      : StructValue::GetChildren(value)) {
			array.Append(ToJSON(writer, item));
		}
		return array;
	}
	if (type.IsIntegral()) {
		return writer.CreateSignedInteger(value.GetValue<int64_t>());
	}
	if (type.IsNumeric() && Value::IsFinite(value.GetValue<double>())) {
		return writer.CreateDouble(value.GetValue<double>());
	}
	return writer.CreateString(value.ToString());
}

} // namespace

Value ToTextQuery(const string &parameter, const Value &argument) {
	auto &type = argument.type();
	if (argument.IsNull()) {
		return argument;
	}
	if (type.IsJSONType()) {
		return Value::LIST({Value(StringValue::Get(argument))});
	}
	if (type.id() == LogicalTypeId::STRUCT || type.id() == LogicalTypeId::MAP) {
		JSONWriter writer;
		writer.SetRoot(ToJSON(writer, argument));
		return Value::LIST({Value(writer.ToString())});
	}
	if (type.id() != LogicalTypeId::VARCHAR && type.id() != LogicalTypeId::ENUM) {
		throw InvalidInputException("%s must be a VARCHAR of words, or a STRUCT or JSON such as "
		                            "{'match_phrase': {'query': 'two words'}}, not %s",
		                            parameter, type.ToString());
	}
	return Value(argument.ToString());
}

} // namespace duckdb::paimon
