package row

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/binio"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/javatext"
	"duckdb-paimon-go/paimon/types"
)

// A value, from Paimon 2.1's RowBlockWriter. A NULL takes no bytes but its bit.
//
//	ROW        a bit for each member that is NULL | members
//	ARRAY      uvarint count | a bit for each element that is NULL | elements
//	MAP        an ARRAY of keys | an ARRAY of values
//	VECTOR     uvarint count | elements
//	bytes      uvarint size | bytes; so too text and BLOB
//	VARIANT    value as bytes | metadata as bytes
//	DECIMAL    i64 up to 18 digits, else big-endian two's complement as bytes
//	timestamp  i64 milliseconds | above precision 3, uvarint nanoseconds
//	others     in their width; DATE and TIME are i32

var (
	errVector    = errors.New("a vector's length differs from its column's")
	errMap       = errors.New("a MAP's keys and values differ in number")
	errDecimal   = errors.New("a decimal has more digits than its type")
	errTimestamp = errors.New("a timestamp has too many nanoseconds")
	errNullKey   = fault.Unsupported("a MAP has a NULL key, which DuckDB cannot hold")
)

// decoder reads the values of one stored type into a builder, or skips them if that is nil.
type decoder struct {
	stored, wanted *types.Type
	repairs        bool // text that is not UTF-8
	key, elem      *decoder
	members        []*decoder
	places         []int // of each stored member among those that are wanted, or -1
	absent         []int // the wanted members that are not stored
}

// compile returns the decoder from a stored type to one that differs at most in its ROWs' members and its precisions.
func compile(stored, wanted *types.Type, repairs bool) (d *decoder, err error) {
	if stored.Kind != wanted.Kind || stored.Kind >= types.Geometry && stored.Kind <= types.Unknown {
		return nil, fmt.Errorf("%v in a row file cannot be read as %v", stored, wanted)
	}
	d = &decoder{stored: stored, wanted: wanted, repairs: repairs && stored.Kind.IsString()}
	if stored.Key != nil {
		d.key, err = compile(stored.Key, wanted.Key, repairs)
	}
	if stored.Elem != nil && err == nil {
		d.elem, err = compile(stored.Elem, wanted.Elem, repairs)
	}
	for _, f := range stored.Fields {
		at, as := types.IndexOfName(wanted.Fields, f.Name), f.Type
		if at >= 0 {
			as = wanted.Fields[at].Type
		}
		member, err := compile(f.Type, as, repairs)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", f.Name, err)
		}
		d.members, d.places = append(d.members, member), append(d.places, at)
	}
	for i := range wanted.Fields {
		if !slices.Contains(d.places, i) {
			d.absent = append(d.absent, i)
		}
	}
	return d, err
}

func (d *decoder) read(c *binio.Cursor, into array.Builder) {
	switch d.stored.Kind {
	case types.Row:
		var member func(int) array.Builder
		if b, ok := into.(*array.StructBuilder); ok {
			b.Append(true)
			member = b.FieldBuilder
		}
		d.readMembers(c, member)
	case types.Array, types.Vector:
		d.readList(c, into)
	case types.Map, types.Multiset:
		d.readMap(c, into)
	case types.Variant:
		value, metadata := readBytes(c), readBytes(c)
		if b, ok := into.(*array.StructBuilder); ok {
			b.Append(true)
			column.AppendValue(b.FieldBuilder(0), borrow(metadata))
			column.AppendValue(b.FieldBuilder(1), borrow(value))
		}
	default:
		if v := d.readScalar(c, into != nil); into != nil && c.Err == nil {
			c.Fail(column.AppendAs(into, d.wanted, v))
		}
	}
}

// readUnlessNull reads the value that has bit i of nulls.
func (d *decoder) readUnlessNull(c *binio.Cursor, nulls []byte, i int, into array.Builder) {
	if nulls[i/8]>>(i%8)&1 == 0 {
		d.read(c, into)
	} else if into != nil {
		into.AppendNull()
	}
}

// readMembers skips them all if builder is nil.
func (d *decoder) readMembers(c *binio.Cursor, builder func(i int) array.Builder) {
	nulls := c.Take(int64(len(d.members)+7) / 8)
	for i := 0; i < len(d.members) && c.Err == nil; i++ {
		var into array.Builder
		if builder != nil && d.places[i] >= 0 {
			into = builder(d.places[i])
		}
		d.members[i].readUnlessNull(c, nulls, i, into)
	}
	if builder != nil {
		for _, i := range d.absent {
			builder(i).AppendNull()
		}
	}
}

// readElements reads an ARRAY of d's values, and returns their number.
func (d *decoder) readElements(c *binio.Cursor, into array.Builder) int {
	count := int(min(c.Uvarint(), math.MaxInt64-7))
	nulls := c.Take(int64(count+7) / 8)
	for i := 0; i < count && c.Err == nil; i++ {
		d.readUnlessNull(c, nulls, i, into)
	}
	return count
}

func (d *decoder) readList(c *binio.Cursor, into array.Builder) {
	var elements array.Builder
	if b, ok := into.(array.ListLikeBuilder); ok {
		b.Append(true)
		elements = b.ValueBuilder()
	}
	if d.stored.Kind == types.Array {
		d.elem.readElements(c, elements)
		return
	}
	if c.Uvarint() != uint64(d.stored.Length) {
		c.Fail(errVector)
	}
	for i := 0; i < d.stored.Length && c.Err == nil; i++ {
		d.elem.read(c, elements)
	}
}

func (d *decoder) readMap(c *binio.Cursor, into array.Builder) {
	var keys, values array.Builder
	if b, ok := into.(*array.MapBuilder); ok {
		b.Append(true)
		keys, values = b.KeyBuilder(), b.ItemBuilder()
	}
	if d.key.readElements(c, keys) != d.elem.readElements(c, values) {
		c.Fail(errMap)
	}
	if keys != nil && keys.NullN() > 0 {
		c.Fail(errNullKey)
	}
}

func (d *decoder) readScalar(c *binio.Cursor, isWanted bool) types.Value {
	switch t := d.stored; t.Kind {
	case types.Boolean:
		return types.BoolValue(c.Byte() != 0)
	case types.TinyInt:
		return types.IntValue(int64(int8(c.Byte())))
	case types.SmallInt:
		return types.IntValue(int64(int16(c.LittleEndian(2))))
	case types.Int, types.Date, types.Time:
		return types.IntValue(int64(int32(c.LittleEndian(4))))
	case types.BigInt:
		return types.IntValue(int64(c.LittleEndian(8)))
	case types.Float:
		return types.FloatValue(float64(math.Float32frombits(uint32(c.LittleEndian(4)))))
	case types.Double:
		return types.FloatValue(math.Float64frombits(c.LittleEndian(8)))
	case types.Decimal:
		v := readDecimal(c, t)
		if limit := decimal128.GetScaleMultiplier(t.Precision); isWanted && (!v.Less(limit) || !v.Greater(limit.Negate())) {
			c.Fail(errDecimal)
		}
		return types.DecimalValue(v)
	case types.Timestamp, types.TimestampLTZ:
		millis, nanos := int64(c.LittleEndian(8)), uint64(0)
		if t.Precision > 3 {
			nanos = c.Uvarint()
		}
		if nanos > 999_999 {
			c.Fail(errTimestamp)
		}
		return types.TimestampValue(millis, int64(nanos))
	}
	data := readBytes(c)
	if isWanted && d.repairs && !utf8.Valid(data) {
		data = javatext.AppendUTF8(nil, data)
	}
	return borrow(data)
}

func readDecimal(c *binio.Cursor, t *types.Type) decimal128.Num {
	if t.Precision <= types.MaxCompactDecimal {
		return decimal128.FromI64(int64(c.LittleEndian(8)))
	}
	data := readBytes(c)
	if len(data) == 0 || len(data) > 16 {
		c.Fail(errDecimal)
		return decimal128.Num{}
	}
	high := int64(int8(data[0])) >> 7
	low := uint64(high)
	for _, b := range data {
		high, low = high<<8|int64(low>>56), low<<8|uint64(b)
	}
	return decimal128.New(high, low)
}

func readBytes(c *binio.Cursor) []byte { return c.Take(int64(c.Uvarint())) }

// borrow returns a value that shares the block's memory, for a builder to copy.
func borrow(data []byte) types.Value {
	return types.BytesValue(unsafe.String(unsafe.SliceData(data), len(data)))
}
