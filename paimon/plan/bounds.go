package plan

import (
	"context"
	"slices"

	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// Bounds says what the manifests prove about one field in the rows that splits give. It serves one goroutine.
type Bounds struct {
	env     *query.Env
	field   types.Field
	pruners map[*table.Table]*pruner
}

// NewBounds returns the bounds of a scalar field.
func NewBounds(env *query.Env, field types.Field) *Bounds {
	return &Bounds{env: env, field: field, pruners: map[*table.Table]*pruner{}}
}

// Of returns some statistics, at least one of which holds for each row of a split.
// For a sort key in a Merge split they are those of its Files.
func (b *Bounds) Of(ctx context.Context, s *Split) ([]predicate.Stats, error) {
	id := b.field.ID
	if v, known := partitionValue(s.Table, s.Bucket.Partition, id); known {
		return []predicate.Stats{{Min: v, Max: v, NoNulls: !v.IsNull(), AllNulls: v.IsNull()}}, nil
	}
	p := b.pruners[s.Table]
	if p == nil {
		p = newPruner(b.env, s.Table, predicate.Leaf(predicate.NotNull, id))
		b.pruners[s.Table] = p
	}
	switch {
	case s.Kind == Columns:
		stats := p.groupStats(ctx, s.Files, id)
		return []predicate.Stats{stats}, p.err
	case s.Kind == Diff, s.Kind == Merge && types.IndexOf(s.Table.Schema.SortKeys, id) < 0 && !s.picksRows():
		return []predicate.Stats{{}}, nil
	}
	stats := make([]predicate.Stats, len(s.Files))
	for i, f := range s.Files {
		if v := p.version(ctx, f); v != nil {
			stats[i] = v.column(id).stats(f)
		}
	}
	return stats, p.err
}

// AreExact reports whether Of gave one split's least and greatest values, rather than bounds. Both are NULL if it has none.
func (b *Bounds) AreExact(s *Split, stats []predicate.Stats) bool {
	rows, counted := s.ExactRows()
	switch t := b.field.Type; {
	case !counted || rows == 0 || b.field.IsSystem() || t.Kind.IsFloat(): // NaN is left out, and a zero may have either sign
		return false
	case types.IndexOf(s.Table.Schema.PartitionKeys, b.field.ID) >= 0:
		return true
	case stats[0].AllNulls:
		return stats[0].Min.IsNull()
	default:
		return rows == s.Files[0].Rows && !stats[0].Min.IsNull() &&
			!slices.ContainsFunc(s.Files, func(f *File) bool { return !recordsExtremes(f, t) })
	}
}

// recordsExtremes reports whether the bounds that a manifest has for a type are known to be values of the file.
func recordsExtremes(f *File, t *types.Type) bool {
	switch kind := t.Kind; {
	case f.ListedByOthers:
		return false
	case kind.IsInteger() || kind == types.Date:
		return true
	case isORC(f):
		return false
	case kind.IsTimestamp():
		return t.Precision <= 6
	default: // text and bytes may be truncated
		return kind == types.Boolean || kind == types.Decimal || kind == types.Time
	}
}
