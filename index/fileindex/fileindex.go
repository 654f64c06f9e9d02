// Package fileindex asks the indexes that belong to one data file which of its rows might pass a filter. They are bloom
// filters, bitmaps, bit-sliced indexes and range bitmaps, on columns or on single keys of a map.
//
// An index describes the rows as they are stored. The caller must know that dropping them is sound: not below a merge,
// and not for a column that a newer data-evolution file replaces. Only the parts of an index file that a filter needs
// are read, and they are cached. The format has no checksums, so everything read is checked for what it must satisfy.
package fileindex

import (
	"context"
	"errors"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema/mapping"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// maxRows bounds the files whose indexes are asked, since a few bytes of index can take a bit for each row.
const maxRows = 4 * rowset.MaxRanges

// Select returns a superset of the positions in f that pass filter, which is in the table's field ids and types.
// answered is false if the indexes cannot tell. A missing or damaged index leaves a note; only a fault.Fatal is an error.
func Select(ctx context.Context, env *query.Env, t *table.Table, f *plan.File, filter *predicate.P) (rows rowset.Set, answered bool, err error) {
	if filter == nil || !Has(f) || f.Rows > maxRows || !t.Schema.Config.FileIndexes {
		return nil, false, nil
	}
	a, err := ask(ctx, env, t, f, filter)
	if fault.Fatal(err) {
		return nil, false, err
	} else if err != nil {
		env.Stats.Note("the file index of %s was passed over: %v", f.Name, err)
	}
	if a == nil {
		return nil, false, nil
	}
	for _, name := range a.indexes {
		env.Stats.UsedIndex(name)
	}
	return a.rows, true, nil
}

// Has reports whether the manifest says that f has indexes.
func Has(f *plan.File) bool { return len(f.EmbeddedIndex) > 0 || sidecarName(f) != "" }

func sidecarName(f *plan.File) string {
	if i := slices.IndexFunc(f.ExtraFiles, func(name string) bool { return strings.HasSuffix(name, ".index") }); i >= 0 {
		return f.ExtraFiles[i]
	}
	return ""
}

func ask(ctx context.Context, env *query.Env, t *table.Table, f *plan.File, filter *predicate.P) (*answer, error) {
	stored, err := t.FileSchema(ctx, env, f.SchemaID)
	if err != nil {
		return nil, err
	}
	filter = filter.Only(func(field int) bool { return types.IndexOf(stored.Fields, field) >= 0 })
	filter = mapping.Predicate(filter, t.Schema.Fields, stored.Fields)
	if strings.HasSuffix(f.Name, ".orc") {
		filter = survivingORC(filter, stored.Fields, t.Schema.Config.ORCLegacyInstants)
	}
	if filter == nil {
		return nil, nil
	}
	c, err := openContainer(ctx, env, f)
	if err != nil {
		return nil, err
	}
	defer c.close()
	e := evaluator{c, stored.Fields, f.Rows}
	return e.evaluate(ctx, filter.Rewrite(e.ifIndexed))
}

// answer is some rows, and the indexes that named them. The nil *answer is "cannot tell".
type answer struct {
	rows    rowset.Set
	indexes []string
}

type evaluator struct {
	*container
	fields []types.Field
	rows   int64
}

// subject returns the name under which a leaf's indexes are listed, and the type of their keys. It may return nil.
func subject(leaf *predicate.P, fields []types.Field) (string, *types.Type) {
	field := fields[types.IndexOf(fields, leaf.Field)]
	if leaf.MapKey.IsNull() {
		return field.Name, field.Type
	}
	name := field.Name + "[" + leaf.MapKey.Bytes() + "]"
	if field.Type.Kind != types.Map || !field.Type.Key.Kind.IsString() || types.IndexOfName(fields, name) >= 0 {
		return name, nil
	}
	return name, field.Type.Elem
}

func (e evaluator) ifIndexed(leaf *predicate.P) *predicate.P {
	if name, t := subject(leaf, e.fields); t == nil || !t.Kind.IsScalar() || e.columns[javaUTF(name)] == nil {
		return nil
	}
	return leaf
}

func (e evaluator) evaluate(ctx context.Context, p *predicate.P) (*answer, error) {
	switch {
	case p == nil:
		return nil, nil
	case p.IsFalse():
		return &answer{}, nil
	case p.Op != predicate.OpOr:
		return e.all(ctx, p.Conjuncts())
	}
	sum := &answer{}
	for _, child := range p.Children {
		a, err := e.evaluate(ctx, child)
		if a == nil {
			return nil, err
		}
		sum = &answer{rowset.Union(sum.rows, a.rows), append(sum.indexes, a.indexes...)}
	}
	return sum, nil
}

// all answers a conjunction. The bounds on one column are asked together, since each alone may take in half the keys.
func (e evaluator) all(ctx context.Context, parts []*predicate.P) (sum *answer, err error) {
	for len(parts) > 0 && (sum == nil || len(sum.rows) > 0) {
		group, rest := parts[:1:1], []*predicate.P(nil)
		for _, p := range parts[1:] {
			if first := group[0]; isBound(first) && isBound(p) && p.Field == first.Field && p.MapKey == first.MapKey {
				group = append(group, p)
			} else {
				rest = append(rest, p)
			}
		}
		var a *answer
		if parts = rest; group[0].IsLeaf() {
			a, err = e.leaves(ctx, group)
		} else {
			a, err = e.evaluate(ctx, group[0])
		}
		switch {
		case err != nil:
			return nil, err
		case sum == nil:
			sum = a
		case a != nil:
			sum = &answer{rowset.Intersect(sum.rows, a.rows), append(sum.indexes, a.indexes...)}
		}
	}
	return sum, nil
}

// errCannotTell is how an index that is in good order declines a condition.
var errCannotTell = errors.New("the index cannot tell")

// leaves asks the column's indexes in turn, the best for such a condition first.
func (e evaluator) leaves(ctx context.Context, group []*predicate.P) (*answer, error) {
	name, t := subject(group[0], e.fields)
	kinds := []string{"bitmap", "range-bitmap", "bsi", "bloom-filter"}
	if isBound(group[0]) {
		kinds = []string{"range-bitmap", "bsi", "bitmap"}
	}
	for _, kind := range kinds {
		place, found := e.columns[javaUTF(name)][kind]
		if !found {
			continue
		}
		rows, err := askIndex(ctx, kind, index{section{e.source, place}, keyType{t}, e.rows}, group)
		if err == nil {
			return &answer{rows, []string{"file:" + kind + "(" + name + ")"}}, nil
		} else if !errors.Is(err, errCannotTell) {
			return nil, err
		}
	}
	return nil, nil
}

// index is one index of one column.
type index struct {
	section
	keys keyType
	rows int64
}

// exactIndex knows the key of every row.
type exactIndex interface {
	nulls(ctx context.Context) (rowset.Set, error)
	find(ctx context.Context, c condition) (rowset.Set, error)
}

func askIndex(ctx context.Context, kind string, ix index, group []*predicate.P) (rows rowset.Set, err error) {
	var exact exactIndex
	switch {
	case query.Checkpoint(ctx) != nil:
		return nil, query.Checkpoint(ctx)
	case ix.start == emptyIndex && group[0].Op == predicate.IsNull:
		return nil, errCannotTell
	case ix.start == emptyIndex:
		return nil, nil
	case kind == "bloom-filter":
		return askBloom(ctx, ix, group[0])
	case kind == "bitmap":
		exact, err = openBitmap(ctx, ix)
	case kind == "bsi":
		exact, err = openBSI(ctx, ix)
	default:
		exact, err = openRangeBitmap(ctx, ix)
	}
	if err != nil {
		return nil, err
	}
	c := conditionOf(group, ix.keys)
	if rows, err = exact.find(ctx, c); err != nil || !c.negated && !c.isNull {
		return rows, err
	}
	nulls, err := exact.nulls(ctx)
	if err != nil || c.isNull {
		return nulls, err
	}
	return rowset.Subtract(rowset.Span(0, ix.rows), rowset.Union(rows, nulls)), nil
}
