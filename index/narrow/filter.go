package narrow

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"duckdb-paimon-go/index/inventory"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/index/private"
	"duckdb-paimon-go/index/probe"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// ByFilter narrows the Rows of those splits that belong to t, by its own indexes and those of a store, which may be nil.
// Its only errors are fatal ones.
func ByFilter(ctx context.Context, env *query.Env, t *table.Table, store *private.Store, splits []plan.Split, filter *predicate.P) error {
	return (&filtering{space: newSpace(env, t, store)}).run(ctx, bucketsOf(t, splits), splits, filter)
}

// ByFilterFast is ByFilter for a data-evolution table, but leaves out the rows that a chosen index was not built over.
// It needs all of the table's buckets, so that the result does not depend on which of them statistics have pruned.
func ByFilterFast(ctx context.Context, env *query.Env, t *table.Table, all []*plan.Bucket, splits []plan.Split, filter *predicate.P) error {
	buckets := slices.DeleteFunc(slices.Clone(all), func(b *plan.Bucket) bool {
		return !filter.Matches(func(field int) (types.Value, bool) {
			if at := types.IndexOf(t.Schema.PartitionKeys, field); at >= 0 {
				return b.Partition[at], true
			}
			return types.Value{}, false
		})
	})
	return (&filtering{space: newSpace(env, t, nil), fast: true}).run(ctx, buckets, splits, filter)
}

type filtering struct {
	space
	fast    bool
	leftOut rowset.Set // what fast dropped unseen
	lacking []string   // the indexes that it was dropped for
}

func (f *filtering) run(ctx context.Context, buckets []*plan.Bucket, splits []plan.Split, filter *predicate.P) error {
	if err := f.loadFor(ctx, buckets, filter); err != nil || len(f.indexes) == 0 {
		return err
	}
	if filter = probe.SplitHasAll(filter); !f.serves(filter) {
		f.explainUnused(filter)
		return nil
	}
	if err := f.place(ctx, splits); err != nil {
		return err
	}
	rows, err := f.and(ctx, filter.Conjuncts(), f.rows, 1)
	if err != nil {
		return err
	}
	f.keep(rows)
	if n := rowset.Subtract(f.leftOut, rows).Count(); n > 0 {
		f.env.Stats.Note("search_mode 'fast' left out %d rows that are not covered by %s", n, strings.Join(f.lacking, " or "))
	}
	return nil
}

// loadFor finds the indexes on the filter's columns. They go by name, so that one on a dropped namesake is explained.
func (f *filtering) loadFor(ctx context.Context, buckets []*plan.Bucket, filter *predicate.P) error {
	schema := f.table.Schema
	var names []string
	for _, id := range filter.Fields() {
		if at := types.IndexOf(schema.Fields, id); at >= 0 {
			names = append(names, schema.Fields[at].Name)
		}
	}
	return f.load(ctx, buckets, func(d *inventory.Definition) bool {
		servesSearch := d.Kind.IsRead() && !d.IsScalar()
		return !servesSearch && slices.ContainsFunc(d.Columns, func(name string) bool { return slices.Contains(names, name) })
	})
}

func (f *filtering) isOnRowID(p *predicate.P) bool {
	return f.table.EvolvesData() && probe.IsOn(p, types.RowID.ID)
}

// serves reports whether the filter has a form that the indexes could narrow.
func (f *filtering) serves(p *predicate.P) bool {
	switch {
	case f.isOnRowID(p):
		return true
	case p.IsLeaf():
		return slices.ContainsFunc(f.indexes, func(ix *index) bool {
			return ix.Fields[0] == p.Field && ix.Kind.OfElements == (p.Op == predicate.HasAny)
		})
	case p.Op == predicate.OpOr:
		return !slices.ContainsFunc(p.Children, func(c *predicate.P) bool { return !f.serves(c) })
	}
	return slices.ContainsFunc(p.Children, f.serves)
}

// explainUnused says why indexes on the filter's columns do nothing for it.
func (f *filtering) explainUnused(filter *predicate.P) {
	for _, ix := range f.indexes {
		onFirst := filter.Only(func(field int) bool { return field == ix.Fields[0] })
		switch {
		case !slices.Contains(filter.Fields(), ix.Fields[0]):
			f.skipIndex(ix, "the filter has no condition on its first column")
		case onFirst == nil:
			f.skipIndex(ix, "its column is tested under an OR whose other side no index serves")
		default:
			f.skipIndex(ix, "it only finds arrays that contain given values")
		}
	}
}

// and returns a subset of rows that holds all of them that pass every condition.
// It is one of so many branches of ORs, which share what the query may spend.
func (f *filtering) and(ctx context.Context, conditions []*predicate.P, rows rowset.Set, branches int) (rowset.Set, error) {
	for _, c := range conditions {
		if f.isOnRowID(c) {
			rows = rowset.Intersect(rows, plan.RowIDs(c))
		}
	}
	// decided holds, per condition, the rows for which an index has answered it, so that no other is asked again.
	decided := make([]rowset.Set, len(conditions))
	for _, l := range f.choose(conditions, rows) {
		known := decided[l.Answers[0]]
		for _, i := range l.Answers[1:] {
			known = rowset.Intersect(known, decided[i])
		}
		open := rowset.Subtract(rows, known)
		if len(open) == 0 {
			continue
		}
		if len(l.Intervals) == 0 {
			f.env.Stats.UsedIndex(l.index.Name())
			return nil, nil
		}
		a, err := f.ask(ctx, l, open, branches)
		if err != nil {
			return nil, err
		}
		if len(a.served) > 0 || f.fast && a.complete {
			f.env.Stats.UsedIndex(l.index.Name())
			rows = f.leaveOut(a.narrow(rows), l.index)
		}
		for _, i := range l.Answers {
			decided[i] = rowset.Union(decided[i], a.served)
		}
	}
	for i, c := range conditions {
		if c.Op != predicate.OpOr || !f.serves(c) {
			continue
		}
		open := rowset.Subtract(rows, decided[i])
		passing, err := f.or(ctx, c, open, branches)
		if err != nil {
			return nil, err
		}
		rows = answer{served: open, hits: passing}.narrow(rows)
	}
	return rows, nil
}

// or is and for one condition that is an OR.
func (f *filtering) or(ctx context.Context, condition *predicate.P, rows rowset.Set, branches int) (rowset.Set, error) {
	alternatives := probe.Alternatives(condition)
	if len(alternatives) == 1 || len(rows) == 0 {
		return rows, nil // an OR on one column was probed as a whole
	}
	const mostBranches = 1 << 20
	compactAt := 1 << 16
	branches = min(branches*len(alternatives), mostBranches)
	var passing []rowset.Range
	for _, alternative := range alternatives {
		found, err := f.and(ctx, alternative.Conjuncts(), rows, branches)
		if err = cmp.Or(err, query.Checkpoint(ctx)); err != nil || slices.Equal(found, rows) {
			return rows, err
		}
		if passing = append(passing, found...); len(passing) > compactAt {
			passing = posting.Normalize(passing)
			compactAt += 2 * len(passing)
		}
	}
	return posting.Normalize(passing), nil
}

// choose returns the look-ups that the conditions allow, best first: by what they say about the key, then by the rows
// covered, the probes and the bytes. Each is later asked only about the rows that the better ones left open.
func (f *filtering) choose(conditions []*predicate.P, rows rowset.Set) []lookup {
	var lookups []lookup
	for _, ix := range f.indexes {
		if ix.Kind.OfElements {
			for _, p := range probe.ForElements(ix.Fields[0], conditions) {
				lookups = append(lookups, lookup{p, ix})
			}
		} else if p := probe.ForKey(ix.Fields, conditions); p != nil {
			lookups = append(lookups, lookup{p, ix})
		}
	}
	slices.SortStableFunc(lookups, func(a, b lookup) int {
		if order := probe.Compare(a.Probe, b.Probe); order != 0 {
			return order
		}
		aRows, aBytes := a.index.extent(rows)
		bRows, bBytes := b.index.extent(rows)
		return cmp.Or(cmp.Compare(bRows, aRows), cmp.Compare(len(a.Intervals), len(b.Intervals)),
			cmp.Compare(len(a.index.Fields), len(b.index.Fields)), cmp.Compare(aBytes, bBytes), cmp.Compare(a.index.ID, b.index.ID))
	})
	return lookups
}

// extent returns how many of the rows the index can be trusted for, and its size.
func (ix *index) extent(rows rowset.Set) (covered, bytes int64) {
	for _, g := range ix.groups {
		if g.Problem == "" {
			covered += rowset.Intersect(rows, g.covers).Count()
		}
		for _, file := range g.Files {
			bytes += file.Size
		}
	}
	return covered, bytes
}

// leaveOut drops, in fast mode, the rows that the index was not built over.
func (f *filtering) leaveOut(rows rowset.Set, ix *index) rowset.Set {
	if !f.fast {
		return rows
	}
	unlisted := rowset.Subtract(rows, ix.listed())
	if len(unlisted) > 0 && !slices.Contains(f.lacking, ix.Name()) {
		f.lacking = append(f.lacking, ix.Name())
	}
	f.leftOut = rowset.Union(f.leftOut, unlisted)
	return rowset.Subtract(rows, unlisted)
}
