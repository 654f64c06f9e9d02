package merge

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowsort"
	"duckdb-paimon-go/paimon/types"
)

// window moves through the keys of several runs. It always has all versions of the keys that it has.
type window struct {
	*rules
	env       *query.Env
	runs      []*run
	low, high []types.Value

	lowKey, highKey *key
	// frontier is the least key of which a batch that is yet to be read may have a version.
	frontier *key
	chunks   []*chunk // oldest first; a column.Ref's source is a position here
	// entries are the window's rows that are not yet decided, by key and then by the age of their file.
	entries []entry
	sorter  sorter

	// These are for runs that are crowded. A trial then ends with errCrowded.
	mayWinnow, isTrial bool
	winners            []byte // the memory of the files' winners
	spilled            *rowsort.Sorter
}

// advance replaces the window by the next that has rows, or returns io.EOF.
func (w *window) advance(ctx context.Context) error {
	if err := w.readBounds(); err != nil {
		return err
	}
	for {
		if err := query.Checkpoint(ctx); err != nil {
			return err
		}
		w.chunks = slices.DeleteFunc(w.chunks, func(c *chunk) bool {
			if c.start = c.stop; c.start == c.end {
				c.release()
			}
			return c.start == c.end
		})
		if len(w.chunks) == 0 && !slices.ContainsFunc(w.runs, func(r *run) bool { return !r.done() }) {
			return io.EOF
		}
		if err := w.loadDue(ctx); errors.Is(err, errCrowded) && !w.isTrial {
			if err := w.relieve(ctx); err != nil {
				return err
			}
			continue
		} else if err != nil {
			return err
		}
		w.frontier = nil
		for _, r := range w.runs {
			if !r.done() && r.last != nil && (w.frontier == nil || r.last.compare(*w.frontier) < 0) {
				w.frontier = r.last
			}
		}
		for _, c := range w.chunks {
			if c.stop = c.end; w.frontier != nil {
				c.stop = c.search(*w.frontier)
			}
		}
		if w.entries = w.sorter.sort(w.env.Mem, w.rules, w.chunks); len(w.entries) > 0 {
			return nil
		}
	}
}

// loadDue reads a batch of each run that has no key beyond the frontier.
func (w *window) loadDue(ctx context.Context) error {
	first := len(w.chunks)
	for _, r := range w.runs {
		if !r.done() && (w.frontier == nil || r.last.compare(*w.frontier) <= 0) {
			w.chunks = append(w.chunks, r.newChunk())
		}
	}
	due := w.chunks[first:]
	if len(due) > 0 {
		env := w.env.Divided(2 * len(w.runs)) // the rest is for the merged batch, and for batches that are not used up
		// The streams outlive Each, so they get our context rather than its own.
		err := w.env.Each(ctx, due[0].run.files[0].path, len(due), func(_ context.Context, i int) error { return w.load(ctx, env, due[i]) })
		if err != nil {
			return err
		}
	}
	slices.SortStableFunc(w.chunks, func(a, b *chunk) int { return cmp.Compare(a.age, b.age) })
	return nil
}

func (w *window) load(ctx context.Context, env *query.Env, c *chunk) error {
	if w.crowded() {
		return errCrowded
	}
	err := w.read(ctx, env, c)
	if err == nil && c.start < c.end {
		c.prepare(w.env.Mem, w.rules)
	}
	return err
}

// read fills c with its run's next batch, and finds the rows that are within bounds.
func (w *window) read(ctx context.Context, env *query.Env, c *chunk) error {
	if err := c.run.next(ctx, env, w.rules, c); err != nil || c.end == 0 {
		return err
	}
	if len(w.keys) > 0 {
		if err := c.readKeys(w.env.Mem, w.keys, w.integerKey); err != nil {
			return err
		}
		if err := c.run.checkOrder(c); err != nil {
			return err
		}
	}
	if w.highKey != nil {
		if c.end = c.search(*w.highKey); c.end < c.batch.Rows {
			c.run.close()
		}
	}
	if w.lowKey != nil {
		c.start = c.search(*w.lowKey)
	}
	return nil
}

func (w *window) readBounds() (err error) {
	if w.low != nil && w.lowKey == nil {
		w.lowKey, err = w.keyOf(w.low)
	}
	if w.high != nil && w.highKey == nil && err == nil {
		w.highKey, err = w.keyOf(w.high)
	}
	return err
}

func (w *window) keyOf(values []types.Value) (*key, error) {
	c := chunk{file: w.runs[0].files[0], batch: column.Batch{Rows: 1}}
	defer func() { c.batch.Release() }()
	positions := make([]int, len(values))
	for i := range values {
		positions[i] = i
		c.batch.Columns = append(c.batch.Columns, column.FromValues(w.env.Mem, w.inputs[w.keys[i]].Type, values[i:i+1]))
	}
	if err := c.readKeys(w.env.Mem, positions, w.integerKey); err != nil {
		return nil, err
	}
	return new(c.key(0)), nil
}

// rewind closes the runs, and has them start again.
func (w *window) rewind() {
	for _, c := range w.chunks {
		c.batch.Release()
	}
	for i, r := range w.runs {
		r.close()
		w.runs[i] = newRun(r.all)
	}
	w.sorter.free(w.env.Mem)
	w.chunks, w.entries, w.frontier = nil, nil, nil
}

// Close frees what the window holds.
func (w *window) Close() {
	w.rewind()
	if w.spilled != nil {
		w.spilled.Close()
	}
	if w.winners != nil {
		w.env.Mem.Free(w.winners)
	}
	w.runs, w.winners = nil, nil
}
