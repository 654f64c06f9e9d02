package source

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// DependsOnZone reports whether keys that were made from the rows of some files may depend on the builder's time zone,
// which no index records. That is so for instants from ORC, and for some casts from a column's earlier type.
func DependsOnZone(ctx context.Context, env *query.Env, t *table.Table, fields []int, files []*plan.File) (bool, error) {
	for _, id := range fields {
		at := types.IndexOf(t.Schema.Fields, id)
		if at < 0 {
			continue
		}
		depends, err := zonedColumn{id, keyType(t.Schema.Fields[at].Type)}.in(ctx, env, t, files)
		if depends || errors.Is(err, fs.ErrNotExist) { // a missing schema may have said anything
			return true, nil
		} else if err != nil {
			return false, err
		}
	}
	return false, nil
}

// keyType returns the type of a column's keys, which for an array are its elements.
func keyType(t *types.Type) *types.Type {
	if t.Kind == types.Array {
		return t.Elem
	}
	return t
}

type zonedColumn struct {
	id  int
	key *types.Type
}

func (c zonedColumn) in(ctx context.Context, env *query.Env, t *table.Table, files []*plan.File) (bool, error) {
	if c.key.Kind != types.TimestampLTZ && (t.Schema.ID == 0 || !cast.DependsOnZone(types.Of(types.TimestampLTZ), c.key)) {
		return false, nil
	}
	for _, f := range files {
		written, err := t.FileSchema(ctx, env, f.SchemaID)
		if err != nil {
			return false, err
		}
		if c.storedAs(f.HeldFields(written), hasZonedInstants(f.Name)) {
			return true, nil
		}
	}
	// Under data evolution an index outlives a compaction, whose inputs may have been of any earlier schema.
	if t.HasPrimaryKey() || !slices.ContainsFunc(files, func(f *plan.File) bool { return f.Source == manifest.SourceCompaction }) {
		return false, nil
	}
	for id := t.Schema.ID; id >= 0; id-- {
		s, err := t.FileSchema(ctx, env, id)
		if err != nil || types.IndexOf(s.Fields, c.id) < 0 {
			return false, err
		}
		if c.storedAs(s.Fields, hasZonedInstants("."+string(s.Config.FileFormat))) {
			return true, nil
		}
	}
	return false, nil
}

// storedAs reports whether the column's keys depend on the zone if they come from a file of these fields.
func (c zonedColumn) storedAs(fields []types.Field, zonedInstants bool) bool {
	at := types.IndexOf(fields, c.id)
	if at < 0 {
		return false
	}
	stored := keyType(fields[at].Type)
	return zonedInstants && stored.Kind == types.TimestampLTZ || cast.DependsOnZone(stored, c.key)
}

// hasZonedInstants reports whether a file's format stores instants by its writer's clock.
func hasZonedInstants(name string) bool {
	return slices.ContainsFunc([]string{".orc", ".csv", ".json"}, func(suffix string) bool { return strings.Contains(strings.ToLower(name), suffix) })
}
