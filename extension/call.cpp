#include "call.hpp"

#include "catalog/table_argument.hpp"
#include "catalog/view_entry.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "statement.hpp"
#include "wire.hpp"

namespace duckdb::paimon {
namespace {

void AddArgument(ClientContext &context, Arguments &arguments, const Parameter &parameter, const Value &value) {
	for (auto &argument : arguments) {
		if (argument.first == parameter.name) {
			throw BinderException("%s is given twice", parameter.name);
		}
	}
	arguments.emplace_back(parameter.name, parameter.Convert(context, value));
}

Arguments ConstantArguments(ClientContext &context, const Signature &signature, TableFunctionBindInput &input) {
	Arguments arguments;
	auto &form = signature.Form(input.inputs.size());
	for (idx_t i = 0; i < form.size(); i++) {
		AddArgument(context, arguments, form[i], input.inputs[i]);
	}
	for (auto &[name, value] : input.named_parameters) {
		AddArgument(context, arguments, *signature.FindNamed(name), value);
	}
	return arguments;
}

// DuckDB binds a call with any argument that is not a constant as a function over a subquery, whose columns are all
// the arguments, the named ones under their names.
Arguments LateralArguments(ClientContext &context, const Signature &signature, TableFunctionBindInput &input,
                           vector<idx_t> &lateral_inputs) {
	auto &expressions = (*input.input_plan)->expressions;
	auto &names = input.input_table_names;
	auto positional = MinValue<idx_t>(signature.forms.front().size(), names.size());
	while (positional < MinValue<idx_t>(names.size(), signature.forms.back().size()) &&
	       !signature.FindNamed(names[positional])) {
		positional++;
	}
	auto &form = signature.Form(positional);
	Arguments arguments;
	for (idx_t i = 0; i < names.size(); i++) {
		auto parameter = i < positional ? form[i] : signature.FindNamed(names[i]);
		if (!parameter) {
			throw BinderException("%s has no parameter %s", signature.name, names[i]);
		}
		if (expressions[i]->HasParameter()) {
			throw ParameterNotResolvedException();
		}
		if (std::count(signature.lateral.begin(), signature.lateral.end(), parameter->name)) {
			lateral_inputs.push_back(i);
		} else if (expressions[i]->IsScalar() && !expressions[i]->HasSubquery()) {
			AddArgument(context, arguments, *parameter,
			            ExpressionExecutor::EvaluateScalar(context, *expressions[i], true));
		} else {
			throw BinderException(
			    "%s of %s must be a constant; only %s may be a column or a subquery", parameter->name, signature.name,
			    StringUtil::Join(vector<string>(signature.lateral.begin(), signature.lateral.end()), " and "));
		}
	}
	return arguments;
}

Value TakeText(const char *text) {
	auto owner = Own(text);
	return text ? Value(text) : Value();
}

} // namespace

BoundCall::BoundCall(ClientContext &context, const Signature &signature, const Arguments &arguments, bool lateral,
                     optional_ptr<const TableName> table)
    : signature(signature), arguments(arguments), lateral(lateral),
      table(table ? optional<TableName>(*table) : optional<TableName>()) {
	Wire request;
	request.Open().Text(signature.name).Bool(lateral).Open();
	for (auto &[name, value] : arguments) {
		request.Text(name).Add(value);
	}
	request.Close().Close();
	paimon_table attached{};
	if (table) {
		attached = {table->attachment.handle.Get(), Lend(table->database), Lend(table->name), table->listed};
	}

	Statement statement(context);
	connection = statement.state;
	paimon_binding binding{};
	Failure failure;
	Core().bind(&statement, table ? &attached : nullptr, Lend(request.bytes), &binding, &failure);
	// Owned first, since Ctrl-C is thrown even after a bind that succeeded.
	handle = Handle(binding.call);
	ArrowSchemaWrapper schema;
	schema.arrow_schema = binding.columns;
	facts = TakeFacts(binding.description);
	comment = TakeText(binding.comment);
	view_query = TakeText(binding.view_query);
	view_is_duckdb = binding.view_is_duckdb;
	view_is_own = binding.view_is_own;
	for (; visible_columns < NumericCast<idx_t>(binding.columns.n_children) &&
	       !(binding.columns.children[visible_columns]->flags & PAIMON_COLUMN_VIRTUAL);
	     visible_columns++) {
		if (binding.declared) {
			auto &column = binding.declared[visible_columns];
			declared.push_back({TakeText(column.comment), TakeText(column.default_value), column.not_null,
			                    column.key_position < 0 ? optional_idx() : NumericCast<idx_t>(column.key_position)});
		}
	}
	free(binding.declared);
	failure.ThrowIfSet();

	if (binding.estimated_rows >= 0) {
		estimated_rows = NumericCast<idx_t>(binding.estimated_rows);
	}
	columns.reserve(NumericCast<idx_t>(binding.columns.n_children));
	for (int64_t i = 0; i < binding.columns.n_children; i++) {
		columns.emplace_back(context, *binding.columns.children[i]);
	}
}

shared_ptr<BoundCall> BoundCall::With(ClientContext &context, const Signature &other, const Arguments &further,
                                      bool lateral) const {
	auto all = arguments;
	all.insert(all.end(), further.begin(), further.end()); // the core takes the last of a name
	return make_shared_ptr<BoundCall>(context, other, all, lateral, table ? &*table : nullptr);
}

optional_idx BoundCall::PositionOf(column_t id) const {
	if (id < visible_columns) {
		return id;
	}
	if (IsVirtualColumn(id) && id - VIRTUAL_COLUMN_START < columns.size()) {
		return id - VIRTUAL_COLUMN_START;
	}
	return optional_idx();
}

virtual_column_map_t BoundCall::VirtualColumns() const {
	virtual_column_map_t result;
	result.emplace(COLUMN_IDENTIFIER_EMPTY, TableColumn("", LogicalType::BOOLEAN));
	for (idx_t i = visible_columns; i < columns.size(); i++) {
		result.emplace(VIRTUAL_COLUMN_START + i, TableColumn(columns[i].name, columns[i].type));
	}
	return result;
}

bool BoundCall::Prefilters() const {
	return std::any_of(columns.begin(), columns.end(),
	                   [](auto &column) { return column.flags & PAIMON_COLUMN_PREFILTER; });
}

bool BoundCall::IsPrefiltered(column_t id) const {
	auto position = PositionOf(id);
	return position.IsValid() && (columns[position.GetIndex()].flags & PAIMON_COLUMN_PREFILTER);
}

virtual_column_map_t CallData::VirtualColumns() const {
	auto result = call->VirtualColumns();
	if (call->IsSearch() && !lists_rows) {
		result.erase(call->RowNumberId());
	}
	return result;
}

optional_ptr<CallData> CallData::Of(LogicalOperator &op) {
	if (op.type != LogicalOperatorType::LOGICAL_GET || op.Cast<LogicalGet>().function.bind != BindCall) {
		return nullptr;
	}
	return op.Cast<LogicalGet>().bind_data->Cast<CallData>();
}

unique_ptr<Expression> CallData::Localize(const LogicalGet &get, const Expression &expression) const {
	auto result = expression.Copy();
	bool local = true;
	ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(result, [&](auto &column, auto &owner) {
		optional_idx position;
		if (column.Depth() == 0 && column.Binding().table_index == get.table_index) {
			position = call->PositionOf(get.GetColumnIndex(column.Binding()).GetPrimaryIndex());
		}
		if (!position.IsValid()) {
			local = false;
			return;
		}
		auto &found = call->columns[position.GetIndex()];
		owner = make_uniq<BoundReferenceExpression>(found.name, column.GetReturnType(), position.GetIndex());
	});
	return local ? std::move(result) : nullptr;
}

unique_ptr<FunctionData> CallData::Copy() const {
	return make_uniq<CallData>(*this);
}

bool CallData::Equals(const FunctionData &other) const {
	// The optimizer lets one of two equal scans stand in for the other, which hints would make wrong.
	return this == &other;
}

unique_ptr<FunctionData> BindCall(ClientContext &context, TableFunctionBindInput &input, vector<LogicalType> &types,
                                  vector<Identifier> &names) {
	auto &signature = input.info->Cast<FunctionInfo>().signature;
	auto data = make_uniq<CallData>();
	auto lateral = input.input_plan && *input.input_plan;
	auto arguments = lateral ? LateralArguments(context, signature, input, data->lateral_inputs)
	                         : ConstantArguments(context, signature, input);
	CatalogEntryRetriever retriever(context);
	auto table = FindAttachedTable(input.binder ? input.binder->EntryRetriever() : retriever, arguments);
	if (!table) {
		RefuseInView(signature.name + " on a path");
	}
	data->call = make_shared_ptr<BoundCall>(context, signature, arguments, lateral, table);
	for (idx_t i = 0; i < data->call->visible_columns; i++) {
		types.push_back(data->call->columns[i].type);
		names.push_back(data->call->columns[i].name);
	}
	QueryResult::DeduplicateColumns(names);
	return std::move(data);
}

} // namespace duckdb::paimon
