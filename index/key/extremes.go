package key

import (
	"bytes"
	"encoding/binary"
)

// Extremes notes the first and the last of a file's keys as they are written. The zero Extremes has seen none.
type Extremes struct {
	first, last []byte
	count       int64
}

// Add notes the next key.
func (e *Extremes) Add(key []byte) {
	if e.count++; e.count == 1 {
		e.first = bytes.Clone(key)
	}
	e.last = append(e.last[:0], key...)
}

// Count returns the number of keys.
func (e *Extremes) Count() int64 { return e.count }

// Last returns the latest key, which is valid until the next Add.
func (e *Extremes) Last() []byte { return e.last }

// Meta returns the _INDEX_META that DecodeMeta reads.
func (e *Extremes) Meta(hasNulls bool) (meta []byte) {
	for _, key := range [][]byte{e.first, e.last} {
		meta = append(binary.LittleEndian.AppendUint32(meta, uint32(len(key))), key...)
	}
	const version, neitherKey = 1, 3
	var nulls, flags byte
	if hasNulls {
		nulls = 1
	}
	if e.count == 0 {
		flags = neitherKey
	}
	return append(meta, nulls, version, flags)
}
