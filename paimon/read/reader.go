// Package read turns the splits of a plan into batches of the table's rows.
//
// A Reader belongs to one query, and goroutines may share it. It cuts splits into units, each of which one goroutine
// opens and drains. A unit opens only the files that hold a column which is read, and only until its stream is closed.
package read

import (
	"context"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/deletion"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format/sharedmap"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema/mapping"
	"duckdb-paimon-go/paimon/types"
)

// Reader reads the same fields from any split.
type Reader struct {
	env              *query.Env
	fields           []types.Field
	filter           *predicate.P
	mappings         *mapping.Builder
	lateMaterializer *lateMaterializer
	// CodedMembers is as in format.Options. It suits a caller that passes the batches on untouched.
	CodedMembers bool
	// StoredText is as in format.Options. It suits a caller that makes keys, as Java would of the same rows.
	StoredText bool
	// MapKeys is a hint, as the filter is.
	MapKeys sharedmap.Keys
}

// New returns a reader of fields, in that order. They are the table's, of which a ROW may have only some members, or
// system fields. The filter may name others. It is a hint: rows that fail it may be dropped or kept.
func New(env *query.Env, fields []types.Field, filter *predicate.P) *Reader {
	return &Reader{
		env: env.ForData(), fields: fields, filter: filter,
		mappings: &mapping.Builder{}, lateMaterializer: &lateMaterializer{leastBytes: leastLateBytes},
	}
}

// Check refuses what the metadata shows that we cannot read, so that no query fails for it after its first row.
func (r *Reader) Check(ctx context.Context, splits []plan.Split) error {
	for i := range splits {
		if err := query.Checkpoint(ctx); err != nil {
			return err
		}
		if err := r.checkSplit(ctx, &splits[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) checkSplit(ctx context.Context, s *plan.Split) error {
	switch s.Kind {
	case plan.Raw, plan.Columns:
		_, err := r.groupOf(ctx, s)
		return err
	default:
		return r.checkMerged(ctx, s)
	}
}

// Open streams the rows of a unit.
func (r *Reader) Open(ctx context.Context, u Unit) (column.Stream, error) {
	if u.Split.Kind == plan.Raw || u.Split.Kind == plan.Columns {
		return r.openGroup(ctx, u)
	}
	stream, err := r.openMerged(ctx, u)
	if err != nil || r.StoredText || !comparesRows(u.Split) {
		return stream, err
	}
	return repairedStream{stream, r.env.Mem}, nil
}

// Live returns the selected rows of a Raw or Columns split that are not deleted.
func Live(ctx context.Context, env *query.Env, s *plan.Split) (rowset.Set, error) {
	return undeleted(ctx, env, s.Files[0], within(s.Files[0], s.Rows))
}

// within returns those of rows that a file has.
func within(f *plan.File, rows rowset.Set) rowset.Set {
	if rows.Bounds().End > f.Rows {
		return rows.Clip(0, f.Rows)
	}
	return rows
}

// undeleted returns those of a file's rows that its deletion vector leaves. It costs more than pruning, so it comes after.
func undeleted(ctx context.Context, env *query.Env, f *plan.File, rows rowset.Set) (rowset.Set, error) {
	if f.Deletion == nil || len(rows) == 0 {
		return rows, nil
	}
	deleted, err := deletion.Open(ctx, env, f.Deletion)
	if err != nil {
		return nil, err
	}
	if end := deleted.End; end > f.Rows {
		return nil, fault.Corrupt(f.Deletion.Path, "it deletes row %d of %s, which has %d rows", end-1, f.Name, f.Rows)
	}
	return deleted.Undeleted(ctx, env, rows)
}

// openFile streams those rows of one file of a split that are not deleted and might pass the filter, as fields.
// BLOB descriptors stay as they are stored. Where deleted rows count as retractions, a read of ValueKind has them too.
func (r *Reader) openFile(
	ctx context.Context, env *query.Env, s *plan.Split, f *plan.File, fields []types.Field, filter *predicate.P, rows rowset.Set,
) (column.Stream, error) {
	src, err := r.sourceIn(ctx, env, s, f, fields)
	if err != nil {
		return nil, err
	}
	defer src.closeUnlessRead()
	if rows, err = src.prune(ctx, filter, within(f, rows)); err != nil {
		return nil, err
	}
	live, err := undeleted(ctx, r.env, f, rows)
	if err != nil {
		return nil, err
	}
	if f.RetractsDeleted() && types.IndexOf(fields, types.ValueKind.ID) >= 0 {
		src.retracted = rowset.Subtract(rows, live)
	} else {
		rows = live
	}
	r.env.Stats.ReadRows(rows.Count())
	return src.read(ctx, rows)
}
