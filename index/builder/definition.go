package builder

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/index/inventory"
	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// definition is an index that a table may have, and how to write it.
type definition struct {
	inventory.Definition
	settings
	table *table.Table
	// columns are the key's as they are read, and keyTypes those of its values.
	columns  []types.Field
	keyTypes []*types.Type
	// A vector index has vectors, and a full-text index has text.
	vectors VectorWriter
	text    *analyzer.Analyzer
}

func define(ctx context.Context, env *query.Env, t *table.Table, r Request) (d *definition, err error) {
	d = &definition{Definition: inventory.Definition{Kind: kind.Of(r.Type), Columns: r.Columns, IsPrivate: r.Private}, table: t}
	isVector := d.Kind.Family == kind.Vector
	switch {
	case !d.Kind.IsBuilt() || isVector && r.Vectors == nil:
		return nil, fault.Unsupported("an index of type '%s' cannot be built; the types are btree, bitmap and multivalue, "+
			"for text full-text, and for vectors ivf-flat, ivf-sq, ivf-rq and ivf-pq", r.Type)
	case len(r.Columns) > 1 && !d.Kind.Tree:
		return nil, fault.Invalid("a %s index has one column; only a btree may have several", r.Type)
	}
	for _, name := range r.Columns {
		if err := d.addColumn(name); err != nil {
			return nil, err
		}
	}
	if isVector {
		if d.vectors, err = r.Vectors(ctx, env, t, d.columns[0], r.Options); err != nil {
			return nil, err
		}
	} else if d.IsScalar() {
		if d.Codec, err = key.NewCodec(d.keyTypes...); err != nil {
			return nil, fault.Unsupported("%s cannot be built: %w; keys are booleans, numbers, dates, times, timestamps and strings", d.Name(), err)
		}
	}
	options := t.Schema.Config.Options
	switch {
	case r.Private:
	case t.HasPrimaryKey():
		options, err = inventory.OptionsOf(t, &d.Definition), d.checkDeclared(ctx, env)
	case !t.TracksRows() || !t.EvolvesData():
		err = fault.Unsupported("%s is an append table, which can have an index only if it is created with the options "+
			"'row-tracking.enabled' = 'true' and 'data-evolution.enabled' = 'true'", t.Path)
	}
	if err == nil && isVector && !r.Private {
		err = d.vectors.Check(ctx, env, t)
	}
	if err != nil {
		return nil, err
	}
	d.settings, err = d.parseSettings(options, r.Options)
	if err == nil && d.Kind.Family == kind.Text {
		d.text, err = d.chooseAnalyzer(ctx, env, r.Options.FullText())
	}
	if _, given := r.Options[externalDirOption]; err == nil && !given && d.externalDir != "" {
		// The table's writers chose it, and the files would be written with the caller's rights.
		_, err = env.External.Confine(t.Path, fileio.Join(d.externalDir, "index"))
	}
	return d, err
}

func (d *definition) addColumn(name string) error {
	at := types.IndexOfName(d.table.Schema.Fields, name)
	if at < 0 {
		return fault.Invalid("%s has no column '%s'", d.table.Path, name)
	}
	field := key.Column(d.table.Schema.Fields[at])
	switch isArray := field.Type.Kind == types.Array; {
	case slices.Contains(d.Fields, field.ID):
		return fault.Invalid("the column %s is named twice", name)
	case d.Kind.Family == kind.Text && !field.Type.Kind.IsString():
		return fault.Unsupported("a full-text index needs a STRING column, but %s is %v", name, field.Type)
	case !d.IsScalar():
	case field.Type.Kind == types.Vector || isArray && !d.Kind.OfElements && field.Type.Elem.Kind == types.Float:
		return fault.Unsupported("%s is %v, which cannot be a key; type := 'ivf-sq' indexes it for vector search", name, field.Type)
	case d.Kind.OfElements && !isArray:
		return fault.Unsupported("a multivalue index needs an ARRAY column, but %s is %v", name, field.Type)
	case !d.Kind.OfElements && isArray:
		return fault.Unsupported("%s is %v, which cannot be a key; type := 'multivalue' indexes its elements", name, field.Type)
	case isArray:
		d.keyTypes = append(d.keyTypes, field.Type.Elem)
	default:
		d.keyTypes = append(d.keyTypes, field.Type)
	}
	d.Fields, d.columns = append(d.Fields, field.ID), append(d.columns, field)
	return nil
}

func (d *definition) is(indexType string, fields []int) bool {
	return indexType == d.Kind.Name && slices.Equal(fields, d.Fields)
}

// checkDeclared refuses an index of a primary-key table that its options do not define, since no reader would use it.
func (d *definition) checkDeclared(ctx context.Context, env *query.Env) error {
	if len(d.Columns) > 1 {
		return fault.Unsupported("%s has a primary key, so each of its indexes has one column; the option 'pk-btree.index.columns' lists them", d.table.Path)
	}
	declared, err := inventory.NewLoader(env, d.table).Defined(ctx)
	if err != nil || slices.ContainsFunc(declared.Indexes, func(ix *inventory.Index) bool { return d.is(ix.Kind.Name, ix.Fields) }) {
		return err
	}
	option := d.Kind.ColumnsOption
	advice := fmt.Sprintf("'%s' = '%s'", option, strings.Join(append(d.table.Schema.Config.Options.List(option), d.Columns[0]), ","))
	if d.vectors != nil {
		advice = fmt.Sprintf("'%s' = '%s' and 'fields.%[2]s.pk-vector.index.type' = '%s'", option, d.Columns[0], d.Kind.Name)
	}
	if d.Kind.Family == kind.Text {
		advice = fmt.Sprintf("'%s' = '%s'", option, d.Columns[0]) // it takes one column
	}
	if !d.table.HasDeletionVectors() {
		advice += ", which needs 'deletion-vectors.enabled' = 'true'"
	}
	return fault.Invalid("%s has a primary key, so its options define its indexes, and they lack %s; set the table option %s",
		d.table.Path, d.Name(), advice)
}
