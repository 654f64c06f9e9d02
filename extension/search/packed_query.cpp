#include "packed_query.hpp"

#include "call.hpp"
#include "duckdb/common/vector/list_vector.hpp"
#include "duckdb/function/builtin_function_lookup.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression/bound_unnest_expression.hpp"
#include "duckdb/planner/operator/logical_unnest.hpp"

namespace duckdb::paimon {
namespace {

constexpr auto NAME = "__internal_paimon_packed_query";

// Gives the elements as FLOATs. At a NULL element the BLOB ends, with one extra byte. queryVector in
// sql/functions/search.go has the other side.
template <class T> void Pack(DataChunk &arguments, ExpressionState &, Vector &result) {
	auto &lists = arguments.data[0];
	auto elements = ListVector::GetChild(lists).Values<T>();
	string bytes;
	UnaryExecutor::Execute<list_entry_t, string_t>(lists, result, arguments.size(), [&](list_entry_t list) {
		bytes.resize(list.length * sizeof(float));
		for (idx_t i = 0; i < list.length; i++) {
			auto element = elements[list.offset + i];
			if (!element.IsValid()) {
				bytes.resize(i * sizeof(float));
				bytes += '\0';
				break;
			}
			Store(static_cast<float>(element.GetValue()), data_ptr_cast(&bytes[i * sizeof(float)]));
		}
		return StringVector::AddStringOrBlob(result, bytes);
	});
}

unique_ptr<Expression> Apply(Binder &binder, const char *function, unique_ptr<Expression> argument) {
	vector<unique_ptr<Expression>> arguments;
	arguments.push_back(std::move(argument));
	return BindBuiltinScalarExpression(binder.context, function, std::move(arguments));
}

// The query of a lateral search, if it is of floats.
unique_ptr<Expression> *FindQuery(LogicalOperator &op, idx_t &column) {
	auto data = CallData::Of(op);
	if (!data || data->lateral_inputs.empty() || op.children[0]->type != LogicalOperatorType::LOGICAL_PROJECTION) {
		return nullptr;
	}
	for (auto input : data->lateral_inputs) {
		auto &query = op.children[0]->expressions[input];
		if (data->call->signature.forms.back()[input].IsVectorOfFloats(query->GetReturnType())) {
			column = input;
			return &query;
		}
	}
	return nullptr;
}

void MarkPacked(LogicalOperator &search, idx_t column) {
	CallData::Of(search)->packed_input = column;
	if (auto &types = search.Cast<LogicalGet>().input_table_types; column < types.size()) {
		types[column] = LogicalType::BLOB;
	}
}

// Packs a column before the join, if it is nothing but the query of searches on the right.
void PackBefore(Binder &binder, LogicalDependentJoin &join, const CorrelatedColumnInfo array) {
	vector<std::pair<reference<LogicalOperator>, idx_t>> searches;
	VisitOperators(*join.children[1], [&](LogicalOperator &op) {
		idx_t column;
		auto query = FindQuery(op, column);
		if (query && (*query)->GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF &&
		    (*query)->Cast<BoundColumnRefExpression>().Binding() == array.binding) {
			searches.emplace_back(op, column);
		}
	});
	if (searches.empty() || searches.size() != CountMentions(*join.children[1], array.binding)) {
		return;
	}
	// Unlike a projection, this leaves the other columns their bindings.
	auto unnest = make_uniq<LogicalUnnest>(binder.GenerateTableIndex());
	auto packed = make_uniq<BoundUnnestExpression>(LogicalType::BLOB);
	auto source = make_uniq<BoundColumnRefExpression>(array.name, array.type, array.binding);
	packed->ChildMutable() = Apply(binder, "list_value", Apply(binder, NAME, std::move(source)));
	unnest->expressions.push_back(std::move(packed));
	ColumnBinding binding(unnest->unnest_index, ProjectionIndex(0));
	unnest->AddChild(std::move(join.children[0]));
	join.children[0] = std::move(unnest);
	auto &listed = *std::find(join.correlated_columns.begin(), join.correlated_columns.end(), array);
	listed.binding = binding;
	listed.type = LogicalType::BLOB;
	for (auto &[search, column] : searches) {
		auto &query = search.get().children[0]->expressions[column];
		auto depth = query->Cast<BoundColumnRefExpression>().Depth();
		query = make_uniq<BoundColumnRefExpression>(array.name, LogicalType::BLOB, binding, depth);
		MarkPacked(search, column);
	}
}

} // namespace

void RegisterPackedQuery(ExtensionLoader &loader) {
	ScalarFunctionSet overloads{Identifier(NAME)};
	overloads.AddFunction(ScalarFunction({LogicalType::LIST(LogicalType::FLOAT)}, LogicalType::BLOB, Pack<float>));
	overloads.AddFunction(ScalarFunction({LogicalType::LIST(LogicalType::DOUBLE)}, LogicalType::BLOB, Pack<double>));
	loader.RegisterFunction(std::move(overloads));
}

void PackQueries(Binder &binder, LogicalOperator &plan) {
	VisitOperators(plan, [&](LogicalOperator &op) {
		if (op.type != LogicalOperatorType::LOGICAL_DEPENDENT_JOIN) {
			return;
		}
		auto &join = op.Cast<LogicalDependentJoin>();
		for (auto &column : join.correlated_columns) {
			// Over a LIST, DuckDB joins by a row number.
			if (column.type.id() == LogicalTypeId::ARRAY &&
			    TablesOf(*join.children[0]).count(column.binding.table_index)) {
				PackBefore(binder, join, column);
			}
		}
	});
	// The others still save making a Value of each element.
	VisitOperators(plan, [&](LogicalOperator &op) {
		idx_t column;
		if (auto query = FindQuery(op, column)) {
			*query = Apply(binder, NAME, std::move(*query));
			MarkPacked(op, column);
		}
	});
}

} // namespace duckdb::paimon
