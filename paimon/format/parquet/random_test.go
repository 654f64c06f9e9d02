package parquet

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	pq "github.com/parquet-go/parquet-go/format"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// shape is a field of a file, the type that it is read as, and a source of values with the text that they must read as.
type shape struct {
	node *node
	typ  *types.Type
	next func() (value any, text string)
}

type generator struct{ *rand.Rand }

func oneOf[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func bigEndianOf(v *big.Int, width int) []byte {
	modulus := new(big.Int).Lsh(big.NewInt(1), uint(8*width))
	return new(big.Int).Mod(v, modulus).FillBytes(make([]byte, width))
}

func (g generator) scalar() shape {
	spread := uint(oneOf(g, 1, 3, 9, 64)) // few distinct values make a small dictionary
	integer := func(bits uint) int64 { return int64(g.Uint64()) >> (64 - min(bits, spread)) }
	leaf := func(physical pq.Type, sql string, bits uint, value func(v int64) ([]byte, any)) shape {
		return shape{leafNode("", pq.Required, physical), must(types.Parse(sql)), func() (any, string) {
			stored, text := value(integer(bits))
			return stored, fmt.Sprint(text)
		}}
	}
	as32, as64 := func(v int64) ([]byte, any) { return le32(int32(v)), v }, func(v int64) ([]byte, any) { return le64(v), v }
	switch g.IntN(13) {
	case 0:
		return leaf(pq.Boolean, "BOOLEAN", 1, func(v int64) ([]byte, any) { return []byte{byte(-v)}, -v })
	case 1:
		return leaf(pq.Int32, oneOf(g, "TINYINT", "SMALLINT", "DECIMAL(9, 0)", "DECIMAL(30, 0)"), 8, as32)
	case 2:
		return leaf(pq.Int32, oneOf(g, "INT", "BIGINT", "DATE"), 32, as32)
	case 3:
		return leaf(pq.Int64, oneOf(g, "BIGINT", "DECIMAL(30, 0)"), 64, as64)
	case 4:
		return leaf(pq.Float, oneOf(g, "FLOAT", "DOUBLE"), 16, func(v int64) ([]byte, any) {
			return le32(int32(math.Float32bits(float32(v)))), v
		})
	case 5:
		return leaf(pq.Double, "DOUBLE", 16, func(v int64) ([]byte, any) { return le64(int64(math.Float64bits(float64(v)))), v })
	case 6:
		return leaf(pq.Int96, "TIMESTAMP(9)", 64, func(v int64) ([]byte, any) {
			const day = 86_400e9
			return append(le64(v%day), le32(int32(v/day+2_440_588))...), types.TimestampFromNanos(v)
		})
	case 7, 8:
		width := 1 + g.IntN(20)
		precision, shift := 38, uint(max(0, 8*min(width, 16)-64))
		if g.IntN(2) == 0 {
			precision, shift = 18, 0
		}
		s := leaf(oneOf(g, pq.FixedLenByteArray, pq.ByteArray), fmt.Sprintf("DECIMAL(%d, 0)", precision), uint(8*width), func(v int64) ([]byte, any) {
			wide := new(big.Int).Lsh(big.NewInt(v), shift)
			return bigEndianOf(wide, width), wide
		})
		s.node.sized(width)
		return s
	case 9:
		s := leaf(pq.FixedLenByteArray, "BYTES", 64, func(v int64) ([]byte, any) { return le64(v)[:3], strconv.Quote(string(le64(v)[:3])) })
		s.node.sized(3)
		return s
	default:
		unit := oneOf(g, "x", "é", "0123456789")
		return leaf(pq.ByteArray, oneOf(g, "STRING", "BYTES"), 64, func(v int64) ([]byte, any) {
			text := strings.Repeat(unit, int(v&15)) + strings.TrimPrefix(strconv.FormatInt(v, 36), "0")
			return []byte(text), strconv.Quote(text)
		})
	}
}

// field returns a required or optional shape.
func (g generator) field(name string, depth int) shape {
	s := g.required(depth)
	s.node.Name = name
	if g.IntN(4) == 0 {
		return s
	}
	s.node.RepetitionType.V = pq.Optional
	nulls, next := oneOf(g, 0, 0, 0.005, 0.4, 0.95), s.next
	s.next = func() (any, string) {
		if g.Float64() < nulls {
			return nil, "NULL"
		}
		return next()
	}
	return s
}

func (g generator) required(depth int) shape {
	switch g.IntN(1 + 5*min(depth, 1)) {
	case 1:
		return g.row(depth - 1)
	case 2:
		return g.list(depth - 1)
	case 3:
		key, value := g.scalar(), g.field("value", depth-1)
		key.node.Name = "key"
		entry := shape{groupNode("key_value", pq.Repeated, key.node, value.node), nil, func() (any, string) {
			k, keyText := key.next()
			v, valueText := value.next()
			return []any{k, v}, "{" + keyText + " " + valueText + "}"
		}}
		s := g.repeat(entry, &types.Type{Kind: types.Map, Key: key.typ, Elem: value.typ}, -1)
		s.node.as(oneOf(g, deprecated.Map, deprecated.MapKeyValue))
		return s
	default:
		return g.scalar()
	}
}

// row asks for only some members, and for one that the file lacks.
func (g generator) row(depth int) shape {
	s, members, wanted := shape{typ: types.Of(types.Row)}, []shape{}, []bool{}
	var nodes []*node
	for i := range 2 + g.IntN(2) {
		m := g.field(fmt.Sprint("m", i), depth)
		if g.IntN(8) == 0 {
			m = g.bareList(m.node.Name)
		}
		members, nodes, wanted = append(members, m), append(nodes, m.node), append(wanted, g.IntN(3) > 0)
		if wanted[i] {
			s.typ.Fields = append(s.typ.Fields, types.Field{Name: m.node.Name, Type: m.typ})
		}
	}
	s.typ.Fields = append(s.typ.Fields, types.Field{Name: "absent", Type: types.Of(types.Varchar)})
	s.node, s.next = groupNode("", pq.Required, nodes...), func() (any, string) {
		values, all := []any{}, "{"
		for i, m := range members {
			value, text := m.next()
			if values = append(values, value); wanted[i] {
				all += text + " "
			}
		}
		return values, all + "NULL}"
	}
	return s
}

func (g generator) bareList(name string) shape {
	element := g.scalar()
	element.node.Name = name
	list := g.repeat(element, &types.Type{Kind: types.Array, Elem: element.typ}, -1)
	return shape{element.node, list.typ, func() (any, string) {
		value, text := list.next()
		return value.([]any)[0], text
	}}
}

func (g generator) list(depth int) shape {
	switch g.IntN(6) {
	case 0: // an old layout: the repeated field is the element
		element := oneOf(g, g.scalar(), g.row(depth))
		element.node.Name = "array"
		return g.repeat(element, &types.Type{Kind: types.Array, Elem: element.typ}, -1)
	case 1, 2:
		element, length := g.field("element", 0), oneOf(g, 1, 3, 20)
		return g.repeat(wrapped(element), &types.Type{Kind: types.Vector, Elem: element.typ, Length: length}, length)
	default:
		element := g.field("element", depth)
		return g.repeat(wrapped(element), &types.Type{Kind: types.Array, Elem: element.typ}, -1)
	}
}

func wrapped(element shape) shape {
	return shape{groupNode("list", pq.Repeated, element.node), element.typ, func() (any, string) {
		value, text := element.next()
		return []any{value}, text
	}}
}

// repeat returns a group of any number of items, or of length if that is not negative.
func (g generator) repeat(item shape, t *types.Type, length int) shape {
	item.node.RepetitionType.V = pq.Repeated
	least := g.IntN(2)
	return shape{groupNode("", pq.Required, item.node).as(deprecated.List), t, func() (any, string) {
		n, items := length, []any{}
		if n < 0 {
			n = least + g.IntN(3)
		}
		text := joined(n, func(int) string {
			value, text := item.next()
			items = append(items, value)
			return text
		})
		return []any{items}, "[" + text + "]"
	}}
}

func (g generator) layout(rows int) layout {
	pageSize, dictionaries := oneOf(g, 3, 40, 700)+rows/100, oneOf(g, 0, 0.5, 0.97)
	return layout{
		groupRows:   1 + rows/oneOf(g, 1, 1, 3),
		pageEntries: func() int { return 1 + g.IntN(pageSize) },
		codec:       oneOf(g, pq.Uncompressed, pq.Uncompressed, pq.Snappy, pq.Zstd),
		v2:          g.IntN(3) == 0,
		index:       g.IntN(2) == 0,
		encoding: func(physical pq.Type) pq.Encoding {
			if g.Float64() < dictionaries {
				return pq.RLEDictionary
			}
			switch physical {
			case pq.Boolean:
				return oneOf(g, pq.Plain, pq.RLE)
			case pq.Int32, pq.Int64:
				return oneOf(g, pq.Plain, pq.DeltaBinaryPacked, pq.ByteStreamSplit)
			case pq.Float, pq.Double:
				return oneOf(g, pq.Plain, pq.ByteStreamSplit)
			case pq.ByteArray:
				return oneOf(g, pq.Plain, pq.DeltaLengthByteArray, pq.DeltaByteArray)
			case pq.FixedLenByteArray:
				return oneOf(g, pq.Plain, pq.DeltaByteArray, pq.ByteStreamSplit)
			default:
				return pq.Plain
			}
		},
	}
}

// randomFile returns a file with the columns to ask for, and the text of each row.
func randomFile(seed uint64, rows int, editPage func(*pq.PageHeader)) (data []byte, fields []types.Field, want []string) {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	root, values := g.row(g.IntN(4)), make([]any, rows)
	for i := range values {
		var text string
		values[i], text = root.next()
		want = append(want, text[1:len(text)-1])
	}
	l := g.layout(rows)
	l.editPage = editPage
	return writeFile(l, root.node.children, values), root.typ.Fields, want
}

func TestSelectionsAcrossBatchesAndGoroutines(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(5, 6))}
	rows, want := make([]any, 40_000), make([]string, 40_000)
	for i := range rows {
		var text any = []byte{byte('a' + i%7)}
		if want[i] = fmt.Sprintf("%q [%d]", text, i); i%5000 == 4999 {
			text, want[i] = nil, fmt.Sprintf("NULL [%d]", i)
		}
		rows[i] = []any{text, listOf(le64(int64(i)))}
	}
	nodes := []*node{leafNode("text", pq.Optional, pq.ByteArray), listNode(leafNode("element", pq.Optional, pq.Int64))}
	for _, path := range []string{testPath, "s3://bucket/" + testPath} {
		l := layout{groupRows: 35_000, index: path == testPath, pageEntries: pagesOf(3000), encoding: func(pq.Type) pq.Encoding {
			return oneOf(g, pq.RLEDictionary, pq.RLEDictionary, pq.Plain)
		}}
		f := must(Open(t.Context(), paimontest.Env(t), fileio.InMemory(path, writeFile(l, nodes, rows)), anyRows))
		holes := rowset.Of(0, 2999, 3000, 16_384, 20_000, 34_999, 35_000, 39_999)
		for _, rows := range []rowset.Set{holes, rowset.Subtract(rowset.Span(0, f.Rows()), holes)} {
			checkRows(t, f, fieldsOf("text STRING, c ARRAY<BIGINT>"), rows, want)
		}
	}
}

// cramped is a file whose columns give up their pages after every few rows.
type cramped struct {
	*file
	rows int
}

func (c cramped) Read(ctx context.Context, fields []types.Field, rows rowset.Set) (column.Stream, error) {
	c.env.Budget.Memory, c.env.Budget.Lent = 1<<20, func() int64 { return 1 << 30 }
	c.env = c.env.Divided(1 << 20)
	s, err := c.file.Read(ctx, fields, rows)
	if err == nil {
		s.(*stream).maxRows = c.rows
	}
	return s, err
}

func TestRandomFilesReadAsWritten(t *testing.T) {
	for seed := range uint64(120) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			rows := 1 + r.IntN(150)
			data, fields, want := randomFile(seed, rows, nil)
			f := openBytes(t, data)
			checkRows(t, f, fields, rowset.Span(0, f.Rows()), want)
			checkRows(t, f, fields, rowset.Of(r.Int64N(f.Rows()), r.Int64N(f.Rows()), r.Int64N(f.Rows())), want)
			for range 2 {
				checkRows(t, f, fields, someRows(r, f.Rows()), want)
			}
			f = cramped{f.(*file), 1 + r.IntN(12)}
			checkRows(t, f, fields, rowset.Span(0, f.Rows()), want)
			checkRows(t, f, fields, someRows(r, f.Rows()), want)
		})
	}
}
