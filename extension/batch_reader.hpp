// Turns the core's Arrow batches into DuckDB's chunks, mostly without copying.
#pragma once

#include "core.hpp"
#include "duckdb/common/vector/dictionary_vector.hpp"
#include "duckdb/function/table/arrow.hpp"

namespace duckdb::paimon {

// A column of a call's result.
struct ResultColumn {
	ResultColumn(ClientContext &context, ArrowSchema &schema);
	ResultColumn(LogicalType type, shared_ptr<ArrowType> arrow_type)
	    : type(std::move(type)), flags(0), arrow_type(std::move(arrow_type)) {}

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

	// The batch's only column, if it is a dictionary without NULL rows. The last of the entries is a NULL that no row
	// has.
	struct Coded {
		const Vector &entries;
		const sel_t *indices;
	};
	optional<Coded> AsDictionary() const;

private:
	// A column of the loaded batch, or a member of one.
	struct Source {
		ArrowArray *array;
		unique_ptr<ArrowArrayScanState> state;
		// The entries and a NULL after them, if the batch has this column as a dictionary.
		buffer_ptr<DictionaryEntry> dictionary;
		// Those of a struct that has a dictionary within. The core has made them NULL where the struct is.
		vector<Source> members;
	};

	Source LoadSource(const ArrowType &type, ArrowArray &array, optional_ptr<const Source> old);
	static buffer_ptr<DictionaryEntry> ConvertDictionary(const ArrowType &type, Source &source);
	static void ReadSource(const ArrowType &type, const Source &source, idx_t offset, idx_t count, Vector &vector);
	static void ReadIndices(const Source &source, idx_t offset, idx_t count, Vector &vector);

	ClientContext &context;
	vector<optional_ptr<const ResultColumn>> columns;
	shared_ptr<ArrowArrayWrapper> batch;
	vector<Source> sources;
	idx_t offset = 0;
};

} // namespace duckdb::paimon
