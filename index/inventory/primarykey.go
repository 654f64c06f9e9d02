package inventory

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/index/source"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// IsSource reports whether a primary-key index can cover a file: only what a compaction wrote is ever indexed.
func IsSource(f *plan.File) bool { return f.Level > 0 && f.Source == manifest.SourceCompaction }

// Defined returns an inventory of the indexes that the table's options define, without any files.
func (l Loader) Defined(ctx context.Context) (*Inventory, error) {
	c, s := &Inventory{}, l.table.Schema
	if !l.table.HasPrimaryKey() {
		return c, nil
	}
	for _, k := range kind.All {
		for _, name := range s.Config.Options.List(k.ColumnsOption) {
			indexType := k.Name
			if k.Family == kind.Vector {
				indexType = s.Config.Column(name).VectorIndexType
			}
			at := types.IndexOfName(s.Fields, name)
			if at < 0 {
				continue
			}
			ix, err := l.define(ctx, indexType, []int{s.Fields[at].ID})
			if err != nil {
				return nil, err
			}
			if c.Find(ix.ID) == nil {
				c.Indexes = append(c.Indexes, ix)
			}
		}
	}
	return c, nil
}

// layout is the files of a bucket in the order in which their rows are numbered: by level, then by name as in a payload.
type layout struct {
	starts  map[string]int64
	sources map[int][]*plan.File // by level
}

func (l Loader) ofPrimaryKey(ctx context.Context, b *plan.Bucket) (*Inventory, error) {
	c, err := l.Defined(ctx)
	if err != nil {
		return nil, err
	}
	files := layout{make(map[string]int64, len(b.Files)), map[int][]*plan.File{}}
	for _, f := range slices.SortedFunc(slices.Values(b.Files), func(a, b *plan.File) int {
		return cmp.Or(cmp.Compare(a.Level, b.Level), strings.Compare(a.Name, b.Name))
	}) {
		files.starts[f.Name], c.Rows = c.Rows, c.Rows+f.Rows
		if IsSource(f) {
			files.sources[f.Level] = append(files.sources[f.Level], f)
		}
	}
	c.starts = files.starts

	type place struct {
		index *Index
		level int
	}
	accepted := map[place]*Group{}
	for _, entry := range b.Indexes {
		if entry.Global == nil {
			continue
		}
		ix := c.Find(identify(entry.Type, entry.Global.Fields))
		if ix == nil {
			if ix, err = l.define(ctx, entry.Type, entry.Global.Fields); err != nil {
				return nil, err
			}
			ix.Problem = cmp.Or(ix.Problem, "the table's options no longer define it")
			c.Indexes = append(c.Indexes, ix)
		}
		g := &Group{}
		ix.AddFile(g, entry)
		ix.Groups = append(ix.Groups, g)
		countsAll := ix.IsScalar() || ix.Kind.Family == kind.Text
		level, schemaID := files.cover(g, entry, countsAll)
		if ix.Problem != "" {
			continue
		}
		if g.Problem == "" && countsAll {
			field := l.table.Schema.Fields[types.IndexOf(l.table.Schema.Fields, ix.Fields[0])]
			if g.Problem, err = source.Retyped(ctx, l.env, l.table, field, schemaID); err != nil {
				return nil, err
			}
		}
		if g.Problem != "" {
			continue
		}
		if err := l.checkZone(ctx, ix, g, files.sources[level]); err != nil {
			return nil, err
		}
		if rival := accepted[place{ix, level}]; rival != nil {
			g.reject("level %d of bucket %d has more than one index file", level, b.Number)
			rival.Problem = g.Problem
		}
		accepted[place{ix, level}] = g
	}
	return c, nil
}

// cover matches a payload's list of files with the live sources of its level. It serves those that are still there.
// It returns the level, and the newest schema among them. Only a vector segment may count fewer rows than they have.
func (l layout) cover(g *Group, entry *plan.Index, countsAll bool) (level int, schemaID int64) {
	meta, err := source.Decode(entry.Global.SourceMeta)
	if err != nil {
		g.reject("the manifest entry of %s is corrupt: %v", entry.Name, err)
		return 0, 0
	}
	live := l.sources[meta.Level]
	for i, listed := range meta.Files {
		if i > 0 && meta.Files[i-1].Name >= listed.Name {
			g.reject("the data files that %s lists are out of order", entry.Name)
			g.IDs, g.Segments = 0, nil
			return 0, 0
		}
		at, found := slices.BinarySearchFunc(live, listed.Name, func(f *plan.File, name string) int {
			return strings.Compare(f.Name, name)
		})
		if found {
			f, start := live[at], l.starts[listed.Name]
			if f.Rows != listed.Rows {
				g.reject("%s lists %s with %d rows, but that has %d", entry.Name, f.Name, listed.Rows, f.Rows)
			}
			g.Segments, g.Covers = append(g.Segments, Segment{g.IDs, start, f.Rows}), g.Covers.Append(start, start+f.Rows)
			schemaID = max(schemaID, f.SchemaID)
		}
		g.IDs += listed.Rows
	}
	switch {
	case len(g.Segments) == 0:
		g.reject("none of the data files that %s lists is still at level %d", entry.Name, meta.Level)
	case entry.Global.FirstRow != 0 || entry.Global.LastRow != g.IDs-1 || countsAll && entry.Rows != g.IDs:
		g.reject("the row count of %s is not that of the data files it lists", entry.Name)
	}
	return meta.Level, schemaID
}

// OptionsOf returns the options of a scalar index: the table's, under those of its column in a primary-key table.
func OptionsOf(t *table.Table, d *Definition) config.Options {
	text, found := t.Schema.Config.Options["fields."+d.Columns[0]+".pk-"+d.Kind.Name+".index.options"]
	var own map[string]json.RawMessage
	if !found || json.Unmarshal([]byte(text), &own) != nil {
		return t.Schema.Config.Options
	}
	options, prefix := maps.Clone(t.Schema.Config.Options), d.Kind.Name+"-index."
	for name, value := range own {
		options[prefix+strings.TrimPrefix(name, prefix)] = strings.Trim(string(value), `"`)
	}
	return options
}
