package stored

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sort"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/bucket"
	"duckdb-paimon-go/vectorsearch/topk"
)

// fetchRows is the size of a fetched batch. It is small because winners tend to be wide.
const fetchRows = 2048

// Fetch streams fields of the hits' rows, in the hits' order.
func (s *Splits) Fetch(ctx context.Context, hits []topk.Hit, fields []types.Field) (column.Stream, error) {
	return s.fetch(ctx, hits, fields, func(types.Field) bool { return false })
}

// Fetch is Splits.Fetch, but does not read the vectors again if the hits have them.
func (v *Vectors) Fetch(ctx context.Context, hits []topk.Hit, fields []types.Field) (column.Stream, error) {
	atHand := !slices.ContainsFunc(hits, func(hit topk.Hit) bool { return len(hit.Vector) == 0 })
	return v.fetch(ctx, hits, fields, func(field types.Field) bool { return atHand && field.ID == v.field.ID })
}

func (s *Splits) fetch(ctx context.Context, hits []topk.Hit, fields []types.Field, isInHits func(types.Field) bool) (column.Stream, error) {
	out := &fetched{mem: s.Env.Mem, fields: fields, hits: hits, sources: make([]int, len(fields))}
	var wanted []types.Field
	for i, field := range fields {
		if isInHits(field) {
			out.sources[i] = fromHits
		} else {
			out.sources[i], wanted = len(wanted), append(wanted, field)
		}
	}
	if len(wanted) == 0 {
		return out, nil
	}
	kept, rest, err := s.popularPieces(ctx, hits, wanted)
	if err != nil {
		return nil, err
	}
	rows, err := bucket.RowsOf(ctx, rest)
	if err != nil {
		return nil, err
	}
	read, err := s.readPieces(ctx, wanted, rows, func(column.Batch) error { return nil })
	if err != nil {
		return nil, err
	}
	out.pieces, out.refs = read, make([]column.Ref, len(hits))
	for _, p := range kept {
		out.pieces = append(out.pieces, piece{p.file, p.positions, p.batch.Slice(0, p.batch.Rows)})
	}
	for i, hit := range hits {
		if i%fetchRows == 0 && query.Checkpoint(ctx) != nil {
			out.Close()
			return nil, query.Checkpoint(ctx)
		}
		ref, found := read.find(hit)
		if !found {
			ref, found = kept.find(hit)
			ref.Source += int32(len(read))
		}
		if out.refs[i] = ref; !found {
			out.Close()
			return nil, fault.Mark(fault.ErrInternal,
				fmt.Errorf("row %d of %s was found by a search but not read", hit.Row, s.List[hit.File].Files[0].Path))
		}
	}
	return out, nil
}

const fromHits = -1

// piece is a batch as it was read.
type piece struct {
	file      int32
	positions []int64
	batch     column.Batch
}

// pieces ascend by file and position, and do not overlap.
type pieces []piece

// readPieces reads fields of rows, for as long as admit accepts their batches.
func (s *Splits) readPieces(ctx context.Context, fields []types.Field, rows []bucket.Rows, admit func(column.Batch) error) (pieces, error) {
	var mu sync.Mutex
	var read pieces
	err := s.each(ctx, fields, nil, rows, func(file int32, batch column.Batch, positions []int64) error {
		p := piece{file, slices.Clone(positions), batch.Slice(0, batch.Rows)}
		mu.Lock()
		defer mu.Unlock()
		read = append(read, p)
		return admit(batch)
	})
	if err != nil {
		read.release()
		return nil, err
	}
	slices.SortFunc(read, func(a, b piece) int { return a.compare(b.file, b.positions[0]) })
	return read, nil
}

func (p piece) compare(file int32, row int64) int {
	return cmp.Or(cmp.Compare(p.file, file), cmp.Compare(p.positions[0], row))
}

func (ps pieces) find(hit topk.Hit) (_ column.Ref, found bool) {
	n, row := sort.Search(len(ps), func(n int) bool { return ps[n].compare(hit.File, hit.Row) > 0 })-1, 0
	if n >= 0 && ps[n].file == hit.File {
		row, found = slices.BinarySearch(ps[n].positions, hit.Row)
	}
	return column.Ref{Source: int32(n), Row: int32(row)}, found
}

func (ps pieces) release() {
	for _, p := range ps {
		p.batch.Release()
	}
}

// fetched puts the rows of pieces in the order of hits.
type fetched struct {
	mem     memory.Allocator
	fields  []types.Field
	sources []int // by field: a column of the pieces, or fromHits
	pieces  pieces
	hits    []topk.Hit   // those still to come
	refs    []column.Ref // where they are, unless nothing was read
}

func (f *fetched) Next(ctx context.Context) (column.Batch, error) {
	if err := query.Checkpoint(ctx); err != nil {
		return column.Batch{}, err
	} else if len(f.hits) == 0 {
		return column.Batch{}, io.EOF
	}
	n := min(len(f.hits), fetchRows)
	building := column.Batch{Rows: n, Columns: make([]arrow.Array, len(f.fields))}
	defer building.Release() // also when memory runs out
	arrays := make([]arrow.Array, len(f.pieces))
	for i, field := range f.fields {
		if f.sources[i] == fromHits {
			building.Columns[i] = vectorsOf(f.mem, field.Type, f.hits[:n])
			continue
		}
		for p := range arrays {
			arrays[p] = f.pieces[p].batch.Columns[f.sources[i]]
		}
		building.Columns[i] = column.Gather(f.mem, field.Type.Arrow(), arrays, f.refs[:n])
	}
	f.hits, f.refs = f.hits[n:], f.refs[min(n, len(f.refs)):]
	return building.Slice(0, n), nil
}

func (f *fetched) Close() {
	f.pieces.release()
	f.pieces, f.hits = nil, nil
}

func vectorsOf(mem memory.Allocator, t *types.Type, hits []topk.Hit) arrow.Array {
	builder := array.NewBuilder(mem, t.Arrow()).(array.ListLikeBuilder)
	defer builder.Release()
	elements := builder.ValueBuilder().(*array.Float32Builder)
	elements.Reserve(len(hits) * len(hits[0].Vector))
	for _, hit := range hits {
		builder.Append(true)
		elements.AppendValues(hit.Vector, nil)
	}
	return builder.NewArray()
}
