// DuckDB's own conversion is left with the other types. It branches on each row's NULL bit and each string's length,
// and checks a map's keys through a set of Values, which made a scan of maps seven times slower than read_parquet's.
#include "arrow_vector.hpp"

#include "duckdb/common/types/arrow_aux_data.hpp"
#include "duckdb/common/types/hash.hpp"
#include "duckdb/common/vector/list_vector.hpp"
#include "duckdb/common/vector/map_vector.hpp"
#include "duckdb/common/vector/struct_vector.hpp"
#include "shapes.hpp"

namespace duckdb::paimon {
namespace {

// The rows of an array that are to be converted.
struct Rows {
	const ArrowType &type;
	ArrowArray &array;
	ArrowArrayScanState &state;
	idx_t offset, count;

	idx_t Start() const {
		return NumericCast<idx_t>(array.offset) + offset;
	}
	const uint32_t *Offsets() const {
		return static_cast<const uint32_t *>(array.buffers[1]) + Start();
	}
};

void Convert(const Rows &rows, Vector &vector, ValidityMask *parent);

// DuckDB wants the members of a NULL struct to be NULL.
void InheritNulls(const ValidityMask *parent, idx_t count, ValidityMask &mask) {
	if (parent && parent->CanHaveNull()) {
		mask.EnsureWritable();
		for (idx_t i = 0; i < ValidityMask::EntryCount(count); i++) {
			mask.GetData()[i] &= parent->GetData()[i];
		}
	}
}

// Reads twelve bytes whatever the length. A string_t is a length, four bytes of text, and then either a pointer or
// eight more bytes, padded with zeros.
inline string_t StringAt(const_data_ptr_t start, uint32_t length) {
	static_assert(sizeof(string_t) == 16 && string_t::INLINE_LENGTH == 12);
	static constexpr uint8_t KEEP[24] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
	auto keep = KEEP + 12 - MinValue<uint32_t>(length, 12);
	uint64_t head = Load<uint32_t>(start) & Load<uint32_t>(keep);
	uint64_t tail = Load<uint64_t>(start + 4) & Load<uint64_t>(keep + 4), pointed = -uint64_t(length > 12);
	uint64_t words[] = {length | head << 32, (tail & ~pointed) | (CastPointerToValue(start) & pointed)};
	return Load<string_t>(const_data_ptr_cast(words));
}

void ReadStrings(const Rows &rows, Vector &vector) {
	auto offsets = rows.Offsets();
	auto text = static_cast<const_data_ptr_t>(rows.array.buffers[2]);
	auto strings = FlatVector::GetDataMutable<string_t>(vector);
	idx_t end = offsets[NumericCast<idx_t>(rows.array.length) - rows.offset];
	auto read = [=](idx_t i) {
		auto start = text + offsets[i];
		uint32_t length = offsets[i + 1] - offsets[i];
		strings[i] = offsets[i] + string_t::INLINE_LENGTH <= end ? StringAt(start, length)
		                                                         : string_t(const_char_ptr_cast(start), length);
	};
	if (rows.array.null_count > rows.array.length / 4) {
		ForEachBit(FlatVector::Validity(vector), rows.count, true, read);
	} else {
		for (idx_t i = 0, count = rows.count; i < count; i++) {
			read(i);
		}
	}
	vector.AddAuxiliaryData(make_uniq<ArrowAuxiliaryData>(rows.state.owned_data));
}

void ReadMembers(const Rows &rows, Vector &vector) {
	auto &members = StructVector::GetEntries(vector);
	for (idx_t i = 0; i < members.size(); i++) {
		auto &type = rows.type.GetTypeInfo<ArrowStructInfo>().GetChild(i);
		Convert({type, *rows.array.children[i], rows.state.GetChild(i), rows.Start(), rows.count}, members[i],
		        &FlatVector::ValidityMutable(vector));
	}
}

void ReadLists(const Rows &rows, Vector &vector) {
	auto offsets = rows.Offsets();
	auto lists = FlatVector::GetDataMutable<list_entry_t>(vector);
	idx_t first = offsets[0], elements = offsets[rows.count] - first;
	for (idx_t i = 0, count = rows.count; i < count; i++) {
		lists[i] = list_entry_t(offsets[i] - first, offsets[i + 1] - offsets[i]);
	}
	ListVector::Reserve(vector, elements);
	ListVector::SetListSize(vector, elements);
	auto &type = rows.type.GetTypeInfo<ArrowListInfo>().GetChild();
	Convert({type, *rows.array.children[0], rows.state.GetChild(0), first, elements},
	        ListVector::GetChildMutable(vector), nullptr);
}

// It may reorder the hashes.
bool HasTwice(hash_t *hashes, idx_t count) {
	if (count > 32) {
		std::sort(hashes, hashes + count);
		return std::adjacent_find(hashes, hashes + count) != hashes + count;
	}
	bool found = false;
	for (idx_t i = 1; i < count; i++) {
		for (idx_t j = 0; j < i; j++) {
			found |= hashes[i] == hashes[j];
		}
	}
	return found;
}

// Most keys are short strings, whose two words do as a hash and take a tenth off a scan of maps.
void HashKeys(const Vector &keys, Vector &hashed, idx_t count) {
	if (keys.GetType().InternalType() != PhysicalType::VARCHAR) {
		return VectorOperations::Hash(keys, hashed, count);
	}
	auto strings = FlatVector::GetData<string_t>(keys);
	auto hashes = FlatVector::GetDataMutable<hash_t>(hashed);
	for (idx_t i = 0; i < count; i++) {
		auto words = const_data_ptr_cast(strings + i);
		hashes[i] = strings[i].IsInlined() ? Load<uint64_t>(words) * 0x9e3779b97f4a7c15 + Load<uint64_t>(words + 8)
		                                   : Hash(strings[i]);
	}
}

// The keys themselves are compared only if some map has two of one hash.
void CheckKeys(Vector &maps, idx_t count) {
	auto entries = ListVector::GetListSize(maps);
	if (entries == 0) {
		return;
	}
	auto &keys = MapVector::GetKeys(maps);
	bool doubtful = !FlatVector::Validity(keys).CheckAllValid(entries);
	if (!doubtful) {
		Vector hashed(LogicalType::HASH, entries);
		HashKeys(keys, hashed, entries);
		auto hashes = FlatVector::GetDataMutable<hash_t>(hashed);
		auto lists = FlatVector::GetData<list_entry_t>(maps);
		for (idx_t i = 0; i < count; i++) {
			doubtful |= HasTwice(hashes + lists[i].offset, lists[i].length);
		}
	}
	if (auto reason = doubtful ? MapVector::CheckMapValidity(maps, count) : MapInvalidReason::VALID;
	    reason != MapInvalidReason::VALID) {
		throw InvalidInputException("A MAP has %s, which DuckDB cannot hold",
		                            reason == MapInvalidReason::NULL_KEY ? "a NULL key" : "the same key twice");
	}
}

void Convert(const Rows &rows, Vector &vector, ValidityMask *parent) {
	FlatVector::SetSize(vector, rows.count);
	if (rows.count == 0) {
		return;
	}
	ReadValidity(rows.array, rows.offset, rows.count, FlatVector::ValidityMutable(vector));
	InheritNulls(parent, rows.count, FlatVector::ValidityMutable(vector));
	switch (rows.type.HasExtension() ? LogicalTypeId::INVALID : vector.GetType().id()) {
	case LogicalTypeId::VARCHAR:
	case LogicalTypeId::BLOB:
		return ReadStrings(rows, vector);
	case LogicalTypeId::GEOMETRY:
		ReadStrings(rows, vector);
		return NormalizeShapes(vector, rows.count);
	case LogicalTypeId::STRUCT:
		return ReadMembers(rows, vector);
	case LogicalTypeId::LIST:
		return ReadLists(rows, vector);
	case LogicalTypeId::MAP:
		ReadLists(rows, vector);
		return CheckKeys(vector, rows.count);
	default:
		ArrowToDuckDBConversion::ColumnArrowToDuckDB(vector, rows.array, rows.offset, rows.state, rows.count, rows.type,
		                                             -1, parent);
		FlatVector::SetSize(vector, rows.count);
	}
}

} // namespace

void ReadValidity(const ArrowArray &array, idx_t offset, idx_t count, ValidityMask &mask) {
	if (array.null_count == 0 || count == 0) {
		return;
	}
	mask.EnsureWritable();
	auto start = NumericCast<idx_t>(array.offset) + offset;
	auto from = static_cast<const uint8_t *>(array.buffers[0]) + start / 8;
	auto to = reinterpret_cast<uint8_t *>(mask.GetData());
	idx_t shift = start % 8, bytes = (shift + count + 7) / 8, i = 0;
	for (; i + 8 < bytes; i += 8) {
		Store<uint64_t>(Load<uint64_t>(from + i) >> shift | uint64_t(from[i + 8]) << 1 << (63 - shift), to + i);
	}
	for (; i < (count + 7) / 8; i++) {
		to[i] = uint8_t((from[i] | (i + 1 < bytes ? from[i + 1] << 8 : 0)) >> shift);
	}
}

void ToVector(const ArrowType &type, ArrowArray &array, ArrowArrayScanState &state, idx_t offset, idx_t count,
              Vector &vector) {
	Convert({type, array, state, offset, count}, vector, nullptr);
}

} // namespace duckdb::paimon
