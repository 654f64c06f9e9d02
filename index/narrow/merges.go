package narrow

import (
	"context"
	"slices"

	"duckdb-paimon-go/index/private"
	"duckdb-paimon-go/paimon/merge"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// Merges narrows the Merge splits of t to the keys of which some version passes a filter, as private indexes show. The
// merged rows must still be filtered, since a later version may have replaced the one that passed.
func Merges(ctx context.Context, env *query.Env, t *table.Table, store *private.Store, splits []plan.Split, filter *predicate.P) error {
	var merges []*plan.Split
	var files []plan.Split
	var firsts []int
	for i := range splits {
		if s := &splits[i]; s.Table == t && s.Kind == plan.Merge {
			merges, firsts = append(merges, s), append(firsts, len(files))
			for n, f := range s.Files {
				files = append(files, s.Alone(n, rowset.Span(0, f.Rows)))
			}
		}
	}
	if len(merges) == 0 {
		return nil
	}
	if filter = ofVersions(env, t, store, filter); filter == nil {
		return nil
	}
	if err := ByFilter(ctx, env, t, store, files, filter); err != nil {
		return err
	}
	return env.Fetch(ctx, t.Path, len(merges), func(ctx context.Context, i int) (err error) {
		s := merges[i]
		var candidates []rowset.Set
		var left, total int64
		for _, f := range files[firsts[i]:][:len(s.Files)] {
			candidates, left, total = append(candidates, f.Rows), left+f.Rows.Count(), total+f.Files[0].Rows
		}
		if left > total/2 && total > smallTable || left == total {
			return nil
		}
		const rowsPerKey = 64 // with fewer, finding the versions takes about as long as merging all
		s.Versions, err = read.Versions(ctx, env, s, candidates, filter, int(max(total/rowsPerKey, freeHits)))
		if s.Versions != nil && !slices.ContainsFunc(s.Versions, func(rows rowset.Set) bool { return len(rows) > 0 }) {
			s.Rows = nil
		}
		return err
	})
}

// ofVersions returns a filter that some version of each passing key passes, or nil if no private index would serve it.
func ofVersions(env *query.Env, t *table.Table, store *private.Store, filter *predicate.P) *predicate.P {
	isKey := func(field int) bool { return types.IndexOf(t.Schema.PrimaryKeys, field) >= 0 }
	var unsound []*private.Index
	for _, ix := range store.Indexes {
		if !ix.IsScalar() || ix.Problem != "" || !slices.Contains(filter.Fields(), ix.Fields[0]) {
			continue
		}
		first := t.Schema.Fields[types.IndexOf(t.Schema.Fields, ix.Fields[0])]
		if merge.PicksRows(t.Schema) {
			return filter.Only(func(field int) bool { return field >= 0 })
		}
		// Each column may come from another version, and a NULL from none. So only one can be asked, and not for NULL.
		own := filter.Only(func(field int) bool { return field == first.ID })
		if isKey(first.ID) || merge.PicksValues(t.Schema, first) && !own.Matches(func(int) (types.Value, bool) { return types.Value{}, true }) {
			return predicate.And(own, filter.Only(isKey))
		}
		unsound = append(unsound, ix)
	}
	for _, ix := range unsound {
		env.Stats.Note("%s was passed over where files must be merged: under merge-engine=%s a row may pass though none of its versions does",
			ix.Name(), t.MergeEngine())
	}
	return nil
}
