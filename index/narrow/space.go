// Package narrow narrows a plan's splits by the BTree, bitmap and multivalue indexes of a table.
//
// All splits are placed in one space of row numbers. Every step takes a set of those rows and returns a subset that
// still holds each matching row: where an index cannot answer, the rows simply stay. So AND is one step after another,
// OR is a union, and there is no "unknown" that could be mistaken for "none".
package narrow

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"duckdb-paimon-go/index/inventory"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/index/private"
	"duckdb-paimon-go/index/verify"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// space is the rows of one table that a query may narrow, and the indexes over them.
type space struct {
	env     *query.Env
	table   *table.Table
	private *private.Store // or nil
	end     int64          // above the numbers of a primary-key table's buckets
	buckets map[*plan.Bucket]placedBucket
	indexes []*index
	splits  []placedSplit // ascending
	rows    rowset.Set
}

type placedBucket struct {
	*inventory.Inventory
	base int64 // what is added to the catalog's row numbers
}

type placedSplit struct {
	*plan.Split
	rowset.Range
}

// within returns those of the rows that are the split's, numbered from its start.
func (p placedSplit) within(rows rowset.Set) rowset.Set {
	rows = rows[sort.Search(len(rows), func(i int) bool { return rows[i].End > p.Start }):]
	rows = rows[:sort.Search(len(rows), func(i int) bool { return rows[i].Start >= p.End })]
	out := slices.Grow(rowset.Set(nil), len(rows))
	for _, r := range rows {
		out = out.Append(max(r.Start, p.Start)-p.Start, min(r.End, p.End)-p.Start)
	}
	return out
}

// index is a definition with its groups in all buckets.
type index struct {
	*inventory.Definition
	groups  []group
	private *private.Index // or nil
}

// newSpace returns one without rows. The store may be nil.
func newSpace(env *query.Env, t *table.Table, store *private.Store) space {
	if store != nil {
		env = store.Env
	}
	return space{env: env, table: t, private: store}
}

type group struct {
	*inventory.Group
	bucket *plan.Bucket
	base   int64
	covers rowset.Set
}

func bucketsOf(t *table.Table, splits []plan.Split) (buckets []*plan.Bucket) {
	for _, s := range splits {
		if s.Table == t && (buckets == nil || buckets[len(buckets)-1] != s.Bucket) {
			buckets = append(buckets, s.Bucket)
		}
	}
	return buckets
}

// load finds the wanted indexes of some buckets.
func (s *space) load(ctx context.Context, buckets []*plan.Bucket, wanted func(*inventory.Definition) bool) error {
	loader := inventory.NewLoader(s.env, s.table)
	s.buckets = map[*plan.Bucket]placedBucket{}
	for _, b := range buckets {
		if _, seen := s.buckets[b]; seen || len(b.Indexes) == 0 || !s.table.HasPrimaryKey() && !s.table.EvolvesData() {
			continue
		}
		c, err := loader.Load(ctx, b)
		if fault.Fatal(err) {
			return err
		} else if err != nil {
			s.env.Stats.Note("the indexes of %s were passed over: %v", b.Dir, err)
			continue
		}
		for _, found := range c.Indexes {
			if len(found.Groups) > 0 && wanted(&found.Definition) {
				s.add(found, b, s.end)
			}
		}
		s.buckets[b], s.end = placedBucket{c, s.end}, s.end+c.Rows
	}
	for i := 0; s.private != nil && i < len(s.private.Indexes); i++ {
		if ix := s.private.Indexes[i]; wanted(&ix.Definition) {
			s.indexes = append(s.indexes, &index{Definition: &ix.Definition, private: ix})
		}
	}
	s.indexes = slices.DeleteFunc(s.indexes, func(ix *index) bool {
		enabled := s.table.Schema.Config.GlobalIndexes || ix.IsPrivate
		switch {
		case !enabled:
			s.skipIndex(ix, "global-index.enabled is false")
		case ix.Problem != "":
			s.skipIndex(ix, ix.Problem)
		}
		return !enabled || ix.Problem != ""
	})
	return nil
}

func (s *space) add(found *inventory.Index, b *plan.Bucket, base int64) {
	at := slices.IndexFunc(s.indexes, func(ix *index) bool { return ix.ID == found.ID })
	if at < 0 {
		at, s.indexes = len(s.indexes), append(s.indexes, &index{Definition: &found.Definition})
	}
	for _, g := range found.Groups {
		s.indexes[at].groups = append(s.indexes[at].groups, group{g, b, base, g.Covers.Shift(base)})
	}
}

func (s *space) skipIndex(ix *index, why any) {
	s.env.Stats.Note("%s was passed over: %v", ix.Name(), why)
}

// verify fails unless a group's keys are the values that are read. It may be slow, so it comes after any test of cost.
func (s *space) verify(ctx context.Context, ix *index, g group) error {
	return verify.Group(ctx, s.env, s.table, g.bucket, ix.Definition, g.Group)
}

// place numbers the rows of the splits. Those that must be merged stay out: dropping a version would revive an older one.
func (s *space) place(ctx context.Context, splits []plan.Split) error {
	var ranges []rowset.Range
	hasPrivate := slices.ContainsFunc(s.indexes, func(ix *index) bool { return ix.IsPrivate })
	for i := range splits {
		split := &splits[i]
		if split.Table != s.table || split.Kind != plan.Raw && split.Kind != plan.Columns {
			continue
		}
		if r, ok := s.number(split, hasPrivate); ok {
			s.splits, ranges = append(s.splits, placedSplit{split, r}), append(ranges, split.Rows.Clip(0, r.Len()).Shift(r.Start)...)
		}
	}
	slices.SortFunc(s.splits, func(a, b placedSplit) int { return cmp.Compare(a.Start, b.Start) })
	if s.rows = posting.Normalize(ranges); !hasPrivate {
		return nil
	}
	return s.bindPrivate(ctx)
}

// number returns the numbers that an inventory gives a split's rows. Where no row ids are in play, others may be made up.
func (s *space) number(split *plan.Split, mayMakeUp bool) (r rowset.Range, ok bool) {
	anchor := split.Files[0]
	if s.table.EvolvesData() {
		r, ok = (&inventory.Inventory{}).RowsOf(anchor)
		return r, ok && !slices.ContainsFunc(split.Files, storesRowIDs)
	} else if b := s.buckets[split.Bucket]; b.Inventory != nil {
		r, ok = b.RowsOf(anchor)
		return rowset.Range{Start: b.base + r.Start, End: b.base + r.End}, ok
	} else if !mayMakeUp || anchor.Rows > math.MaxInt64-s.end {
		return r, false
	}
	s.end += anchor.Rows
	return rowset.Range{Start: s.end - anchor.Rows, End: s.end}, true
}

func (s *space) bindPrivate(ctx context.Context) error {
	splits, starts := make([]plan.Split, len(s.splits)), make([]int64, len(s.splits))
	for i, placed := range s.splits {
		splits[i], starts[i] = *placed.Split, placed.Start
	}
	for _, ix := range s.indexes {
		if ix.private == nil {
			continue
		}
		groups, err := s.private.Groups(ctx, ix.private, splits, starts)
		if fault.Fatal(err) {
			return err
		} else if err != nil {
			s.skipIndex(ix, err)
		}
		for _, g := range groups {
			ix.groups = append(ix.groups, group{Group: g, covers: g.Covers})
		}
	}
	return nil
}

// storesRowIDs reports whether a file's row ids may be others than its positions suggest.
func storesRowIDs(f *plan.File) bool { return slices.Contains(f.WriteCols, types.RowID.Name) }

// MaxRanges is the most separate ranges to which a primary-key index narrows one file, as in Java.
const MaxRanges = 4096

// keep narrows the splits to some of the space's rows.
func (s *space) keep(rows rowset.Set) {
	for _, split := range s.splits {
		kept := split.within(rows)
		if s.table.HasPrimaryKey() && s.buckets[split.Bucket].Inventory != nil && len(kept) > MaxRanges {
			s.env.Stats.Note("the indexes were passed over for %s: they name more than %d separate ranges of its rows",
				split.Files[0].Name, MaxRanges)
			continue
		}
		split.Rows = kept
	}
}

// listed returns the rows that some group of the index was built over, trustworthy or not.
func (ix *index) listed() rowset.Set {
	var ranges []rowset.Range
	for _, g := range ix.groups {
		ranges = append(ranges, g.covers...)
	}
	return posting.Normalize(ranges)
}

// usable returns the groups that can be trusted for some of the rows, and notes those that cannot.
func (s *space) usable(ix *index, rows rowset.Set) (groups []group, all bool) {
	all = true
	for _, g := range ix.groups {
		needed := slices.ContainsFunc(g.covers, func(r rowset.Range) bool { return rows.Overlaps(r.Start, r.End) })
		switch {
		case g.Problem == "" && needed:
			groups = append(groups, g)
		case g.Problem != "" && (needed || len(g.covers) == 0):
			s.skipIndex(ix, g.Problem)
			all = false
		}
	}
	return groups, all
}
