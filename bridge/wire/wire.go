// Package wire decodes what the shell sends: values, expressions and requests. extension/wire.cpp is the encoder.
//
// A value is a tag byte and its payload. Numbers are 8 bytes in the machine's order.
//
//	n          NULL                 D days      DATE
//	b number   BOOLEAN              T micros    TIME
//	i number   any signed integer   t micros    TIMESTAMP
//	f number   FLOAT or DOUBLE      z micros    TIMESTAMPTZ
//	s n bytes  VARCHAR or BLOB      N nanos     TIMESTAMP_NS
//	( ... )    list or struct       d high low scale   DECIMAL or HUGEINT
//	?          a type that the core has no use for
package wire

import (
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/binio"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/sql/expr"
)

// maxDepth is more than any request has, but for a constant. Lists below it are opaque.
const maxDepth = 256

var errMalformed = errors.New("the shell sent a malformed message")

// Decode returns one value in the forms that package expr lists. It keeps no reference to data.
func Decode(data []byte) (any, error) {
	d := decoder{binio.Cursor{Rest: data}}
	v := d.value(0)
	if d.Err != nil || len(d.Rest) > 0 {
		return nil, errMalformed
	}
	return v, nil
}

type decoder struct{ binio.Cursor }

func (d *decoder) number() int64 { return int64(d.LittleEndian(8)) }

func (d *decoder) value(depth int) any {
	switch d.Byte() {
	case 'n':
		return nil
	case '?':
		return expr.Opaque{}
	case 'b':
		return d.number() != 0
	case 'i':
		return d.number()
	case 'f':
		return math.Float64frombits(uint64(d.number()))
	case 's':
		return string(d.Take(d.number()))
	case 'd':
		return expr.Decimal{Unscaled: decimal128.New(d.number(), uint64(d.number())), Scale: int(d.number())}
	case 'D':
		return expr.Date(d.number())
	case 'T':
		return expr.Time(d.number())
	case 't':
		return expr.Timestamp{Value: types.TimestampFromMicros(d.number())}
	case 'z':
		return expr.Timestamp{Value: types.TimestampFromMicros(d.number()), Zoned: true}
	case 'N':
		nanos := d.number()
		if nanos == math.MaxInt64 || nanos == -math.MaxInt64 { // an infinity, which a table's later years do not pass
			return expr.Opaque{}
		}
		return expr.Timestamp{Value: types.TimestampFromNanos(nanos)}
	case '(':
		if depth >= maxDepth {
			d.skipList()
			return expr.Opaque{}
		}
		items := make([]any, 0, d.floatsAhead())
		for d.Err == nil && !d.Accept(')') {
			items = append(items, d.value(depth+1))
		}
		return items
	}
	d.Fail(errMalformed)
	return nil
}

// floatsAhead counts the floats that come next. A vector is a long list of them.
func (d *decoder) floatsAhead() (n int) {
	const size = 9
	for n*size < len(d.Rest) && d.Rest[n*size] == 'f' {
		n++
	}
	return n
}

// skipList skips the rest of a list, of any depth, without recursion.
func (d *decoder) skipList() {
	for open := 1; open > 0 && d.Err == nil; {
		switch {
		case d.Accept('('):
			open++
		case d.Accept(')'):
			open--
		default:
			d.value(maxDepth)
		}
	}
}
