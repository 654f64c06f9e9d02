package indextest

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/paimon/types"
)

var le, be = binary.LittleEndian, binary.BigEndian

// Entry is a key and its rows.
type Entry struct {
	Key  []types.Value
	Rows []int64
	// Posting, unless nil, is stored in place of the rows.
	Posting []byte
}

// Content is what an index file is to hold.
type Content struct {
	Codec    key.Codec
	Entries  []Entry // ascending
	Nulls    []int64
	PerBlock int
}

// Index returns the content that lists each row under its keys.
func Index(codec key.Codec, rows int64, keysOf func(row int64) [][]types.Value) Content {
	c := Content{Codec: codec, PerBlock: 3}
	var all []Entry
	for row := range rows {
		for _, tuple := range keysOf(row) {
			if len(tuple) == 1 && tuple[0].IsNull() {
				c.Nulls = append(c.Nulls, row)
			} else {
				all = append(all, Entry{Key: tuple, Rows: []int64{row}})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Entry) int { return slices.CompareFunc(a.Key, b.Key, types.CompareTotal) })
	for _, e := range all {
		if last := len(c.Entries) - 1; last >= 0 && slices.Equal(c.Entries[last].Key, e.Key) {
			c.Entries[last].Rows = append(c.Entries[last].Rows, e.Rows...)
		} else {
			c.Entries = append(c.Entries, e)
		}
	}
	return c
}

// Rows returns the number of ids in the content.
func (c Content) Rows() int64 {
	n := len(c.Nulls)
	for _, e := range c.Entries {
		n += len(e.Rows)
	}
	return int64(n)
}

func (c Content) key(e Entry) []byte {
	raw, _ := c.Codec.Append(nil, e.Key)
	return raw
}

// Meta returns the _INDEX_META.
func (c Content) Meta() (meta []byte) {
	ends, flags := make([][]byte, 2), byte(3)
	if n := len(c.Entries); n > 0 {
		ends, flags = [][]byte{c.key(c.Entries[0]), c.key(c.Entries[n-1])}, 0
	}
	for _, raw := range ends {
		meta = append(le.AppendUint32(meta, uint32(len(raw))), raw...)
	}
	return append(meta, byte(min(len(c.Nulls), 1)), 1, flags)
}

// BTree returns a BTree file of version 1, without a bloom filter.
func (c Content) BTree() (file []byte) {
	var index [][]byte
	for entries := range slices.Chunk(c.Entries, c.PerBlock) {
		var encoded [][]byte
		for _, e := range entries {
			posting := e.Posting
			if posting == nil {
				posting = varints(append([]int64{int64(len(e.Rows))}, e.Rows...)...)
			}
			encoded = append(encoded, append(sized(c.key(e)), sized(posting)...))
		}
		body := btreeBlock(encoded)
		handle := varints(int64(len(file)), int64(len(body)))
		file, index = appendBlock(file, body), append(index, append(sized(c.key(entries[len(entries)-1])), sized(handle)...))
	}
	nulls := make([]byte, 12)
	if c.Nulls != nil {
		bitmap := roaring(c.Nulls)
		nulls = le.AppendUint32(le.AppendUint64(nil, uint64(len(file))), uint32(len(bitmap)))
		file = le.AppendUint32(append(file, bitmap...), crc32.ChecksumIEEE(bitmap))
	}
	body := btreeBlock(index)
	footer := le.AppendUint32(le.AppendUint64(make([]byte, 20), uint64(len(file))), uint32(len(body)))
	return slices.Concat(appendBlock(file, body), footer, nulls, []byte("\x01\x00\x00\x00ITBP"))
}

func btreeBlock(entries [][]byte) (body []byte) {
	var starts []byte
	for _, entry := range entries {
		starts, body = le.AppendUint32(starts, uint32(len(body))), append(body, entry...)
	}
	return append(le.AppendUint32(append(body, starts...), uint32(len(entries))), 1)
}

// Bitmap returns a bitmap or multivalue file.
func (c Content) Bitmap() (file []byte) {
	var index, footer []byte
	var others []int64
	for entries := range slices.Chunk(c.Entries, c.PerBlock) {
		body := varints(int64(len(entries)))
		for _, e := range entries {
			bitmap := e.Posting
			if bitmap == nil {
				bitmap = roaring(e.Rows)
			}
			body = slices.Concat(body, sized(c.key(e)), varints(int64(len(file)), int64(len(bitmap))))
			file, others = append(file, bitmap...), append(others, e.Rows...)
		}
		index = slices.Concat(index, sized(c.key(entries[0])), varints(int64(len(file)), int64(len(body))))
		file = appendBlock(file, body)
	}
	index = append(varints(int64((len(c.Entries)+c.PerBlock-1)/c.PerBlock)), index...)
	for _, bitmap := range [][]byte{roaring(c.Nulls), roaring(others)} {
		footer, file = be.AppendUint32(be.AppendUint64(footer, uint64(len(file))), uint32(len(bitmap))), append(file, bitmap...)
	}
	footer = be.AppendUint32(be.AppendUint64(footer, uint64(len(file))), uint32(len(index)))
	return slices.Concat(appendBlock(file, index), be.AppendUint32(footer, uint32(len(c.Entries))), []byte("\x00\x00\x00\x01BGIX"))
}

func appendBlock(file, body []byte) []byte {
	start := len(file)
	file = append(append(file, body...), 0)
	return le.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}

func varints(numbers ...int64) (out []byte) {
	for _, n := range numbers {
		out = binary.AppendUvarint(out, uint64(n))
	}
	return out
}

func sized(data []byte) []byte { return append(varints(int64(len(data))), data...) }

func roaring(rows []int64) []byte {
	bitmap := roaring64.New()
	for _, row := range rows {
		bitmap.Add(uint64(row))
	}
	bitmap.RunOptimize()
	data, err := bitmap.ToBytes()
	if err != nil {
		panic(err)
	}
	return data
}

// SourceMeta returns the _SOURCE_META of a primary-key payload over files with ASCII names.
func SourceMeta(level int, names []string, rows []int64) []byte {
	meta := be.AppendUint32(be.AppendUint32([]byte{0, 0, 0, 1}, uint32(level)), uint32(len(names)))
	for i, name := range names {
		meta = be.AppendUint64(append(be.AppendUint16(meta, uint16(len(name))), name...), uint64(rows[i]))
	}
	return meta
}

// BuiltAt returns the _SOURCE_META of a data-evolution index of a snapshot.
func BuiltAt(snapshot int64) []byte {
	return be.AppendUint64([]byte("DEIX\x00\x00\x00\x01"), uint64(snapshot))
}
