package avro

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/klauspost/compress/zstd"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/types"
)

const syncMarker = "0123456789abcdef"

func long(v int64) []byte { return binary.AppendVarint(nil, v) }

func sized(data string) []byte { return append(long(int64(len(data))), data...) }

func header(schema, codec string) []byte {
	return slices.Concat([]byte("Obj\x01"), long(2), sized("avro.schema"), sized(schema), sized("avro.codec"), sized(codec), long(0), []byte(syncMarker))
}

func framed(rows int, stored []byte) []byte {
	return slices.Concat(long(int64(rows)), sized(string(stored)), []byte(syncMarker))
}

// fileOf returns a file with so many of these encoded rows in each block.
func fileOf(schema, codec string, rows [][]byte, perBlock int) []byte {
	file := header(schema, codec)
	var encoder *zstd.Encoder
	if codec == "zstandard" {
		encoder = must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1)))
	}
	for block := range slices.Chunk(rows, perBlock) {
		stored := slices.Concat(block...)
		if encoder != nil {
			stored = encoder.EncodeAll(stored, nil)
		}
		file = append(file, framed(len(block), stored)...)
	}
	return file
}

// schemaOf spells a type as Paimon's writer does.
func schemaOf(t *types.Type) string {
	var text string
	switch k := t.Kind; {
	case k == types.Row:
		var fields []string
		for _, f := range t.Fields {
			fields = append(fields, fmt.Sprintf(`{"name": %q, "type": %s}`, f.Name, schemaOf(f.Type)))
		}
		text = `{"type": "record", "name": "r", "fields": [` + strings.Join(fields, ", ") + `]}`
	case k == types.Array || k == types.Vector:
		text = `{"type": "array", "items": ` + schemaOf(t.Elem) + `}`
	case k == types.Map && t.Key.Kind.IsString():
		text = `{"type": "map", "values": ` + schemaOf(t.Elem) + `}`
	case k == types.Map:
		entry := &types.Type{Kind: types.Row, NotNull: true, Fields: []types.Field{{Name: "key", Type: t.Key}, {Name: "value", Type: t.Elem}}}
		text = `{"type": "array", "items": ` + schemaOf(entry) + `}`
	case k == types.Decimal:
		text = fmt.Sprintf(`{"type": "bytes", "logicalType": "decimal", "precision": %d, "scale": %d}`, t.Precision, t.Scale)
	case k.IsTimestamp():
		text = `{"type": "long", "logicalType": "timestamp-millis"}`
	default:
		text = map[types.Kind]string{
			types.Boolean: `"boolean"`, types.TinyInt: `"int"`, types.Date: `"int"`, types.BigInt: `"long"`,
			types.Float: `"float"`, types.Double: `"double"`, types.Varchar: `"string"`, types.Varbinary: `"bytes"`,
		}[k]
	}
	if t.NotNull {
		return text
	}
	return `["null", ` + text + `]`
}

// invent appends a random value of t to b, and returns its encoding.
func invent(random *rand.Rand, t *types.Type, b array.Builder) (out []byte) {
	if !t.NotNull {
		if random.IntN(4) == 0 {
			b.AppendNull()
			return long(0)
		}
		out = long(1)
	}
	// items writes n items in runs, some of which state their size.
	items := func(n int, item func() []byte) []byte {
		for n > 0 {
			count, run := 1+random.IntN(n), []byte(nil)
			for range count {
				run = append(run, item()...)
			}
			if n -= count; random.IntN(2) == 0 {
				out = slices.Concat(out, long(int64(count)), run)
			} else {
				out = slices.Concat(out, long(int64(-count)), sized(string(run)))
			}
		}
		return append(out, 0)
	}
	switch b := b.(type) {
	case *array.StructBuilder:
		b.Append(true)
		for i, f := range t.Fields {
			out = append(out, invent(random, f.Type, b.FieldBuilder(i))...)
		}
		return out
	case *array.ListBuilder:
		b.Append(true)
		return items(random.IntN(4), func() []byte { return invent(random, t.Elem, b.ValueBuilder()) })
	case *array.FixedSizeListBuilder:
		b.Append(true)
		return items(t.Length, func() []byte { return invent(random, t.Elem, b.ValueBuilder()) })
	case *array.MapBuilder:
		b.Append(true)
		return items(random.IntN(4), func() []byte {
			return append(invent(random, t.Key, b.KeyBuilder()), invent(random, t.Elem, b.ItemBuilder())...)
		})
	}
	v, encoded := inventScalar(random, t)
	column.AppendValue(b, v)
	return append(out, encoded...)
}

func inventScalar(random *rand.Rand, t *types.Type) (types.Value, []byte) {
	n := int64(random.Uint64()) >> random.IntN(64)
	switch t.Kind {
	case types.Boolean:
		return types.IntValue(n & 1), []byte{byte(n & 1)}
	case types.TinyInt:
		n = int64(int8(n))
	case types.Date:
		n = int64(int32(n))
	case types.Timestamp:
		return types.TimestampValue(n>>12, 0), long(n >> 12)
	case types.Float:
		return types.FloatValue(float64(float32(n))), le.AppendUint32(nil, math.Float32bits(float32(n)))
	case types.Double:
		return types.FloatValue(float64(n)), le.AppendUint64(nil, math.Float64bits(float64(n)))
	case types.Varchar, types.Varbinary:
		text := strings.Repeat([]string{"x", "é"}[n&1], random.IntN(1<<random.IntN(8)))
		return types.BytesValue(text), sized(text)
	case types.Decimal:
		v := new(big.Int).Lsh(big.NewInt(n), uint(random.IntN(64)))
		v.Rem(v, decimal128.GetScaleMultiplier(t.Precision).BigInt())
		size := v.BitLen()/8 + 1
		bytes := new(big.Int).Mod(v, new(big.Int).Lsh(big.NewInt(1), uint(8*size))).FillBytes(make([]byte, size))
		return types.DecimalValue(decimal128.FromBigInt(v)), sized(string(bytes))
	}
	return types.IntValue(n), long(n)
}
