#include "wire.hpp"

#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/planner/expression/bound_between_expression.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/filter/expression_filter.hpp"

namespace duckdb::paimon {
namespace {

constexpr idx_t MAX_EXPRESSION_DEPTH = 64;

// The core's name for a function or an operator, or nothing.
string CallName(const Expression &expression) {
	static const unordered_map<ExpressionType, string> OPERATORS = {
	    {ExpressionType::COMPARE_EQUAL, "="},
	    {ExpressionType::COMPARE_NOTEQUAL, "<>"},
	    {ExpressionType::COMPARE_LESSTHAN, "<"},
	    {ExpressionType::COMPARE_LESSTHANOREQUALTO, "<="},
	    {ExpressionType::COMPARE_GREATERTHAN, ">"},
	    {ExpressionType::COMPARE_GREATERTHANOREQUALTO, ">="},
	    {ExpressionType::COMPARE_DISTINCT_FROM, "is distinct from"},
	    {ExpressionType::COMPARE_NOT_DISTINCT_FROM, "is not distinct from"},
	    {ExpressionType::COMPARE_IN, "in"},
	    {ExpressionType::COMPARE_NOT_IN, "not in"},
	    {ExpressionType::OPERATOR_IS_NULL, "is null"},
	    {ExpressionType::OPERATOR_IS_NOT_NULL, "is not null"},
	    {ExpressionType::OPERATOR_NOT, "not"},
	    {ExpressionType::CONJUNCTION_AND, "and"},
	    {ExpressionType::CONJUNCTION_OR, "or"},
	};
	if (auto found = OPERATORS.find(expression.GetExpressionType()); found != OPERATORS.end()) {
		return found->second;
	}
	if (expression.GetExpressionType() == ExpressionType::BOUND_FUNCTION) {
		return expression.Cast<BoundFunctionExpression>().Function().GetName().GetIdentifierName();
	}
	return "";
}

string TypeName(const LogicalType &type) {
	switch (type.id()) {
	case LogicalTypeId::LIST:
		return TypeName(ListType::GetChildType(type)) + "[]";
	case LogicalTypeId::ARRAY:
		return TypeName(ArrayType::GetChildType(type)) + "[]";
	default:
		return EnumUtil::ToString(type.id());
	}
}

class ExpressionEncoder {
public:
	ExpressionEncoder(ClientContext &context, Wire &wire) : context(context), wire(wire) {}

	void Add(const Expression &expression, idx_t depth) {
		Value constant;
		// A lambda has no children and so passes for foldable, but evaluating one invalidates the database.
		if (depth > MAX_EXPRESSION_DEPTH || expression.GetExpressionClass() == ExpressionClass::BOUND_LAMBDA) {
			Unknown();
		} else if (expression.GetExpressionClass() == ExpressionClass::BOUND_REF) {
			wire.Open().Text("column").Count(expression.Cast<BoundReferenceExpression>().Index()).Close();
		} else if (expression.GetExpressionClass() == ExpressionClass::BOUND_CONSTANT) {
			wire.Open().Text("constant").Add(expression.Cast<BoundConstantExpression>().GetValue()).Close();
		} else if (auto implied = ExpressionFilter::GetOptionalFilterChild(expression)) {
			// The wrapped condition is bind data, in which reference 0 means the wrapper's argument.
			auto &column = *expression.Cast<BoundFunctionExpression>().GetChildren()[0];
			Add(*ExpressionFilter(implied->Copy()).ToExpression(column), depth + 1);
		} else if (expression.IsFoldable() && ExpressionExecutor::TryEvaluateScalar(context, expression, constant)) {
			wire.Open().Text("constant").Add(constant).Close();
		} else if (BoundCastExpression::IsCast(expression)) {
			Cast(expression.Cast<BoundFunctionExpression>(), depth + 1);
		} else if (expression.GetExpressionType() == ExpressionType::COMPARE_BETWEEN) {
			Between(expression.Cast<BoundFunctionExpression>(), depth + 1);
		} else if (auto name = CallName(expression); !name.empty()) {
			wire.Open().Text("call").Text(name);
			ExpressionIterator::EnumerateChildren(expression, [&](const Expression &child) { Add(child, depth + 1); });
			wire.Close();
		} else {
			Unknown();
		}
	}

private:
	void Unknown() {
		wire.Open().Text("unknown").Close();
	}

	void Cast(const BoundFunctionExpression &cast, idx_t depth) {
		if (BoundCastExpression::IsTryCast(cast)) {
			return Unknown();
		}
		auto &type = cast.GetReturnType();
		wire.Open().Text("cast").Text(TypeName(type));
		wire.Int(type.id() == LogicalTypeId::DECIMAL ? DecimalType::GetScale(type) : 0);
		Add(BoundCastExpression::Child(cast), depth);
		wire.Close();
	}

	void Between(const BoundFunctionExpression &between, idx_t depth) {
		auto compare = [&](const char *name, const Expression &bound) {
			wire.Open().Text("call").Text(name);
			Add(BoundBetweenExpression::Input(between),
			    depth + MAX_EXPRESSION_DEPTH / 8); // written twice, so kept short
			Add(bound, depth);
			wire.Close();
		};
		wire.Open().Text("call").Text("and");
		compare(BoundBetweenExpression::LowerInclusive(between) ? ">=" : ">",
		        BoundBetweenExpression::LowerBound(between));
		compare(BoundBetweenExpression::UpperInclusive(between) ? "<=" : "<",
		        BoundBetweenExpression::UpperBound(between));
		wire.Close();
	}

	ClientContext &context;
	Wire &wire;
};

} // namespace

Wire &Wire::Open() {
	bytes += '(';
	return *this;
}

Wire &Wire::Close() {
	bytes += ')';
	return *this;
}

Wire &Wire::Number(int64_t number) {
	bytes.append(const_char_ptr_cast(&number), sizeof(number));
	return *this;
}

Wire &Wire::Tagged(char tag, int64_t number) {
	bytes += tag;
	return Number(number);
}

Wire &Wire::Bool(bool value) {
	return Tagged('b', value);
}

Wire &Wire::Int(int64_t value) {
	return Tagged('i', value);
}

Wire &Wire::Count(idx_t value) {
	return Int(NumericCast<int64_t>(MinValue<idx_t>(value, NumericLimits<int64_t>::Maximum())));
}

Wire &Wire::Text(const string &value) {
	Tagged('s', NumericCast<int64_t>(value.size())).bytes += value;
	return *this;
}

Wire &Wire::Decimal(hugeint_t unscaled, uint8_t scale) {
	return Tagged('d', unscaled.upper).Number(static_cast<int64_t>(unscaled.lower)).Number(scale);
}

Wire &Wire::Items(const vector<Value> &items) {
	Open();
	for (auto &item : items) {
		Add(item);
	}
	return Close();
}

Wire &Wire::Add(const Value &value) {
	if (value.IsNull()) {
		bytes += 'n';
		return *this;
	}
	switch (value.type().id()) {
	case LogicalTypeId::BOOLEAN:
		return Bool(BooleanValue::Get(value));
	case LogicalTypeId::TINYINT:
	case LogicalTypeId::SMALLINT:
	case LogicalTypeId::INTEGER:
	case LogicalTypeId::BIGINT:
	case LogicalTypeId::UTINYINT:
	case LogicalTypeId::USMALLINT:
	case LogicalTypeId::UINTEGER:
		return Int(value.GetValue<int64_t>());
	case LogicalTypeId::UBIGINT:
	case LogicalTypeId::HUGEINT:
		return Decimal(IntegralValue::Get(value), 0);
	case LogicalTypeId::DECIMAL:
		return Decimal(IntegralValue::Get(value), DecimalType::GetScale(value.type()));
	case LogicalTypeId::FLOAT:
	case LogicalTypeId::DOUBLE: {
		double number = value.type().id() == LogicalTypeId::FLOAT ? FloatValue::Get(value) : DoubleValue::Get(value);
		return Tagged('f', Load<int64_t>(const_data_ptr_cast(&number)));
	}
	case LogicalTypeId::VARCHAR:
	case LogicalTypeId::BLOB:
		return Text(StringValue::Get(value));
	case LogicalTypeId::DATE:
		return Tagged('D', value.GetValueUnsafe<int32_t>());
	case LogicalTypeId::TIME:
		return Tagged('T', value.GetValueUnsafe<int64_t>());
	case LogicalTypeId::TIMESTAMP:
		return Tagged('t', value.GetValueUnsafe<int64_t>());
	case LogicalTypeId::TIMESTAMP_TZ:
		return Tagged('z', value.GetValueUnsafe<int64_t>());
	case LogicalTypeId::TIMESTAMP_NS:
		return Tagged('N', value.GetValueUnsafe<int64_t>());
	case LogicalTypeId::LIST:
		return Items(ListValue::GetChildren(value));
	case LogicalTypeId::ARRAY:
		return Items(ArrayValue::GetChildren(value));
	case LogicalTypeId::MAP:
		return Items(MapValue::GetChildren(value));
	case LogicalTypeId::STRUCT:
		return Items(StructValue::GetChildren(value));
	default:
		bytes += '?';
		return *this;
	}
}

Wire &Wire::Add(ClientContext &context, const Expression &expression) {
	ExpressionEncoder(context, *this).Add(expression, 0);
	return *this;
}

} // namespace duckdb::paimon
