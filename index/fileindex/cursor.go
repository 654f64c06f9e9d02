package fileindex

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

var errShort = errors.New("it is cut short")

// cursor reads big-endian numbers. After its first failure it returns zeros.
type cursor struct {
	data []byte
	pos  int64
	err  error
}

func (c *cursor) left() int64 { return int64(len(c.data)) - c.pos }

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// require fails unless ok. what completes "an index has ...".
func (c *cursor) require(ok bool, what string) {
	if !ok {
		c.fail(errors.New("an index has " + what))
	}
}

func (c *cursor) take(n int64) []byte {
	if n > c.left() {
		c.fail(errShort)
	}
	if c.err != nil {
		return nil
	}
	c.pos += n
	return c.data[c.pos-n : c.pos]
}

// signed reads an integer of so many bytes.
func (c *cursor) signed(width int64) (v int64) {
	for _, b := range c.take(width) {
		v = v<<8 | int64(b)
	}
	return v << (64 - 8*width) >> (64 - 8*width)
}

// size reads an i32 that may not be negative.
func (c *cursor) size() int64 {
	n := c.signed(4)
	c.require(n >= 0, "a negative size")
	return max(n, 0)
}

// count reads the number of some items that take at least a byte each.
func (c *cursor) count() int {
	n := c.size()
	if n > c.left() {
		c.fail(errShort)
		return 0
	}
	return int(n)
}

func (c *cursor) flag() bool {
	v := c.signed(1)
	c.require(v == 0 || v == 1, "a flag that is neither true nor false")
	return v == 1
}

// version reads a version of so many bytes, which must be from 1 to newest.
func (c *cursor) version(width, newest int64) int64 {
	v := c.signed(width)
	if v < 1 || v > newest {
		c.fail(fault.Unsupported("version %d is not supported", v))
	}
	return v
}

// rowCount reads the number of rows that an index describes, which must be the file's.
func (c *cursor) rowCount(rows int64) {
	if n := c.size(); n != rows {
		c.fail(fmt.Errorf("an index describes %d rows of a file of %d", n, rows))
	}
}

// bitmap reads a Roaring bitmap of positions in a file of so many rows.
func (c *cursor) bitmap(rows int64) rowset.Set {
	if c.err != nil {
		return nil
	}
	set, rest, err := rowset.FromRoaring(c.data[c.pos:])
	c.pos = int64(len(c.data) - len(rest))
	c.fail(err)
	if c.require(set.Bounds().End <= rows, "a position beyond the file's rows"); c.err != nil {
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
		return types.IntValue(c.signed(1))
	case types.SmallInt:
		return types.IntValue(c.signed(2))
	case types.Int, types.Date, types.Time:
		return types.IntValue(c.signed(4))
	case types.Float:
		return types.FloatValue(float64(math.Float32frombits(uint32(c.signed(4)))))
	case types.Double:
		return types.FloatValue(math.Float64frombits(uint64(c.signed(8))))
	case types.Char, types.Varchar, types.Binary, types.Varbinary:
		return types.BytesValue(string(c.take(c.size())))
	default:
		return t.fromLong(c.signed(8))
	}
}
