package read

import (
	"context"
	"sync"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/deletion"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
)

// window is some consecutive units whose files' tails and deletion vectors are fetched together.
type window struct {
	once  sync.Once
	units []Unit
}

// Opener returns a function that opens the ith of units, which are to be taken roughly in order. It reads ahead on a
// remote file system, where a thread would otherwise wait for each file in turn.
func (r *Reader) Opener(units []Unit) func(ctx context.Context, i int) (column.Stream, error) {
	readAhead := r.ReadAhead(units)
	return func(ctx context.Context, i int) (column.Stream, error) {
		readAhead(ctx, i)
		return r.Open(ctx, units[i])
	}
}

// ReadAhead returns what Opener does before it opens the ith of units.
func (r *Reader) ReadAhead(units []Unit) func(ctx context.Context, i int) {
	if len(units) == 0 || !isRemote(units[0].Split) {
		return func(context.Context, int) {}
	}
	windows := windowsOf(units)
	return func(ctx context.Context, i int) {
		w := windows[i]
		w.once.Do(func() { r.fetchAhead(ctx, w.units) })
	}
}

// windowsOf returns the window of each unit. Threads may be in several at a time, all of which must fit the buffer.
func windowsOf(units []Unit) []*window {
	windows := make([]*window, len(units))
	w, files, bytes := &window{}, 0, int64(0)
	for i, u := range units {
		if u.Part == 0 {
			if files >= query.Requests || bytes >= query.AheadBytes/4 {
				w, files, bytes = &window{}, 0, 0
			}
			for _, f := range u.Split.Files {
				files, bytes = files+1, bytes+query.TailSize(f.Size)
			}
			w.units = append(w.units, u)
		}
		windows[i] = w
	}
	return windows
}

// fetchAhead ignores failures: the unit that needs the file meets them again.
func (r *Reader) fetchAhead(ctx context.Context, units []Unit) {
	var steps []func(ctx context.Context)
	var bytes int64
	for _, u := range units {
		for _, f := range r.neededFiles(ctx, u.Split) {
			if size := query.TailSize(f.Size); (!isStreamed(f.Name) || size == f.Size) && bytes < query.AheadBytes/2 {
				steps, bytes = append(steps, func(context.Context) { r.env.FetchTail(f.Path, f.Size) }), bytes+size
			}
		}
		for _, f := range u.Split.Files {
			if f.Deletion != nil {
				steps = append(steps, func(ctx context.Context) { _, _ = deletion.Open(ctx, r.env, f.Deletion) })
			}
		}
	}
	_ = r.env.Fetch(ctx, units[0].Split.Table.Path, len(steps), func(ctx context.Context, i int) error {
		steps[i](ctx)
		return nil
	})
}

func (r *Reader) neededFiles(ctx context.Context, s *plan.Split) (files []*plan.File) {
	if s.Kind != plan.Raw && s.Kind != plan.Columns {
		return s.Files
	}
	if g, err := r.groupOf(ctx, s); err == nil {
		for _, m := range g.members {
			if m.needsFile() {
				files = append(files, m.file)
			}
		}
	}
	return files
}
