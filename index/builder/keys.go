package builder

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/index/builder/extsort"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/commit"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/merge/sortkey"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/types"
)

const (
	// leastPerThread is the memory below which another thread's decoders would not fit beside the sort.
	leastPerThread = 16 << 20
	// largeJob is the rows from which one job keeps all threads busy.
	largeJob = 200_000
)

// builder runs jobs.
type builder struct {
	*definition
	transaction *commit.Transaction
	progress    *progress
}

// runAll runs the large jobs in turn, each on all threads, and the others side by side.
func (b *builder) runAll(ctx context.Context, env *query.Env, room fileio.Room, jobs []*job) error {
	all, one := *env, *env
	all.Threads, one.Threads = int(max(min(int64(env.Threads), room.Memory/leastPerThread), 1)), 1
	var small []*job
	for _, j := range jobs {
		if j.rows.Len() < largeJob && len(jobs) > 1 {
			small = append(small, j)
		} else if err := b.run(ctx, &all, room, j); err != nil {
			return err
		}
	}
	room.Memory, room.Disk = room.Memory/int64(all.Threads), room.Disk/int64(all.Threads)
	return all.Parallel(ctx, len(small), func(ctx context.Context, i int) error { return b.run(ctx, &one, room, small[i]) })
}

func (b *builder) run(ctx context.Context, env *query.Env, room fileio.Room, j *job) error {
	if b.text != nil {
		return b.writeText(ctx, env, room, j)
	}
	sorter := extsort.New(env, room)
	defer sorter.Close()
	if err := b.readKeys(ctx, env, j, sorter); err != nil {
		return err
	}
	return b.writeFiles(ctx, j, sorter, room.Memory)
}

func (b *builder) readKeys(ctx context.Context, env *query.Env, j *job, sorter *extsort.Sorter) error {
	reader := read.New(env, append(slices.Clone(b.columns), types.Position), nil)
	reader.StoredText = true
	if err := reader.Check(ctx, j.splits); err != nil {
		return err
	}
	starts := map[*plan.Split]int64{}
	for i := range j.splits {
		starts[&j.splits[i]] = j.starts[i]
	}
	units := reader.Units(j.splits)
	var taken, rows atomic.Int64
	err := env.Parallel(ctx, min(env.Threads, len(units)), func(ctx context.Context, _ int) error {
		chunk := sorter.NewChunk(j.rows.Len())
		defer chunk.Free()
		// Each thread takes its units in order, so its rows ascend.
		for i := int(taken.Add(1)) - 1; i < len(units); i = int(taken.Add(1)) - 1 {
			start := starts[units[i].Split]
			n, err := b.readUnit(ctx, reader, units[i], func(batch column.Batch) error { return b.addBatch(batch, start, chunk) })
			if rows.Add(n); err != nil {
				return err
			}
		}
		return chunk.Flush()
	})
	if err != nil {
		return err
	}
	return j.checkRows(rows.Load(), j.rows.Len())
}

func (j *job) checkRows(found, listed int64) error {
	if found != listed {
		return fault.Corrupt(j.bucket.Dir, "its files gave %d rows to index, but its manifests list %d", found, listed)
	}
	return nil
}

// readUnit hands each batch over to add.
func (b *builder) readUnit(ctx context.Context, reader *read.Reader, u read.Unit, add func(column.Batch) error) (rows int64, err error) {
	stream, err := reader.Open(ctx, u)
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	for query.Checkpoint(ctx) == nil {
		batch, err := stream.Next(ctx)
		if err == io.EOF { //nolint:errorlint // An error that merely wraps io.EOF is a file cut short, not the end.
			return rows, nil
		}
		if err == nil {
			err = add(batch)
		}
		if err != nil {
			return 0, err
		}
		rows += int64(batch.Rows)
		b.progress.add(int64(batch.Rows))
	}
	return 0, query.Checkpoint(ctx)
}

// addBatch takes over a batch of the key's columns and the position.
func (b *builder) addBatch(batch column.Batch, start int64, chunk *extsort.Chunk) error {
	defer batch.Release()
	keys, positions := batch.Columns[:len(b.columns)], batch.Columns[len(b.columns)].(*array.Int64).Int64Values()
	var spelling []byte
	if !b.Kind.OfElements {
		spell := sortkey.Of(keys...)
		for i, position := range positions {
			spelling = spell(spelling[:0], i)
			if err := chunk.Add(spelling, start+position); err != nil {
				return err
			}
		}
		return nil
	}
	lists, ok := keys[0].(*array.List)
	if !ok {
		return fault.Mark(fault.ErrInternal, errors.New("an array column was not read as lists"))
	}
	spell := sortkey.Of(lists.ListValues())
	for i, position := range positions {
		for item, end := lists.ValueOffsets(i); item < end && lists.IsValid(i); item++ {
			spelling = spell(spelling[:0], int(item))
			if err := chunk.Add(spelling, start+position); err != nil {
				return err
			}
		}
	}
	return nil
}

// progress counts each row twice: when it is read, and when it is written.
type progress struct {
	report func(share float64)
	total  float64
	done   atomic.Int64
}

func newProgress(report func(float64), rows int64) *progress {
	return &progress{report: report, total: 2 * float64(rows)}
}

func (p *progress) add(rows int64) {
	if p.report != nil {
		p.report(float64(p.done.Add(rows)) / p.total)
	}
}
