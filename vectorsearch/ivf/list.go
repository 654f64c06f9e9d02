package ivf

import (
	"encoding/binary"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/vectorsearch/ann"
)

// layout is where the parts of a list lie. An empty list has no bytes.
//
//	first id     i64
//	id bytes     i32
//	code bytes   i32, in ivf-rq only
//	ids          ascending, each a varint of its difference from the one before; the first is 0
//	data         count x rowBytes; in ivf-sq this comes first
type layout struct {
	rowBytes int64
	// countedBytes is the part of rowBytes that the field "code bytes" counts, or 0 if there is no such field.
	countedBytes int64
	dataFirst    bool
}

func (y layout) prefixSize() int64 {
	if y.countedBytes > 0 {
		return 16
	}
	return 12
}

func (y layout) idsSize(e entry) int64 { return y.prefixSize() + e.idBytes }
func (y layout) size(e entry) int64    { return y.idsSize(e) + e.count*y.rowBytes }

// room is size, and the padding in front that puts the data at the start of a cache line.
func (y layout) room(e entry) int64 {
	const cacheLine = 64
	if y.dataFirst {
		return y.size(e)
	}
	return -y.idsSize(e)&(cacheLine-1) + y.size(e)
}

// list is a decoded list. Its coding says what codes and floats hold.
type list struct {
	ids    []uint32
	last   uint32 // of ids, most of which a search never looks at
	codes  []byte
	floats []float32
	sketch sketch // of long ivf-sq codes
}

func (l *list) bytes() int64 {
	return int64(4*len(l.ids) + len(l.codes) + 4*len(l.floats) + l.sketch.bytes())
}

// readList reads list number n with one request, into a buffer of its room, which it may keep.
func (ix *Index) readList(f fileio.File, n int, buffer []byte) (*list, error) {
	e, y := ix.directory[n], ix.coding.layout()
	size, idsSize := y.size(e), y.idsSize(e)
	whole := buffer[y.room(e)-size:][:size]
	ids, data := whole[:idsSize], whole[idsSize:]
	if y.dataFirst {
		data, ids = whole[:size-idsSize], whole[size-idsSize:]
	}
	err := fileio.ReadInto(f, whole, e.offset)
	if err != nil {
		return nil, err
	}
	l := &list{}
	if l.ids, err = y.decodeIDs(f.Path(), e, ids); err != nil {
		return nil, err
	}
	l.last = l.ids[len(l.ids)-1]
	return l, ix.coding.decode(f.Path(), n, data, l)
}

func (y layout) decodeIDs(path string, e entry, data ann.Header) ([]uint32, error) {
	id := uint64(data.I64(0))
	ok := data.U32(8) == e.idBytes && (y.countedBytes == 0 || data.U32(12) == e.count*y.countedBytes)
	data = data[y.prefixSize():]
	ids := make([]uint32, e.count)
	for i := 0; ok && i < len(ids); i++ {
		delta, size := binary.Uvarint(data)
		ok = size > 0 && (delta == 0) == (i == 0) && id < ann.MaxOrdinals && delta < ann.MaxOrdinals-id
		id, data = id+delta, data[max(size, 0):]
		ids[i] = uint32(id)
	}
	if !ok || len(data) != 0 {
		return nil, fault.Corrupt(path, "the ids of the list at offset %d are malformed", e.offset)
	}
	return ids, nil
}
