package fileindex

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/binio"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// cursor reads an index's big-endian numbers.
type cursor struct {
	binio.Cursor
	length int64
}

func newCursor(data []byte) *cursor { return &cursor{binio.Cursor{Rest: data}, int64(len(data))} }

func (c *cursor) pos() int64 { return c.length - c.Left() }

// require fails unless ok. what completes "an index has ...".
func (c *cursor) require(ok bool, what string) {
	if !ok {
		c.Fail(errors.New("an index has " + what))
	}
}

// size reads an i32 that may not be negative.
func (c *cursor) size() int64 {
	n := c.BigEndian(4)
	c.require(n >= 0, "a negative size")
	return max(n, 0)
}

// count reads the number of some items that take at least a byte each.
func (c *cursor) count() int {
	n := c.size()
	if n > c.Left() {
		c.Fail(binio.ErrShort)
		return 0
	}
	return int(n)
}

func (c *cursor) flag() bool {
	v := c.BigEndian(1)
	c.require(v == 0 || v == 1, "a flag that is neither true nor false")
	return v == 1
}

// version reads a version of so many bytes, which must be from 1 to newest.
func (c *cursor) version(width, newest int64) int64 {
	v := c.BigEndian(width)
	if v < 1 || v > newest {
		c.Fail(fault.Unsupported("version %d is not supported", v))
	}
	return v
}

// rowCount reads the number of rows that an index describes, which must be the file's.
func (c *cursor) rowCount(rows int64) {
	if n := c.size(); n != rows {
		c.Fail(fmt.Errorf("an index describes %d rows of a file of %d", n, rows))
	}
}

// bitmap reads a Roaring bitmap of positions in a file of so many rows.
func (c *cursor) bitmap(rows int64) rowset.Set {
	if c.Err != nil {
		return nil
	}
	set, rest, err := rowset.FromRoaring(c.Rest)
	c.Rest = rest
	c.Fail(err)
	if c.require(set.Bounds().End <= rows, "a position beyond the file's rows"); c.Err != nil {
		return nil
	}
	return set
}

// keyType is the type of an indexed column. Indexes hold a decimal unscaled, and a timestamp in milliseconds up to
// precision 3 and in microseconds above that.
type keyType struct{ *types.Type }

func (t keyType) inMillis() bool { return t.Precision <= 3 }

// fromLong returns the value for which an index holds the integer n.
func (t keyType) fromLong(n int64) types.Value {
	switch {
	case t.Kind == types.Decimal:
		return types.DecimalValue(decimal128.FromI64(n))
	case t.Kind.IsTimestamp() && t.inMillis():
		return types.TimestampValue(n, 0)
	case t.Kind.IsTimestamp():
		return types.TimestampFromMicros(n)
	}
	return types.IntValue(n)
}

// floor drops the part of a timestamp that an index does not hold.
func (t keyType) floor(v types.Value) types.Value {
	if !t.Kind.IsTimestamp() {
		return v
	}
	millis, nanos := v.Timestamp()
	if t.inMillis() {
		nanos = 0
	}
	return types.TimestampValue(millis, nanos-nanos%1000)
}

// key reads a number in its own width, or a string after its i32 size.
func (c *cursor) key(t keyType) types.Value {
	switch t.Kind {
	case types.Boolean:
		return types.BoolValue(c.flag())
	case types.TinyInt:
		return types.IntValue(c.BigEndian(1))
	case types.SmallInt:
		return types.IntValue(c.BigEndian(2))
	case types.Int, types.Date, types.Time:
		return types.IntValue(c.BigEndian(4))
	case types.Float:
		return types.FloatValue(float64(math.Float32frombits(uint32(c.BigEndian(4)))))
	case types.Double:
		return types.FloatValue(math.Float64frombits(uint64(c.BigEndian(8))))
	case types.Char, types.Varchar, types.Binary, types.Varbinary:
		return types.BytesValue(string(c.Take(c.size())))
	default:
		return t.fromLong(c.BigEndian(8))
	}
}
