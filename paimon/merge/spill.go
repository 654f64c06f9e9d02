package merge

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/merge/sortkey"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/rowsort"
	"duckdb-paimon-go/paimon/types"
)

const (
	// Fewer runs than this take no more memory than a sort.
	leastCrowdedRuns = 16
	// mostOpenRuns bounds the open files, and the work of each step of a window.
	mostOpenRuns = 512
	// crowdedAt is the fraction of the budget beyond which runs are crowded. At 1 their readers begin to drop pages, which a
	// merge of keys alone waits for.
	crowdedAt = 0.75
)

var (
	errCrowded  = errors.New("the runs do not fit in memory side by side")
	originField = types.Field{Name: "origin", Type: &types.Type{Kind: types.Int, NotNull: true}}
)

// crowded reports whether the runs should no longer be open side by side.
func (w *window) crowded() bool {
	budget, fraction := &w.env.Budget, crowdedAt
	if w.isTrial {
		fraction = 1
	}
	return (budget.Scratch != nil || w.mayWinnow) && (len(w.runs) > mostOpenRuns || len(w.runs) >= leastCrowdedRuns && budget.Exceeds(fraction))
}

// relieve starts the crowded runs anew from the frontier, in a form that takes less memory.
func (w *window) relieve(ctx context.Context) error {
	if w.frontier != nil && (w.lowKey == nil || w.frontier.compare(*w.lowKey) > 0) {
		w.lowKey = w.frontier
	}
	w.rewind()
	if winnowed, err := w.winnow(ctx); winnowed || err != nil || w.env.Budget.Scratch == nil {
		return err
	}
	return w.spill(ctx)
}

// spill replaces the runs by one that has all their versions, by key and then by the age of their
// file. It reads a few runs at a time into an external sort. No versions are combined, as few engines allow that in steps.
func (w *window) spill(ctx context.Context) error {
	runs, all := w.runs, &file{path: w.runs[0].all[0].path}
	for _, r := range runs {
		all.origins = append(all.origins, r.all...)
	}
	slices.SortStableFunc(all.origins, func(a, b *file) int { return cmp.Compare(a.age, b.age) })
	for i, f := range all.origins {
		f.origin, all.hasKinds = int32(i), all.hasKinds || f.hasKinds
	}

	alone, room := *w.env, w.env.Budget.Room
	alone.Threads, room.Memory = 1, w.env.Share()
	w.spilled = rowsort.New(&alone, room, append(w.fieldsOf(all), originField))
	s := &spiller{window: w, buffer: w.spilled.NewBuffer(), hasKinds: all.hasKinds}
	defer s.buffer.Free()
	err := w.env.Fetch(ctx, all.path, len(runs), func(ctx context.Context, i int) error { return s.addRun(ctx, runs[i]) })
	if err == nil {
		err = s.buffer.Flush()
	}
	if err == nil {
		_, err = w.spilled.Parts(ctx, func(string) string { return "" }, math.MaxInt)
	}
	if err != nil {
		return err
	}
	all.open = func(context.Context, *query.Env, []types.Field, rowset.Set) (column.Stream, error) {
		return w.spilled.Read(rowsort.Part{}), nil
	}
	w.runs = []*run{newRun([]*file{all})}
	return nil
}

// spiller feeds a sort from several goroutines.
type spiller struct {
	*window
	hasKinds bool

	mu     sync.Mutex
	buffer *rowsort.Buffer
	added  uint64 // rows; their number keeps a file's versions of one key in order
}

func (s *spiller) addRun(ctx context.Context, r *run) error {
	const sideBySide = 8
	env, c := s.env.Divided(sideBySide), r.newChunk()
	defer r.close()
	defer func() { c.batch.Release() }()
	for !r.done() {
		if err := s.read(ctx, env, c); err != nil {
			return err
		}
		if c.start < c.end {
			if err := s.add(c); err != nil {
				return err
			}
		}
		c.release()
		c = r.newChunk()
	}
	return nil
}

func (s *spiller) add(c *chunk) error {
	rows := c.batch.Slice(c.start, c.end)
	defer func() { rows.Release() }()
	if s.hasKinds && !c.hasKinds {
		rows.Columns = append(rows.Columns, column.Constant(s.env.Mem, types.ValueKind.Type, types.IntValue(int64(kindInsert)), rows.Rows))
	}
	rows.Columns = append(rows.Columns, column.Fill(s.env.Mem, arrow.PrimitiveTypes.Int32, rows.Rows, nil, func(out []int32) {
		for i := range out {
			out[i] = c.origin
		}
	}))
	spell := sortkey.Of(c.columns(s.keys)...)
	s.mu.Lock()
	defer s.mu.Unlock()
	first := s.added
	s.added += uint64(rows.Rows)
	return s.buffer.Add(rows, func(dst []byte, row int) []byte {
		dst = binary.BigEndian.AppendUint32(spell(dst, c.start+row), uint32(c.origin))
		return binary.BigEndian.AppendUint64(dst, first+uint64(row))
	})
}

// fileOf returns the data file that a version comes from.
func (w *window) fileOf(version column.Ref) *file {
	c := w.chunks[version.Source]
	if c.origins == nil {
		return c.file
	}
	return c.origins[c.rowOrigins[version.Row]]
}
