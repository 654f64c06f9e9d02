package key

import (
	"encoding/binary"
	"errors"
	"slices"
	"sort"

	"duckdb-paimon-go/paimon/types"
)

// Meta is what the manifest says of a file's keys, so that the file can be pruned without being opened.
type Meta struct {
	First, Last []types.Value // nil if the file has no key
	HasNulls    bool          // of a single column, whose NULLs are kept apart from the keys
	// MaybeEmpty says that the file may have no key after all: old writers spell "none" and "the empty string" alike.
	MaybeEmpty bool
}

var errMeta = errors.New("its first and last key are malformed")

// DecodeMeta reads an _INDEX_META. Strings share its memory.
//
//	i32le length | first key | i32le length | last key | u8 has nulls
//	since Paimon 2.0: u8 version 1 | u8 flags: 1 no first key, 2 no last key
func (c Codec) DecodeMeta(data []byte) (m Meta, err error) {
	var keys [2][]byte
	for i := range keys {
		if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
			return Meta{}, errMeta
		}
		end := 4 + int(binary.LittleEndian.Uint32(data))
		keys[i], data = data[4:end], data[end:]
	}
	const neitherKey = 3
	short := len(data) == 1
	if !short && (len(data) != 3 || data[1] != 1 || data[2] != 0 && data[2] != neitherKey) {
		return Meta{}, errMeta
	}
	m.HasNulls = data[0] != 0
	m.MaybeEmpty = short && len(keys[0])+len(keys[1]) == 0
	if !short && data[2] == neitherKey || m.MaybeEmpty && (c.IsComposite() || !c.columns[0].kind.IsString()) {
		return m, nil
	}
	if m.First, err = c.Decode(nil, keys[0]); err != nil {
		return Meta{}, err
	}
	if m.Last, err = c.Decode(nil, keys[1]); err != nil {
		return Meta{}, err
	}
	if slices.CompareFunc(m.First, m.Last, types.CompareTotal) > 0 {
		return Meta{}, errMeta
	}
	return m, nil
}

// Select returns those of the intervals that may hold a key of the file, and whether they ask for NULLs that it keeps
// apart.
func (m Meta) Select(intervals []Interval) (keys []Interval, nulls bool) {
	nulls = m.HasNulls && len(intervals) > 0 && Compare(intervals[0].Low, After(types.Value{})) < 0
	if m.First == nil {
		return nil, nulls
	}
	first, last := Before(m.First...), After(m.Last...)
	keys = intervals[sort.Search(len(intervals), func(i int) bool { return Compare(intervals[i].High, first) > 0 }):]
	return keys[:sort.Search(len(keys), func(i int) bool { return Compare(keys[i].Low, last) >= 0 })], nulls
}
