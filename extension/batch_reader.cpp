#include "batch_reader.hpp"

#include "arrow_vector.hpp"
#include "duckdb/common/vector/struct_vector.hpp"
#include "shapes.hpp"

namespace duckdb::paimon {
namespace {

// Whether two arrays that are both alive are the same memory.
bool IsSame(const ArrowArray &a, const ArrowArray &b) {
	return a.length == b.length && a.offset == b.offset && a.n_children == 0 &&
	       std::equal(a.buffers, a.buffers + a.n_buffers, b.buffers);
}

bool IsConstant(const ArrowArray &coded) {
	return coded.dictionary->length == 1 && coded.null_count == 0;
}

bool HoldsDictionary(const ArrowArray *array) {
	return array->dictionary || std::any_of(array->children, array->children + array->n_children, HoldsDictionary);
}

const ArrowType &MemberOf(const ArrowType &type, idx_t i) {
	return type.GetTypeInfo<ArrowStructInfo>().GetChild(i);
}

// Indices that lie in a batch, which lives as long as any copy of them.
SelectionVector Borrow(const sel_t *indices, idx_t count, const shared_ptr<ArrowArrayWrapper> &batch) {
	struct Borrowed : SelectionData {
		Borrowed() : SelectionData(1) {}
		shared_ptr<ArrowArrayWrapper> batch;
	};
	// It is never destroyed, since a vector may outlive static objects.
	static auto &idle = *new Allocator([](auto, auto) -> data_ptr_t { return nullptr; }, [](auto, auto, auto) {},
	                                   [](auto, auto, auto, auto) -> data_ptr_t { return nullptr; }, nullptr);
	auto data = make_buffer<Borrowed>();
	data->batch = batch;
	data->owned_data = AllocatedData(idle, data_ptr_cast(const_cast<sel_t *>(indices)), count * sizeof(sel_t));
	return SelectionVector(buffer_ptr<SelectionData>(std::move(data)));
}

} // namespace

ResultColumn::ResultColumn(ClientContext &context, ArrowSchema &schema)
    : name(schema.name), flags(schema.flags), arrow_type(ArrowType::GetArrowLogicalType(context, schema)) {
	type = WithShapes(context, arrow_type->GetDuckType(), schema);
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
		if (columns[i]) {
			sources[i] = LoadSource(*columns[i]->arrow_type, **children++, sources[i]);
		}
	}
}

BatchReader::Source BatchReader::LoadSource(const ArrowType &type, ArrowArray &array, optional_ptr<const Source> old) {
	Source source{&array, make_uniq<ArrowArrayScanState>(context), nullptr, {}};
	source.state->owned_data = batch;
	if (array.dictionary) {
		// DuckDB keeps hashes, groups and function results for as long as a dictionary stays the same object,
		// which takes a fifth off TPC-H Q1.
		auto same = old && old->dictionary && IsSame(*old->array->dictionary, *array.dictionary);
		source.dictionary = same ? old->dictionary : ConvertDictionary(type, source);
	} else if (HoldsDictionary(&array)) {
		for (idx_t i = 0; i < NumericCast<idx_t>(array.n_children); i++) {
			auto old_member = old && !old->members.empty() ? &old->members[i] : nullptr;
			source.members.push_back(LoadSource(MemberOf(type, i), *array.children[i], old_member));
		}
	}
	return source;
}

// The result is a copy, so that it does not keep the whole batch alive.
buffer_ptr<DictionaryEntry> BatchReader::ConvertDictionary(const ArrowType &type, Source &source) {
	auto size = NumericCast<idx_t>(source.array->dictionary->length);
	Vector entries(type.GetDuckType(), size + 1);
	ToVector(type, *source.array->dictionary, *source.state, 0, size, entries);
	auto dictionary = DictionaryVector::CreateReusableDictionary(entries.GetType(), size + 1);
	VectorOperations::Copy(entries, dictionary->data, size, 0, 0);
	FlatVector::SetSize(dictionary->data, count_t(size + 1));
	FlatVector::SetNull(dictionary->data, size, true);
	return dictionary;
}

void BatchReader::ReadSource(const ArrowType &type, const Source &source, idx_t offset, idx_t count, Vector &vector) {
	if (source.dictionary) {
		return ReadIndices(source, offset, count, vector);
	}
	if (source.members.empty()) {
		return ToVector(type, *source.array, *source.state, offset, count, vector);
	}
	FlatVector::SetSize(vector, count);
	ReadValidity(*source.array, offset, count, FlatVector::ValidityMutable(vector));
	auto &members = StructVector::GetEntries(vector);
	for (idx_t i = 0; i < members.size(); i++) {
		ReadSource(MemberOf(type, i), source.members[i], NumericCast<idx_t>(source.array->offset) + offset, count,
		           members[i]);
	}
}

void BatchReader::ReadIndices(const Source &source, idx_t offset, idx_t count, Vector &vector) {
	auto &array = *source.array;
	auto &entries = source.dictionary->data;
	auto null_entry = NumericCast<sel_t>(array.dictionary->length);
	auto start = NumericCast<idx_t>(array.offset) + offset;
	auto stored = static_cast<const sel_t *>(array.buffers[1]) + start;
	auto indices = array.null_count == 0 ? Borrow(stored, count, source.state->owned_data) : SelectionVector(count);
	if (array.null_count != 0) {
		std::copy_n(stored, count, indices.data());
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

optional<BatchReader::Coded> BatchReader::AsDictionary() const {
	if (sources.size() != 1 || !sources[0].dictionary || sources[0].array->null_count != 0) {
		return {};
	}
	auto &array = *sources[0].array;
	return Coded{sources[0].dictionary->data, static_cast<const sel_t *>(array.buffers[1]) + array.offset};
}

bool BatchReader::HasRows() const {
	return batch && offset < NumericCast<idx_t>(batch->arrow_array.length);
}

idx_t BatchReader::Read(DataChunk &chunk) {
	auto count = MinValue<idx_t>(STANDARD_VECTOR_SIZE, NumericCast<idx_t>(batch->arrow_array.length) - offset);
	for (idx_t i = 0; i < columns.size(); i++) {
		if (!columns[i]) {
			ConstantVector::SetNull(chunk.data[i], count_t(count));
		} else if (auto &source = sources[i]; source.dictionary && IsConstant(*source.array)) {
			auto &entries = source.dictionary->data;
			ConstantVector::Reference(chunk.data[i], count_t(count), entries, 0, entries.size());
		} else {
			ReadSource(*columns[i]->arrow_type, source, offset, count, chunk.data[i]);
		}
	}
	chunk.SetCardinalityUnsafe(count);
	offset += count;
	return count;
}

} // namespace duckdb::paimon
