package stored

import (
	"context"
	"errors"
	"io"
	"slices"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/bucket"
)

const (
	// blockBytes is the size of a cached block: several Parquet pages, since those at its ends are decoded twice.
	blockBytes = 8 << 20
	// jobBlocks is how many consecutive blocks one stream loads. Neighbouring streams may decode the same page.
	jobBlocks = 2
)

// job is some blocks of a split, in order, for one goroutine.
type job struct {
	*Vectors
	dimension int
	blockRows int64
	rows      bucket.Rows
	key       string
	blocks    []int64

	stream  column.Stream
	ended   bool
	read    int64                   // the position up to which the stream was read
	pending map[int64]*bucket.Block // what it has given of blocks that are not loaded yet
}

// readCached is Read through blocks in the cache. It counts rows and files as if they had been read from the files,
// so that a query's statistics do not depend on those before it.
func (v *Vectors) readCached(ctx context.Context, dimension int, rows []bucket.Rows, visit func(*bucket.Block) error) error {
	blockRows := max(v.blockBytes/v.rowBytes(dimension), 1)
	var jobs []*job
	for _, r := range rows {
		split, key := &v.List[r.File], v.key(r.File, dimension)
		v.Env.Stats.ReadRows(r.Rows.Count())
		if err := v.countFiles(ctx, split); err != nil {
			return err
		}
		var j *job
		last := int64(-1)
		for _, span := range r.Rows {
			for block := max(span.Start/blockRows, last+1); block*blockRows < span.End; block++ {
				// A merge cannot start in the middle.
				if j == nil || split.Kind != plan.Merge && (block != last+1 || len(j.blocks) == jobBlocks) {
					j = &job{Vectors: v, dimension: dimension, blockRows: blockRows, rows: r, key: key}
					jobs = append(jobs, j)
				}
				j.blocks, last = append(j.blocks, block), block
			}
		}
	}
	return v.Env.Parallel(ctx, len(jobs), func(ctx context.Context, i int) error { return jobs[i].run(ctx, visit) })
}

func (v *Vectors) countFiles(ctx context.Context, split *plan.Split) error {
	for _, f := range split.Files {
		written, err := split.Table.FileSchema(ctx, v.Env, f.SchemaID)
		if err != nil {
			return err
		}
		if types.IndexOf(f.HeldFields(written), v.field.ID) >= 0 {
			v.Env.Stats.OpenedFile(f.Path)
		}
	}
	return nil
}

func (j *job) run(ctx context.Context, visit func(*bucket.Block) error) error {
	defer func() {
		if j.stream != nil {
			j.stream.Close()
		}
		j.pending = nil
	}()
	for _, n := range j.blocks {
		if err := query.Checkpoint(ctx); err != nil {
			return err
		}
		whole, err := cache.Load(ctx, j.Env.Cache.Probationary(), cache.Key{Path: j.key, Part: n}, func() (*bucket.Block, int64, error) {
			return j.load(ctx, n)
		})
		if err != nil {
			return err
		}
		part := whole.Select(j.rows.Rows, j.dimension)
		part.File = j.rows.File
		if err := visit(part); err != nil {
			return err
		}
	}
	return nil
}

// load returns block n and its size.
func (j *job) load(ctx context.Context, n int64) (*bucket.Block, int64, error) {
	if j.stream == nil {
		if err := j.open(ctx, n); err != nil {
			return nil, 0, err
		}
	}
	keep := j.keeper(n)
	for !j.ended && j.read < (n+1)*j.blockRows {
		err := j.next(ctx, j.stream, j.rows.File, keep)
		if j.ended = errors.Is(err, io.EOF); err != nil && !j.ended {
			return nil, 0, err
		}
	}
	b := j.block(n)
	delete(j.pending, n)
	if len(b.Gaps) > 0 {
		b.Floats, b.Doubles = slices.Clone(b.Floats), slices.Clone(b.Doubles) // gives up the gaps' room
	}
	return b, int64(4*cap(b.Floats) + 8*cap(b.Doubles) + 24*cap(b.Runs) + 16*cap(b.Gaps)), nil
}

// open starts a stream of the job's blocks from n on. It includes deleted rows, which other snapshots may have.
func (j *job) open(ctx context.Context, n int64) (err error) {
	split := j.List[j.rows.File]
	var rows rowset.Set
	for _, block := range j.blocks[slices.Index(j.blocks, n):] {
		rows = rows.Append(block*j.blockRows, min((block+1)*j.blockRows, Rows(&split)))
	}
	if split.Kind != plan.Merge {
		split.Files = slices.Clone(split.Files)
		for i, f := range split.Files {
			whole := *f
			whole.Deletion = nil
			split.Files[i] = &whole
		}
	}
	split = narrow(split, rows)
	uncounted := *j.Env
	uncounted.Stats, uncounted.NoPages = &query.Stats{}, true
	j.pending = map[int64]*bucket.Block{}
	j.stream, err = newReader(&uncounted, []types.Field{j.field}, nil).Open(ctx, read.Unit{Split: &split, Parts: 1})
	return err
}

// keeper returns a visitor that copies the rows of block n and later ones into j.pending.
func (j *job) keeper(n int64) visitor {
	show := j.asBlocks(j.dimension, func(from *bucket.Block) error {
		for _, gap := range from.Gaps {
			if at := gap.Row / j.blockRows; at >= n {
				to := j.block(at)
				to.Gaps = append(to.Gaps, gap)
			}
		}
		for _, run := range from.Runs {
			for run.Count > 0 {
				at := run.Row / j.blockRows
				count := int(min(int64(run.Count), (at+1)*j.blockRows-run.Row))
				if at >= n {
					j.copyRun(j.block(at), from, bucket.Run{Row: run.Row, Count: count, Offset: run.Offset})
				}
				run = bucket.Run{Row: run.Row + int64(count), Count: run.Count - count, Offset: run.Offset + count*j.dimension}
			}
		}
		return nil
	})
	return func(file int32, batch column.Batch, positions []int64) error {
		j.read = positions[len(positions)-1] + 1
		return show(file, batch, positions)
	}
}

func (j *job) block(n int64) *bucket.Block {
	if j.pending[n] == nil {
		j.pending[n] = &bucket.Block{Lasting: true}
	}
	return j.pending[n]
}

func (j *job) copyRun(to, from *bucket.Block, run bucket.Run) {
	size := run.Count * j.dimension
	end := min((run.Row/j.blockRows+1)*j.blockRows, Rows(&j.List[j.rows.File]))
	room := int(end-run.Row) * j.dimension
	if last := len(to.Runs) - 1; last >= 0 && to.Runs[last].Row+int64(to.Runs[last].Count) == run.Row {
		to.Runs[last].Count += run.Count
	} else {
		to.Runs = append(to.Runs, bucket.Run{Row: run.Row, Count: run.Count, Offset: len(to.Floats) + len(to.Doubles)})
	}
	if j.wide() {
		to.Doubles = append(slices.Grow(to.Doubles, room), from.Doubles[run.Offset:][:size]...)
	} else {
		to.Floats = append(slices.Grow(to.Floats, room), from.Floats[run.Offset:][:size]...)
	}
}
