#include "sort_key.hpp"

#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/planner/expression/bound_cast_expression.hpp"
#include "duckdb/planner/expression/bound_comparison_expression.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression/bound_operator_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"

#include <cmath>

namespace duckdb::paimon {
namespace {

optional<double> FiniteConstant(ClientContext &context, const Expression &expression) {
	Value value;
	if (!expression.GetReturnType().IsNumeric() || !expression.IsFoldable() ||
	    !ExpressionExecutor::TryEvaluateScalar(context, expression, value) || value.IsNull() ||
	    !std::isfinite(value.GetValue<double>())) {
		return {};
	}
	return value.GetValue<double>();
}

// Returns the key without its outermost function, if that keeps or reverses the order.
optional<SortKey> Strip(ClientContext &context, SortKey key, bool may_round) {
	auto &outer = *key.expression;
	if (outer.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION || !outer.GetReturnType().IsFloating()) {
		return {};
	}
	auto &call = outer.Cast<BoundFunctionExpression>();
	auto &arguments = call.GetChildren();
	auto &name = call.Function().GetName();
	auto inner = [&](const Expression &argument, bool reverses) -> optional<SortKey> {
		if (!argument.GetReturnType().IsFloating()) {
			return {};
		}
		return SortKey{&argument, key.descending != reverses};
	};
	if (BoundCastExpression::IsCast(outer)) {
		return BoundCastExpression::IsTryCast(call) ? optional<SortKey>()
		                                            : inner(BoundCastExpression::Child(call), false);
	}
	if (arguments.size() == 1 && (name == "-" || name == "+" || name == "sqrt" || (name == "round" && may_round))) {
		return inner(*arguments[0], name == "-");
	}
	if (arguments.size() != 2) {
		return {};
	}
	if (auto right = FiniteConstant(context, *arguments[1])) {
		if (name == "+" || name == "-" || (name == "round" && may_round)) {
			return inner(*arguments[0], false);
		}
		if ((name == "*" || name == "/") && *right != 0) {
			return inner(*arguments[0], *right < 0);
		}
	} else if (auto left = FiniteConstant(context, *arguments[0])) {
		if (name == "+" || name == "-") {
			return inner(*arguments[1], name == "-");
		}
		if (name == "*" && *left != 0) {
			return inner(*arguments[1], *left < 0);
		}
	}
	return {};
}

} // namespace

SortKey Unwrap(ClientContext &context, const Expression &expression, bool descending, bool may_round) {
	SortKey key{&expression, descending};
	while (auto inner = Strip(context, key, may_round)) {
		key = *inner;
	}
	return key;
}

bool IsVectorFunction(const Expression &expression) {
	if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION ||
	    !expression.GetReturnType().IsFloating()) {
		return false;
	}
	auto &arguments = expression.Cast<BoundFunctionExpression>().GetChildren();
	return arguments.size() == 2 && std::all_of(arguments.begin(), arguments.end(), [](auto &argument) {
		       auto type = argument->GetReturnType().id();
		       return type == LogicalTypeId::LIST || type == LogicalTypeId::ARRAY;
	       });
}

bool Names(const Expression &expression, const Tables &tables) {
	auto named = TablesIn(expression);
	return std::any_of(named.begin(), named.end(), [&](auto &table) { return tables.count(table); });
}

bool HasVectorFunction(const Expression &expression, const Tables &scan) {
	auto found = IsVectorFunction(expression) && Names(expression, scan);
	ExpressionIterator::EnumerateChildren(expression,
	                                      [&](const Expression &child) { found |= HasVectorFunction(child, scan); });
	return found;
}

optional_ptr<const BoundColumnRefExpression> ColumnIn(const Expression &argument) {
	if (argument.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF) {
		return argument.Cast<BoundColumnRefExpression>();
	}
	if (!BoundCastExpression::IsCast(argument)) {
		return nullptr;
	}
	auto &cast = argument.Cast<BoundFunctionExpression>();
	auto &type = cast.GetReturnType();
	auto is_floats = type.id() == LogicalTypeId::LIST
	                     ? ListType::GetChildType(type).IsFloating()
	                     : type.id() == LogicalTypeId::ARRAY && ArrayType::GetChildType(type).IsFloating();
	return is_floats && !BoundCastExpression::IsTryCast(cast) ? ColumnIn(BoundCastExpression::Child(cast)) : nullptr;
}

bool KeepsFirstRows(ClientContext &context, const Expression &condition, SortKey key, const Tables &scan) {
	auto unwrapped = [&](const Expression &side, bool keeps_greatest) {
		return Unwrap(context, side, keeps_greatest, true);
	};
	auto type = condition.GetExpressionType();
	if (type == ExpressionType::OPERATOR_IS_NOT_NULL) {
		auto &tested = *condition.Cast<BoundOperatorExpression>().GetChildren()[0];
		return unwrapped(tested, false).expression->Equals(*key.expression);
	}
	auto greater = type == ExpressionType::COMPARE_GREATERTHAN || type == ExpressionType::COMPARE_GREATERTHANOREQUALTO;
	if (!greater && type != ExpressionType::COMPARE_LESSTHAN && type != ExpressionType::COMPARE_LESSTHANOREQUALTO) {
		return false;
	}
	auto &comparison = condition.Cast<BoundFunctionExpression>();
	auto &left = BoundComparisonExpression::Left(comparison), &right = BoundComparisonExpression::Right(comparison);
	auto on_left = Names(left, scan);
	auto kept = unwrapped(on_left ? left : right, greater == on_left);
	return on_left != Names(right, scan) && kept.descending == key.descending &&
	       kept.expression->Equals(*key.expression);
}

} // namespace duckdb::paimon
