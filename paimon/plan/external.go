package plan

import (
	"slices"

	"duckdb-paimon-go/paimon/external"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
)

// Buckets are cached, and paimon_external_paths is each query's own. So a bucket only records which of its paths need
// the setting, and every query asks before it gets to see them.

// findRestricted records the paths that only paimon_external_paths can allow.
func (b *Bucket) findRestricted(t *table.Table) {
	for _, f := range b.Files {
		if f.ExternalPath != "" && external.NeedsPrefix(t.Path, f.Path) {
			b.restricted = append(b.restricted, f.Path)
		}
		if f.Deletion != nil && f.Deletion.isExternal && external.NeedsPrefix(t.Path, f.Deletion.Path) {
			b.restricted = append(b.restricted, f.Deletion.Path)
		}
	}
	b.hasRestrictedIndex = slices.ContainsFunc(b.Indexes, func(x *Index) bool {
		return x.ExternalPath != "" && external.NeedsPrefix(t.Path, x.Path)
	})
}

// checkPaths fails unless the query may open the data files and deletion vectors of buckets.
func checkPaths(env *query.Env, t *table.Table, buckets ...*Bucket) error {
	for _, b := range buckets {
		for _, path := range b.restricted {
			if err := env.External.CheckFile(t.Path, path); err != nil {
				return err
			}
		}
	}
	return nil
}

// withAllowedIndexes returns the inventory, or a copy without the indexes that the query may not open.
func (inv *inventory) withAllowedIndexes(env *query.Env, t *table.Table) *inventory {
	if !inv.hasRestrictedIndex {
		return inv
	}
	allowed := *inv
	allowed.buckets = slices.Clone(inv.buckets)
	for i, b := range inv.buckets {
		var refusal error
		for j := 0; b.hasRestrictedIndex && refusal == nil && j < len(b.Indexes); j++ {
			refusal = env.External.CheckFile(t.Path, b.Indexes[j].Path)
		}
		if refusal == nil {
			continue
		}
		// They all go, since the files of one index need each other.
		allowed.buckets[i] = b.withoutIndexes()
		if allowed.noIndexes == nil {
			allowed.noIndexes = refusal
			env.Stats.Note("indexes were passed over: %v", refusal)
		}
	}
	return &allowed
}

func (b *Bucket) withoutIndexes() *Bucket {
	c := *b
	c.Key, c.Indexes, c.splits = b.Key+"#unindexed", nil, slices.Clone(b.splits)
	for i := range c.splits {
		c.splits[i].Bucket = &c
	}
	return &c
}
