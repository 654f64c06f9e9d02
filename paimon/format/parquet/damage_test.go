package parquet

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/parquet-go/parquet-go/format"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

func TestDamageIsNamed(t *testing.T) {
	write := func(l layout) []byte {
		l.pageEntries = pagesOf(2)
		return writeColumn(l, leafNode("c", pq.Optional, pq.ByteArray), []byte("one"), []byte("two"), nil, []byte("four"))
	}
	chunk := func(edit func(*pq.ColumnChunk)) []byte {
		return write(layout{edit: func(m *pq.FileMetaData) { edit(&m.RowGroups[0].Columns[0]) }})
	}
	page := func(edit func(*pq.PageHeader)) []byte { return write(layout{codec: pq.Snappy, editPage: edit}) }
	good, deep := write(layout{}), leafNode("c", pq.Optional, pq.Int32)
	for range 200 {
		deep = groupNode("c", pq.Required, deep)
	}
	for want, c := range map[string]struct {
		data []byte
		kind error
	}{
		"too few":               {nil, fault.ErrCorrupt},
		"does not end as":       {good[:len(good)-1], fault.ErrCorrupt},
		"longer than the file":  {good[len(good)-20:], fault.ErrCorrupt},
		"it is encrypted":       {bytes.ReplaceAll(good, []byte(magic), []byte(encryptedMagic)), fault.ErrUnsupported},
		"checksum is wrong":     {bytes.Replace(good, []byte("two"), []byte("tw0"), 1), fault.ErrCorrupt},
		"nested more than":      {writeColumn(layout{}, deep), fault.ErrUnsupported},
		"its row groups have 4": {write(layout{edit: func(m *pq.FileMetaData) { m.NumRows++ }}), fault.ErrCorrupt},
		"ends before its last":  {write(layout{edit: func(m *pq.FileMetaData) { m.NumRows, m.RowGroups[0].NumRows = 5, 5 }}), fault.ErrCorrupt},
		"outside the file":      {chunk(func(c *pq.ColumnChunk) { c.MetaData.TotalCompressedSize = 1 << 40 }), fault.ErrCorrupt},
		"codec number 99":       {chunk(func(c *pq.ColumnChunk) { c.MetaData.Codec = 99 }), fault.ErrUnsupported},
		"in another file":       {chunk(func(c *pq.ColumnChunk) { c.FilePath = "other" }), fault.ErrUnsupported},
		"encoding number 77":    {page(func(h *pq.PageHeader) { h.DataPageHeader.V.Encoding = 77 }), fault.ErrUnsupported},
		"dictionary is missing": {page(func(h *pq.PageHeader) { h.DataPageHeader.V.Encoding = pq.RLEDictionary }), fault.ErrCorrupt},
		"more values than":      {page(func(h *pq.PageHeader) { h.DataPageHeader.V.NumValues = 1 << 30 }), fault.ErrCorrupt},
		"another size":          {page(func(h *pq.PageHeader) { h.UncompressedPageSize++ }), fault.ErrCorrupt},
		"1000000000":            {page(func(h *pq.PageHeader) { h.UncompressedPageSize = 1e9 }), fault.ErrCorrupt},
	} {
		_, err := readBytes(t, paimontest.Env(t), c.data, fieldsOf("c STRING"), rowset.Everything())
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), testPath) {
			t.Errorf("got %v; want %v: %s", err, c.kind, want)
		}
	}
	if _, err := Open(t.Context(), paimontest.Env(t), fileio.InMemory(testPath, good), format.Options{Rows: 5}); !errors.Is(err, fault.ErrCorrupt) {
		t.Errorf("a file with fewer rows than its manifest says: got %v", err)
	}
}

// stingyAllocator refuses the allocation of a given number, and any that is huge.
type stingyAllocator struct {
	memory.Allocator
	left atomic.Int64
}

func (a *stingyAllocator) Allocate(size int) []byte {
	if a.left.Add(-1) == 0 || size > 8<<20 {
		panic(fault.ErrMemory)
	}
	return a.Allocator.Allocate(size)
}

// exercise does all that can be done with a file, and checks what comes out unless there is an error.
func exercise(t *testing.T, env *query.Env, source fileio.File, fields []types.Field) (err error) {
	defer fault.Recover(&err)
	f, err := Open(t.Context(), env, source, anyRows)
	if err != nil {
		return err
	}
	_, cutErr := f.Cut(t.Context(), f.Rows()/2)
	errs := []error{cutErr}
	for _, field := range fields {
		_, err := f.Prune(t.Context(), fields, predicate.Leaf(predicate.IsNull, field.ID), rowset.Everything())
		errs = append(errs, err)
	}
	for _, rows := range []rowset.Set{rowset.Span(0, min(f.Rows(), 20_000)), rowset.Of(f.Rows()/2).Clip(0, f.Rows())} {
		left := rows.Count()
		err := eachBatch(t, f, fields, rows, func(b column.Batch) {
			left -= int64(b.Rows)
			for _, values := range b.Columns {
				if err := array.ValidateFull(values); err != nil {
					t.Error(err)
				}
			}
		})
		if errs = append(errs, err); err == nil && left != 0 {
			t.Errorf("%d rows are missing", left)
		}
	}
	return errors.Join(errs...)
}

func checkDamaged(t *testing.T, data []byte, fields []types.Field) {
	env := paimontest.Env(t)
	env.Mem = &stingyAllocator{Allocator: env.Mem}
	err := exercise(t, env, fileio.InMemory(testPath, data), fields)
	named := (errors.Is(err, fault.ErrCorrupt) || errors.Is(err, fault.ErrUnsupported)) && strings.Contains(err.Error(), testPath)
	if errors.Is(err, fault.ErrInternal) || err != nil && !named && !errors.Is(err, fault.ErrMemory) {
		t.Fatal(err)
	}
}

type sample struct {
	data   []byte
	fields []types.Field
}

// samples are small files. The random ones have no checksums, so that damage reaches the decoders.
func samples() (all []sample) {
	for _, name := range []string{"types-nested-parquet", "types-scalar-parquet", "variant-shredded"} {
		fields, files := fixture(name)
		all = append(all, sample{files[0], fields})
	}
	for seed := range uint64(30) {
		data, fields, _ := randomFile(seed, 30, func(h *pq.PageHeader) { h.CRC = 0 })
		all = append(all, sample{data, fields})
	}
	return all
}

func TestFlippedBitsGiveRowsOrAnError(t *testing.T) {
	for _, s := range samples() {
		for at := 0; at < len(s.data); at += 1 + len(s.data)/20 {
			data := slices.Clone(s.data)
			data[at] ^= 1 << (at % 8)
			checkDamaged(t, data, s.fields)
		}
	}
}

func FuzzRead(f *testing.F) {
	all := samples()
	for i, s := range all {
		f.Add(uint8(i), s.data)
	}
	f.Fuzz(func(t *testing.T, i uint8, data []byte) { checkDamaged(t, data, all[int(i)%len(all)].fields) })
}

func TestARefusedAllocationLeaksNothing(t *testing.T) {
	for _, s := range samples()[:5] {
		for n, err := int64(1), fault.ErrMemory; err != nil; n += 1 + n/20 {
			env := paimontest.Env(t)
			mem := &stingyAllocator{Allocator: env.Mem}
			mem.left.Store(n)
			env.Mem = mem
			if err = exercise(t, env, fileio.InMemory(testPath, s.data), s.fields); err != nil && !errors.Is(err, fault.ErrMemory) {
				t.Fatal(err)
			}
		}
	}
}

// failingFile fails the read of a given number.
type failingFile struct {
	fileio.File
	left atomic.Int64
}

func (f *failingFile) ReadAt(buf []byte, offset int64) (int, error) {
	if f.left.Add(-1) == 0 {
		return 0, fault.ErrIO
	}
	return f.File.ReadAt(buf, offset)
}

func TestAFailedReadIsReported(t *testing.T) {
	fields, files := fixture("nested-across-pages")
	for n, done := int64(1), false; !done; n++ {
		source := &failingFile{File: fileio.InMemory(testPath, files[0])}
		source.left.Store(n)
		err := exercise(t, paimontest.Env(t), source, fields)
		if done = source.left.Load() > 0; done && err != nil || !done && !errors.Is(err, fault.ErrIO) {
			t.Fatalf("failing read %d: got %v", n, err)
		}
	}
}
