package topn

import (
	"context"
	"io"
	"slices"

	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// What a seed reads is read again, so it may cost only a little.
const (
	// leastSeeded is the rows, beyond a few times the limit, that are sooner read than searched.
	leastSeeded = 1000
	// seedReads is how often a seed tries further rows, and seedShare the part of all rows after which it stops.
	seedReads, seedShare = 4, 8
	// mostMerged is the rows after which a seed gives up a merge, in which many keys may tie.
	mostMerged = 100_000
)

// seed finds a first bound for each key, before any other column is read and before each thread takes a file of its own.
func (s *Scan) seed(ctx context.Context, candidates []*candidate) error {
	var rows int64
	for _, c := range candidates {
		for _, f := range c.Files {
			if !c.isWhole && c.Versions == nil {
				rows += c.Rows.Clip(0, f.Rows).Count()
			}
		}
	}
	if rows < leastSeeded+seedShare*s.Limit {
		return nil
	}
	return s.env.Each(ctx, candidates[0].Table.Path, len(s.Keys), func(ctx context.Context, k int) error {
		b, fields := s.bounds[k], s.Tested
		if types.IndexOf(fields, b.Field.ID) < 0 {
			fields = append(slices.Clip(fields), b.Field)
		}
		e := seeder{Scan: s, found: s.newBound(b.Key, s.Limit), fields: fields, keys: read.New(s.env, fields, s.filter), budget: rows / seedShare}
		e.keys.MapKeys = s.MapKeys
		for _, i := range s.ranked(candidates, k) {
			if c := candidates[i]; !e.isDone() && !c.isWhole && mightMatch(b.filter(true), c.stats[k]) {
				if err := e.search(ctx, c.Split, c.stats[k]); err != nil {
					return err
				}
			}
		}
		if last, full := e.found.last(); full {
			b.seed = b.before(last, false)
		}
		return nil
	})
}

// seeder looks for enough good rows by one key.
type seeder struct {
	*Scan
	found  *bound
	fields []types.Field // the key, and what the condition tests
	keys   *read.Reader  // of those

	reads        int
	rows, budget int64
}

func (e *seeder) isDone() bool {
	return !e.found.isOpen() || e.reads >= seedReads || e.rows > e.budget
}

func (e *seeder) search(ctx context.Context, split *plan.Split, stats []predicate.Stats) error {
	if split.Kind == plan.Merge {
		e.reads = seedReads
		return e.searchMerge(ctx, split, stats)
	}
	rest, err := e.keys.Likely(ctx, split)
	if len(rest) == 0 {
		e.reads++
	}
	for err == nil && len(rest) > 0 && !e.isDone() {
		some := *split
		if some.Rows, err = e.bestRows(ctx, split, rest, 2*max(e.Limit, e.rows)); err != nil || len(some.Rows) == 0 {
			e.reads++
			break
		}
		e.reads, e.rows, rest = e.reads+1, e.rows+some.Rows.Count(), rowset.Subtract(rest, some.Rows)
		err = e.read(ctx, e.keys, &some, e.found)
	}
	return err
}

// searchMerge guesses a bound from the versions in one file, and merges only the keys that pass it.
func (e *seeder) searchMerge(ctx context.Context, split *plan.Split, stats []predicate.Stats) error {
	key := e.found.Key
	if split.Versions != nil || types.IndexOf(split.Table.Schema.SortKeys, key.Field.ID) < 0 {
		return nil // only a filter on keys spares a merge any work
	}
	const spare = 256 // versions that may turn out to be deleted
	versions := &bound{Key: key, limit: int(4*e.Limit + spare), best: worstFirst{Key: key}}
	for _, file := range key.rank(stats)[:min(len(stats), seedReads)] {
		if _, full := versions.last(); full {
			break
		}
		alone := split.Alone(file, rowset.Everything())
		rows, err := e.keys.Likely(ctx, &alone)
		if err == nil {
			alone.Rows, err = e.bestRows(ctx, &alone, rows, int64(versions.limit))
		}
		if err == nil {
			err = e.read(ctx, e.keys, &alone, versions)
		}
		if err != nil {
			return err
		}
	}
	guess, _ := versions.last()
	if guess.IsNull() {
		return nil
	}
	merged := e.newBound(key, e.Limit)
	err := e.read(ctx, e.keys.Where(key.before(guess, false)), split, merged)
	// Past the guess, the merge has not seen all versions.
	if last, full := merged.last(); full && key.compare(last, guess) <= 0 {
		e.found = merged
	}
	return err
}

// bestRows returns those of rows that lie in the most promising pages, and at least so many if it can.
func (e *seeder) bestRows(ctx context.Context, split *plan.Split, rows rowset.Set, wanted int64) (rowset.Set, error) {
	reader := read.New(e.env, []types.Field{e.found.Field}, nil)
	var best rowset.Set
	for pass := 0; pass < 2 && len(rows) > 0; pass++ { // row groups, and then the pages of the best
		blocks, err := reader.Blocks(ctx, split, best)
		if err != nil {
			return nil, err
		}
		best = nil
		var count int64
		for _, i := range e.found.rank(statsOf(blocks)) {
			if some := rows.Clip(blocks[i].Start, blocks[i].End); count < wanted && len(some) > 0 {
				best, count = rowset.Union(best, some), count+some.Count()
			}
		}
		rows = best
	}
	return best, nil
}

// read gives a bound the keys of the rows of a split that pass the condition.
func (e *seeder) read(ctx context.Context, reader *read.Reader, split *plan.Split, into *bound) error {
	stream, err := reader.Open(ctx, read.Unit{Split: split, Parts: 1})
	if err != nil {
		return err
	}
	defer stream.Close()
	for rows := 0; split.Kind != plan.Merge || rows < mostMerged; {
		batch, err := stream.Next(ctx)
		if err == io.EOF { //nolint:errorlint // An error that merely wraps io.EOF is a file cut short.
			break
		} else if err != nil {
			return err
		}
		rows += batch.Rows
		if batch, err = e.sift(ctx, batch, e.fields, into.filter(true), into); err != nil {
			return err
		}
		batch.Release()
	}
	return nil
}

func statsOf(blocks []format.Block) []predicate.Stats {
	stats := make([]predicate.Stats, len(blocks))
	for i, b := range blocks {
		stats[i] = b.Stats
	}
	return stats
}
