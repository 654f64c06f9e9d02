#include "table_function.hpp"

#include "columns/far_times.hpp"
#include "connection.hpp"
#include "duckdb/common/serializer/deserializer.hpp"
#include "duckdb/common/serializer/serializer.hpp"
#include "duckdb/main/query_profiler.hpp"
#include "duckdb/planner/filter/expression_filter.hpp"
#include "duckdb/planner/table_filter_state.hpp"
#include "duckdb/storage/table/column_segment.hpp"
#include "interrupt_poller.hpp"
#include "run.hpp"
#include "wire.hpp"

namespace duckdb::paimon {
namespace {

struct GlobalState : GlobalTableFunctionState {
	idx_t MaxThreads() const override {
		return lateral ? MAX_THREADS : run->MaxThreads();
	}

	shared_ptr<Run> run;
	bool lateral = false;
};

struct LocalState : LocalTableFunctionState {
	LocalState(ExecutionContext &context, const CallData &data) : poller(context, data.has_result_buffer) {}

	InterruptPoller poller;
	unique_ptr<Cursor> cursor;
	vector<unique_ptr<TableFilter>> checks; // some of filters refer to them
	// DuckDB leaves the filters that it pushes down to us, and the core's are weaker.
	vector<std::pair<idx_t, unique_ptr<TableFilterState>>> filters;
	// Where rows are filtered, if the output lacks some of their columns.
	DataChunk unprojected;
	vector<idx_t> projection;
	// In a lateral call, the row of the input that comes next.
	idx_t next_input = 0;
};

unique_ptr<GlobalTableFunctionState> InitGlobal(ClientContext &context, TableFunctionInitInput &input) {
	auto state = make_uniq<GlobalState>();
	state->run = Run::Start(context, input);
	state->lateral = input.bind_data->Cast<CallData>().HasInput();
	return std::move(state);
}

void AddFilters(ClientContext &context, TableFunctionInitInput &input, LocalState &state) {
	auto &data = input.bind_data->Cast<CallData>();
	vector<std::pair<idx_t, const TableFilter *>> plain, checked;
	for (auto &entry : *input.filters) {
		auto position = data.call->PositionOf(input.column_ids[entry.GetIndex()]).GetIndex();
		if (auto check = data.clamped.count(position) ? CheckBefore(entry.Filter(), *data.call, position) : nullptr) {
			checked.emplace_back(entry.GetIndex(), check.get());
			checked.emplace_back(entry.GetIndex(), &entry.Filter());
			state.checks.push_back(std::move(check));
		} else {
			plain.emplace_back(entry.GetIndex(), &entry.Filter());
		}
	}
	for (auto filters : {&plain, &checked}) { // a row that another filter leaves out fails nothing
		for (auto &[column, filter] : *filters) {
			state.filters.emplace_back(column, TableFilterState::Initialize(context, *filter));
		}
	}
}

unique_ptr<LocalTableFunctionState> InitLocal(ExecutionContext &context, TableFunctionInitInput &input,
                                              GlobalTableFunctionState *global_p) {
	auto &global = global_p->Cast<GlobalState>();
	auto state = make_uniq<LocalState>(context, input.bind_data->Cast<CallData>());
	if (global.lateral) {
		return std::move(state);
	}
	state->cursor = make_uniq<Cursor>(global.run);
	if (input.filters) {
		AddFilters(context.client, input, *state);
	}
	state->projection = input.projection_ids;
	if (!state->projection.empty()) {
		state->unprojected.Initialize(context.client, state->cursor->Types());
	}
	return std::move(state);
}

// Keeps those of the rows that pass the filters in output, which may be the same chunk. Returns whether there are any.
bool Filter(LocalState &state, DataChunk &rows, DataChunk &output) {
	SelectionVector selected;
	idx_t count = rows.size(), passed = count;
	for (auto &[column, filter] : state.filters) {
		if (ColumnSegment::FilterSelection(selected, rows.data[column], *filter, count, passed) == 0) {
			return false;
		}
	}
	if (&rows != &output) {
		output.ReferenceColumns(rows, state.projection);
	}
	if (passed < count) {
		output.Slice(selected, passed);
	}
	return true;
}

void Scan(ClientContext &, TableFunctionInput &input, DataChunk &output) {
	auto &state = input.local_state->Cast<LocalState>();
	auto may_yield = input.results_execution_mode != AsyncResultsExecutionMode::SYNCHRONOUS;
	InterruptPoller::Scope polling(state.poller);
	auto &rows = state.projection.empty() ? output : state.unprojected;
	do {
		rows.Reset();
		auto step = state.cursor->Next(rows);
		if (step == Cursor::Step::END || (step == Cursor::Step::ROWS && Filter(state, rows, output))) {
			return;
		}
	} while (state.cursor->HasRows() || !may_yield);
	// Come back with nothing, so that DuckDB can show progress.
	output.Reset();
	input.async_result = SourceResultType::HAVE_MORE_OUTPUT;
}

// Encodes ((argument ...) ([only]) (except ...)).
string EncodeInput(ClientContext &context, const CallData &data, DataChunk &input, idx_t row) {
	Wire wire;
	wire.Open().Open();
	for (auto column : data.lateral_inputs) {
		auto value = input.GetValue(column, row);
		auto &parameter = data.call->signature.forms.back()[column];
		wire.Add(data.packed_input == column ? value : parameter.Convert(context, value));
	}
	wire.Close().Open();
	if (data.only_input.IsValid()) {
		wire.Add(input.GetValue(data.only_input.GetIndex(), row));
	}
	wire.Close().Open();
	for (auto column : data.except_inputs) {
		wire.Add(input.GetValue(column, row));
	}
	return std::move(wire.Close().Close().bytes);
}

OperatorResultType Lateral(ExecutionContext &context, TableFunctionInput &data, DataChunk &input, DataChunk &output) {
	auto &state = data.local_state->Cast<LocalState>();
	auto &call = data.bind_data->Cast<CallData>();
	InterruptPoller::Scope polling(state.poller);
	while (state.cursor || state.next_input < input.size()) {
		if (!state.cursor) {
			state.cursor = make_uniq<Cursor>(data.global_state->Cast<GlobalState>().run,
			                                 EncodeInput(context.client, call, input, state.next_input++));
		}
		if (state.cursor->Next(output) != Cursor::Step::END) {
			return OperatorResultType::HAVE_MORE_OUTPUT;
		}
		state.cursor.reset();
	}
	state.next_input = 0;
	return OperatorResultType::NEED_MORE_INPUT;
}

// Sees the whole WHERE, OR across columns and long IN lists included, and leaves all of it for DuckDB to apply.
void NoteFilters(ClientContext &, LogicalGet &get, FunctionData *data_p, vector<unique_ptr<Expression>> &filters) {
	auto &data = data_p->Cast<CallData>();
	for (auto &filter : filters) {
		auto hint = data.Localize(get, *filter);
		if (hint && std::none_of(data.hints.begin(), data.hints.end(), [&](auto &old) { return old->Equals(*hint); })) {
			data.hints.push_back(std::move(hint));
		}
	}
}

unique_ptr<NodeStatistics> Cardinality(ClientContext &, const FunctionData *data) {
	// The call's own estimate is k. Its table is taken to be large, which keeps it out of hash tables.
	constexpr idx_t ELIGIBLE_ROWS = 10'000'000;
	auto &call = data->Cast<CallData>();
	auto rows = call.lists_rows ? optional_idx(ELIGIBLE_ROWS) : call.call->estimated_rows;
	return rows.IsValid() ? make_uniq<NodeStatistics>(rows.GetIndex()) : nullptr;
}

double Progress(ClientContext &, const FunctionData *, const GlobalTableFunctionState *global) {
	return global->Cast<GlobalState>().run->Progress();
}

OperatorPartitionData PartitionData(ClientContext &, TableFunctionGetPartitionInput &input) {
	return OperatorPartitionData(input.local_state->Cast<LocalState>().cursor->Unit());
}

virtual_column_map_t VirtualColumns(ClientContext &, optional_ptr<FunctionData> data) {
	return data->Cast<CallData>().VirtualColumns();
}

InsertionOrderPreservingMap<string> Describe(TableFunctionToStringInput &input) {
	auto &data = input.bind_data->Cast<CallData>();
	auto facts = data.call->facts;
	if (data.lists_rows) {
		facts["Search"] = "rows for its prefilter";
	}
	vector<string> conditions;
	for (auto &condition : data.exact) {
		conditions.push_back(condition->ToString());
	}
	conditions.insert(conditions.end(), data.planned.begin(), data.planned.end());
	if (!conditions.empty()) {
		facts["Prefilter"] = StringUtil::Join(conditions, "\n");
	}
	if (auto &top = data.top) {
		facts["Top"] = to_string(top->limit) + " by " + top->key->ToString() + (top->descending ? " DESC" : "");
	}
	return facts;
}

void Metrics(TableFunctionGetMetricsInput &input) {
	auto facts = input.operator_metrics.GetExtraInfo();
	for (auto &[label, text] : input.global_state->Cast<GlobalState>().run->Report()) {
		facts[label] = text;
	}
	input.operator_metrics.SetExtraInfo(std::move(facts));
}

void Serialize(Serializer &serializer, const optional_ptr<FunctionData> data, const BoundTableFunction &) {
	auto connection = data->Cast<CallData>().call->connection.lock();
	serializer.WriteProperty<idx_t>(100, "ticket", connection ? connection->Park(data->Copy()) : 0);
}

unique_ptr<FunctionData> Deserialize(Deserializer &deserializer, BoundTableFunction &) {
	auto ticket = deserializer.ReadProperty<idx_t>(100, "ticket");
	return ConnectionState::Get(deserializer.Get<ClientContext &>())->CopyParked(ticket);
}

FunctionSignature Declare(const Signature &signature, const Parameters &form) {
	FunctionSignature declared;
	for (auto &parameter : form) {
		declared.AddPositionalOnly(Identifier(parameter.name), parameter.Declared());
	}
	if (!signature.lateral.empty()) {
		// A lateral call passes even its named arguments by position.
		declared.AddArgs("args", LogicalType::ANY);
	}
	if (!signature.named.empty()) {
		declared.WithTypedKwargs("kwargs", [&](TypedKwargs &named) {
			for (auto &parameter : signature.named) {
				named.Add(Identifier(parameter.name), parameter.Declared());
			}
		});
	}
	return declared;
}

} // namespace

TableFunction MakeTableFunction(const Signature &signature, const Parameters &form) {
	TableFunction function(Identifier(signature.name), Declare(signature, form), Scan, BindCall, InitGlobal, InitLocal);
	function.function_info = make_shared_ptr<FunctionInfo>(signature);
	function.projection_pushdown = true;
	if (signature.filters) {
		function.filter_pushdown = function.filter_prune = true;
		function.pushdown_complex_filter = NoteFilters;
	}
	if (!signature.lateral.empty()) {
		function.in_out_function = Lateral;
	}
	function.cardinality = Cardinality;
	function.table_scan_progress = Progress;
	function.get_partition_data = PartitionData;
	function.get_virtual_columns = VirtualColumns;
	function.to_string = Describe;
	function.get_metrics = Metrics;
	function.serialize = Serialize;
	function.deserialize = Deserialize;
	function.verify_serialization = false;
	return function;
}

} // namespace duckdb::paimon
