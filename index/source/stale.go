package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// Stale says why a data-evolution index file no longer describes its rows, or returns "" if it does. files are at least
// the data files in its range. The reason completes a sentence such as "btree(k) was passed over: ".
func Stale(ctx context.Context, env *query.Env, t *table.Table, files []*plan.File, ix *plan.Index) (string, error) {
	if ix.Global == nil {
		return "it has no row range", nil
	}
	built, malformed := decodeBuild(ix.Global.SourceMeta)
	if malformed != nil {
		return malformed.Error(), nil //nolint:nilerr // A damaged entry is a reason, not a failure.
	}
	var inRange []*plan.File
	for _, f := range files {
		if f.FirstRowID != manifest.Unknown && f.FirstRowID <= ix.Global.LastRow && f.FirstRowID+f.Rows > ix.Global.FirstRow {
			inRange = append(inRange, f)
		}
	}
	for _, id := range ix.Global.Fields {
		at := types.IndexOf(t.Schema.Fields, id)
		if at < 0 {
			return "one of its columns was dropped", nil
		}
		c := column{history{env, t}, ix, t.Schema.Fields[at], built, inRange}
		for _, check := range []func(context.Context) (string, error){c.updated, c.retyped} {
			if reason, err := check(ctx); reason != "" || err != nil {
				return reason, err
			}
		}
	}
	return "", nil
}

// column is one column of an index, with the data files of the index's range.
type column struct {
	history
	index *plan.Index
	field types.Field
	built build
	files []*plan.File
}

func (c column) updated(ctx context.Context) (string, error) {
	if c.built.snapshot == unknown {
		return c.updatedSinceListed(ctx)
	}
	for _, f := range c.files {
		if f.MaxSequence <= c.built.snapshot {
			continue
		}
		written, err := c.writtenBy(ctx, f)
		if err != nil {
			return "", err
		}
		if written > c.built.snapshot {
			return c.updatedAfterBuild(), nil
		}
	}
	return "", nil
}

func (c column) updatedAfterBuild() string {
	return fmt.Sprintf("it is stale: %s was updated after it was built, or compacted", c.field.Name)
}

// writtenBy returns the last snapshot whose values of the column are in f, or unknown if f does not hold it.
func (c column) writtenBy(ctx context.Context, f *plan.File) (int64, error) {
	fileSchema, err := c.table.FileSchema(ctx, c.env, f.SchemaID)
	if err != nil {
		return 0, err
	}
	held := slices.DeleteFunc(slices.Clone(f.HeldFields(fileSchema)), types.Field.IsSystem)
	switch at := types.IndexOf(held, c.field.ID); {
	case at < 0:
		return unknown, nil
	case len(f.WriteColSequence) == len(held):
		return f.WriteColSequence[at], nil
	}
	return f.MaxSequence, nil
}

func (c column) retyped(ctx context.Context) (string, error) {
	since := c.built.schema
	if since == unknown {
		// The builder's schema was no older than that of any commit it saw.
		since = 0
		for _, f := range c.files {
			if f.Source == manifest.SourceAppend && f.MaxSequence <= c.built.snapshot {
				since = max(since, f.SchemaID)
			}
		}
	}
	reason, err := Retyped(ctx, c.env, c.table, c.field, since)
	if reason == "" || c.built.schema != unknown {
		return reason, err
	}
	// The index may have been built again after the change, with no data written since.
	indexed, err := c.indexedSchema(ctx)
	if indexed <= since {
		return reason, err
	}
	return Retyped(ctx, c.env, c.table, c.field, indexed)
}

// indexedSchema returns the schema of the snapshot that was indexed, or unknown.
func (c column) indexedSchema(ctx context.Context) (int64, error) {
	if c.built.snapshot == unknown {
		listed, err := c.listingOf(ctx, c.index)
		return listed.before.schema, err
	}
	indexed, err := c.table.History(c.env).Find(ctx, c.built.snapshot)
	if indexed == nil {
		return unknown, err
	}
	return indexed.SchemaID, err
}

// Retyped says why keys of a field, written under the schema since or any later one, may not be of its present type.
// It returns "" if they are.
func Retyped(ctx context.Context, env *query.Env, t *table.Table, field types.Field, since int64) (string, error) {
	later := field.Type
	for id := t.Schema.ID - 1; id >= since; id-- {
		old, err := t.FileSchema(ctx, env, id)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Sprintf("schema %d is missing, so the type of its keys is not known", id), nil
		} else if err != nil {
			return "", err
		}
		at := types.IndexOf(old.Fields, field.ID)
		if at < 0 {
			break
		}
		earlier := old.Fields[at].Type
		if !keepsKeys(earlier, later) {
			return fmt.Sprintf("the type of %s changed from %v to %v", field.Name, earlier, later), nil
		}
		later = earlier
	}
	return "", nil
}

// keepsKeys reports whether a change of type leaves every value and its serialized form alone.
func keepsKeys(from, to *types.Type) bool {
	return from.Same(to) || from.Kind == types.Varchar && to.Kind == types.Varchar && from.Length <= to.Length
}
