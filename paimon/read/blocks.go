package read

import (
	"context"
	"slices"

	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
)

// Where returns a reader with a further filter, which may open r's units.
func (r *Reader) Where(filter *predicate.P) *Reader {
	narrower := *r
	narrower.filter = predicate.And(r.filter, filter)
	return &narrower
}

// Likely returns the selected rows of a Raw or Columns split that might pass the filter by its files' own statistics.
func (r *Reader) Likely(ctx context.Context, s *plan.Split) (rowset.Set, error) {
	g, err := r.groupOf(ctx, s)
	rows := s.Rows.Clip(0, s.Files[0].Rows)
	for i := 0; err == nil && i < len(g.members); i++ {
		rows, err = g.members[i].prune(ctx, g.members[i].filter, rows)
		g.members[i].close()
	}
	return rows, err
}

// Blocks is format.Blocked for a Raw or Columns split and a reader of one field. The bounds are of the type that is stored.
// It returns nil if no file has statistics of its own for the field.
func (r *Reader) Blocks(ctx context.Context, s *plan.Split, fine rowset.Set) ([]format.Block, error) {
	g, err := r.groupOf(ctx, s)
	at := slices.IndexFunc(g.members, member.needsFile)
	if err != nil || at < 0 || isRowWise(g.members[at].file.Name) {
		return nil, err
	}
	m := g.members[at]
	defer m.close()
	if err := m.open(ctx); err != nil {
		return nil, err
	}
	blocked, ok := m.data.(format.Blocked)
	if !ok {
		return nil, nil
	}
	blocks, err := blocked.Blocks(ctx, m.mapping.Stored[0], fine)
	return blocks, explain(err)
}
