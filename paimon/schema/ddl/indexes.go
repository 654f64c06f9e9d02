package ddl

import (
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/types"
)

// fileIndexTakes says which columns each file index can cover.
var fileIndexTakes = map[string]func(*types.Type) bool{
	"bloom-filter": func(t *types.Type) bool {
		return t.Kind.IsScalar() && t.Kind != types.Boolean && t.Kind != types.Decimal
	},
	"bitmap": func(t *types.Type) bool { return isSortable(t) && t.Kind != types.Decimal },
	"range-bitmap": func(t *types.Type) bool {
		return isSortable(t) && t.Precision <= types.MaxCompactDecimal && !hasNanos(t)
	},
	"bsi": func(t *types.Type) bool {
		k := t.Kind
		return k.IsInteger() || k.IsTimestamp() || k == types.Decimal || k == types.Date || k == types.Time
	},
}

// checkFileIndexes looks at file-index.TYPE.columns and file-index.TYPE.COLUMN.OPTION.
func (v *validation) checkFileIndexes() {
	options := v.Config.Options
	for _, key := range v.keys() {
		switch parts := strings.Split(key, "."); {
		case parts[0] != "file-index":
		case len(parts) == 3 && parts[2] == "columns":
			takes := fileIndexTakes[parts[1]]
			if v.need(takes != nil, "option '%s' names no file index; they are bloom-filter, bitmap, range-bitmap and bsi", key); takes != nil {
				for item := range strings.SplitSeq(options[key], ",") {
					v.checkFileIndex(key, strings.TrimSpace(item), takes)
				}
			}
		case len(parts) == 4:
			list := "file-index." + parts[1] + ".columns"
			covers := func(item string) bool { return item == parts[2] || strings.HasPrefix(item, parts[2]+"[") }
			v.need(slices.ContainsFunc(options.List(list), covers), "option '%s' needs %q in option '%s'", key, parts[2], list)
		}
	}
}

// checkFileIndex looks at one item of a list: a column, or MAP[KEY].
func (v *validation) checkFileIndex(key, item string, takes func(*types.Type) bool) {
	name, _, isEntry := strings.Cut(item, "[")
	if isEntry = isEntry && strings.HasSuffix(item, "]"); !isEntry {
		name = item
	}
	for _, f := range v.columns(key, []string{name}) {
		ok := takes(f.Type)
		if isEntry {
			ok = f.Type.Kind == types.Map && f.Type.Key.Kind.IsString() && takes(f.Type.Elem)
		}
		v.need(ok, "option '%s' cannot index %q, of type %v", key, item, f.Type)
	}
}

// keyIndexes are the options that list the columns of a primary-key table's indexes.
var keyIndexes = []struct {
	option   string
	isSingle bool
	takes    func(*types.Type) bool
}{
	{"pk-btree.index.columns", false, isSortable},
	{"pk-bitmap.index.columns", false, isSortable},
	{"pk-multivalue.index.columns", false, func(t *types.Type) bool { return t.Kind == types.Array && isSortable(t.Elem) }},
	{"pk-fm.index.columns", false, isText},
	{"pk-full-text.index.columns", true, isText},
	{"pk-vector.index.columns", true, func(t *types.Type) bool { return t.Kind == types.Vector && t.Elem.Kind == types.Float }},
}

func isSortable(t *types.Type) bool { return t.Kind.IsScalar() && !t.Kind.IsBinary() }

func isText(t *types.Type) bool { return t.Kind.IsString() }

// keyIndexOn returns the first option that indexes a column, or nothing.
func keyIndexOn(c *config.Config, column string) string {
	for _, index := range keyIndexes {
		if slices.Contains(c.Options.List(index.option), column) {
			return index.option
		}
	}
	return ""
}

func (v *validation) checkKeyIndexes() {
	c := v.Config
	for _, index := range keyIndexes {
		if !v.has(index.option) {
			continue
		}
		fields := v.listed(index.option)
		v.need(v.hasKey() && c.Buckets.Value != -1, "option '%s' needs a primary key and a number of buckets in option 'bucket'", index.option)
		v.need(c.DeletionVectors && !c.MergesLevelZero || index.isSingle && c.MergeEngine == "first-row",
			"option '%s' needs 'deletion-vectors.enabled' = 'true', without 'deletion-vectors.merge-on-read'", index.option)
		v.need(!index.isSingle || len(fields) <= 1, "option '%s' takes one column", index.option)
		for _, f := range fields {
			v.need(index.takes(f.Type), "option '%s' cannot index %q, of type %v", index.option, f.Name, f.Type)
			v.need(keyIndexOn(c, f.Name) == index.option, "column %q can have only one primary-key index", f.Name)
		}
	}
	for _, name := range c.Options.List("pk-full-text.index.columns") {
		_, err := c.Options.FullTextOf(name)
		v.need(err == nil, "%v", err)
	}
	for _, name := range c.Options.List("pk-vector.index.columns") {
		column := c.Column(name)
		v.need(strings.TrimSpace(column.VectorIndexType) != "", "option 'pk-vector.index.columns' needs 'fields.%s.pk-vector.index.type'", name)
		v.need(column.VectorMetric == nil || slices.Contains([]string{"l2", "cosine", "inner_product"}, strings.ReplaceAll(strings.ToLower(*column.VectorMetric), "-", "_")),
			"option 'fields.%s.pk-vector.distance.metric' must be l2, cosine or inner_product", name)
	}
}
