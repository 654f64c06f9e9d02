package plan

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"duckdb-paimon-go/paimon/bucket"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// version is what a query's filter means for the files of one schema.
type version struct {
	schemaID int64
	columns  []*storedColumn // of the filter's fields
	buckets  *bucket.Selection
	padded   bool // the bucket key has a CHAR, which ORC reads otherwise than it was hashed
}

func (v *version) column(field int) *storedColumn {
	return v.columns[slices.IndexFunc(v.columns, func(c *storedColumn) bool { return c.field == field })]
}

// version returns nil after a failure.
func (p *pruner) version(ctx context.Context, f *File) *version {
	if p.last != nil && p.last.schemaID == f.SchemaID {
		return p.last
	}
	if p.last = p.versions[f.SchemaID]; p.last == nil && p.err == nil {
		p.last, p.err = p.newVersion(ctx, f.SchemaID)
		p.versions[f.SchemaID] = p.last
	}
	return p.last
}

func (p *pruner) newVersion(ctx context.Context, schemaID int64) (*version, error) {
	written, err := p.table.FileSchema(ctx, p.env, schemaID)
	if err != nil {
		return nil, err
	}
	v := &version{schemaID: schemaID}
	for _, field := range p.filter.Fields() {
		v.columns = append(v.columns, locateColumn(p.table.Schema, written, field))
	}
	buckets := bucket.Select(written, p.filter)
	if buckets == nil || slices.ContainsFunc(buckets.Key, func(k types.Field) bool { return !v.column(k.ID).unchanged }) {
		return v, nil
	}
	if stable, err := p.isStableKey(ctx, written, buckets.Key); !stable {
		return v, err
	}
	v.buckets, v.padded = buckets, slices.ContainsFunc(buckets.Key, func(k types.Field) bool { return k.Type.Kind == types.Char })
	return v, nil
}

// isStableKey reports whether the bucket key has kept the types that it started with. An append table's need not, and
// compaction then rewrites rows in the new type but leaves them in the bucket that the old one hashed to.
func (p *pruner) isStableKey(ctx context.Context, written *schema.Schema, key []types.Field) (bool, error) {
	if p.table.HasPrimaryKey() || written.ID == 0 {
		return true, nil
	}
	first, err := p.table.FileSchema(ctx, p.env, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && !slices.ContainsFunc(key, func(k types.Field) bool {
		i := types.IndexOf(first.Fields, k.ID)
		return i < 0 || !first.Fields[i].Type.Same(k.Type)
	}), err
}
