// Package wkb checks that shapes are well-known binary, without decoding them. DuckDB takes the counts of a collection on
// trust, and could not say which file is damaged.
//
//	shape       u8 0 for big-endian, 1 for little | u32 type | u32 SRID if the type says so | body
//	type        1 to 7, plus 1000 for Z, 2000 for M or 3000 for both; or with PostGIS's flags for those and the SRID
//	point       2 to 4 doubles
//	line        u32 count | points
//	polygon     u32 count | lines
//	collection  u32 count | shapes; types 4 to 6 hold only points, lines and polygons
package wkb

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/binio"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/types"
)

const (
	point = iota + 1
	line
	polygon
	multiPoint
	multiLine
	multiPolygon
	collection

	flagZ, flagM, flagSRID = 1 << 31, 1 << 30, 1 << 29

	mostDepth = 100
)

// CheckColumn checks each GEOMETRY within values of type t.
func CheckColumn(t *types.Type, values arrow.Array) error {
	if t.FindKind(types.Geometry) == nil {
		return nil
	}
	switch values := values.(type) {
	case *array.Binary:
		for row := range values.Len() {
			if values.IsValid(row) {
				if err := Check(values.Value(row)); err != nil {
					return fmt.Errorf("a GEOMETRY is not well-known binary: %w", err)
				}
			}
		}
	case *array.Struct:
		for i, member := range t.Fields {
			if err := CheckColumn(member.Type, values.Field(i)); err != nil {
				return err
			}
		}
	case array.ListLike:
		items := column.Items(values)
		defer items.Release()
		if t.Key != nil {
			return CheckColumn(&types.Type{Kind: types.Row, Fields: []types.Field{{Type: t.Key}, {Type: t.Elem}}}, items)
		}
		return CheckColumn(t.Elem, items)
	}
	return nil
}

// Check fails unless data is exactly one shape.
func Check(data []byte) error {
	c := &binio.Cursor{Rest: data}
	if skipShape(c, 0, 0); c.Err == nil && len(c.Rest) > 0 {
		return fmt.Errorf("%d bytes follow it", len(c.Rest))
	}
	return c.Err
}

// skipShape takes 0 for a shape of any type.
func skipShape(c *binio.Cursor, expected uint32, depth int) {
	order := c.Byte()
	number := func() uint32 {
		n := uint32(c.LittleEndian(4))
		if order == 0 {
			return bits.ReverseBytes32(n)
		}
		return n
	}
	code := number()
	plain := code &^ (flagZ | flagM | flagSRID)
	kind, dimensions := plain%1000, plain/1000|code>>31|code>>29&2
	switch {
	case c.Err != nil:
		return
	case order > 1 || dimensions > 3 || kind < point || kind > collection || expected != 0 && kind != expected:
		c.Fail(fmt.Errorf("it has the byte order %d and the type %d", order, code))
		return
	case depth > mostDepth:
		c.Fail(errors.New("its collections are nested too deeply"))
		return
	case code&flagSRID != 0:
		c.Take(4)
	}
	width := 8 * int64(2+bits.OnesCount32(dimensions))
	switch kind {
	case point:
		c.Take(width)
	case line:
		c.Take(width * int64(number()))
	default:
		for n := number(); n > 0 && c.Err == nil; n-- {
			switch kind {
			case polygon:
				c.Take(width * int64(number()))
			case collection:
				skipShape(c, 0, depth+1)
			default:
				skipShape(c, kind-multiPoint+point, depth+1)
			}
		}
	}
}
