#include "batch_reader.hpp"

#include "arrow_vector.hpp"

namespace duckdb::paimon {
namespace {

// Whether two arrays that are both alive are the same memory.
bool IsSame(const ArrowArray &a, const ArrowArray &b) {
	return a.length == b.length && a.offset == b.offset && a.n_children == 0 &&
	       std::equal(a.buffers, a.buffers + a.n_buffers, b.buffers);
}

} // namespace

ResultColumn::ResultColumn(ClientContext &context, ArrowSchema &schema)
    : name(schema.name), flags(schema.flags), arrow_type(ArrowType::GetArrowLogicalType(context, schema)) {
	type = arrow_type->GetDuckType();
}

BatchReader::BatchReader(ClientContext &context, vector<optional_ptr<const ResultColumn>> columns_p)
    : context(context), columns(std::move(columns_p)), sources(columns.size()) {}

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
	auto previous = std::move(batch); // kept until its dictionaries have been compared with the new ones
	batch = make_shared_ptr<ArrowArrayWrapper>(std::move(owner));
	offset = 0;
	auto children = batch->arrow_array.children;
	for (idx_t i = 0; i < columns.size(); i++) {
		if (!columns[i]) {
			continue;
		}
		Source source{*children++, make_uniq<ArrowArrayScanState>(context), nullptr};
		source.state->owned_data = batch;
		// DuckDB keeps hashes, groups and function results for as long as a dictionary stays the same object,
		// which takes a fifth off TPC-H Q1.
		if (auto &old = sources[i]; source.array->dictionary) {
			auto same = old.dictionary && IsSame(*old.array->dictionary, *source.array->dictionary);
			source.dictionary = same ? old.dictionary : ConvertDictionary(*columns[i], source);
		}
		sources[i] = std::move(source);
	}
}

// The result is a copy, so that it does not keep the whole batch alive.
buffer_ptr<DictionaryEntry> BatchReader::ConvertDictionary(const ResultColumn &column, Source &source) {
	auto size = NumericCast<idx_t>(source.array->dictionary->length);
	Vector entries(column.type, size + 1);
	ToVector(*column.arrow_type, *source.array->dictionary, *source.state, 0, size, entries);
	auto dictionary = DictionaryVector::CreateReusableDictionary(column.type, size + 1);
	VectorOperations::Copy(entries, dictionary->data, size, 0, 0);
	FlatVector::SetSize(dictionary->data, count_t(size + 1));
	FlatVector::SetNull(dictionary->data, size, true);
	return dictionary;
}

void BatchReader::ReadIndices(const Source &source, Vector &vector, idx_t count) const {
	auto &array = *source.array;
	auto &entries = source.dictionary->data;
	auto null_entry = NumericCast<sel_t>(array.dictionary->length);
	if (null_entry == 1 && array.null_count == 0) {
		ConstantVector::Reference(vector, count_t(count), entries, 0, entries.size());
		return;
	}
	auto start = NumericCast<idx_t>(array.offset) + offset;
	SelectionVector indices(count);
	std::copy_n(static_cast<const sel_t *>(array.buffers[1]) + start, count, indices.data());
	if (array.null_count != 0) {
		ValidityMask valid(count);
		ReadValidity(array, offset, count, valid);
		ForEachBit(valid, count, false, [data = indices.data(), null_entry](idx_t i) { data[i] = null_entry; });
	}
	if (entries.GetType().IsNested()) {
		vector.Slice(entries, indices, count);
	} else {
		vector.Dictionary(source.dictionary, indices, count);
	}
}

bool BatchReader::HasRows() const {
	return batch && offset < NumericCast<idx_t>(batch->arrow_array.length);
}

idx_t BatchReader::Read(DataChunk &chunk) {
	auto count = MinValue<idx_t>(STANDARD_VECTOR_SIZE, NumericCast<idx_t>(batch->arrow_array.length) - offset);
	for (idx_t i = 0; i < columns.size(); i++) {
		if (!columns[i]) {
			ConstantVector::SetNull(chunk.data[i], count_t(count));
		} else if (sources[i].dictionary) {
			ReadIndices(sources[i], chunk.data[i], count);
		} else {
			ToVector(*columns[i]->arrow_type, *sources[i].array, *sources[i].state, offset, count, chunk.data[i]);
		}
	}
	chunk.SetCardinalityUnsafe(count);
	offset += count;
	return count;
}

} // namespace duckdb::paimon
