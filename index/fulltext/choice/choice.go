// Package choice finds the analyzer of a column: in its index files, in its private index, or in the table's options.
package choice

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"duckdb-paimon-go/index/cover"
	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/index/fulltext/tantivy"
	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// Indexed is a column with its full-text indexes.
func Indexed(t *table.Table, field types.Field) cover.Column {
	return cover.Column{Table: t, Field: field.ID, Fits: func(k *kind.Kind) bool { return k.Family == kind.Text && k.IsRead() }}
}

// OfIndex returns the analyzer of the table's own index on a column, or nil if it has none. That over the latest rows
// counts. It fails if no file tells, since a guess would let the damage change which rows match.
func OfIndex(ctx context.Context, env *query.Env, t *table.Table, field types.Field) (*analyzer.Config, error) {
	if t.Snapshot == nil || t.Snapshot.IndexManifest == "" {
		return nil, nil
	}
	buckets, err := plan.IndexedBuckets(ctx, env, t)
	if err != nil {
		return nil, err
	}
	var files []*plan.Index
	for file, err := range Indexed(t, field).Files(ctx, env, buckets) {
		if err != nil {
			return nil, err
		} else if file.Size > 0 {
			files = append(files, file)
		}
	}
	slices.SortStableFunc(files, func(a, b *plan.Index) int { return cmp.Compare(b.Global.FirstRow, a.Global.FirstRow) })
	for _, file := range files {
		var c analyzer.Config
		if c, err = ofFile(ctx, env, file); err == nil {
			return &c, nil
		} else if fault.Fatal(err) {
			break
		}
	}
	return nil, err
}

// ofFile falls back on the options of the build, which the manifest entry has.
func ofFile(ctx context.Context, env *query.Env, file *plan.Index) (analyzer.Config, error) {
	index, err := tantivy.Open(ctx, env, file.Path, file.Size)
	if err == nil {
		return index.Config(), nil
	}
	var built map[string]string
	if fault.Fatal(err) || json.Unmarshal(file.Global.Meta, &built) != nil {
		return analyzer.Config{}, err
	}
	return analyzer.FromOptions(built)
}

// OfPrivate returns the analyzer of the private index on a column, or nil if it has none.
func OfPrivate(ctx context.Context, env *query.Env, t *table.Table, field types.Field) (*analyzer.Config, error) {
	store, indexes, err := Indexed(t, field).Private(ctx, env)
	if len(indexes) == 0 {
		return nil, err
	} else if options := indexes[0].Options(); options != nil {
		c, err := analyzer.FromOptions(options.FullText())
		return &c, err
	}
	for _, g := range indexes[0].Segments { // their descriptions are damaged, but their files may not be
		if f, err := store.Env.FS.Open(g.FilePath(0), fileio.UnknownSize); err == nil {
			size := f.Size()
			_ = f.Close() // it was not read
			if index, err := tantivy.Open(ctx, store.Env, g.FilePath(0), size); err == nil {
				return new(index.Config()), nil
			}
		}
	}
	return nil, query.Checkpoint(ctx)
}

// Remembered returns the analyzer of the last index that a column had, or nil.
func Remembered(t *table.Table, field types.Field) (*analyzer.Config, error) {
	key := config.AnalyzerOption(field.ID)
	text, isSet := t.Schema.Config.Options[key]
	if !isSet {
		return nil, nil
	}
	var options map[string]string
	if err := json.Unmarshal([]byte(text), &options); err != nil {
		return nil, fault.Invalid("option '%s' must be a JSON object of strings: %w", key, err)
	}
	c, err := analyzer.FromOptions(options)
	return &c, err
}

// OfSearch returns the analyzer of the column's index, of its private index, or of the last index that it had, or nil.
func OfSearch(ctx context.Context, env *query.Env, t *table.Table, field types.Field) (*analyzer.Config, error) {
	c, err := OfIndex(ctx, env, t, field)
	if c == nil && err == nil {
		c, err = OfPrivate(ctx, env, t, field)
	}
	if c == nil && err == nil {
		return Remembered(t, field)
	}
	return c, err
}

// OfOptions returns the options that a table gives the analyzer of a column, without their prefix.
func OfOptions(t *table.Table, field types.Field) (map[string]string, error) {
	if t.HasPrimaryKey() {
		return t.Schema.Config.Options.FullTextOf(field.Name)
	}
	return t.Schema.Config.Options.FullText(), nil
}
