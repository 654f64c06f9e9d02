#include "physical_write.hpp"

#include "batch_reader.hpp"
#include "catalog/transaction.hpp"
#include "duckdb/common/arrow/arrow_converter.hpp"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "duckdb/execution/executor.hpp"
#include "duckdb/execution/physical_plan_generator.hpp"
#include "duckdb/parallel/base_pipeline_event.hpp"
#include "duckdb/parallel/executor_task.hpp"
#include "statement.hpp"
#include "wire.hpp"

namespace duckdb::paimon {

// One execution of a plan.
class Write : public Stoppable {
public:
	Write(ClientContext &context, const WritePlan &plan) : unfinished(plan.actions.size()), statement(context) {
		Wire request;
		request.Open().Bool(context.transaction.IsAutoCommit()).Bool(plan.truncates).Bool(plan.merges).Open();
		for (auto &action : plan.actions) {
			request.Open().Int(static_cast<int64_t>(action.verb)).Open();
			for (auto column : action.columns) {
				request.Count(column.index);
			}
			request.Close().Close();
		}
		request.Close().bytes += plan.copy_request;
		paimon_table table{};
		if (plan.table) {
			table = {plan.table->attachment.handle.Get(), Lend(plan.table->database), Lend(plan.table->name), false};
			NoteChange(context, plan.table->attachment);
		}
		ArrowSchemaWrapper schema;
		schema.arrow_schema = {};
		Failure failure;
		{
			InterruptPoller::Scope polling(statement.poller);
			handle = Handle(Core().start_write(&statement, plan.table ? &table : nullptr, Lend(request.Close().bytes),
			                                   &schema.arrow_schema, &failure));
		}
		failure.ThrowIfSet();
		for (int64_t i = 0; i < schema.arrow_schema.n_children; i++) {
			columns.emplace_back(context, *schema.arrow_schema.children[i]);
		}
	}

	void Stop() override {
		if (handle.Get() && CoreIsRunning()) {
			Core().stop(handle.Get());
		}
	}

	// Returns false if there is more to do.
	bool Finish() {
		double done = 0;
		Failure failure;
		rows = Core().finish_write(handle.Get(), &done, &failure);
		failure.ThrowIfSet();
		percent = rows < 0 ? done : 100;
		return rows >= 0;
	}

	vector<ResultColumn> columns;
	std::atomic<idx_t> unfinished; // operators
	std::atomic<double> percent{0};
	int64_t rows = 0;
	LastingStatement statement;
	Handle handle;
};

namespace {

struct GlobalState : GlobalSinkState {
	shared_ptr<Write> write;
	vector<column_t> inputs;
	vector<LogicalType> types; // that the core expects
	std::atomic<idx_t> sinks{0};
};

struct LocalState : LocalSinkState {
	Handle sink;
	DataChunk cast;
	idx_t number = 0; // the branches of a UNION run in turn, so without batch indexes this tells their order
};

// It comes back to the scheduler every few milliseconds, which is when Python sees Ctrl-C and the progress bar moves.
class WaitTask : public ExecutorTask {
public:
	WaitTask(ClientContext &context, shared_ptr<Event> event, const PhysicalOperator &op, Write &write)
	    : ExecutorTask(context, std::move(event), op), write(write) {}

	TaskExecutionResult ExecuteTask(TaskExecutionMode mode) override {
		auto had_buffer = executor.GetResultBuffer() != nullptr;
		while (!write.Finish()) {
			if (mode == TaskExecutionMode::PROCESS_PARTIAL) {
				return TaskExecutionResult::TASK_NOT_FINISHED;
			}
			if (had_buffer && !executor.GetResultBuffer()) { // see InterruptPoller
				executor.context.Interrupt();
			}
		}
		event->FinishTask();
		return TaskExecutionResult::TASK_FINISHED;
	}
	string TaskType() const override {
		return "PaimonFinishTask";
	}

private:
	Write &write;
};

class FinishEvent : public BasePipelineEvent {
public:
	FinishEvent(Pipeline &pipeline, const PhysicalOperator &op, Write &write)
	    : BasePipelineEvent(pipeline), op(op), write(write) {}

	void Schedule() override {
		vector<shared_ptr<Task>> tasks;
		tasks.push_back(make_shared_ptr<WaitTask>(pipeline->GetClientContext(), shared_from_this(), op, write));
		SetTasks(std::move(tasks));
	}

private:
	const PhysicalOperator &op;
	Write &write;
};

class PhysicalWrite : public PhysicalOperator {
public:
	PhysicalWrite(PhysicalPlan &physical_plan, shared_ptr<WritePlan> plan_p, vector<column_t> inputs)
	    : PhysicalOperator(physical_plan, PhysicalOperatorType::EXTENSION, {LogicalType::BIGINT}, 1),
	      plan(std::move(plan_p)), action(plan->actions.size() - 1), inputs(std::move(inputs)) {}

	static constexpr auto TYPE = PhysicalOperatorType::EXTENSION;

	string GetName() const override {
		static const char *NAMES[] = {"PAIMON_INSERT", "PAIMON_DELETE", "PAIMON_UPDATE"};
		return plan->truncates ? "PAIMON_TRUNCATE" : NAMES[static_cast<int>(plan->actions[action].verb)];
	}
	bool IsSink() const override {
		return true;
	}
	bool ParallelSink() const override {
		return is_parallel;
	}
	bool SinkOrderDependent() const override {
		return true;
	}
	OperatorPartitionInfo RequiredPartitionInfo() const override {
		return has_batches ? OperatorPartitionInfo::BatchIndex() : OperatorPartitionInfo::NoPartitionInfo();
	}

	unique_ptr<GlobalSinkState> GetGlobalSinkState(ClientContext &context) const override {
		auto state = make_uniq<GlobalState>();
		lock_guard<mutex> guard(plan->lock);
		state->write = plan->running.lock();
		if (!state->write || state->write->unfinished == 0) {
			if (plan->prepare) {
				plan->prepare(context);
			}
			plan->running = state->write = make_shared_ptr<Write>(context, *plan);
			ConnectionState::Get(context)->Track(state->write);
		}
		state->inputs = plan->table ? inputs : MatchByName(state->write->columns);
		auto is_insert = plan->actions[action].verb == WritePlan::Verb::INSERT;
		for (idx_t i = 0; i < state->inputs.size(); i++) {
			state->types.push_back(is_insert ? state->write->columns[i].type
			                                 : children[0].get().types[state->inputs[i]]);
		}
		return std::move(state);
	}

	SinkResultType Sink(ExecutionContext &context, DataChunk &chunk, OperatorSinkInput &input) const override {
		auto &global = input.global_state.Cast<GlobalState>();
		auto &local = input.local_state.Cast<LocalState>();
		if (!local.sink.Get()) {
			Failure failure;
			local.sink = Handle(Core().open_sink(global.write->handle.Get(), NumericCast<int64_t>(action), &failure));
			failure.ThrowIfSet();
			local.cast.Initialize(context.client, global.types);
			local.number = global.sinks++;
		}
		local.cast.Reset();
		for (idx_t i = 0; i < global.inputs.size(); i++) {
			auto &source = chunk.data[global.inputs[i]];
			if (source.GetType() == global.types[i]) {
				local.cast.data[i].Reference(source);
			} else {
				VectorOperations::Cast(context.client, source, local.cast.data[i], chunk.size());
			}
		}
		local.cast.SetChildCardinality(chunk.size());
		ClientProperties plain;
		plain.client_context = context.client;
		ArrowArrayWrapper batch;
		ArrowConverter::ToArrowArray(local.cast, &batch.arrow_array, plain, {});
		Failure failure;
		auto order = has_batches ? local.partition_info.batch_index.GetIndex() : local.number;
		Core().sink(local.sink.Get(), &batch.arrow_array, order, &failure);
		failure.ThrowIfSet();
		return SinkResultType::NEED_MORE_INPUT;
	}
	unique_ptr<LocalSinkState> GetLocalSinkState(ExecutionContext &) const override {
		return make_uniq<LocalState>();
	}
	SinkCombineResultType Combine(ExecutionContext &, OperatorSinkCombineInput &input) const override {
		if (auto sink = input.local_state.Cast<LocalState>().sink.Get()) {
			Failure failure;
			Core().sink(sink, nullptr, 0, &failure);
			failure.ThrowIfSet();
		}
		return SinkCombineResultType::FINISHED;
	}
	SinkFinalizeType Finalize(Pipeline &pipeline, Event &event, ClientContext &,
	                          OperatorSinkFinalizeInput &input) const override {
		auto &write = *input.global_state.Cast<GlobalState>().write;
		if (--write.unfinished == 0) {
			event.InsertEvent(make_shared_ptr<FinishEvent>(pipeline, *this, write));
		}
		return SinkFinalizeType::READY;
	}
	ProgressData GetSinkProgress(ClientContext &, GlobalSinkState &state, const ProgressData source) const override {
		auto progress = source;
		if (plan->sorts) {
			progress.done += source.total * state.Cast<GlobalState>().write->percent / 100;
			progress.total *= 2;
		}
		return progress;
	}

	bool IsSource() const override {
		return true;
	}
	SourceResultType GetDataInternal(ExecutionContext &, DataChunk &chunk, OperatorSourceInput &) const override {
		chunk.data[0].Append(Value::BIGINT(sink_state->Cast<GlobalState>().write->rows));
		return SourceResultType::FINISHED;
	}

	bool is_parallel = true, has_batches = false;

private:
	vector<column_t> MatchByName(const vector<ResultColumn> &columns) const {
		vector<column_t> found;
		vector<string> wanted;
		for (auto &column : columns) {
			wanted.push_back(column.name.GetIdentifierName());
			if (auto at = std::find(plan->names.begin(), plan->names.end(), column.name); at != plan->names.end()) {
				found.push_back(NumericCast<idx_t>(at - plan->names.begin()));
			}
		}
		if (found.size() != columns.size() || found.size() != plan->names.size()) {
			throw InvalidInputException("COPY must give the table's columns, by name: %s",
			                            StringUtil::Join(wanted, ", "));
		}
		return found;
	}

	const shared_ptr<WritePlan> plan;
	const idx_t action;
	const vector<column_t> inputs;
};

} // namespace

PhysicalOperator &PlanWrite(ClientContext &context, PhysicalPlanGenerator &planner, shared_ptr<WritePlan> plan,
                            WritePlan::Action action, PhysicalOperator &child, vector<column_t> inputs) {
	auto is_insert = action.verb == WritePlan::Verb::INSERT;
	for (idx_t i = 0; is_insert && i < child.types.size(); i++) {
		inputs.push_back(i);
	}
	plan->actions.push_back(std::move(action));
	auto sorts = plan->sorts;
	auto &op = planner.Make<PhysicalWrite>(std::move(plan), std::move(inputs)).Cast<PhysicalWrite>();
	op.children.push_back(child);
	// Of the rows for a key the later wins, so a sort is told their order. Unsorted, they keep that of an ORDER BY.
	auto order = PhysicalPlanGenerator::OrderPreservationRecursive(child);
	if (is_insert && order != OrderPreservationType::NO_ORDER) {
		op.has_batches = sorts && PhysicalPlanGenerator::UseBatchIndex(context, child);
		op.is_parallel = op.has_batches || (!sorts && order != OrderPreservationType::FIXED_ORDER);
	}
	return op;
}

} // namespace duckdb::paimon
