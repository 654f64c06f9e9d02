package read

import (
	"cmp"
	"context"
	"slices"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// group says which file of a Raw or Columns split gives which of the fields that are read.
type group struct {
	members  []member // the newest first; it also gives the fields that no file holds
	sidecars []sidecar
	spread   []spreadRow
	columns  int // the reader's fields, and after them the parts of those that are spread
}

// member is a file that spans the split's rows.
type member struct {
	*source
	places []int        // of its fields among the reader's; nil if it gives them all
	filter *predicate.P // the part of the reader's that its statistics can answer
}

// holder is a file and the columns in it.
type holder struct {
	file   *plan.File
	held   []types.Field
	nested bool // it was written under data-evolution.nested-field.enabled
}

func (h holder) holds(id int) bool { return types.IndexOf(h.held, id) >= 0 }

// groupOf gives each field to the newest file that holds it. It opens no data file.
func (r *Reader) groupOf(ctx context.Context, s *plan.Split) (g group, err error) {
	if len(s.Files) == 1 {
		src, err := r.sourceOf(ctx, s, s.Files[0], r.fields)
		return group{members: []member{{source: src, filter: r.filter}}}, err
	}
	whole, partial, err := r.holdersOf(ctx, s)
	if err != nil {
		return g, err
	}
	// winner is the index in whole of the file that gives a field, or -1 if sidecars do.
	winner := func(id int) int {
		holds := func(h holder) bool { return h.holds(id) }
		if types.IndexOf(s.Table.Schema.PartitionKeys, id) >= 0 {
			return 0
		} else if at := slices.IndexFunc(whole, holds); at >= 0 || slices.ContainsFunc(partial, holds) {
			return at
		}
		return 0
	}
	fields, places := make([][]types.Field, len(whole)), make([][]int, len(whole))
	nested := s.Table.Schema.Config.NestedFieldFiles || slices.ContainsFunc(whole, func(h holder) bool { return h.nested })
	g.columns = len(r.fields)
	for place, field := range r.fields {
		if nested {
			parts, err := partsOf(s.Table.Schema, whole, field)
			if err != nil {
				return g, err
			} else if parts != nil {
				g.spread = append(g.spread, spreadRow{field.Type, place, g.columns, parts})
				for _, p := range parts {
					fields[p.holder], places[p.holder] = append(fields[p.holder], p.Field), append(places[p.holder], g.columns)
					g.columns++
				}
				continue
			}
		}
		if at := winner(field.ID); at >= 0 {
			fields[at], places[at] = append(fields[at], field), append(places[at], place)
			continue
		}
		car, err := r.sidecarOf(ctx, s, partial, place)
		if err != nil {
			return g, err
		}
		g.sidecars = append(g.sidecars, car)
	}
	for at, h := range whole {
		if at > 0 && fields[at] == nil {
			continue
		}
		src, err := r.sourceOf(ctx, s, h.file, fields[at])
		if err != nil {
			return g, err
		}
		src.coded = src.coded && g.spread == nil
		filter := r.filter.Only(func(id int) bool { return winner(id) == at && (!nested || !isRow(s.Table.Schema, id)) })
		g.members = append(g.members, member{src, places[at], filter})
	}
	return g, nil
}

// holdersOf returns the files of a Columns split, newest first: those that span its rows, and the sidecars.
func (r *Reader) holdersOf(ctx context.Context, s *plan.Split) (whole, partial []holder, err error) {
	for _, f := range s.Files {
		written, err := s.Table.FileSchema(ctx, r.env, f.SchemaID)
		if err != nil {
			return nil, nil, err
		}
		if err := f.CheckWriteCols(written); err != nil {
			return nil, nil, err
		}
		if h := (holder{f, f.HeldFields(written), written.Config.NestedFieldFiles}); f.IsSidecar() {
			partial = append(partial, h)
		} else {
			whole = append(whole, h)
		}
	}
	newestFirst := func(a, b holder) int { return cmp.Compare(b.file.MaxSequence, a.file.MaxSequence) }
	slices.SortStableFunc(whole, newestFirst)
	slices.SortStableFunc(partial, newestFirst)
	return whole, partial, nil
}

func (r *Reader) openGroup(ctx context.Context, u Unit) (column.Stream, error) {
	g, err := r.groupOf(ctx, u.Split)
	if err != nil {
		return nil, err
	}
	defer func() {
		for _, m := range g.members {
			m.closeUnlessRead()
		}
	}()
	guide := max(slices.IndexFunc(g.members, member.needsFile), 0)
	rows, err := rowsOf(ctx, u, g.members[guide].source)
	if err != nil {
		return nil, err
	}
	rows = within(u.Split.Files[0], rows)
	for _, m := range g.members {
		if rows, err = m.prune(ctx, m.filter, rows); err != nil {
			return nil, err
		}
	}
	if rows, err = undeleted(ctx, r.env, u.Split.Files[0], rows); err != nil {
		return nil, err
	}
	r.env.Stats.ReadRows(rows.Count())
	for _, m := range g.members {
		if rows, err = r.lateMaterializer.narrow(ctx, m, r.fields, rows); err != nil {
			return nil, err
		}
	}
	if len(g.members) == 1 && g.sidecars == nil && g.spread == nil {
		return g.members[0].readContent(ctx, rows)
	}
	zipped, err := g.zip(ctx, rows)
	if err != nil || g.spread == nil {
		return zipped, err
	}
	return &joinedRows{zipped, r.env.Mem, g.spread, len(r.fields)}, nil
}

func (g group) zip(ctx context.Context, rows rowset.Set) (column.Stream, error) {
	z, complete := &zipStream{columns: g.columns}, false
	defer func() {
		if !complete {
			z.Close()
		}
	}()
	for _, m := range g.members {
		stream, err := m.readContent(ctx, rows)
		if err != nil {
			return nil, err
		}
		z.add(stream, m.places)
	}
	for _, car := range g.sidecars {
		stream, err := car.read(ctx, rows)
		if err != nil {
			return nil, err
		}
		z.add(stream, []int{car.place})
	}
	complete = true
	return z, nil
}
