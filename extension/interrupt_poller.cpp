#include "interrupt_poller.hpp"

#include "duckdb/execution/executor.hpp"
#include "duckdb/parallel/pipeline.hpp"
#include "platform/platform.hpp"

#include <utility>

// Of Python's stable ABI. They are null in any other host.
extern "C" {
[[gnu::weak, gnu::visibility("default")]] void *PyGILState_GetThisThreadState();
[[gnu::weak, gnu::visibility("default")]] int PyGILState_Ensure();
[[gnu::weak, gnu::visibility("default")]] void PyGILState_Release(int);
[[gnu::weak, gnu::visibility("default")]] int PyErr_CheckSignals();
[[gnu::weak, gnu::visibility("default")]] void PyErr_Clear();
[[gnu::weak, gnu::visibility("default")]] int PyErr_ExceptionMatches(void *);
[[gnu::weak, gnu::visibility("default")]] void PyErr_SetInterrupt();
[[gnu::weak, gnu::visibility("default")]] extern void *PyExc_KeyboardInterrupt;
}

namespace duckdb::paimon {
namespace {

constexpr auto INTERVAL = std::chrono::milliseconds(25);

thread_local InterruptPoller *current = nullptr;

bool IsPythonsMainThread() {
	return PyGILState_GetThisThreadState && IsMainThread() && PyGILState_GetThisThreadState();
}

// Runs Python's pending signal handlers, as DuckDB's client does between tasks, and tells whether one raised.
bool PythonWantsToStop() {
	if (!IsPythonsMainThread()) {
		return false;
	}
	auto lock = PyGILState_Ensure();
	auto raised = PyErr_CheckSignals() != 0;
	if (raised) {
		auto is_ctrl_c = PyErr_ExceptionMatches(PyExc_KeyboardInterrupt);
		PyErr_Clear();
		if (is_ctrl_c) {
			PyErr_SetInterrupt(); // or a loop that catches duckdb.Error would swallow it
		}
	}
	PyGILState_Release(lock);
	return raised;
}

} // namespace

void CloseKeepingCtrlC(unique_ptr<FileHandle> handle) noexcept {
	auto met_ctrl_c = false;
	try {
		if (IsPythonsMainThread()) {
			handle->Close();
		}
	} catch (const std::exception &exception) {
		met_ctrl_c = StringUtil::Contains("\n" + ErrorData(exception).RawMessage(), "\nKeyboardInterrupt");
	}
	handle.reset(); // first, since it runs Python too
	if (met_ctrl_c) {
		PyErr_SetInterrupt();
	}
}

InterruptPoller::InterruptPoller(ExecutionContext &context, bool has_result_buffer)
    : context(context.client), executor(has_result_buffer && context.pipeline ? &context.pipeline->executor : nullptr) {
}

InterruptPoller::Scope::Scope(InterruptPoller &poller) : previous(std::exchange(current, &poller)) {}

InterruptPoller::Scope::~Scope() {
	current = previous;
}

void InterruptPoller::Poll() {
	auto self = current;
	if (!self || self->context.interrupt_state != ClientInterruptState::NOT_INTERRUPTED) {
		return;
	}
	if (auto now = std::chrono::steady_clock::now(); now - self->last_poll > INTERVAL) {
		self->last_poll = now;
		if ((self->executor && !self->executor->GetResultBuffer()) || PythonWantsToStop()) {
			self->context.Interrupt();
		}
	}
}

} // namespace duckdb::paimon
