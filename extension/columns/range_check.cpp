#include "columns/range_check.hpp"

#include "duckdb/common/vector/flat_vector.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"

namespace duckdb::paimon {
namespace {

constexpr auto CHECK = "paimon_check_range";

bool IsClamped(const RecursiveUnifiedVectorFormat &values, idx_t row) {
	auto &type = values.logical_type;
	auto at = values.unified.sel->get_index(row);
	if (!values.unified.validity.RowIsValid(at)) {
		return false;
	}
	if (type.id() == LogicalTypeId::TIMESTAMP_NS) {
		auto ticks = reinterpret_cast<const int64_t *>(values.unified.data)[at];
		return ticks == NumericLimits<int64_t>::Maximum() || ticks == -NumericLimits<int64_t>::Maximum();
	}
	if (type.InternalType() == PhysicalType::LIST) {
		auto list = reinterpret_cast<const list_entry_t *>(values.unified.data)[at];
		for (auto i = list.offset; i < list.offset + list.length; i++) {
			if (IsClamped(values.children[0], i)) {
				return true;
			}
		}
	}
	return type.id() == LogicalTypeId::STRUCT && std::any_of(values.children.begin(), values.children.end(),
	                                                         [&](auto &member) { return IsClamped(member, row); });
}

void Check(DataChunk &arguments, const string &column) {
	RecursiveUnifiedVectorFormat values;
	Vector::RecursiveToUnifiedFormat(arguments.data[0], values);
	for (idx_t row = 0; row < arguments.size(); row++) {
		if (IsClamped(values, row)) {
			throw NotImplementedException(
			    "%s has a time outside the range of TIMESTAMP_NS, 1677-09-21 to 2262-04-11; "
			    "nanoseconds := false, or NANOSECONDS false on ATTACH, reads it as a TIMESTAMP",
			    column);
		}
	}
}

unique_ptr<Expression> Call(const char *name, const LogicalType &result, unique_ptr<Expression> value,
                            scalar_function_t body) {
	ScalarFunction function(Identifier(name), vector<LogicalType>{value->GetReturnType()}, result, std::move(body));
	function.SetNullHandling(FunctionNullHandling::SPECIAL_HANDLING);
	function.SetFallible(); // which also keeps DuckDB from reordering the conditions around it
	vector<unique_ptr<Expression>> arguments;
	arguments.push_back(std::move(value));
	return make_uniq<BoundFunctionExpression>(BoundScalarFunction(function), std::move(arguments), nullptr);
}

} // namespace

unique_ptr<Expression> IsInRange(unique_ptr<Expression> value) {
	return Call("is_in_range", LogicalType::BOOLEAN, std::move(value),
	            [](DataChunk &arguments, auto &, Vector &result) {
		            RecursiveUnifiedVectorFormat values;
		            Vector::RecursiveToUnifiedFormat(arguments.data[0], values);
		            auto out = FlatVector::Writer<bool>(result, arguments.size());
		            for (idx_t row = 0; row < arguments.size(); row++) {
			            out.WriteValue(!IsClamped(values, row));
		            }
	            });
}

unique_ptr<Expression> Checked(unique_ptr<Expression> value, const string &column) {
	auto type = value->GetReturnType();
	return Call("in_range", type, std::move(value), [column](DataChunk &arguments, auto &, Vector &result) {
		Check(arguments, column);
		result.Reference(arguments.data[0]);
	});
}

unique_ptr<Expression> PassesCheck(unique_ptr<Expression> value, const string &column) {
	return Call(CHECK, LogicalType::BOOLEAN, std::move(value), [column](DataChunk &arguments, auto &, Vector &result) {
		Check(arguments, column);
		result.Reference(Value::BOOLEAN(true), count_t(arguments.size()));
	});
}

bool IsCheck(const Expression &condition) {
	return condition.GetExpressionType() == ExpressionType::BOUND_FUNCTION &&
	       condition.Cast<BoundFunctionExpression>().Function().GetName().GetIdentifierName() == CHECK;
}

} // namespace duckdb::paimon
