// Package rowdiff works out the multiset difference of two states of a table without a primary key.
//
// It only selects rows, which are then read like any others. Rows are compared by a digest of all their columns. Where
// the digests would not fit in memory, the files are read several times, each time for a share of them.
package rowdiff

import (
	"context"
	"slices"

	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/rowset"
)

// Resolve returns, in the memory of the plan's, its splits without the rows that both sides of a diff have.
// It takes about a quarter of memoryLimit, in bytes, if that is positive.
func Resolve(ctx context.Context, env *query.Env, p *plan.Plan, memoryLimit int64) ([]plan.Split, error) {
	pairs := pairsOf(p.Splits)
	if len(pairs) == 0 {
		return p.Splits, nil
	}
	const unlimited = 4 << 30
	room := int64(unlimited)
	if memoryLimit > 0 {
		room = memoryLimit / 4 / int64(min(len(pairs), env.Threads))
	}
	err := env.Parallel(ctx, len(pairs), func(ctx context.Context, i int) error {
		if err := pairs[i].dropShared(ctx, env); err != nil {
			return err
		}
		return pairs[i].dropEqual(ctx, env, p, room)
	})
	return slices.DeleteFunc(p.Splits, func(s plan.Split) bool { return len(s.Rows) == 0 }), err
}

// pair is the two sides of one partition. Equal rows are in the same partition, but not always in the same bucket.
type pair struct{ removed, added []plan.Split }

func pairsOf(splits []plan.Split) (pairs []pair) {
	for len(splits) > 0 {
		first := splits[0]
		run := func(side plan.Side) (taken []plan.Split) {
			n := 0
			for n < len(splits) && splits[n].Side == side &&
				splits[n].SnapshotID == first.SnapshotID && splits[n].Bucket.PartitionRow == first.Bucket.PartitionRow {
				n++
			}
			taken, splits = splits[:n], splits[n:]
			return taken
		}
		if first.Side != plan.Removed {
			splits = splits[1:]
		} else if p := (pair{run(plan.Removed), run(plan.Added)}); len(p.added) > 0 {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// dropShared compares by position where both sides have the same files, which differ only in their deletion vectors.
func (p pair) dropShared(ctx context.Context, env *query.Env) error {
	old := make(map[string]*plan.Split, len(p.removed))
	for i := range p.removed {
		old[p.removed[i].Files[0].Path] = &p.removed[i]
	}
	var same [][2]*plan.Split
	for i := range p.added {
		later := &p.added[i]
		path := later.Files[0].Path
		if earlier := old[path]; earlier != nil && slices.EqualFunc(earlier.Files, later.Files, samePath) {
			same = append(same, [2]*plan.Split{earlier, later})
			delete(old, path)
		}
	}
	env = env.ForData()
	return env.Fetch(ctx, p.added[0].Table.Path, len(same), func(ctx context.Context, i int) error {
		before, err := read.Live(ctx, env, same[i][0])
		if err != nil {
			return err
		}
		after, err := read.Live(ctx, env, same[i][1])
		same[i][0].Rows, same[i][1].Rows = rowset.Subtract(before, after), rowset.Subtract(after, before)
		return err
	})
}

func samePath(x, y *plan.File) bool { return x.Path == y.Path }

// dropEqual cancels rows of one side against equal rows of the other, with at most room bytes of digests at a time.
func (p pair) dropEqual(ctx context.Context, env *query.Env, whole *plan.Plan, room int64) error {
	small, large := newSide(env, whole, p.removed), newSide(env, whole, p.added)
	if small.rows > large.rows {
		small, large = large, small
	}
	if small.rows == 0 {
		return nil
	}
	tally, shares := newTally(env.Mem, small.rows, room)
	defer tally.release()
	for share := range shares {
		tally.reset(share)
		if err := small.each(ctx, tally, func(d digest) bool { tally.add(d); return false }); err != nil {
			return err
		}
		if err := large.each(ctx, tally, func(d digest) bool { return !tally.take(d) }); err != nil {
			return err
		}
		if tally.total == 0 {
			continue
		}
		if err := small.each(ctx, tally, tally.take); err != nil {
			return err
		}
	}
	small.narrow()
	large.narrow()
	return nil
}
