package cast

import (
	"slices"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/javatext"
	"duckdb-paimon-go/paimon/types"
)

// speller appends the text of a row that is not NULL.
type speller func(dst []byte, values arrow.Array, row int) []byte

// toText returns the cast to CHAR or VARCHAR, or nil. Java fits neither bytes nor nested values to the length.
// Bytes stay as they are, UTF-8 or not.
func toText(from, to *types.Type, zone *time.Location) Func {
	spell := spellerOf(from, zone)
	switch {
	case spell == nil:
		return nil
	case from.Kind.IsBinary() || !from.Kind.IsScalar() || to.Length == types.Unbounded:
		return spelled(to, spell)
	}
	return spelled(to, func(dst []byte, values arrow.Array, row int) []byte {
		text := spell(dst, values, row)
		end, characters := 0, 0
		for ; end < len(text) && characters < to.Length; characters++ {
			_, size := utf8.DecodeRune(text[end:])
			end += size
		}
		if to.Kind == types.Char {
			return pad(text[:end], ' ', to.Length-characters)
		}
		return text[:end]
	})
}

// toBytes returns the cast to BINARY or VARBINARY, or nil.
func toBytes(from, to *types.Type) Func {
	if !from.Kind.IsString() && !from.Kind.IsBinary() {
		return nil
	}
	return spelled(to, func(dst []byte, values arrow.Array, row int) []byte {
		if dst = appendRaw(dst, values, row); len(dst) < to.Length && to.Kind == types.Binary {
			return pad(dst, 0, to.Length-len(dst))
		}
		return dst[:min(len(dst), to.Length)]
	})
}

// maxPadding bounds what a length in a schema file makes of each value.
const maxPadding = 16 << 20

// pad panics with a refusal, for fault.Recover to return.
func pad(dst []byte, with byte, n int) []byte {
	if n > maxPadding {
		panic(fault.Unsupported("a change of type to CHAR or BINARY would pad a value with %d bytes; the limit is %d", n, maxPadding))
	}
	dst = slices.Grow(dst, n)
	for range n {
		dst = append(dst, with)
	}
	return dst
}

// spelled is the cast to text or bytes by a speller, which always starts on an empty dst.
func spelled(to *types.Type, spell speller) Func {
	t := to.Arrow()
	return func(mem memory.Allocator, values arrow.Array) (arrow.Array, error) {
		return column.FillBytes(mem, t, values, func(dst []byte, row int) []byte { return spell(dst, values, row) }), nil
	}
}

func appendRaw(dst []byte, values arrow.Array, row int) []byte {
	if texts, ok := values.(*array.String); ok {
		return append(dst, texts.Value(row)...)
	}
	return append(dst, values.(*array.Binary).Value(row)...)
}

// spellerOf returns nil for a type that Java cannot spell.
func spellerOf(t *types.Type, zone *time.Location) speller {
	switch {
	case t.Kind.IsString() || t.Kind.IsBinary():
		return appendRaw
	case t.Kind.IsScalar():
		return func(dst []byte, values arrow.Array, row int) []byte {
			return javatext.Append(dst, t, column.ValueAt(values, row), zone)
		}
	case t.Kind == types.Array:
		return listSpeller('[', ']', spellerOf(t.Elem, zone))
	case t.Kind == types.Map:
		return listSpeller('{', '}', membersSpeller(" -> ", []types.Field{{Type: t.Key}, {Type: t.Elem}}, zone))
	case t.Kind == types.Row:
		if members := membersSpeller(", ", t.Fields, zone); members != nil {
			return func(dst []byte, values arrow.Array, row int) []byte {
				return append(members(append(dst, '{'), values, row), '}')
			}
		}
	}
	return nil
}

func (spell speller) orNull(dst []byte, values arrow.Array, row int) []byte {
	if values.IsNull(row) {
		return append(dst, "null"...)
	}
	return spell(dst, values, row)
}

func listSpeller(opening, closing byte, item speller) speller {
	if item == nil {
		return nil
	}
	return func(dst []byte, values arrow.Array, row int) []byte {
		dst = append(dst, opening)
		offsets := column.Raw[int32](values.Data())
		for i := offsets[row]; i < offsets[row+1]; i++ {
			if i > offsets[row] {
				dst = append(dst, ", "...)
			}
			dst = item.orNull(dst, values.(array.ListLike).ListValues(), int(i))
		}
		return append(dst, closing)
	}
}

func membersSpeller(separator string, fields []types.Field, zone *time.Location) speller {
	members := make([]speller, len(fields))
	for i, f := range fields {
		if members[i] = spellerOf(f.Type, zone); members[i] == nil {
			return nil
		}
	}
	return func(dst []byte, values arrow.Array, row int) []byte {
		for i, member := range members {
			if i > 0 {
				dst = append(dst, separator...)
			}
			dst = member.orNull(dst, values.(*array.Struct).Field(i), row)
		}
		return dst
	}
}
