// Turns the core's Arrow batches into DuckDB's chunks, mostly without copying.
#pragma once

#include "core.hpp"
#include "duckdb/common/vector/dictionary_vector.hpp"
#include "duckdb/function/table/arrow.hpp"

namespace duckdb::paimon {

// A column of a call's result.
struct ResultColumn {
	ResultColumn(ClientContext &context, ArrowSchema &schema);

	Identifier name;
	LogicalType type;
	int64_t flags;
	shared_ptr<ArrowType> arrow_type;
};

// For one thread at a time.
class BatchReader {
public:
	// A null column stands for one that the query does not look at, and that batches therefore lack.
	BatchReader(ClientContext &context, vector<optional_ptr<const ResultColumn>> columns);

	vector<LogicalType> Types() const;
	// Takes over a batch.
	void Load(ArrowArray &batch);
	bool HasRows() const;
	// Puts the next rows into the first columns of a chunk that was reset, and returns their number.
	idx_t Read(DataChunk &chunk);

private:
	// A column of the loaded batch.
	struct Source {
		ArrowArray *array;
		unique_ptr<ArrowArrayScanState> state;
		// The entries and a NULL after them, if the batch has this column as a dictionary.
		buffer_ptr<DictionaryEntry> dictionary;
	};

	buffer_ptr<DictionaryEntry> ConvertDictionary(const ResultColumn &column, Source &source);
	void ReadIndices(const Source &source, Vector &vector, idx_t count) const;

	ClientContext &context;
	vector<optional_ptr<const ResultColumn>> columns;
	shared_ptr<ArrowArrayWrapper> batch;
	vector<Source> sources;
	idx_t offset = 0;
};

} // namespace duckdb::paimon
