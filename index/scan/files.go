package scan

import (
	"cmp"
	"context"
	"slices"

	"duckdb-paimon-go/index/fileindex"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// byFileIndexes narrows each split by the indexes of its own data files.
func byFileIndexes(ctx context.Context, env *query.Env, p *plan.Plan, filter *predicate.P) error {
	var indexed []*plan.Split
	for i, s := range p.Splits {
		if len(s.Rows) > 0 && slices.ContainsFunc(s.Files, fileindex.Has) {
			indexed = append(indexed, &p.Splits[i])
		}
	}
	if indexed == nil {
		return nil
	}
	env = env.ForData()
	return env.Fetch(ctx, p.Table.Path, len(indexed), func(ctx context.Context, i int) (err error) {
		switch s := indexed[i]; s.Kind {
		case plan.Raw:
			s.Rows, err = selectIn(ctx, env, s, s.Files[0], filter, s.Rows)
		case plan.Columns:
			err = narrowColumns(ctx, env, s, filter)
		case plan.Merge:
			err = dropFilesWithoutKeys(ctx, env, s, filter)
		}
		return err
	})
}

// selectIn returns those of the rows that f's indexes do not rule out.
func selectIn(ctx context.Context, env *query.Env, s *plan.Split, f *plan.File, filter *predicate.P, rows rowset.Set) (rowset.Set, error) {
	if f.Link > 0 { // its indexes have the partition that it was written to
		filter = filter.Only(func(field int) bool { return types.IndexOf(s.Table.Schema.PartitionKeys, field) < 0 })
	}
	selected, answered, err := fileindex.Select(ctx, env, s.Table, f, filter)
	if !answered {
		return rows, err
	}
	return rowset.Intersect(rows, selected), err
}

// dropFilesWithoutKeys uses only the conditions on the key. All versions of a key pass those together; a condition on
// a value could drop the newest version and so revive an older one.
func dropFilesWithoutKeys(ctx context.Context, env *query.Env, s *plan.Split, filter *predicate.P) error {
	filter = filter.Only(func(field int) bool { return types.IndexOf(s.Table.Schema.PrimaryKeys, field) >= 0 })
	var runs [][]*plan.File
	for _, run := range s.Runs {
		var kept []*plan.File
		for _, f := range run {
			rows, err := selectIn(ctx, env, s, f, filter, rowset.Everything())
			if err != nil {
				return err
			}
			if len(rows) > 0 {
				kept = append(kept, f)
			}
		}
		if kept != nil {
			runs = append(runs, kept)
		}
	}
	if files := slices.Concat(runs...); len(files) == 0 {
		s.Rows = nil
	} else if len(files) < len(s.Files) {
		s.Runs, s.Files = runs, files
	}
	return nil
}

// narrowColumns asks, for each column, only the file that the column is read from.
func narrowColumns(ctx context.Context, env *query.Env, s *plan.Split, filter *predicate.P) (err error) {
	newestFirst := slices.Clone(s.Files)
	slices.SortStableFunc(newestFirst, func(a, b *plan.File) int { return cmp.Compare(b.MaxSequence, a.MaxSequence) })
	winners := map[int]*plan.File{}
	for _, f := range newestFirst {
		written, err := s.Table.FileSchema(ctx, env, f.SchemaID)
		if err != nil {
			return err
		}
		for _, field := range f.HeldFields(written) {
			if winners[field.ID] == nil {
				winners[field.ID] = f
			}
		}
	}
	var narrow func(p *predicate.P, rows rowset.Set) (rowset.Set, error)
	narrow = func(p *predicate.P, rows rowset.Set) (passing rowset.Set, err error) {
		fields := p.Fields()
		if len(fields) == 0 {
			return rows, nil
		}
		if f := winners[fields[0]]; !slices.ContainsFunc(fields, func(field int) bool { return winners[field] != f }) {
			return selectIn(ctx, env, s, f, p, rows)
		}
		for _, child := range p.Children {
			found, err := narrow(child, rows)
			if err != nil {
				return nil, err
			}
			if passing = rowset.Union(passing, found); p.Op == predicate.OpAnd {
				rows, passing = found, found
			}
		}
		return passing, nil
	}
	s.Rows, err = narrow(filter.Only(func(field int) bool {
		f := winners[field]
		return f != nil && !f.IsSidecar() && fileindex.Has(f)
	}), s.Rows)
	return err
}
