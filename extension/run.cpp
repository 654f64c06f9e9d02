#include "run.hpp"

#include "connection.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/filter/expression_filter.hpp"
#include "interrupt_poller.hpp"
#include "wire.hpp"

namespace duckdb::paimon {
namespace {

void AddMembers(Wire &request, const ColumnIndex &column, const LogicalType &type) {
	if (type.id() == LogicalTypeId::STRUCT) {
		for (auto &member : column.GetChildIndexes()) {
			auto position = member.GetPrimaryIndex();
			AddMembers(request.Open().Count(position), member, StructType::GetChildType(type, position));
			request.Close();
		}
	}
}

void AddProjection(Wire &request, const CallData &data, idx_t position, const ColumnIndex &column) {
	AddMembers(request.Open().Count(position), column, data.call->columns[position].type);
	if (data.clamped.count(position)) {
		request.Text("clamped");
	}
	if (auto keys = data.map_keys.find(position); keys != data.map_keys.end()) {
		request.Text("keys").Open();
		for (auto &key : keys->second) {
			request.Text(key);
		}
		request.Close();
	}
	request.Close();
}

const ResultColumn &MicrosColumn() {
	static const ResultColumn column(
	    LogicalType::TIMESTAMP,
	    make_shared_ptr<ArrowType>(LogicalType::TIMESTAMP,
		                           make_uniq<ArrowDateTimeInfo>(ArrowDateTimeType::MICROSECONDS)));
	return column;
}

void AddConditions(ClientContext &context, Wire &request, const CallData &data, TableFunctionInitInput &input) {
	request.Open();
	for (auto conditions : {&data.hints, &data.exact}) {
		for (auto &condition : *conditions) {
			request.Add(context, *condition);
		}
	}
	if (input.filters) {
		// Join keys arrive only here.
		for (auto &entry : *input.filters) {
			auto position = data.call->PositionOf(input.column_ids[entry.GetIndex()]).GetIndex();
			BoundReferenceExpression column(data.call->columns[position].type, position);
			request.Add(context, *entry.Filter().ToExpression(column));
		}
	}
	request.Close();
}

} // namespace

Run::Run(ClientContext &context, const CallData &data)
    : call(data.call),
      condition(data.exact.empty() ? nullptr : make_uniq<Condition>(context, call->columns, data.exact)),
      host(context, condition.get()) {
	host.is_whole_query = data.is_whole_query;
}

shared_ptr<Run> Run::Start(ClientContext &context, TableFunctionInitInput &input) {
	auto &data = input.bind_data->Cast<CallData>();
	auto run = make_shared_ptr<Run>(context, data);
	Wire request;
	request.Open().Int(ConnectionState::Get(context)->Track(run)).Open();
	for (auto &column : input.column_indexes) {
		if (auto first = data.call->MicrosId(0), id = column.GetPrimaryIndex();
		    id >= first && data.clamped.count(id - first)) {
			run->columns.push_back(&MicrosColumn());
			request.Open().Count(id - first).Text("micros").Close();
			continue;
		}
		auto position = data.call->PositionOf(column.GetPrimaryIndex());
		run->columns.push_back(position.IsValid() ? &data.call->columns[position.GetIndex()] : nullptr);
		if (position.IsValid()) {
			AddProjection(request, data, position.GetIndex(), column);
		}
	}
	AddConditions(context, request.Close(), data, input);
	request.Open();
	if (run->condition) {
		for (auto position : run->condition->Positions()) {
			request.Count(position);
			if (data.clamped.count(position)) {
				request.Text("clamped");
			}
		}
	}
	request.Close().Bool(data.HasInput());
	if (auto &top = data.top) {
		request.Open().Add(context, *top->key).Bool(top->descending).Bool(top->nulls_first).Count(top->limit);
		request.Bool(top->has_further_keys).Close();
	} else if (auto &extremes = data.extremes) {
		request.Open().Close().Bool(extremes->counted);
		for (auto &key : extremes->keys) {
			request.Open().Add(context, *key.argument).Bool(key.is_max).Close();
		}
	}
	request.Close();

	Failure failure;
	run->handle =
	    Handle(Core().start(data.call->handle.Get(), &run->host.callbacks, Lend(request.bytes), &run->units, &failure));
	failure.ThrowIfSet();
	return run;
}

idx_t Run::MaxThreads() const {
	return NumericCast<idx_t>(units < 0 ? GlobalTableFunctionState::MAX_THREADS : MaxValue<int64_t>(units, 1));
}

double Run::Progress() const {
	return Core().progress(handle.Get());
}

InsertionOrderPreservingMap<string> Run::Report() const {
	return TakeFacts(Core().report(handle.Get()));
}

void Run::Stop() {
	if (handle.Get() && CoreIsRunning()) {
		Core().stop(handle.Get());
	}
}

Cursor::Cursor(shared_ptr<Run> run_p, const string &input)
    : run(std::move(run_p)), reader(run->host.context, run->columns) {
	Failure failure;
	handle = Handle(Core().open_cursor(run->handle.Get(), Lend(input), &failure));
	failure.ThrowIfSet();
}

Cursor::Step Cursor::Next(DataChunk &chunk) {
	if (!reader.HasRows()) {
		InterruptPoller::Poll();
		run->host.context.BlockingInterruptCheck();
		ArrowArray batch{};
		Failure failure;
		auto step = Core().next(handle.Get(), &batch, &unit, &failure);
		if (failure.kind != PAIMON_OK && run->condition) {
			run->condition->ThrowIfFailed();
		}
		if (step == PAIMON_BATCH) {
			reader.Load(batch); // first, so that it is released whatever is thrown
		}
		failure.ThrowIfSet();
		if (step != PAIMON_BATCH) {
			return step == PAIMON_WAIT ? Step::BUSY : Step::END;
		}
	}
	reader.Read(chunk);
	return Step::ROWS;
}

} // namespace duckdb::paimon
