// Package rowsort sorts whole rows by a key of bytes, within a memory budget.
//
// Each goroutine fills a Buffer, which becomes a sorted run of small blocks. Blocks stay in memory as far as the budget
// goes, and the rest go to one temporary file. The result is read in parts, ranges of keys that threads can share.
package rowsort

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/merge/sortkey"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

const (
	// More memory than this makes a sort hardly faster.
	mostMemory     = 256 << 20
	mostBlockBytes = 512 << 10
)

// Sorter is one sort. Goroutines may fill its buffers at once, and then read its parts at once.
type Sorter struct {
	env                     *query.Env
	schema                  *arrow.Schema // the last column is the key
	bufferBytes, blockBytes int
	fanIn                   int
	store                   store

	mu    sync.Mutex
	runs  []run
	total int
}

type run []*block

// New returns an empty sorter, which the caller closes.
func New(env *query.Env, room fileio.Room, fields []types.Field) *Sorter {
	memory := int(min(room.Memory, mostMemory))
	// Half keeps blocks. The other is for buffers and their sorted copies, and later for the blocks that are being merged.
	share := memory / 2 / env.Threads
	s := &Sorter{
		env: env, schema: arrow.NewSchema(append(types.ArrowFields(fields), arrow.Field{Type: arrow.BinaryTypes.Binary}), nil),
		bufferBytes: share / 2, blockBytes: min(max(share/64, 16<<10), mostBlockBytes),
	}
	s.fanIn, s.store = max(share/s.blockBytes, 2), store{mem: env.Mem, schema: s.schema, room: room, spare: memory / 2}
	return s
}

// Rows returns how many have been flushed.
func (s *Sorter) Rows() int { return s.total }

// Close frees the memory and the file. It may be repeated.
func (s *Sorter) Close() { s.store.close() }

// Keys returns the last column of a batch that a part gave.
func Keys(b column.Batch) *array.Binary { return b.Columns[len(b.Columns)-1].(*array.Binary) }

// Buffer takes rows from one goroutine. The caller must Free it.
type Buffer struct {
	*Sorter
	batches     []column.Batch
	rows, bytes int
	scratch     []byte
}

// NewBuffer returns an empty buffer.
func (s *Sorter) NewBuffer() *Buffer { return &Buffer{Sorter: s} }

// Add copies some rows. Those with equal keys come out in any order.
func (b *Buffer) Add(rows column.Batch, key sortkey.Encoder) error {
	const entryBytes = 24
	b.batches = append(b.batches, column.Batch{Rows: rows.Rows})
	own := &b.batches[len(b.batches)-1]
	for i, values := range rows.Columns {
		own.Columns = append(own.Columns, column.Copy(b.env.Mem, b.schema.Field(i).Type, values))
	}
	ends := make([]int, rows.Rows+1)
	b.scratch = b.scratch[:0]
	for row := range rows.Rows {
		b.scratch = key(b.scratch, row)
		ends[row+1] = len(b.scratch)
	}
	present := column.Fill(b.env.Mem, arrow.PrimitiveTypes.Int8, rows.Rows, nil, func([]int8) {})
	defer present.Release()
	own.Columns = append(own.Columns, column.FillBytes(b.env.Mem, arrow.BinaryTypes.Binary, present, func(dst []byte, row int) []byte {
		return append(dst, b.scratch[ends[row]:ends[row+1]]...)
	}))
	if b.rows, b.bytes = b.rows+rows.Rows, b.bytes+sizeOf(*own); b.bytes+entryBytes*b.rows >= b.bufferBytes {
		return b.Flush()
	}
	return nil
}

func sizeOf(b column.Batch) (bytes int) {
	for _, values := range b.Columns {
		bytes += column.FlatSize(values)
	}
	return bytes
}

// entry has the start of a key, which decides most comparisons.
type entry struct {
	high, low uint64
	column.Ref
}

// Flush turns the rows into a run.
func (b *Buffer) Flush() error {
	defer b.Free()
	if b.rows == 0 {
		return nil
	}
	entries, keys := make([]entry, 0, b.rows), make([]*array.Binary, len(b.batches))
	for i, batch := range b.batches {
		keys[i] = Keys(batch)
		for row := range batch.Rows {
			var start [16]byte
			copy(start[:], keys[i].Value(row))
			entries = append(entries, entry{
				binary.BigEndian.Uint64(start[:]), binary.BigEndian.Uint64(start[8:]), column.Ref{Source: int32(i), Row: int32(row)},
			})
		}
	}
	slices.SortFunc(entries, func(x, y entry) int {
		if x.high != y.high {
			return cmp.Compare(x.high, y.high)
		} else if x.low != y.low {
			return cmp.Compare(x.low, y.low)
		}
		return bytes.Compare(keys[x.Source].Value(int(x.Row)), keys[y.Source].Value(int(y.Row)))
	})
	var sorted run
	var refs []column.Ref
	for part := range slices.Chunk(entries, min(max(b.blockBytes/(b.bytes/b.rows+1), 1), column.BatchRows)) {
		refs = refs[:0]
		for _, e := range part {
			refs = append(refs, e.Ref)
		}
		rows := b.gather(b.batches, refs)
		var err error
		sorted, err = b.extend(sorted, rows)
		if rows.Release(); err != nil {
			return err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.runs, b.total = append(b.runs, sorted), b.total+b.rows
	return nil
}

// extend adds borrowed rows to a run. Where wide rows sort together, they are cut into further blocks.
func (s *Sorter) extend(r run, rows column.Batch) (run, error) {
	if rows.Rows == 1 || sizeOf(rows) <= s.blockBytes+s.blockBytes/2 {
		b, err := s.store.put(rows.Slice(0, rows.Rows))
		return append(r, b), err
	}
	front, back := rows.Slice(0, rows.Rows/2), rows.Slice(rows.Rows/2, rows.Rows)
	defer front.Release()
	defer back.Release()
	r, err := s.extend(r, front)
	if err != nil {
		return r, err
	}
	return s.extend(r, back)
}

// Free drops the rows that were not flushed.
func (b *Buffer) Free() {
	for _, batch := range b.batches {
		batch.Release()
	}
	b.batches, b.rows, b.bytes = nil, 0, 0
}

func (s *Sorter) gather(batches []column.Batch, refs []column.Ref) column.Batch {
	out, sources := column.Batch{Rows: len(refs)}, make([]arrow.Array, len(batches))
	for c, field := range s.schema.Fields() {
		for i, batch := range batches {
			if sources[i] = nil; batch.Rows > 0 {
				sources[i] = batch.Columns[c]
			}
		}
		out.Columns = append(out.Columns, column.Gather(s.env.Mem, field.Type, sources, refs))
	}
	return out
}
