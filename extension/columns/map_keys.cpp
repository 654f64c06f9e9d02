#include "columns/map_keys.hpp"

#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"

namespace duckdb::paimon {
namespace {

optional<string> KeyOf(const Expression &expression, const IsColumnCallback &is_column) {
	static const set<string> LOOK_UPS = {"map_extract_value", "map_extract", "element_at", "map_contains"};
	if (expression.GetExpressionType() != ExpressionType::BOUND_FUNCTION) {
		return {};
	}
	auto &call = expression.Cast<BoundFunctionExpression>();
	auto &arguments = call.GetChildren();
	if (!LOOK_UPS.count(call.Function().GetName().GetIdentifierName()) || arguments.size() != 2 ||
	    !is_column(*arguments[0]) || arguments[1]->GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) {
		return {};
	}
	auto &key = arguments[1]->Cast<BoundConstantExpression>().GetValue();
	if (key.IsNull() || key.type().id() != LogicalTypeId::VARCHAR || !StringType::GetCollation(key.type()).empty()) {
		return {};
	}
	return StringValue::Get(key);
}

// Returns whether the expression uses the column only by keys, and to see whether it is NULL.
bool CollectKeys(const Expression &expression, const IsColumnCallback &is_column, set<string> &keys) {
	if (auto key = KeyOf(expression, is_column)) {
		keys.insert(*key);
		return true;
	}
	auto type = expression.GetExpressionType();
	bool tests_null = type == ExpressionType::OPERATOR_IS_NULL || type == ExpressionType::OPERATOR_IS_NOT_NULL;
	bool by_keys = !is_column(expression);
	ExpressionIterator::EnumerateChildren(expression, [&](const Expression &child) {
		by_keys &= (tests_null && is_column(child)) || CollectKeys(child, is_column, keys);
	});
	return by_keys;
}

} // namespace

optional<set<string>> KeysLookedUp(const PlanPath &path, idx_t position) {
	set<string> keys;
	bool by_keys = true;
	auto collect = [&](unique_ptr<Expression> &expression, const IsColumnCallback &is_column) {
		by_keys &= CollectKeys(*expression, is_column, keys);
	};
	VisitScanConditions((*path.back())->Cast<LogicalGet>(), position, collect);
	ColumnFlow::Follow(path, position, [&](const ColumnFlow &flow) {
		if (by_keys &= bool(flow.Consumer())) {
			flow.VisitConsumer(
			    [&](auto &expression) { collect(expression, [&](auto &e) { return flow.IsColumn(e); }); });
		}
		return by_keys;
	});
	return by_keys ? optional<set<string>>(std::move(keys)) : optional<set<string>>();
}

} // namespace duckdb::paimon
