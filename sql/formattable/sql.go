package formattable

import (
	"fmt"
	"strings"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/types"
)

// literal spells text. DuckDB's parser ends at a NUL, and takes only UTF-8.
func literal(text string) string {
	quoted := "'" + strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "'", "''") + "'"
	if strings.Contains(text, "\x00") {
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}

func identifier(name string) string {
	return `"` + strings.NewReplacer(`"`, `""`, "\x00", "\uFFFD").Replace(strings.ToValidUTF8(name, "\uFFFD")) + `"`
}

func joined[T any](items []T, spell func(T) string) string {
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = spell(item)
	}
	return strings.Join(spelled, ", ")
}

func listOf[T any](items []T, spell func(T) string) string { return "[" + joined(items, spell) + "]" }

var wildcards = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

// pattern spells a path for a reader, which takes each for a glob.
func pattern(path string) string {
	base, query := fileio.CutQuery(path)
	return literal(wildcards.Replace(base) + query)
}

// fileOptions has a reader name each row's file, and leave the directories' names to us.
const fileOptions = "filename := '" + fileColumn + "', hive_partitioning := false"

// failure is an expression that fails with the row's file and a message, which is made of expressions.
func failure(message ...string) string {
	return "error(concat(" + fileColumn + ", ': ', " + strings.Join(message, ", ") + "))"
}

// refusal is a failure that a column of this type cannot avoid.
func refusal(column string, t *types.Type, why string) string {
	return failure(literal(fmt.Sprintf("column %q of a format table cannot be read: %v %s", column, t, why)))
}

// typeName returns DuckDB's type, or nothing if its readers have none that holds just what Java reads.
func typeName(t *types.Type) (name string, ok bool) {
	switch kind := t.Kind; {
	case kind.IsString():
		return "VARCHAR", true
	case kind.IsBinary():
		return "BLOB", true
	case kind == types.Decimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale), true
	case kind == types.TimestampLTZ:
		return "TIMESTAMPTZ", true
	case isNanoseconds(t):
		return "TIMESTAMP_NS", true
	case kind.IsScalar():
		return kind.String(), true
	case kind == types.Array || kind == types.Vector:
		name, ok = typeName(t.Elem)
		return name + "[]", ok
	case kind == types.Map || kind == types.Multiset:
		key, hasKey := typeName(t.Key)
		name, ok = typeName(t.Elem)
		return "MAP(" + key + ", " + name + ")", ok && hasKey
	case kind == types.Row:
		ok = len(t.Fields) > 0
		name = joined(t.Fields, func(f types.Field) string {
			member, isKnown := typeName(f.Type)
			ok = ok && isKnown
			return identifier(f.Name) + " " + member
		})
		return "STRUCT(" + name + ")", ok
	}
	return "", false
}

func isNanoseconds(t *types.Type) bool { return t.Kind == types.Timestamp && t.Precision > 6 }

// holds reports whether t, or a type within it, passes a test.
func holds(t *types.Type, test func(*types.Type) bool) bool {
	if t == nil {
		return false
	}
	for _, f := range t.Fields {
		if holds(f.Type, test) {
			return true
		}
	}
	return test(t) || holds(t.Key, test) || holds(t.Elem, test)
}
