package avro

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format/avro/container"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/types"
)

// op is what a decoder does with a value. A switch on it is markedly faster than a call through an interface.
type op uint8

const (
	opNull op = iota
	opBool
	opSmallInt
	opInt32
	opNarrow // a long, as an INT
	opInt64
	opFiner   // a timestamp, checked and multiplied by factor
	opCoarser // a time, divided by factor
	opFloat
	opDouble
	opIntAsDouble
	opDecimal
	opBytes
	opList
	opMap
	opRecord
)

var (
	errVector  = errors.New("a vector's length differs from its column's")
	errNullKey = fault.Unsupported("a MAP has a NULL key, which DuckDB cannot hold")
)

// step is one field of a stored record.
type step struct {
	schema *container.Schema
	into   *decoder   // nil to skip it
	also   []*decoder // if it is wanted more than once
}

var le = binary.LittleEndian

// read appends one value, for which there must be room. It appends one also if the cursor fails.
func (d *decoder) read(c *container.Cursor) {
	if d.union != nil && !c.Take(d.present) && c.Branch(d.union).Kind == container.Null {
		d.appendNull()
		return
	}
	i := d.rows
	switch d.op {
	case opNull:
		d.appendNull()
		return
	case opBool:
		if d.values.bytes[i] = 0; c.Bool() {
			d.values.bytes[i] = 1
		}
	case opSmallInt:
		d.put(c.Long())
	case opInt32:
		le.PutUint32(d.values.bytes[4*i:], uint32(c.Int()))
	case opNarrow:
		v := c.Long()
		if v != int64(int32(v)) {
			c.Fail(d.tooLarge)
		}
		d.put(v)
	case opInt64:
		le.PutUint64(d.values.bytes[8*i:], uint64(c.Long()))
	case opFiner:
		v := c.Long()
		if v > d.most || v < -d.most {
			if d.clamps {
				d.put(column.Clamp(v))
				break
			}
			unit := column.UnitOf(d.arrowType)
			perSecond := int64(time.Second/unit.Multiplier()) / d.factor
			c.Fail(column.OutOfRange(time.Unix(v/perSecond, 0), unit))
		}
		d.put(v * d.factor)
	case opCoarser:
		v, _ := types.FloorDivMod(c.Long(), d.factor)
		d.put(v)
	case opFloat:
		if v := c.Float(); d.width == 4 {
			le.PutUint32(d.values.bytes[4*i:], math.Float32bits(v))
		} else {
			le.PutUint64(d.values.bytes[8*i:], math.Float64bits(float64(v)))
		}
	case opDouble:
		if v := c.Double(); d.width == 8 {
			le.PutUint64(d.values.bytes[8*i:], math.Float64bits(v))
		} else {
			le.PutUint32(d.values.bytes[4*i:], math.Float32bits(float32(v)))
		}
	case opIntAsDouble:
		le.PutUint64(d.values.bytes[8*i:], math.Float64bits(float64(c.Int())))
	case opDecimal:
		d.readDecimal(c)
	case opBytes:
		value := d.readBytes(c)
		if d.text.grow(d.textSize + len(value)); len(value) == 1 {
			d.text.bytes[d.textSize] = value[0]
		} else {
			copy(d.text.bytes[d.textSize:], value)
		}
		d.textSize += len(value)
		le.PutUint32(d.values.bytes[4*i+4:], uint32(d.textSize))
	case opList, opMap:
		d.readItems(c)
	case opRecord:
		d.readRecord(c)
	}
	d.rows = i + 1
}

// put writes an integer of the column's width, which wraps as in Java.
func (d *decoder) put(v int64) {
	switch out := d.values.bytes[d.width*d.rows:]; d.width {
	case 1:
		out[0] = byte(v)
	case 2:
		le.PutUint16(out, uint16(v))
	case 4:
		le.PutUint32(out, uint32(v))
	default:
		le.PutUint64(out, uint64(v))
	}
}

func (d *decoder) readBytes(c *container.Cursor) []byte {
	if d.fixed >= 0 {
		return c.Fixed(d.fixed)
	}
	return c.Bytes()
}

// readDecimal reads an unscaled value in big-endian two's complement.
func (d *decoder) readDecimal(c *container.Cursor) {
	stored, out := d.readBytes(c), d.values.bytes[d.width*d.rows:]
	var sign int64
	if len(stored) > 0 {
		sign = int64(int8(stored[0])) >> 7
	}
	if d.width == 8 && len(stored) <= 8 && d.scale == d.decimal.Scale {
		v := sign
		for _, b := range stored {
			v = v<<8 | int64(b)
		}
		if limit := int64(d.limit.LowBits()); v >= limit || v <= -limit {
			c.Fail(d.tooLarge)
		}
		le.PutUint64(out, uint64(v))
		return
	}
	high, low := sign, uint64(sign)
	for _, b := range stored {
		if high>>55 != sign {
			c.Fail(d.tooLarge)
		}
		high, low = high<<8|int64(low>>56), low<<8|uint64(b)
	}
	v := decimal128.New(high, low)
	fits := v.Less(d.limit) && v.Greater(d.limit.Negate())
	if d.scale != d.decimal.Scale {
		v, fits = cast.Rescale(v, d.scale, d.decimal)
	}
	if !fits {
		c.Fail(d.tooLarge)
	}
	if le.PutUint64(out, v.LowBits()); d.width == 16 {
		le.PutUint64(out[8:], uint64(v.HighBits()))
	}
}

func (d *decoder) readItems(c *container.Cursor) {
	items := d.children[0]
	first := items.rows
	for n := c.Count(); n > 0; n = c.Count() {
		items.reserve(n)
		if items.union == nil && (items.op == opFloat && items.width == 4 || items.op == opDouble && items.width == 8) {
			copy(items.values.bytes[items.width*items.rows:], c.Fixed(items.width*n))
			items.rows += n
			continue
		}
		for ; n > 0 && c.Err() == nil; n-- {
			items.read(c)
		}
	}
	if d.op == opMap && items.children[0].nulls > 0 {
		c.Fail(errNullKey)
	}
	if d.shape == shapeList {
		le.PutUint32(d.values.bytes[4*d.rows+4:], uint32(items.rows))
	} else if items.rows-first != d.length {
		c.Fail(errVector)
	}
}

func (d *decoder) readRecord(c *container.Cursor) {
	for i := range d.steps {
		switch s := &d.steps[i]; {
		case s.into == nil:
			c.Skip(s.schema)
		case s.also == nil:
			s.into.read(c)
		default:
			start := *c
			s.into.read(c)
			for _, again := range s.also {
				if c.Err() == nil {
					*c = start
					again.read(c)
				}
			}
		}
	}
	for _, child := range d.absent {
		child.appendNull()
	}
}
