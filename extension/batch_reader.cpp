#include "batch_reader.hpp"

namespace duckdb::paimon {

ResultColumn::ResultColumn(ClientContext &context, ArrowSchema &schema)
    : name(schema.name), flags(schema.flags), plain(ArrowType::GetArrowLogicalType(context, schema)),
      dictionary(make_shared_ptr<ArrowType>(LogicalType::INTEGER)) {
	type = plain->GetDuckType();
	dictionary->SetDictionary(ArrowType::GetArrowLogicalType(context, schema));
}

BatchReader::BatchReader(ClientContext &context, vector<optional_ptr<const ResultColumn>> columns)
    : context(context), columns(std::move(columns)) {}

vector<LogicalType> BatchReader::Types() const {
	vector<LogicalType> types;
	for (auto &column : columns) {
		types.push_back(column ? column->type : LogicalType::BOOLEAN);
	}
	return types;
}

void BatchReader::Load(ArrowArray &next) {
	ArrowArrayWrapper owner;
	owner.arrow_array = next;
	next.release = nullptr;
	batch = make_shared_ptr<ArrowArrayWrapper>(std::move(owner));
	offset = 0;
	// New states, since an old one knows its dictionary by an address that may have been reused.
	states.clear();
	for (int64_t i = 0; i < batch->arrow_array.n_children; i++) {
		states.push_back(make_uniq<ArrowArrayScanState>(context));
		states.back()->owned_data = batch;
	}
}

bool BatchReader::HasRows() const {
	return batch != nullptr;
}

idx_t BatchReader::Read(DataChunk &chunk) {
	auto rows = NumericCast<idx_t>(batch->arrow_array.length);
	auto count = MinValue<idx_t>(STANDARD_VECTOR_SIZE, rows - offset);
	idx_t child = 0;
	for (idx_t i = 0; i < columns.size(); i++) {
		auto &vector = chunk.data[i];
		if (!columns[i]) {
			ConstantVector::SetNull(vector, count_t(count));
			continue;
		}
		auto &array = *batch->arrow_array.children[child];
		auto &state = *states[child++];
		FlatVector::SetSize(vector, count_t(count));
		if (array.dictionary) {
			ArrowToDuckDBConversion::ColumnArrowToDuckDBDictionary(vector, array, offset, state, count,
			                                                       *columns[i]->dictionary);
		} else {
			ArrowToDuckDBConversion::SetValidityMask(vector, array, offset, count, 0, -1);
			ArrowToDuckDBConversion::ColumnArrowToDuckDB(vector, array, offset, state, count, *columns[i]->plain);
		}
		FlatVector::SetSize(vector, count_t(count));
	}
	chunk.SetCardinalityUnsafe(count);
	offset += count;
	if (offset == rows) {
		states.clear();
		batch.reset();
	}
	return count;
}

} // namespace duckdb::paimon
