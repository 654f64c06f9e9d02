package ddl

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/types"
)

// numbered returns a new column with the ids that follow highest.
func numbered(f types.Field, highest *int) types.Field {
	*highest++
	f.ID = *highest
	f.Type = numberedType(f.Type, highest)
	return f
}

// numberedType copies a type. Java numbers a member after those within it, unlike a column.
func numberedType(t *types.Type, highest *int) *types.Type {
	if t == nil {
		return nil
	}
	c := *t
	c.Nanos, c.Fields = false, slices.Clone(t.Fields)
	c.Key = numberedType(t.Key, highest)
	c.Elem = numberedType(t.Elem, highest)
	for i, member := range t.Fields {
		c.Fields[i].Type = numberedType(member.Type, highest)
		*highest++
		c.Fields[i].ID = *highest
	}
	return &c
}

func withNotNull(t *types.Type, notNull bool) *types.Type {
	c := *t
	c.NotNull = notNull
	return &c
}

func checkNewColumns(columns []types.Field) error {
	if len(columns) == 0 {
		return fault.Invalid("a table needs a column")
	}
	if err := types.CheckSize(columns); err != nil {
		return err
	}
	return checkNewFields(columns, nil)
}

// checkNewFields also refuses names that differ only in case, which DuckDB and Spark cannot tell apart.
func checkNewFields(fields []types.Field, parent []string) error {
	seen := map[string]bool{}
	for _, f := range fields {
		path, folded := append(slices.Clip(parent), f.Name), strings.ToLower(f.Name)
		if seen[folded] {
			return fault.Invalid("column %q is given twice", dotted(path))
		}
		seen[folded] = true
		if err := cmp.Or(checkName(f.Name), checkComment(f.Description), checkNewType(f.Type, path)); err != nil {
			return err
		}
	}
	return nil
}

func checkName(name string) error {
	if strings.TrimSpace(name) == "" || !utf8.ValidString(name) {
		return fault.Invalid("%q cannot be the name of a column: it must be UTF-8 and not blank", name)
	}
	return nil
}

func checkComment(text string) error {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "__BLOB") || strings.HasPrefix(text, "__VECTOR") {
		return fault.Unsupported("a column's comment cannot start with __BLOB or __VECTOR, which Paimon takes for a change of its type")
	}
	return nil
}

func checkNewType(t *types.Type, path []string) error {
	if t == nil || t.Kind == 0 {
		return fault.Invalid("column %q has no type", dotted(path))
	}
	if isReadOnly(t) {
		return refuseType(dotted(path), t)
	}
	switch t.Kind {
	case types.Row:
		if len(t.Fields) == 0 {
			return fault.Invalid("column %q is a ROW without members, which Parquet cannot hold", dotted(path))
		}
		return checkNewFields(t.Fields, path)
	case types.Array:
		return checkNewType(t.Elem, path)
	case types.Map, types.Multiset:
		return cmp.Or(checkNewType(t.Key, path), checkNewType(t.Elem, path))
	case types.Vector:
		if t.Length < 1 || t.Elem == nil || t.Elem.Kind < types.Boolean || t.Elem.Kind > types.Double {
			return fault.Invalid("column %q cannot be %v: a VECTOR holds booleans, integers or floats; cast it to a list", dotted(path), t)
		}
		return nil
	}
	if _, err := types.Parse(t.String()); err != nil || t.Length == 0 && (t.Kind.IsString() || t.Kind.IsBinary()) {
		return fault.Invalid("column %q cannot be %v: its length or precision is out of range", dotted(path), t)
	}
	return nil
}

func (d *draft) setDefault(f types.Field, text string) error {
	if text != "" {
		if err := checkDefault(f, text); err != nil {
			return err
		}
	}
	d.Schema = d.WithDefault(f.ID, text)
	return nil
}

// checkDefault casts the text as Java does whenever it opens a writer.
func checkDefault(f types.Field, text string) error {
	if !f.Type.Kind.IsScalar() {
		return fault.Unsupported("a default value for column %q of type %v is not supported", f.Name, f.Type)
	}
	bare := text
	if len(text) > 1 && text[0] == '\'' && text[len(text)-1] == '\'' {
		bare = text[1 : len(text)-1]
	}
	from, mem := types.Of(types.Varchar), memory.NewGoAllocator()
	convert, err := cast.New(from, f.Type, time.UTC)
	if err != nil {
		return err
	}
	texts := column.FromValues(mem, from, []types.Value{types.BytesValue(bare)})
	defer texts.Release()
	values, err := convert.Apply(mem, texts)
	if err == nil {
		defer values.Release()
	}
	if err != nil || values.IsNull(0) || text == "'" || !utf8.ValidString(text) {
		return fault.Invalid("the default value %s of column %q is not a constant of type %v", text, f.Name, f.Type)
	}
	return nil
}
