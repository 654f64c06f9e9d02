// Notices the requests to stop that DuckDB does not pass on to running tasks, and interrupts the query for them.
//
// Python looks for Ctrl-C only between its main thread's tasks, and an operator such as a lateral search cannot end its
// task. When it does look, it closes the result, which waits for the other threads' tasks but does not interrupt them.
#pragma once

#include "duckdb.hpp"
#include "duckdb/execution/execution_context.hpp"

#include <chrono>

namespace duckdb::paimon {

// It belongs to one task, and serves the task's thread for as long as a Shift lasts.
class Lookout {
public:
	// A query with a result buffer loses it when it is closed.
	Lookout(ExecutionContext &context, bool has_result_buffer);

	struct Shift {
		explicit Shift(Lookout &lookout);
		Shift(const Shift &) = delete;
		~Shift();
		Lookout *const previous;
	};

	// Has the calling thread's lookout, if any, look around. It is cheap, since most calls are skipped.
	static void Look();

private:
	ClientContext &context;
	optional_ptr<Executor> executor;
	std::chrono::steady_clock::time_point last_look = std::chrono::steady_clock::now();
};

} // namespace duckdb::paimon
