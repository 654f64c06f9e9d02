package stored

import (
	"encoding/binary"
	"errors"
	"math"

	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/paimon/rowset"
)

// Subset is those of the eligible rows that one of a search's queries may return.
type Subset struct {
	// Only, unless nil, has all of them. Queries often share it.
	Only   *Numbers
	Except rowset.Set
}

// Numbers is a set of eligible rows as the host encodes it, in extension/search/row_set.cpp: ranges in any order, which may
// overlap. A range is a signed varint, its start less the end of the range before, and an unsigned one, its length.
type Numbers string

var errNumbers = errors.New("the shell sent a malformed set of rows")

// Decode returns the set.
func (n Numbers) Decode() (rowset.Set, error) {
	var ranges []rowset.Range
	var end int64
	for data := []byte(n); len(data) > 0; {
		gap, size := binary.Varint(data)
		start := end + gap // an overflow makes it negative
		if size <= 0 || start < 0 {
			return nil, errNumbers
		}
		length, more := binary.Uvarint(data[size:])
		if more <= 0 || length > uint64(math.MaxInt64-start) {
			return nil, errNumbers
		}
		end, data = start+int64(length), data[size+more:]
		ranges = append(ranges, rowset.Range{Start: start, End: end})
	}
	return posting.Normalize(ranges), nil
}
