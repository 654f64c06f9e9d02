// One execution of a call, and a thread's cursor over it.
#pragma once

#include "call.hpp"
#include "condition.hpp"
#include "connection.hpp"
#include "host.hpp"

namespace duckdb::paimon {

// Threads may share it.
class Run : public Stoppable {
public:
	static shared_ptr<Run> Start(ClientContext &context, TableFunctionInitInput &input);
	Run(ClientContext &context, const CallData &data);

	// How many threads the run has work for, as far as is known.
	idx_t MaxThreads() const;
	double Progress() const;
	InsertionOrderPreservingMap<string> Report() const;
	// Makes the core let go of the connection.
	void Stop() override;

private:
	friend class Cursor;

	shared_ptr<const BoundCall> call;
	vector<optional_ptr<const ResultColumn>> columns;
	unique_ptr<Condition> condition;
	Host host;
	Handle handle; // after what the core may call, so that it is released first
	int64_t units = -1;
};

class Cursor {
public:
	enum class Step { ROWS, BUSY, END };

	// With a row of a search's input, in the wire's encoding, the cursor gives the answer for it.
	explicit Cursor(shared_ptr<Run> run, const string &input = "");

	vector<LogicalType> Types() const {
		return reader.Types();
	}
	// Fills a chunk that was reset, if it returns ROWS.
	Step Next(DataChunk &chunk);
	// Whether the next step needs no call of the core.
	bool HasRows() const {
		return reader.HasRows();
	}
	// The part of the result that the last rows belong to.
	idx_t Unit() const {
		return NumericCast<idx_t>(unit);
	}

private:
	shared_ptr<Run> run;
	Handle handle;
	BatchReader reader;
	int64_t unit = 0;
};

} // namespace duckdb::paimon
