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
	// Each split takes the filter that leaves it the fewest rows.
	best := make([]candidates, len(merges))
	for _, filter := range ofVersions(env, t, store, filter) {
		files := slices.Clone(files)
		if err := ByFilter(ctx, env, t, store, files, filter); err != nil {
			return err
		}
		for i, s := range merges {
			found := candidates{filter: filter}
			for _, f := range files[firsts[i]:][:len(s.Files)] {
				found.rows, found.count, found.total = append(found.rows, f.Rows), found.count+f.Rows.Count(), found.total+f.Files[0].Rows
			}
			if best[i].filter == nil || found.count < best[i].count {
				best[i] = found
			}
		}
	}
	return env.Fetch(ctx, t.Path, len(merges), func(ctx context.Context, i int) (err error) {
		s, c := merges[i], best[i]
		if c.count > c.total/2 && c.total > smallTable || c.count == c.total {
			return nil
		}
		const rowsPerKey = 64 // with fewer, finding the versions takes about as long as merging all
		s.Versions, err = read.Versions(ctx, env, s, c.rows, c.filter, int(max(c.total/rowsPerKey, freeHits)))
		if s.Versions == nil {
			env.Stats.Note("private indexes found too many keys to merge only those, so some files were merged whole")
		} else if !slices.ContainsFunc(s.Versions, func(rows rowset.Set) bool { return len(rows) > 0 }) {
			s.Rows = nil
		}
		return err
	})
}

// candidates is the rows of a merge's files that may pass a filter: so many of the total.
type candidates struct {
	filter       *predicate.P
	rows         []rowset.Set
	count, total int64
}

// ofVersions returns filters, of which each is passed by some version of each passing key, and served by a private index.
func ofVersions(env *query.Env, t *table.Table, store *private.Store, filter *predicate.P) (filters []*predicate.P) {
	isKey := func(field int) bool { return types.IndexOf(t.Schema.PrimaryKeys, field) >= 0 }
	asked := map[int]bool{}
	for _, ix := range store.Indexes {
		if !ix.IsScalar() || ix.Problem != "" || !slices.Contains(filter.Fields(), ix.Fields[0]) || asked[ix.Fields[0]] {
			continue
		}
		first := t.Schema.Fields[types.IndexOf(t.Schema.Fields, ix.Fields[0])]
		if merge.PicksRows(t.Schema) {
			filters = append(filters, filter.Only(func(field int) bool { return field >= 0 }))
			break
		}
		// Each column may come from another version, and a NULL from none. So only one can be asked, and not for NULL.
		own := filter.Only(func(field int) bool { return field == first.ID })
		if isKey(first.ID) || merge.PicksValues(t.Schema, first) && !own.Matches(func(int) (types.Value, bool) { return types.Value{}, true }) {
			filters, asked[first.ID] = append(filters, predicate.And(own, filter.Only(isKey))), true
			continue
		}
		env.Stats.Note("%s was passed over where files must be merged: under merge-engine=%s a row may pass though none of its versions does",
			ix.Name(), t.MergeEngine())
	}
	return slices.DeleteFunc(filters, func(p *predicate.P) bool { return p == nil })
}
