// DuckDB's evaluator, lent to the core for the conditions that must hold before it picks the nearest rows.
#pragma once

#include "batch_reader.hpp"
#include "duckdb/common/error_data.hpp"

namespace duckdb::paimon {

// Threads may share it.
class Condition {
public:
	// The conditions refer to a call's columns by position.
	Condition(ClientContext &context, const vector<ResultColumn> &all_columns,
	          const vector<shared_ptr<Expression>> &conditions);

	// The positions of the columns that a batch must have.
	const vector<idx_t> &Positions() const {
		return positions;
	}
	// Takes over a batch, writes the rows that pass and returns their number.
	idx_t Select(ArrowArray &batch, int32_t *rows);
	// Throws the error that a Select met, if any, as DuckDB itself would have.
	void ThrowIfFailed();

private:
	ClientContext &context;
	vector<idx_t> positions;
	vector<optional_ptr<const ResultColumn>> columns;
	unique_ptr<Expression> expression;
	// Whether it may be tried on values that no row has, and once for many rows.
	bool is_harmless;
	mutex lock;
	ErrorData failure;
};

} // namespace duckdb::paimon
