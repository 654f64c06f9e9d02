// Turns some rows of an Arrow array into a vector.
#pragma once

#include "duckdb/function/table/arrow.hpp"

namespace duckdb::paimon {

// Fills a flat vector that has no NULLs yet. It may point into the array, and then shares state.owned_data.
// The array is one of the core's: its offsets have 32 bits, and it holds no dictionary.
void ToVector(const ArrowType &type, ArrowArray &array, ArrowArrayScanState &state, idx_t offset, idx_t count,
              Vector &vector);

// Copies some rows' NULLs into a mask that has none yet.
void ReadValidity(const ArrowArray &array, idx_t offset, idx_t count, ValidityMask &mask);

// Visits the rows that are valid, or those that are not, without a branch on each, which random NULLs would mispredict.
template <class Visit> void ForEachBit(const ValidityMask &mask, idx_t count, bool valid, Visit visit) {
	for (idx_t first = 0; first < count; first += 64) {
		auto word = mask.GetValidityEntry(first / 64);
		word = (valid ? word : ~word) & ~uint64_t(0) >> (64 - MinValue<idx_t>(count - first, 64));
		for (; word != 0; word &= word - 1) {
			visit(first + __builtin_ctzll(word));
		}
	}
}

} // namespace duckdb::paimon
