// Package cover works out which files of a column's vector or full-text indexes hold which rows of a plan.
//
// Such a file is a segment, and names rows by their ordinals. A plan names them by the number of a split, here called a
// file, and a position in it.
package cover

import (
	"context"
	"slices"

	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
)

// Column is a column of a table, and the kinds of index that can serve its search.
type Column struct {
	Table *table.Table
	Field int
	Fits  func(*kind.Kind) bool
}

// Cover is the segments over some splits.
type Cover struct {
	// Env is the query's, and also reads private segments.
	Env *query.Env
	// Segments are those that may serve a row of Live, the table's own first.
	Segments []*Segment
	// Live has the rows of each split that are to be searched.
	Live []rowset.Set
}

// Find matches the indexes with the live rows of splits, of which those of a bucket are adjacent. It notes the segments
// that cannot be trusted. With fast it leaves out the rows that no index was built over, unless the column has none.
func (c Column) Find(ctx context.Context, env *query.Env, splits []plan.Split, live []rowset.Set, fast bool) (*Cover, error) {
	segments, err := c.ownSegments(ctx, env, splits)
	if err == nil && fast {
		fast, err = c.isIndexed(ctx, env)
	}
	if err != nil {
		return nil, err
	}
	if fast {
		live = onlyIndexed(live, segments)
	} else {
		var private []*Segment
		if env, private, err = c.privateSegments(ctx, env, splits); err != nil {
			return nil, err
		}
		segments = append(segments, private...)
	}
	segments = slices.DeleteFunc(segments, func(s *Segment) bool {
		serves := slices.ContainsFunc(s.Sources, func(from Source) bool {
			return live[from.File].Overlaps(from.Positions.Start, from.Positions.End)
		})
		if serves && s.problem != nil {
			Skip(env, s.Name, s.problem)
		}
		return !serves || s.problem != nil || s.Entry.Size == 0 // an index of no vectors has no bytes
	})
	return &Cover{env, segments, live}, nil
}

// Skip notes that an index was passed over.
func Skip(env *query.Env, name string, reason error) {
	env.Stats.Note("%s was passed over: %v", name, reason)
}

func (c Column) isIndexed(ctx context.Context, env *query.Env) (bool, error) {
	buckets, err := plan.Buckets(ctx, env, c.Table)
	for _, err := range c.Files(ctx, env, buckets) {
		return true, err
	}
	return false, err
}

func onlyIndexed(live []rowset.Set, segments []*Segment) []rowset.Set {
	indexed := make([]rowset.Set, len(live))
	for _, s := range segments {
		for _, from := range s.Sources {
			indexed[from.File] = rowset.Union(indexed[from.File], rowset.Span(from.Positions.Start, from.Positions.End))
		}
	}
	for i := range indexed {
		indexed[i] = rowset.Intersect(live[i], indexed[i])
	}
	return indexed
}
