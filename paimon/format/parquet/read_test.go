package parquet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

var fixtures = []string{
	"codecs-parquet", "nested-across-pages", "parquet-pages-v2", "types-nested-parquet", "types-scalar-parquet",
	"types-time-parquet", "variant-shredded",
}

func pagesOf(entries int) func() int { return func() int { return entries } }

func always(e pq.Encoding) func(pq.Type) pq.Encoding { return func(pq.Type) pq.Encoding { return e } }

func listNode(element *node) *node {
	return groupNode("c", pq.Optional, groupNode("list", pq.Repeated, element)).as(deprecated.List)
}

func listOf(elements ...any) any {
	items := make([]any, len(elements))
	for i, e := range elements {
		items[i] = []any{e}
	}
	return []any{items}
}

func TestSelectionsOfJavasFilesAgreeWithAScan(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, name := range fixtures {
		fields, files := fixture(name)
		for _, data := range files {
			f := openBytes(t, data)
			all, err := readRows(t, f, fields, rowset.Everything())
			if err != nil || int64(len(all)) != f.Rows() {
				t.Fatalf("%s: got %d of %d rows: %v", name, len(all), f.Rows(), err)
			}
			for range 2 {
				checkRows(t, f, fields, someRows(r, f.Rows()), all)
			}
		}
	}
}

func TestValuesAreConvertedOrRefused(t *testing.T) {
	plain := func(physical pq.Type) *node { return leafNode("c", pq.Optional, physical) }
	int96 := func(day int32, nanos int64) []byte { return append(le64(nanos), le32(2_440_588+day)...) }
	nanos := plain(pq.Int64)
	nanos.LogicalType.Value = &pq.TimestampType{Unit: pq.TimeUnit{Value: &pq.NanoSeconds{}}}
	cents := plain(pq.Int32).as(deprecated.Decimal)
	cents.Precision, cents.Scale = thrift.New[int32](9), thrift.New[int32](2)
	floats, one := listNode(leafNode("element", pq.Optional, pq.Float)), le32(int32(math.Float32bits(1)))
	for _, c := range []struct {
		node      *node
		value     any
		typ, want string
		err       error
	}{
		{plain(pq.Int64), le64(-1), "TIMESTAMP(3)", "-1ms+0ns", nil},
		{plain(pq.Int64), le64(-1), "TIMESTAMP(6)", "-1ms+999000ns", nil},
		{plain(pq.Int64).as(deprecated.TimestampMillis), le64(5), "TIMESTAMP(9)", "5ms+0ns", nil},
		{nanos, le64(-1), "TIMESTAMP(9)", "-1ms+999999ns", nil},
		{nanos, le64(-1), "TIMESTAMP(9) WITH LOCAL TIME ZONE", "-1ms+999000ns", nil},
		{plain(pq.Int96), int96(0, -1), "TIMESTAMP(9) WITH LOCAL TIME ZONE", "-1ms+999000ns", nil},
		{plain(pq.Int96), int96(-106_752, 86_399e9), "TIMESTAMP(9)", "-9223286401000ms+0ns", nil},
		{plain(pq.Int96), int96(2_932_896, 0), "TIMESTAMP(9) WITH LOCAL TIME ZONE", "253402214400000ms+0ns", nil},
		{plain(pq.Int96), int96(2_932_896, 0), "TIMESTAMP(9)", "column c: 9999-12-31 00:00:00 lies outside the range of TIMESTAMP_NS", fault.ErrUnsupported},
		{plain(pq.Int96), int96(-719_162, 0), "TIMESTAMP(7)", "0001-01-01 00:00:00 lies outside", fault.ErrUnsupported},
		{plain(pq.Int96), int96(106_751, 85_636_854_775_807), "TIMESTAMP(9)", "2262-04-11 23:47:16 lies outside", fault.ErrUnsupported},
		{nanos, le64(math.MaxInt64), "TIMESTAMP(9)", "2262-04-11 23:47:16 lies outside", fault.ErrUnsupported},
		{plain(pq.Int64), le64(math.MaxInt64), "TIMESTAMP(3)", "outside the range of TIMESTAMP", fault.ErrUnsupported},
		{plain(pq.Int64).as(deprecated.TimeMicros), le64(1999), "TIME(3)", "1", nil},
		{plain(pq.Int32).as(deprecated.Uint32), le32(-1), "BIGINT", "4294967295", nil},
		{plain(pq.Int64).as(deprecated.Uint64), le64(-1), "BIGINT", "does not fit its type BIGINT", fault.ErrUnsupported},
		{plain(pq.Int32), le32(128), "TINYINT", "-128", nil},
		{plain(pq.Int64), le64(1 << 31), "SMALLINT", "column c is stored as INT64, and 2147483648 does not fit its type SMALLINT", fault.ErrUnsupported},
		{plain(pq.Int64), le64(1 << 31), "INT", "2147483648 does not fit", fault.ErrUnsupported},
		{plain(pq.Int64), le64(5), "DATE", "stored as INT64, which cannot be read as DATE", fault.ErrUnsupported},
		{plain(pq.Int64), le64(5), "TIMESTAMP(9)", "5ms+0ns", nil},
		{plain(pq.Int96), int96(0, -1), "TIMESTAMP(3)", "-1ms+0ns", nil},
		{plain(pq.Int32).as(deprecated.Date), le32(5), "BIGINT", "stored as DATE", fault.ErrUnsupported},
		{nanos, le64(5), "BIGINT", "stored as TIMESTAMP", fault.ErrUnsupported},
		{plain(pq.Int32), le32(5), "DECIMAL(9, 2)", "500", nil},
		{cents, le32(-5), "DECIMAL(20, 2)", "-5", nil},
		{cents, le32(-5), "DECIMAL(9, 3)", "-50", nil},
		{cents, le32(-5), "DECIMAL(20, 1)", "-1", nil},
		{cents, le32(100_000), "DECIMAL(5, 2)", "1000.00 does not fit its type DECIMAL(5, 2)", fault.ErrUnsupported},
		{cents, le32(150), "INT", "stored as DECIMAL(9, 2)", fault.ErrUnsupported},
		{plain(pq.ByteArray), []byte{0, 128, 0, 0, 0, 0, 0, 0, 0}, "DECIMAL(18, 0)", "does not fit", fault.ErrCorrupt},
		{plain(pq.ByteArray), append([]byte{0, 128}, make([]byte, 15)...), "DECIMAL(38, 0)", "does not fit", fault.ErrCorrupt},
		{plain(pq.ByteArray), []byte("a"), "INT", "stored as BYTE_ARRAY", fault.ErrUnsupported},
		{plain(pq.Int32), le32(1), "ARRAY<INT>", "cannot be read as ARRAY<INT>", fault.ErrUnsupported},
		{floats, listOf(one), "FLOAT", "stored as a group", fault.ErrUnsupported},
		{floats, listOf(one, one), "VECTOR<FLOAT, 2>", "[1 1]", nil},
		{floats, listOf(one), "VECTOR<FLOAT, 2>", "has 1 elements", fault.ErrCorrupt},
		{floats, listOf(), "VECTOR<FLOAT, 2>", "has 0 elements", fault.ErrCorrupt},
		{groupNode("c", pq.Optional, leafNode("__field_mapping", pq.Optional, pq.Int32)), nil, "MAP<STRING, INT>", "shared-shredding", fault.ErrUnsupported},
	} {
		rows, err := readBytes(t, paimontest.Env(t), writeColumn(layout{}, c.node, c.value), fieldsOf("c "+c.typ), rowset.Everything())
		if c.err == nil && !slices.Equal(rows, []string{c.want}) || !errors.Is(err, c.err) ||
			err != nil && (!strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), testPath)) {
			t.Errorf("%v as %s: got %v, %v; want %s", c.value, c.typ, rows, err, c.want)
		}
	}
}

func TestBadTextIsMended(t *testing.T) {
	// Joined, the two halves of é would pass for text.
	values := slices.Repeat([]any{[]byte("a\xc3"), []byte("\xa9b"), nil}, 10)
	for _, e := range []pq.Encoding{pq.Plain, pq.RLEDictionary} {
		f := openBytes(t, writeColumn(layout{encoding: always(e)}, leafNode("c", pq.Optional, pq.ByteArray), values...))
		checkRows(t, f, fieldsOf("c STRING"), rowset.Span(0, 30), slices.Repeat([]string{`"a�"`, `"�b"`, "NULL"}, 10))
	}
}

func TestOnlySmallDictionariesAreKept(t *testing.T) {
	for distinct, want := range map[int]arrow.Type{10: arrow.DICTIONARY, 900: arrow.STRING} {
		values := make([]any, 1000)
		for i := range values {
			values[i] = []byte(strconv.Itoa(i % distinct))
		}
		f := openBytes(t, writeColumn(layout{encoding: always(pq.RLEDictionary)}, leafNode("c", pq.Optional, pq.ByteArray), values...))
		var got arrow.Type
		err := eachBatch(t, f, fieldsOf("c STRING"), rowset.Everything(), func(b column.Batch) { got = b.Columns[0].DataType().ID() })
		if err != nil || got != want {
			t.Errorf("%d distinct values: got %v, %v", distinct, got, err)
		}
	}
}

func TestLargeValuesEndABatchEarly(t *testing.T) {
	large, rows := bytes.Repeat([]byte("x"), 64<<10), make([]any, 150)
	for i := range rows {
		rows[i] = []any{le32(int32(i)), listOf(large)}
	}
	nodes := []*node{leafNode("id", pq.Required, pq.Int32), listNode(leafNode("element", pq.Optional, pq.ByteArray))}
	for _, l := range []layout{{encoding: always(pq.RLEDictionary)}, {pageEntries: pagesOf(10)}} {
		next := int64(0)
		err := eachBatch(t, openBytes(t, writeFile(l, nodes, rows)), fieldsOf("id INT, c ARRAY<BYTES>"), rowset.Everything(), func(b column.Batch) {
			if first := column.ValueAt(b.Columns[0], 0).Int(); first != next || b.Rows*len(large) > 2*column.BatchBytes {
				t.Errorf("a batch has %d rows from %d; want fewer, from %d", b.Rows, first, next)
			}
			next += int64(b.Rows)
		})
		if err != nil || next != 150 {
			t.Errorf("got %d rows, %v", next, err)
		}
	}
}

func TestManyColumnsShareABatch(t *testing.T) {
	text, rows := bytes.Repeat([]byte("x"), 200), make([]any, 3000)
	for i := range rows {
		rows[i] = []any{le64(int64(i)), text}
	}
	nodes := []*node{leafNode("id", pq.Required, pq.Int64), leafNode("text", pq.Required, pq.ByteArray)}
	data, env := writeFile(layout{}, nodes, rows), paimontest.Env(t)
	env.Budget.Memory = 4 << 20
	f := must(Open(t.Context(), env, fileio.InMemory(testPath, data), anyRows))
	for _, field := range fieldsOf("id BIGINT, text STRING") {
		paimontest.CheckBatches(t, env, must(f.Read(t.Context(), slices.Repeat([]types.Field{field}, 100), rowset.Span(0, 3000))), 3000)
	}
}

// Decompression stops where the wanted row is guessed to be. With the long values first, the guess falls short.
func TestRowsOfLargeUnevenPages(t *testing.T) {
	rows, want := make([]any, 40_000), make([]string, 40_000)
	for i := range rows {
		text := strconv.Itoa(i * 7919)
		if i < 500 {
			text = strings.Repeat(text, 150)
		}
		rows[i], want[i] = []any{le64(int64(i)), []byte(text)}, fmt.Sprintf("%d %q", i, text)
	}
	nodes := []*node{leafNode("id", pq.Optional, pq.Int64), leafNode("text", pq.Optional, pq.ByteArray)}
	f := openBytes(t, writeFile(layout{codec: pq.Zstd}, nodes, rows))
	for _, picked := range [][]int64{{0}, {499}, {3, 501}, {16_383}, {20_000, 39_999}} {
		checkRows(t, f, fieldsOf("id BIGINT, text STRING"), rowset.Of(picked...), want)
	}
}

func TestALookupReadsOnePagePerColumnAndAScanCachesNoDictionary(t *testing.T) {
	rows := make([]any, 50_000)
	for i := range rows {
		rows[i] = []any{le64(int64(i)), le64(int64(-i)), le64(0)}
	}
	nodes := []*node{leafNode("a", pq.Optional, pq.Int64), leafNode("b", pq.Optional, pq.Int64), leafNode("c", pq.Optional, pq.Int64)}
	path := filepath.Join(t.TempDir(), testPath)
	data := writeFile(layout{index: true, pageEntries: pagesOf(1000), encoding: always(pq.RLEDictionary)}, nodes, rows)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	env := paimontest.Env(t)
	read := func(rows rowset.Set) (requests, size int64) {
		source := must(env.FS.Open(path, fileio.UnknownSize))
		defer source.Close()
		before := env.Stats.Report()
		if err := eachBatch(t, must(Open(t.Context(), env, source, anyRows)), fieldsOf("a BIGINT, b BIGINT"), rows, func(column.Batch) {}); err != nil {
			t.Fatal(err)
		}
		after := env.Stats.Report()
		return after.Requests - before.Requests, after.BytesRead - before.BytesRead
	}
	if _, size := read(rowset.Everything()); env.Cache.Used() > 20_000 || size > int64(len(data))*11/10 {
		t.Errorf("a scan read %d of %d bytes and cached %d", size, len(data), env.Cache.Used())
	}
	read(rowset.Of(7))
	if requests, size := read(rowset.Of(33_333)); requests != 2 || size > 2*2100 {
		t.Errorf("a warm look-up took %d requests and %d bytes", requests, size)
	}
	if requests, _ := read(rowset.Of(33_333, 35_333)); requests != 2 {
		t.Errorf("two rows in near pages took %d requests, not one for each column", requests)
	}
}

func TestCutsAreSharedPageBoundaries(t *testing.T) {
	rows := slices.Repeat([]any{[]any{le64(1), le64(2)}}, 500)
	nodes := []*node{leafNode("a", pq.Optional, pq.Int64), leafNode("b", pq.Optional, pq.Int64)}
	for index, want := range map[bool][]int64{true: {0, 0, 100, 200, 250, 350, 450, 500}, false: {0, 0, 0, 0, 250, 250, 250, 500}} {
		f := openBytes(t, writeFile(layout{groupRows: 250, index: index, pageEntries: pagesOf(100)}, nodes, rows))
		for i, row := range []int64{0, 99, 100, 249, 250, 449, 499, 500} {
			if got, err := f.Cut(t.Context(), row); got != want[i] || err != nil {
				t.Errorf("index %v: Cut(%d) = %d, %v; want %d", index, row, got, err, want[i])
			}
		}
	}
}

func TestAStreamMayEndEarly(t *testing.T) {
	values := slices.Repeat([]any{[]byte("x")}, column.BatchRows+1)
	f := openBytes(t, writeColumn(layout{encoding: always(pq.RLEDictionary)}, leafNode("c", pq.Optional, pq.ByteArray), values...))
	stream := must(f.Read(t.Context(), fieldsOf("c STRING"), rowset.Everything()))
	ctx, cancel := context.WithCancel(t.Context())
	batch := must(stream.Next(ctx))
	defer batch.Release()
	cancel()
	_, err := stream.Next(ctx)
	stream.Close()
	if got := show(batch.Columns[0], 5); !errors.Is(err, context.Canceled) || got != `"x"` {
		t.Errorf("got %v, and %s from the batch before", err, got)
	}
}
