// Package types describes Paimon's column types, their single values and their Arrow form.
//
// Types and values are immutable and may be shared by goroutines.
package types

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds. STRING is a Varchar and BYTES a Varbinary of Unbounded length.
const (
	Boolean Kind = iota + 1
	TinyInt
	SmallInt
	Int
	BigInt
	Float
	Double
	Decimal
	Char
	Varchar
	Binary
	Varbinary
	Date
	Time
	Timestamp
	TimestampLTZ
	Variant
	Blob
	Geometry
	Geography
	Unknown // of a later Paimon; such a column is listed, but not read
	Array
	Vector
	Multiset
	Map
	Row
)

// Unbounded is the length of STRING and BYTES.
const Unbounded = math.MaxInt32

var kindNames = [...]string{
	Boolean: "BOOLEAN", TinyInt: "TINYINT", SmallInt: "SMALLINT", Int: "INT", BigInt: "BIGINT", Float: "FLOAT",
	Double: "DOUBLE", Decimal: "DECIMAL", Char: "CHAR", Varchar: "VARCHAR", Binary: "BINARY", Varbinary: "VARBINARY",
	Date: "DATE", Time: "TIME", Timestamp: "TIMESTAMP", TimestampLTZ: "TIMESTAMP WITH LOCAL TIME ZONE",
	Variant: "VARIANT", Blob: "BLOB", Geometry: "GEOMETRY", Geography: "GEOGRAPHY", Unknown: "an unknown type",
	Array: "ARRAY", Vector: "VECTOR", Multiset: "MULTISET", Map: "MAP", Row: "ROW",
}

func (k Kind) String() string { return kindNames[k] }

// IsInteger reports whether k is one of the four integer kinds.
func (k Kind) IsInteger() bool { return k >= TinyInt && k <= BigInt }

// IsFloat reports whether k is FLOAT or DOUBLE.
func (k Kind) IsFloat() bool { return k == Float || k == Double }

// IsString reports whether k holds text.
func (k Kind) IsString() bool { return k == Char || k == Varchar }

// IsBinary reports whether k is BINARY or VARBINARY.
func (k Kind) IsBinary() bool { return k == Binary || k == Varbinary }

// IsTimestamp reports whether k is a timestamp, with or without local time zone.
func (k Kind) IsTimestamp() bool { return k == Timestamp || k == TimestampLTZ }

// IsScalar reports whether a Value can hold what k describes.
func (k Kind) IsScalar() bool { return k >= Boolean && k <= TimestampLTZ }

// Type is a column type.
type Type struct {
	Kind      Kind
	NotNull   bool
	Length    int     // Char, Varchar, Binary, Varbinary, Vector
	Precision int     // Decimal, Time, Timestamp, TimestampLTZ
	Scale     int     // Decimal
	Nanos     bool    // TimestampLTZ: deliver nanoseconds, for a cast that shows them; no table's type has it
	Micros    bool    // Timestamp above precision 6: deliver microseconds, floored; no table's type has it
	Clamped   bool    // likewise: deliver what nanoseconds cannot hold as plus or minus math.MaxInt64, instead of failing
	CRS       string  // Geometry, Geography: the coordinate reference system
	Edges     string  // Geography: how they are interpolated
	Spelling  string  // Unknown: the JSON that the schema file has
	Key       *Type   // Map; the element of a Multiset
	Elem      *Type   // Array, Vector; the value of a Map; INT for a Multiset, which is stored as a map of counts
	Fields    []Field // Row
}

// Field is a column, or a member of a ROW. Its id outlives renames.
type Field struct {
	ID          int
	Name        string
	Type        *Type
	Description string
}

// Of returns the nullable type of a kind that needs no parameters. Varchar gives STRING and Varbinary BYTES.
func Of(kind Kind) *Type {
	if kind == Varchar || kind == Varbinary {
		return &Type{Kind: kind, Length: Unbounded}
	}
	return &Type{Kind: kind}
}

// Same reports whether two types are equal, nullability aside.
func (t *Type) Same(o *Type) bool {
	if t == nil || o == nil {
		return t == o
	}
	return t.Kind == o.Kind && t.Length == o.Length && t.Precision == o.Precision && t.Scale == o.Scale &&
		t.Nanos == o.Nanos && t.Micros == o.Micros && t.Clamped == o.Clamped &&
		strings.EqualFold(t.CRS, o.CRS) && t.Edges == o.Edges && t.Spelling == o.Spelling && t.Key.Same(o.Key) && t.Elem.Same(o.Elem) &&
		slices.EqualFunc(t.Fields, o.Fields, func(a, b Field) bool {
			return a.ID == b.ID && a.Name == b.Name && a.Type.Same(b.Type)
		})
}

// String spells the type as Paimon's SQL does.
func (t *Type) String() string {
	if t.NotNull {
		return t.name() + " NOT NULL"
	}
	return t.name()
}

func (t *Type) name() string {
	switch t.Kind {
	case Char, Varchar, Binary, Varbinary:
		switch {
		case t.Kind == Varchar && t.Length == Unbounded:
			return "STRING"
		case t.Kind == Varbinary && t.Length == Unbounded:
			return "BYTES"
		}
		return fmt.Sprintf("%v(%d)", t.Kind, t.Length)
	case Decimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	case Time, Timestamp:
		return fmt.Sprintf("%v(%d)", t.Kind, t.Precision)
	case TimestampLTZ:
		return fmt.Sprintf("TIMESTAMP(%d) WITH LOCAL TIME ZONE", t.Precision)
	case Geometry:
		return fmt.Sprintf("GEOMETRY(%s)", spellWord(t.CRS))
	case Geography:
		return fmt.Sprintf("GEOGRAPHY(%s, %s)", spellWord(t.CRS), spellWord(t.Edges))
	case Unknown:
		return unknownName(t.Spelling)
	case Array:
		return fmt.Sprintf("ARRAY<%v>", t.Elem)
	case Vector:
		return fmt.Sprintf("VECTOR<%v, %d>", t.Elem, t.Length)
	case Multiset:
		return fmt.Sprintf("MULTISET<%v>", t.Key)
	case Map:
		return fmt.Sprintf("MAP<%v, %v>", t.Key, t.Elem)
	case Row:
		members := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			members[i] = fmt.Sprintf("`%s` %v", strings.ReplaceAll(f.Name, "`", "``"), f.Type)
		}
		return "ROW<" + strings.Join(members, ", ") + ">"
	default:
		return t.Kind.String()
	}
}

// spellWord quotes what Java's parser would not take for one word.
func spellWord(word string) string {
	if word == "" || unicode.IsDigit([]rune(word)[0]) || strings.ContainsAny(word, punctuation+".") || strings.ContainsFunc(word, unicode.IsSpace) {
		return "'" + strings.ReplaceAll(word, "'", "''") + "'"
	}
	return word
}

// Find returns the first type within t, itself included, that matches, or nil.
func (t *Type) Find(matches func(*Type) bool) *Type {
	if t == nil || matches(t) {
		return t
	}
	found := cmp.Or(t.Key.Find(matches), t.Elem.Find(matches))
	for _, member := range t.Fields {
		found = cmp.Or(found, member.Type.Find(matches))
	}
	return found
}

// FindKind is Find for a kind.
func (t *Type) FindKind(kind Kind) *Type { return t.Find(func(t *Type) bool { return t.Kind == kind }) }

// IndexOf returns the position of the field with this id, or -1.
func IndexOf(fields []Field, id int) int {
	return slices.IndexFunc(fields, func(f Field) bool { return f.ID == id })
}

// IndexOfName returns the position of the field with exactly this name, or -1.
func IndexOfName(fields []Field, name string) int {
	return slices.IndexFunc(fields, func(f Field) bool { return f.Name == name })
}

// LeafIDs returns the ids of fields, with each ROW replaced by those of its members.
func LeafIDs(fields ...Field) (ids []int) {
	for _, f := range fields {
		if f.Type.Kind == Row {
			ids = append(ids, LeafIDs(f.Type.Fields...)...)
		} else {
			ids = append(ids, f.ID)
		}
	}
	return ids
}
