package read

import (
	"context"
	"math"
	"slices"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/merge/sortkey"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

func rowsIn(files []*plan.File) (rows int64) {
	for _, f := range files {
		rows += min(f.Rows, mostParts*mostWork)
	}
	return rows
}

// mergedWork estimates the work of reading a Merge or Diff split.
func mergedWork(s *plan.Split) (work int64) {
	if s.Versions != nil {
		for _, rows := range s.Versions {
			selected, seeks := weigh(rows, math.MaxInt64)
			work += selected + seeks
		}
		return work
	}
	for _, run := range runsOf(s) {
		work += rowsIn(run)
	}
	return work
}

// mergedParts returns into how many parts to cut a Merge or Diff split, given the work of the whole read. Each cut has
// pages of every run decoded twice, so there are only as many as keep the threads busy.
func (r *Reader) mergedParts(s *plan.Split, total int64) int {
	work := mergedWork(s)
	if r.env.Threads == 1 || s.Versions != nil || work < 2*leastWork || r.numbersRows(s) || !isLoneRun(s) && !cutsByKey(s, r.filter) {
		return 1
	}
	var repeated int64
	for _, run := range runsOf(s) {
		for _, f := range run {
			if !isLoneRun(s) && isRowWise(f.Name) {
				repeated += rowsIn([]*plan.File{f}) // no statistics say where a key lies
			}
		}
		repeated += min(rowsIn(run), 2*seekWork)
	}
	const nearlyWhole = 0.1
	wanted := math.Ceil(float64(float64(work)/float64(total)*float64(2*r.env.Threads)) - nearlyWhole)
	return int(max(min(int64(wanted), work/max(3*repeated, leastWork)), 1))
}

// cutsByKey reports whether ranges of keys would share out the work of a split.
func cutsByKey(s *plan.Split, filter *predicate.P) bool {
	keys := s.Table.Schema.SortKeys
	if len(keys) == 0 || keys[0].Type.Kind.IsFloat() ||
		slices.ContainsFunc(keys, func(f types.Field) bool { return !f.Type.Kind.IsScalar() || !sortkey.Exact(f.Type) }) {
		return false
	}
	lookUp := filter.Rewrite(func(leaf *predicate.P) *predicate.P {
		if leaf.Op == predicate.In && leaf.Field == keys[0].ID {
			return leaf
		}
		return nil
	})
	return lookUp == nil
}

// mergedPart is one unit's share of a split: a range of keys, or of the rows of a lone run.
type mergedPart struct {
	low, high []types.Value // nil where there is no bound
	filter    *predicate.P  // passes those keys at least
	rowsOf    func(f *plan.File) rowset.Set
}

// partOf finds a unit's bounds. Neighbours agree on them: they lie at fixed fractions of the largest run.
func (r *Reader) partOf(ctx context.Context, u Unit) (part mergedPart, err error) {
	s := u.Split
	if s.Versions != nil {
		return mergedPart{rowsOf: func(f *plan.File) rowset.Set { return s.Versions[slices.Index(s.Files, f)] }}, nil
	} else if u.Parts <= 1 {
		return mergedPart{rowsOf: func(*plan.File) rowset.Set { return rowset.Everything() }}, nil
	}
	largest := slices.MaxFunc(runsOf(s), func(a, b []*plan.File) int { return int(rowsIn(a) - rowsIn(b)) })
	share := rowsIn(largest) / int64(u.Parts)
	start, end, last := share*int64(u.Part), share*int64(u.Part+1), u.Part+1 == u.Parts
	if isLoneRun(s) {
		if last {
			end = math.MaxInt64
		}
		part.rowsOf = func(f *plan.File) rowset.Set {
			before := rowsIn(largest[:slices.Index(largest, f)])
			return rowset.Span(max(start-before, 0), min(end-before, f.Rows))
		}
		return part, nil
	}
	if u.Part > 0 {
		part.low, err = r.keyAt(ctx, s, largest, start)
	}
	if !last && err == nil {
		part.high, err = r.keyAt(ctx, s, largest, end)
	}
	keys := s.Table.Schema.SortKeys
	nullable := s.Table.Schema.Config.NullableKeys
	part.filter = predicate.And(atLeast(keys, part.low), atMost(keys, part.high, nullable))
	part.rowsOf = func(f *plan.File) rowset.Set {
		if !mightHoldKeys(f, keys[0], part.filter) {
			return nil
		}
		return rowset.Everything()
	}
	return part, err
}

// keyAt reads the key of one row of a run, deleted or not.
func (r *Reader) keyAt(ctx context.Context, s *plan.Split, run []*plan.File, row int64) ([]types.Value, error) {
	for ; row >= run[0].Rows; run = run[1:] {
		row -= run[0].Rows
	}
	whole := *run[0]
	whole.Deletion = nil
	stream, err := r.openFile(ctx, r.env, s, &whole, s.Table.Schema.SortKeys, nil, rowset.Of(row))
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	batch, err := stream.Next(ctx)
	if err != nil {
		return nil, err
	}
	defer batch.Release()
	key := make([]types.Value, len(batch.Columns))
	for i, values := range batch.Columns {
		key[i] = column.ValueAt(values, 0)
	}
	return key, nil
}

// atLeast passes every key from bound on. It says nothing of floats, which a predicate orders otherwise than a key.
func atLeast(keys []types.Field, bound []types.Value) *predicate.P {
	if len(bound) == 0 || bound[0].IsNull() || bound[0].IsFloat() {
		return nil
	}
	id, v := keys[0].ID, bound[0]
	return predicate.And(predicate.Leaf(predicate.GreaterEq, id, v),
		predicate.Or(predicate.Leaf(predicate.Greater, id, v), atLeast(keys[1:], bound[1:])))
}

// atMost passes every key up to bound. NULL comes first.
func atMost(keys []types.Field, bound []types.Value, nullable bool) *predicate.P {
	if len(bound) == 0 || bound[0].IsFloat() {
		return nil
	}
	id, v, rest := keys[0].ID, bound[0], atMost(keys[1:], bound[1:], nullable)
	null := predicate.Leaf(predicate.IsNull, id)
	if v.IsNull() {
		return predicate.And(null, rest)
	}
	values := predicate.And(predicate.Leaf(predicate.LessEq, id, v), predicate.Or(predicate.Leaf(predicate.Less, id, v), rest))
	if nullable || !keys[0].Type.NotNull {
		return predicate.Or(null, values)
	}
	return values
}

// mightHoldKeys tests a filter against the first column of a file's least and greatest keys.
func mightHoldKeys(f *plan.File, first types.Field, filter *predicate.P) bool {
	least, leastErr := binaryrow.Field(f.MinKey, 0, first.Type)
	greatest, greatestErr := binaryrow.Field(f.MaxKey, 0, first.Type)
	return leastErr != nil || greatestErr != nil || filter.MightMatch(func(field int) predicate.Stats {
		if field != first.ID {
			return predicate.Stats{}
		}
		return predicate.Stats{Min: least, Max: greatest}
	})
}
