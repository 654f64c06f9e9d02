#include "columns/far_times.hpp"

#include "call.hpp"
#include "columns/range_check.hpp"
#include "duckdb/common/type_visitor.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/filter/expression_filter.hpp"
#include "duckdb/planner/operator/logical_filter.hpp"

namespace duckdb::paimon {
namespace {

// A search takes its conditions before their constants are folded.
bool IsFinite(ClientContext &context, const Expression &expression) {
	Value value;
	return expression.GetReturnType().id() == LogicalTypeId::TIMESTAMP_NS && expression.IsFoldable() &&
	       ExpressionExecutor::TryEvaluateScalar(context, expression, value) &&
	       (value.IsNull() || value.GetValueUnsafe<timestamp_ns_t>().IsFinite());
}

// Whether an expression gives the same for a clamped operand as for the time itself.
bool IsIndifferent(ClientContext &context, const Expression &expression) {
	switch (auto type = expression.GetExpressionType()) {
	case ExpressionType::OPERATOR_IS_NULL:
	case ExpressionType::OPERATOR_IS_NOT_NULL:
		return true;
	case ExpressionType::COMPARE_IN:
	case ExpressionType::COMPARE_NOT_IN:
	case ExpressionType::COMPARE_BETWEEN:
		break;
	default:
		if (!BoundComparisonExpression::IsComparison(type)) {
			return false;
		}
	}
	idx_t others = 0;
	ExpressionIterator::EnumerateChildren(expression,
	                                      [&](const Expression &child) { others += !IsFinite(context, child); });
	return others == 1;
}

// Whether an expression only takes a part out of its first argument.
bool IsExtraction(const Expression &expression) {
	static const set<string> NAMES = {"struct_extract", "struct_extract_at", "array_extract", "list_extract"};
	return expression.GetExpressionType() == ExpressionType::BOUND_FUNCTION &&
	       NAMES.count(expression.Cast<BoundFunctionExpression>().Function().GetName().GetIdentifierName());
}

// Finds the operands for which clamping would change a result.
struct Uses {
	ClientContext &context;
	IsColumnCallback is_column;
	// Takes such an operand.
	ExpressionCallback on_needed;
	// Unless empty, takes a cast of the column to a type that has room for any year.
	ExpressionCallback on_cast = nullptr;

	void Visit(unique_ptr<Expression> &expression) const {
		if (MayBeClamped(expression)) {
			on_needed(expression);
		}
	}

private:
	bool MayBeClamped(unique_ptr<Expression> &expression) const {
		if (is_column(*expression)) {
			return true;
		} else if (ExpressionFilter::GetOptionalFilterChild(*expression)) { // it only prunes, by the stored values
			return false;
		} else if (on_cast && IsWideningCast(*expression)) {
			on_cast(expression);
			return false;
		}
		bool passes_on = false;
		ExpressionIterator::EnumerateChildren(*expression, [&](unique_ptr<Expression> &child) {
			if (MayBeClamped(child) && !IsIndifferent(context, *expression)) {
				if (IsExtraction(*expression)) {
					passes_on = true;
				} else {
					on_needed(child);
				}
			}
		});
		return passes_on && TypeVisitor::Contains(expression->GetReturnType(), LogicalTypeId::TIMESTAMP_NS);
	}

	bool IsWideningCast(const Expression &expression) const {
		static const set<LogicalTypeId> WIDER = {LogicalTypeId::DATE, LogicalTypeId::TIMESTAMP,
		                                         LogicalTypeId::TIMESTAMP_TZ, LogicalTypeId::TIMESTAMP_MS,
		                                         LogicalTypeId::TIMESTAMP_SEC};
		return BoundCastExpression::IsCast(expression) && WIDER.count(expression.GetReturnType().id()) &&
		       is_column(BoundCastExpression::Child(expression.Cast<BoundFunctionExpression>()));
	}
};

// Has the scan below a filter read a column once more, in microseconds, for that filter alone.
unique_ptr<Expression> InMicros(LogicalFilter &filter, LogicalGet &get, idx_t position) {
	auto &call = *CallData::Of(get)->call;
	auto id = call.MicrosId(position);
	auto index = get.TryGetProjectionIndex(id);
	if (!index.IsValid()) {
		if (!filter.HasProjectionMap()) {
			for (idx_t i = 0, outputs = get.GetColumnBindings().size(); i < outputs; i++) {
				filter.projection_map.emplace_back(i);
			}
		}
		get.virtual_columns.emplace(id, TableColumn(call.columns[position].name, LogicalType::TIMESTAMP));
		index = get.AddColumnId(id);
		if (!get.projection_ids.empty()) {
			get.projection_ids.push_back(index);
		}
	}
	return make_uniq<BoundColumnRefExpression>(call.columns[position].name, LogicalType::TIMESTAMP,
	                                           ColumnBinding(get.table_index, index));
}

string Describe(const BoundCall &call, idx_t position) {
	auto name = "Column \"" + call.columns[position].name.GetIdentifierName() + "\"";
	auto table = call.facts.find("Table");
	return table == call.facts.end() ? name : name + " of " + table->second;
}

bool HasInfinity(const Expression &expression) {
	if (auto optional = ExpressionFilter::GetOptionalFilterChild(expression)) {
		return HasInfinity(*optional);
	} else if (expression.GetExpressionClass() == ExpressionClass::BOUND_CONSTANT) {
		auto &value = expression.Cast<BoundConstantExpression>().GetValue();
		return value.type().id() == LogicalTypeId::TIMESTAMP_NS && !value.IsNull() &&
		       !value.GetValueUnsafe<timestamp_ns_t>().IsFinite();
	}
	bool found = false;
	ExpressionIterator::EnumerateChildren(expression, [&](const Expression &child) { found |= HasInfinity(child); });
	return found;
}

// Guards one column of one scan.
class ColumnGuard {
public:
	ColumnGuard(ClientContext &context, LogicalGet &get, idx_t position, set<const Expression *> &deferred)
	    : context(context), deferred(deferred), get(get), call(*CallData::Of(get)->call), position(position),
	      name(Describe(call, position)) {}

	// Checks the operands of an expression that need it, and returns whether there are any.
	bool Rewrite(unique_ptr<Expression> &expression, IsColumnCallback is_column,
	             ExpressionCallback on_cast = nullptr) const {
		bool checks = false;
		auto check = [&](unique_ptr<Expression> &operand) {
			operand = Checked(std::move(operand), name);
			checks = true;
		};
		Uses{context, std::move(is_column), check, std::move(on_cast)}.Visit(expression);
		return checks;
	}

	// Rewrites the consumer, or else returns the condition that must come before it, if any must.
	unique_ptr<Expression> Step(const ColumnFlow &flow) const {
		auto is_column = [&](const Expression &expression) { return flow.IsColumn(expression); };
		auto consumer = flow.Consumer();
		bool is_needed = !consumer;
		if (consumer && consumer->type == LogicalOperatorType::LOGICAL_FILTER) {
			RewriteFilter(consumer->Cast<LogicalFilter>(), flow);
		} else if (consumer && consumer->type == LogicalOperatorType::LOGICAL_PROJECTION) {
			flow.VisitConsumer([&](auto &expression) { Rewrite(expression, is_column); });
		} else if (consumer) { // which may count on plain references
			flow.VisitConsumer([&](auto &expression) {
				Uses{context, is_column, [&](auto &) { is_needed = true; }}.Visit(expression);
			});
		}
		return is_needed ? PassesCheck(ColumnOf(flow), name) : nullptr;
	}

private:
	unique_ptr<Expression> ColumnOf(const ColumnFlow &flow) const {
		return make_uniq<BoundColumnRefExpression>(call.columns[position].name, call.columns[position].type,
		                                           flow.Binding());
	}

	// A row with a far time meets a condition that checks only once it has passed the rest. For other rows the order
	// stays, since one condition may keep the next from failing.
	void RewriteFilter(LogicalFilter &filter, const ColumnFlow &flow) const {
		ExpressionCallback on_cast;
		if (filter.children[0].get() == &get && !call.IsSearch()) {
			on_cast = [&](unique_ptr<Expression> &cast) {
				auto is_near = IsInRange(BoundCastExpression::Child(cast->Cast<BoundFunctionExpression>()).Copy());
				auto far =
				    BoundCastExpression::AddCastToType(context, InMicros(filter, get, position), cast->GetReturnType());
				cast = make_uniq<BoundCaseExpression>(std::move(is_near), std::move(cast), std::move(far));
			};
		}
		auto is_column = [&](const Expression &expression) { return flow.IsColumn(expression); };
		auto pass = [] { return make_uniq<BoundConstantExpression>(Value::BOOLEAN(true)); };
		auto &conditions = filter.expressions;
		for (idx_t i = 0, count = conditions.size(); i < count; i++) {
			auto plain = conditions[i]->Copy();
			if (!Rewrite(conditions[i], is_column, on_cast) || deferred.count(conditions[i].get())) {
				continue;
			}
			auto last = make_uniq<BoundCaseExpression>(IsInRange(ColumnOf(flow)), pass(), std::move(conditions[i]));
			conditions[i] = make_uniq<BoundCaseExpression>(IsInRange(ColumnOf(flow)), std::move(plain), pass());
			deferred.insert(last.get());
			conditions.push_back(std::move(last));
		}
	}

	ClientContext &context;
	set<const Expression *> &deferred;
	LogicalGet &get;
	const BoundCall &call;
	idx_t position;
	string name;
};

} // namespace

void FarTimes::Guard(const PlanPath &path, idx_t position) {
	auto &get = (*path.back())->Cast<LogicalGet>();
	ColumnGuard guard(context, get, position, deferred);
	VisitScanConditions(get, position, [&](auto &condition, auto &is_column) { guard.Rewrite(condition, is_column); });
	ColumnFlow::Follow(path, position, [&](const ColumnFlow &flow) {
		auto check = guard.Step(flow);
		if (!check) {
			return true;
		}
		checks.emplace_back(&flow.Owner(), std::move(check));
		return false;
	});
}

void FarTimes::Finish() {
	for (auto &[owner, condition] : checks) {
		auto filter = make_uniq<LogicalFilter>(std::move(condition));
		filter->SetEstimatedCardinality((*owner)->EstimateCardinality(context));
		filter->children.push_back(std::move(*owner));
		filter->ResolveOperatorTypes();
		*owner = std::move(filter);
	}
	checks.clear();
}

unique_ptr<TableFilter> CheckBefore(const TableFilter &filter, const BoundCall &call, idx_t position) {
	if (!HasInfinity(*ExpressionFilter::GetExpressionFilter(filter, "paimon").expr)) {
		return nullptr;
	}
	auto column = make_uniq<BoundReferenceExpression>(call.columns[position].type, idx_t(0));
	return make_uniq<ExpressionFilter>(PassesCheck(std::move(column), Describe(call, position)));
}

} // namespace duckdb::paimon
