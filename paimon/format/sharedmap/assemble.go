package sharedmap

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/types"
)

// assembler makes maps of the wanted keys out of the members that hold them.
type assembler struct {
	field    types.Field
	keys     []string // by number
	wanted   []bool   // by number
	members  []int32  // for each shared column its place among the members that are read, or 0
	columns  []int    // the shared columns that are read, ascending
	overflow bool     // it is read too

	offsets []int32
	entries []int32 // numbers of keys
	values  []column.Ref
}

// newAssembler takes nil for all keys.
func newAssembler(field types.Field, l *layout, keys []string) *assembler {
	n := len(l.numbers)
	a := &assembler{field: field, keys: make([]string, n), wanted: make([]bool, n), members: make([]int32, l.width), overflow: keys == nil}
	if keys == nil {
		keys = slices.Collect(maps.Keys(l.numbers))
	}
	for _, key := range keys {
		if number, known := l.numbers[key]; known {
			a.keys[number], a.wanted[number], a.overflow = key, true, a.overflow || l.overflows(number)
			for _, c := range l.columns[number] {
				a.members[c] = 1
			}
		}
	}
	for c, isRead := range a.members {
		if isRead != 0 {
			a.columns = append(a.columns, c)
			a.members[c] = int32(len(a.columns))
		}
	}
	return a
}

// storedType returns the ROW of the members that are read.
func (a *assembler) storedType() *types.Type {
	number, value := types.Of(types.Int), a.field.Type.Elem
	members := []types.Field{{Name: "__field_mapping", Type: &types.Type{Kind: types.Array, Elem: number}}}
	for _, c := range a.columns {
		members = append(members, types.Field{ID: len(members), Name: "__col_" + strconv.Itoa(c), Type: value})
	}
	if a.overflow {
		members = append(members, types.Field{ID: len(members), Name: "__overflow", Type: &types.Type{Kind: types.Map, Key: number, Elem: value}})
	}
	return &types.Type{Kind: types.Row, Fields: members}
}

// assemble gives each map its entries in Java's order: by shared column, and then those that overflowed.
func (a *assembler) assemble(mem memory.Allocator, stored arrow.Array) (arrow.Array, error) {
	rows := stored.(*array.Struct)
	sources := make([]arrow.Array, rows.NumField())
	for i := range a.columns {
		sources[i+1] = rows.Field(i + 1)
	}
	var overflow *array.Map
	if last := len(sources) - 1; a.overflow {
		overflow = rows.Field(last).(*array.Map)
		sources[last] = overflow.Items()
	}
	a.offsets, a.entries, a.values = append(a.offsets[:0], 0), a.entries[:0], a.values[:0]
	for row := range rows.Len() {
		if rows.IsValid(row) {
			if err := a.addShared(rows.Field(0).(*array.List), row); err != nil {
				return nil, err
			}
			if err := a.addOverflow(overflow, row); err != nil {
				return nil, err
			}
		}
		column.CheckSize(len(a.entries))
		a.offsets = append(a.offsets, int32(len(a.entries)))
	}
	keys := a.keyArray(mem)
	defer keys.Release()
	values := column.Gather(mem, a.field.Type.Elem.Arrow(), sources, a.values)
	defer values.Release()
	return column.MapOf(mem, a.field.Type.Arrow().(*arrow.MapType), rows, a.offsets, keys, values), nil
}

func (a *assembler) addShared(mapping *array.List, row int) error {
	start, end := mapping.ValueOffsets(row)
	if mapping.IsNull(row) || int(end-start) != len(a.members) {
		return fmt.Errorf("a row places keys in %d of %d shared columns", end-start, len(a.members))
	}
	numbers := mapping.ListValues().(*array.Int32)
	for c, number := range numbers.Int32Values()[start:end] {
		if numbers.NullN() > 0 && numbers.IsNull(int(start)+c) {
			return errNullKey
		} else if number == -1 {
			continue
		}
		if err := a.add(number, column.Ref{Source: a.members[c], Row: int32(row)}); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembler) addOverflow(overflow *array.Map, row int) error {
	if overflow == nil || overflow.IsNull(row) {
		return nil
	}
	numbers := overflow.Keys().(*array.Int32)
	for i, end := overflow.ValueOffsets(row); i < end; i++ {
		if numbers.IsNull(int(i)) {
			return errNullKey
		}
		if err := a.add(numbers.Value(int(i)), column.Ref{Source: int32(len(a.columns) + 1), Row: int32(i)}); err != nil {
			return err
		}
	}
	return nil
}

var errNullKey = errors.New("a key is NULL")

func (a *assembler) add(number int32, value column.Ref) error {
	switch {
	case number < 0 || int(number) >= len(a.wanted):
		return fmt.Errorf("a row has key number %d, but the footer names %d keys", number, len(a.wanted))
	case !a.wanted[number]:
	case value.Source == 0:
		return fmt.Errorf("the key %.100q is in a column that the footer does not list for it", a.keys[number])
	default:
		a.entries, a.values = append(a.entries, number), append(a.values, value)
	}
	return nil
}

func (a *assembler) keyArray(mem memory.Allocator) arrow.Array {
	size := 0
	for _, number := range a.entries {
		size += len(a.keys[number])
	}
	column.CheckSize(size)
	builder := array.NewStringBuilder(mem)
	defer builder.Release()
	builder.Reserve(len(a.entries))
	builder.ReserveData(size)
	for _, number := range a.entries {
		builder.Append(a.keys[number])
	}
	return builder.NewArray()
}
