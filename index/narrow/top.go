package narrow

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sort"
	"unicode/utf8"

	"duckdb-paimon-go/index/btree"
	"duckdb-paimon-go/index/inventory"
	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/index/private"
	"duckdb-paimon-go/index/probe"
	"duckdb-paimon-go/index/sst"
	"duckdb-paimon-go/paimon/deletion"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// Top is ORDER BY with a LIMIT. Rows that tie with the last are kept, so further sort keys may follow Field.
type Top struct {
	Field                  int
	Descending, NullsFirst bool
	Limit                  int64
	// AllPass is needed with a filter. It reports whether every row with one of these keys passes the query's whole
	// condition, which the filter only approximates.
	AllPass func(ctx context.Context, keys []types.Value) (bool, error)
}

func (t Top) compare(a, b types.Value) int {
	order := types.Compare(a, b) // NULLs first, ascending
	if hasNull := a.IsNull() || b.IsNull(); hasNull && !t.NullsFirst || !hasNull && t.Descending {
		return -order
	}
	return order
}

// ByTop narrows the splits of t to a superset of the first rows in an order, by walking a BTree on the sort column.
// Rows that the BTree does not cover all stay. It reports whether it narrowed any split. Its only errors are fatal ones.
//
// The walk takes the first keys that the filter allows. Only if all of them pass the query's condition are they the
// first that do.
func ByTop(ctx context.Context, env *query.Env, t *table.Table, store *private.Store, splits []plan.Split, filter *predicate.P, top Top) (bool, error) {
	at := types.IndexOf(t.Schema.Fields, top.Field)
	if at < 0 || top.Limit <= 0 {
		return false, nil
	}
	if column := t.Schema.Fields[at].Type; column.Kind == types.TimestampLTZ && column.Precision > 6 {
		return false, nil // keys that differ may tie in the microseconds that the host sorts by
	}
	intervals := []key.Interval{{Low: key.Before(), High: key.After()}}
	if filter != nil {
		p := probe.ForKey([]int{top.Field}, filter.Conjuncts())
		if p == nil || p.Filter != nil {
			return false, nil
		}
		intervals = p.Intervals
	}
	s := new(newSpace(env, t, store))
	err := s.load(ctx, bucketsOf(t, splits), func(d *inventory.Definition) bool {
		return d.Kind.Tree && slices.Equal(d.Fields, []int{top.Field})
	})
	if err != nil || len(s.indexes) == 0 {
		return false, err
	}
	if err := s.place(ctx, splits); err != nil {
		return false, err
	}
	widest := slices.MaxFunc(s.indexes, func(a, b *index) int {
		aRows, _ := a.extent(s.rows)
		bRows, _ := b.extent(s.rows)
		return cmp.Compare(aRows, bRows)
	})
	w := walk{space: s, Top: top, index: widest, filter: filter, intervals: intervals}
	rows, err := w.run(ctx)
	switch {
	case fault.Fatal(err):
		return false, err
	case err != nil && filter == nil: // with one, the index has its turn again
		s.skipIndex(w.index, err)
	case err == nil && !slices.Equal(rows, s.rows):
		env.Stats.UsedIndex(w.index.Name())
		s.keep(rows)
		return true, nil
	}
	return false, nil
}

// walk finds the best keys of an index.
type walk struct {
	*space
	Top
	index     *index
	filter    *predicate.P
	intervals []key.Interval
	left      int64 // how many more postings may be decoded
	// best holds the best keys so far, in order. Once full, it has Limit rows, and no worse key need be looked at.
	best []ranked
	full bool
	// skipped says that the walk has met text that is not UTF-8, whose place in the order its key does not tell.
	skipped bool
}

type ranked struct {
	key  types.Value
	rows rowset.Set // live ones
}

func (w *walk) run(ctx context.Context) (rowset.Set, error) {
	type start struct {
		group group
		file  inventory.File
		key   types.Value // the file's best
	}
	var starts []start
	var covers []rowset.Range
	groups, _ := w.usable(w.index, w.rows)
	for _, g := range groups {
		covers = append(covers, g.covers...)
		for _, file := range g.Files {
			switch keys := file.Keys; {
			case keys.First == nil || keys.HasNulls && w.NullsFirst:
				starts = append(starts, start{g, file, types.Value{}})
			case w.Descending:
				starts = append(starts, start{g, file, keys.Last[0]})
			default:
				starts = append(starts, start{g, file, keys.First[0]})
			}
		}
	}
	covered := posting.Normalize(covers)
	if w.Limit >= covered.Count() {
		return w.rows, nil
	}
	allowed := w.allow(group{covers: covered}, w.rows, 1, 1)
	if w.left = allowed.hits; w.Limit > w.left {
		return nil, posting.ErrTooMany
	}
	for _, g := range groups {
		if err := w.verify(ctx, w.index, g); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(starts, func(a, b start) int { return w.compare(a.key, b.key) })
	for _, s := range starts {
		if w.isBeaten(s.key) {
			break
		}
		if err := w.file(ctx, s.group, s.file); err != nil {
			return nil, err
		}
	}
	var ranges []rowset.Range
	var keys []types.Value
	for _, r := range w.best {
		if len(r.rows) > 0 {
			ranges, keys = append(ranges, r.rows...), append(keys, r.key)
		}
	}
	winners := posting.Normalize(ranges)
	if !w.full {
		return w.rows, nil
	} else if winners.Count() < w.Limit {
		return nil, errors.New("it lists some rows twice")
	}
	if w.AllPass != nil {
		if pass, err := w.AllPass(ctx, keys); !pass || err != nil {
			return w.rows, err
		}
	}
	malformed, err := w.malformed(ctx, groups, allowed)
	return rowset.Union(rowset.Subtract(w.rows, covered), rowset.Union(winners, malformed)), err
}

// malformed returns at least the rows whose text is not UTF-8, and is read as no worse than the last of the best keys.
func (w *walk) malformed(ctx context.Context, groups []group, allowed allowance) (rowset.Set, error) {
	fields, last := w.table.Schema.Fields, w.best[len(w.best)-1].key
	if !fields[types.IndexOf(fields, w.Field)].Type.Kind.IsString() {
		return nil, nil
	}
	var noWorse *predicate.P
	switch {
	case last.IsNull() && w.NullsFirst:
		return nil, nil
	case last.IsNull():
		noWorse = predicate.Leaf(predicate.NotNull, w.Field)
	case w.Descending:
		noWorse = predicate.Text(predicate.GreaterEq, w.Field, last)
	default:
		noWorse = predicate.Text(predicate.LessEq, w.Field, last)
	}
	if !w.skipped && noWorse.IsLeaf() && len(noWorse.MalformedAfter) == 0 {
		return nil, nil
	}
	l := lookup{probe.ForKey([]int{w.Field}, predicate.And(w.filter, noWorse).Conjuncts()), w.index}
	var ranges []rowset.Range
	for _, g := range groups {
		rows, err := l.search(ctx, w.env, g, allowed, budget{bytes: math.MaxInt64})
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, rows...)
	}
	return rowset.Intersect(posting.Normalize(ranges), w.rows), nil
}

func (w *walk) isBeaten(value types.Value) bool {
	return w.full && w.compare(value, w.best[len(w.best)-1].key) > 0
}

// file adds a file's best keys to best.
func (w *walk) file(ctx context.Context, g group, file inventory.File) error {
	intervals, hasNulls := file.Keys.Select(w.intervals)
	if len(intervals) == 0 && !hasNulls {
		return nil
	}
	data := file.Lazy(w.env)
	defer data.Close()
	reader, err := btree.Open(ctx, w.env, data, w.index.Codec, file.Keys)
	if err != nil {
		return err
	}
	var found []ranked
	var count int64
	visit := func(value types.Value, gather sst.Rows) (more bool, err error) {
		if w.isBeaten(value) || count >= w.Limit && w.compare(value, found[len(found)-1].key) > 0 {
			return false, nil
		}
		ids := posting.NewList(g.IDs, w.left)
		if err := gather(ids); err != nil {
			return false, err
		}
		rows := g.Localize(ids.Set(), g.base)
		w.left -= max(int64(len(rows)), 1)
		rows, err = w.live(ctx, rowset.Intersect(rows, w.rows))
		found, count = append(found, ranked{value, rows}), count+rows.Count()
		return true, err
	}
	nulls := func(now bool) (err error) {
		if now && hasNulls {
			_, err = visit(types.Value{}, func(into *posting.List) error { return reader.CollectNulls(ctx, into) })
		}
		return err
	}
	if err := nulls(w.NullsFirst); err != nil {
		return err
	}
	if err := reader.Walk(ctx, intervals, w.Descending, func(tuple []types.Value, rows sst.Rows) (bool, error) {
		if v := tuple[0]; !utf8.ValidString(v.Bytes()) && !w.isBeaten(v) {
			if w.skipped, w.left = true, w.left-1; w.left < 0 {
				return false, posting.ErrTooMany
			}
			return true, nil
		} else if !w.filter.Matches(func(int) (types.Value, bool) { return v, true }) {
			return true, nil // the intervals for malformed text have some valid keys
		}
		return visit(tuple[0], rows)
	}); err != nil {
		return err
	}
	if err := nulls(!w.NullsFirst); err != nil {
		return err
	}
	w.admit(found)
	return nil
}

// admit merges keys into best, and cuts that after the key that reaches the limit.
func (w *walk) admit(found []ranked) {
	w.best = append(w.best, found...)
	slices.SortStableFunc(w.best, func(a, b ranked) int { return w.compare(a.key, b.key) })
	var count int64
	for i, r := range w.best {
		if count >= w.Limit && w.compare(r.key, w.best[i-1].key) > 0 {
			w.best = w.best[:i]
			break
		}
		count += r.rows.Count()
	}
	w.full = count >= w.Limit
}

// live returns those of the space's rows that are not deleted. It reads only the deletion vectors that they meet.
func (s *space) live(ctx context.Context, rows rowset.Set) (live rowset.Set, err error) {
	for len(rows) > 0 && err == nil {
		at := sort.Search(len(s.splits), func(i int) bool { return s.splits[i].Start > rows[0].Start }) - 1
		split := s.splits[at]
		var deleted *deletion.Vector
		if deleted, err = deletion.Open(ctx, s.env, split.Files[0].Deletion); err != nil {
			return nil, err
		}
		var left rowset.Set
		left, err = deleted.Undeleted(ctx, s.env, split.within(rows))
		for _, r := range left {
			live = live.Append(split.Start+r.Start, split.Start+r.End)
		}
		rows = rows.Clip(max(split.End, rows[0].Start+1), rows.Bounds().End)
	}
	return live, cmp.Or(err, query.Checkpoint(ctx))
}
