package rowsort

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

// block is some sorted rows, in memory or else in the file.
type block struct {
	first, last    string // keys
	bytes          int
	rows           column.Batch
	offset, length int64
}

// store keeps blocks. Goroutines may share it.
type store struct {
	mem    memory.Allocator
	schema *arrow.Schema
	room   fileio.Room

	mu    sync.Mutex
	spare int // bytes of memory
	kept  []*block
	file  *os.File
	end   int64
}

var encodings = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// put takes over some rows.
func (s *store) put(rows column.Batch) (*block, error) {
	keys := Keys(rows)
	b := &block{first: string(keys.Value(0)), last: string(keys.Value(rows.Rows - 1)), bytes: sizeOf(rows)}
	if s.keep(b, rows) {
		return b, nil
	}
	defer rows.Release()
	record, encoded := array.NewRecordBatch(s.schema, rows.Columns, int64(rows.Rows)), encodings.Get().(*bytes.Buffer)
	defer record.Release()
	defer encodings.Put(encoded)
	encoded.Reset()
	w := ipc.NewWriter(encoded, ipc.WithSchema(s.schema))
	err := errors.Join(w.Write(record), w.Close())
	if b.length = int64(encoded.Len()); err == nil {
		err = s.reserve(b)
	}
	if err == nil {
		_, err = s.file.WriteAt(encoded.Bytes(), b.offset)
	}
	return b, blame(err)
}

func blame(err error) error {
	if err == nil || fault.Fatal(err) || errors.Is(err, fault.ErrMemory) {
		return err
	}
	return fault.Mark(fault.ErrIO, fmt.Errorf("cannot sort the rows in temp_directory: %w", err))
}

// keep holds all if nothing may be spilled, and leaves the limit to the allocator.
func (s *store) keep(b *block, rows column.Batch) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b.bytes > s.spare && s.room.Scratch != nil {
		s.spare = 0 // or a small block could keep alive the large one that it was cut from
		return false
	}
	b.rows, s.spare, s.kept = rows, s.spare-b.bytes, append(s.kept, b)
	return true
}

func (s *store) reserve(b *block) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b.offset, s.end = s.end, s.end+b.length; s.end > s.room.Disk {
		return fault.Mark(fault.ErrMemory, errors.New("sorting the rows needs more than max_temp_directory_size"))
	}
	if s.file == nil {
		s.file, err = s.room.Scratch()
	}
	return err
}

// get returns rows that the caller releases.
func (s *store) get(b *block) (column.Batch, error) {
	if b.rows.Rows > 0 {
		return b.rows.Slice(0, b.rows.Rows), nil
	}
	mem := &watched{Allocator: s.mem}
	r, err := ipc.NewReader(io.NewSectionReader(s.file, b.offset, b.length), ipc.WithAllocator(mem))
	if err != nil {
		return column.Batch{}, blame(cmp.Or(mem.refusal, err))
	}
	defer r.Release()
	if !r.Next() {
		return column.Batch{}, blame(cmp.Or(mem.refusal, r.Err(), io.ErrUnexpectedEOF))
	}
	rows := int(r.RecordBatch().NumRows())
	return column.Batch{Rows: rows, Columns: r.RecordBatch().Columns()}.Slice(0, rows), nil
}

// watched notes why an allocator panics, since package ipc keeps only the text.
type watched struct {
	memory.Allocator
	refusal error
}

func (w *watched) Allocate(size int) []byte {
	defer w.note()
	return w.Allocator.Allocate(size)
}

func (w *watched) Reallocate(size int, old []byte) []byte {
	defer w.note()
	return w.Allocator.Reallocate(size, old)
}

func (w *watched) note() {
	if reason := recover(); reason != nil {
		w.refusal, _ = reason.(error)
		panic(reason)
	}
}

func (s *store) close() {
	for _, b := range s.kept {
		b.rows.Release()
	}
	if s.kept = nil; s.file != nil {
		_ = s.file.Close() // it has no name, and nothing in it is wanted
	}
}
