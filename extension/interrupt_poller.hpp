// Notices the requests to stop that DuckDB does not pass on to running tasks, and interrupts the query for them.
//
// Python looks for Ctrl-C only between its main thread's tasks, and an operator such as a lateral search cannot end its
// task. When it does look, it closes the result, which waits for the other threads' tasks but does not interrupt them.
#pragma once

#include "duckdb.hpp"
#include "duckdb/execution/execution_context.hpp"

#include <chrono>

namespace duckdb::paimon {

// It belongs to one task, and serves the task's thread for as long as a Scope lasts.
class InterruptPoller {
public:
	// A query with a result buffer loses it when it is closed.
	InterruptPoller(ExecutionContext &context, bool has_result_buffer);
	// For binding and listing. An executor, if there is one, has had a result buffer.
	InterruptPoller(ClientContext &context, optional_ptr<Executor> executor) : context(context), executor(executor) {}

	struct Scope {
		explicit Scope(InterruptPoller &poller);
		Scope(const Scope &) = delete;
		~Scope();
		InterruptPoller *const previous;
	};

	// Has the calling thread's poller, if any, poll. It is cheap, since most calls are skipped.
	static void Poll();

private:
	ClientContext &context;
	optional_ptr<Executor> executor;
	std::chrono::steady_clock::time_point last_poll = std::chrono::steady_clock::now();
};

// Closes a file that was read. One of fsspec's runs Python, which may raise a Ctrl-C there that a destructor would
// drop.
void CloseKeepingCtrlC(unique_ptr<FileHandle> handle) noexcept;

} // namespace duckdb::paimon
