package blob

import (
	"errors"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/javatext"
	"duckdb-paimon-go/paimon/types"
)

// The payloads of collections (ArrayBlobElementSerializer, MapBlobElementSerializer), with lengths as in the file's index:
//
//	ARRAY: u32 magic | u8 version | u32 count | values | their lengths | u32 size of those
//	MAP:   u32 magic | u8 version | u32 count | keys | values | the keys' lengths | the values' | u32 size of each
const (
	arrayMagic     = 1094861634
	mapMagic       = 0x4D424342
	collectionHead = 9
)

var errCollection = errors.New("it is not a well-formed collection of BLOBs")

// collection is the items of a payload, and a list of lengths for each kind of item.
type collection struct {
	count int64
	items piece
	lists [][]byte
}

func parseCollection(payload piece, magic uint32, lists int) (*collection, error) {
	data := payload.bytes
	if len(data) < collectionHead+4*lists || le.Uint32(data) != magic {
		return nil, errCollection
	}
	if data[4] != fileVersion {
		return nil, fault.Unsupported("version %d of a collection of BLOBs is not supported", data[4])
	}
	c := &collection{count: int64(le.Uint32(data[5:])), lists: make([][]byte, lists)}
	rest, sizes := data[collectionHead:len(data)-4*lists], data[len(data)-4*lists:]
	for i := lists - 1; i >= 0; i-- {
		start := int64(len(rest)) - int64(le.Uint32(sizes[4*i:]))
		if start < 0 {
			return nil, errCollection
		}
		rest, c.lists[i] = rest[:start], rest[start:]
	}
	c.items = piece{rest, payload.offset + collectionHead}
	return c, nil
}

// each consumes the items that a list describes. The last list must leave nothing.
func (c *collection) each(list int, visit func(item piece, null bool) error) error {
	var n int64
	for length, ok := range lengths(c.lists[list]) {
		if n++; !ok || length < nullLength || length > int64(len(c.items.bytes)) {
			return errCollection
		}
		size := max(length, 0)
		if err := visit(piece{c.items.bytes[:size], c.items.offset}, length == nullLength); err != nil {
			return err
		}
		c.items = piece{c.items.bytes[size:], c.items.offset + size}
	}
	if n != c.count || list == len(c.lists)-1 && len(c.items.bytes) > 0 {
		return errCollection
	}
	return nil
}

func (s *stream) appendValues(builder array.Builder, c *collection) error {
	return c.each(len(c.lists)-1, func(item piece, null bool) error {
		if null {
			builder.AppendNull()
		} else {
			s.appendBlob(builder, item)
		}
		return nil
	})
}

func (s *stream) appendArray(builder *array.ListBuilder, payload piece) error {
	c, err := parseCollection(payload, arrayMagic, 1)
	if err != nil {
		return err
	}
	builder.Append(true)
	return s.appendValues(builder.ValueBuilder(), c)
}

func (s *stream) appendMap(builder *array.MapBuilder, payload piece) error {
	c, err := parseCollection(payload, mapMagic, 2)
	if err != nil {
		return err
	}
	builder.Append(true)
	err = c.each(0, func(item piece, null bool) error {
		if null {
			return fault.Unsupported("a MAP has a NULL key, which DuckDB cannot hold")
		}
		key, err := decodeKey(item.bytes, s.stored.Key)
		if err == nil {
			column.AppendValue(builder.KeyBuilder(), key)
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.appendValues(builder.ItemBuilder(), c)
}

// decodeKey reads integers in their own width, and a wide decimal in big-endian two's complement.
func decodeKey(data []byte, t *types.Type) (types.Value, error) {
	switch k, n := t.Kind, len(data); {
	case k.IsString():
		return types.BytesValue(string(javatext.AppendUTF8(nil, data))), nil
	case k.IsBinary():
		return types.BytesValue(string(data)), nil
	case (k == types.Boolean || k == types.TinyInt) && n == 1:
		return types.IntValue(int64(int8(data[0]))), nil
	case k == types.SmallInt && n == 2:
		return types.IntValue(int64(int16(le.Uint16(data)))), nil
	case (k == types.Int || k == types.Date || k == types.Time) && n == 4:
		return types.IntValue(int64(int32(le.Uint32(data)))), nil
	case k == types.BigInt && n == 8:
		return types.IntValue(int64(le.Uint64(data))), nil
	case k == types.Decimal && t.Precision <= types.MaxCompactDecimal && n == 8:
		return types.DecimalValue(decimal128.FromI64(int64(le.Uint64(data)))), nil
	case k == types.Decimal && t.Precision > types.MaxCompactDecimal && n >= 1 && n <= 16:
		v := new(big.Int).SetBytes(data)
		if int8(data[0]) < 0 {
			v.Sub(v, new(big.Int).Lsh(big.NewInt(1), uint(8*n)))
		}
		if v.BitLen() < 128 {
			return types.DecimalValue(decimal128.FromBigInt(v)), nil
		}
	}
	return types.Value{}, errCollection
}
