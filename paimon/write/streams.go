package write

import (
	"context"
	"io"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/merge"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// readSplit streams some fields of a split as they are stored.
func (w *work) readSplit(ctx context.Context, s plan.Split, fields []types.Field) (column.Stream, error) {
	return readIn(ctx, w.Env, s, fields)
}

func readIn(ctx context.Context, env *query.Env, s plan.Split, fields []types.Field) (column.Stream, error) {
	r := read.New(env.ForData(), fields, nil)
	r.StoredText = true
	if err := r.Check(ctx, []plan.Split{s}); err != nil {
		return nil, err
	}
	return r.Open(ctx, read.Unit{Split: &s, Parts: 1})
}

// readFile streams those of some rows of a file that its deletion vector leaves.
func (w *work) readFile(ctx context.Context, env *query.Env, at place, f *plan.File, rows rowset.Set, fields []types.Field) (column.Stream, error) {
	b, err := w.bucketAt(at)
	if err != nil {
		return nil, err
	}
	return readIn(ctx, env, plan.Split{Kind: plan.Raw, Table: w.table, Bucket: b, Files: []*plan.File{f}, Rows: rows}, fields)
}

// withDeleted returns a split that gives all its rows.
func withDeleted(s plan.Split) plan.Split {
	anchor := *s.Files[0]
	anchor.Deletion, s.Files = nil, slices.Clone(s.Files)
	s.Files[0] = &anchor
	return s
}

// mergeRuns streams the merged versions of some runs. Of a file that only names, it takes those rows.
func (w *work) mergeRuns(at place, runs [][]*plan.File, only map[*plan.File]rowset.Set, keepDeleted bool) (column.Stream, error) {
	return merge.New(w.Env, merge.Request{
		Schema: w.table.Schema, Fields: versionFields(w.table), Runs: runs, KeepDeleted: keepDeleted, HasPositions: true,
		Open: func(ctx context.Context, env *query.Env, f *plan.File, fields []types.Field, rows rowset.Set) (column.Stream, error) {
			if named, isNamed := only[f]; isNamed {
				rows = rowset.Intersect(rows, named)
			}
			return w.readFile(ctx, env, at, f, rows, fields)
		},
	})
}

// generated is a stream whose batches come from a function.
type generated struct {
	next  func(ctx context.Context) (column.Batch, error)
	close func()
}

func (g generated) Next(ctx context.Context) (column.Batch, error) { return g.next(ctx) }

func (g generated) Close() {
	if g.close != nil {
		g.close()
	}
}

// chain streams n streams in turn.
func chain(n int, open func(ctx context.Context, i int) (column.Stream, error)) column.Stream {
	current, i := column.StreamOf(), 0
	return generated{func(ctx context.Context) (column.Batch, error) {
		for {
			b, err := current.Next(ctx)
			if !isEnd(err) || i == n {
				return b, err
			}
			current.Close()
			if current, err = open(ctx, i); err != nil {
				current = column.StreamOf()
				return column.Batch{}, err
			}
			i++
		}
	}, func() { current.Close() }}
}

func isEnd(err error) bool { return err == io.EOF } //nolint:errorlint // An error that merely wraps io.EOF is a file cut short.

// peeker takes a stream's rows in pieces of any size.
type peeker struct {
	column.Stream
	batch column.Batch
	row   int
}

// fill reports whether there is a row left, which is then in batch.
func (p *peeker) fill(ctx context.Context) (bool, error) {
	if p.row < p.batch.Rows {
		return true, nil
	}
	p.batch.Release()
	var err error
	if p.batch, err = p.Next(ctx); isEnd(err) {
		p.Stream.Close()
		p.Stream, p.row = column.StreamOf(), 0
		return false, nil
	}
	p.row = 0
	return err == nil, err
}

// take returns the batch's rows up to end.
func (p *peeker) take(end int) column.Batch {
	start := p.row
	p.row = end
	return p.batch.Slice(start, end)
}

func (p *peeker) Close() {
	p.batch.Release()
	p.Stream.Close()
}

// project returns some columns of a batch, which the caller releases.
func project(b column.Batch, positions []int) column.Batch {
	return column.Batch{Rows: b.Rows, Columns: pick(b.Columns, positions)}.Slice(0, b.Rows)
}

func filled[T any](w *work, t *types.Type, n int, value func(row int) T) arrow.Array {
	return column.Fill(w.Env.Mem, t.Arrow(), n, nil, func(out []T) {
		for row := range out {
			out[row] = value(row)
		}
	})
}

// Count returns the number of rows in a table, and reads them only if metadata does not tell.
func Count(ctx context.Context, env *query.Env, t *table.Table) (int64, error) {
	rows, isKnown, err := plan.Count(ctx, env, t)
	if isKnown || err != nil {
		return rows, err
	}
	p, err := plan.Scan(ctx, env, t, plan.Options{})
	if err != nil {
		return 0, err
	}
	var total atomic.Int64
	r := read.New(env.ForData(), nil, nil)
	units := r.Units(p.Splits)
	err = env.Parallel(ctx, len(units), func(ctx context.Context, i int) error {
		s, err := r.Open(ctx, units[i])
		if err != nil {
			return err
		}
		return column.Drain(ctx, s, func(b column.Batch) error { total.Add(int64(b.Rows)); return nil })
	})
	return total.Load(), err
}
