package avro

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

const localPath, remotePath = "a.avro", "s3://bucket/a.avro"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fieldsOf(columns string) []types.Field { return must(types.Parse("ROW<" + columns + ">")).Fields }

func recordOf(fields []types.Field) *types.Type {
	return &types.Type{Kind: types.Row, NotNull: true, Fields: fields}
}

// scan calls visit for each batch. A refused allocation becomes an error, as it does at the host's boundary.
func scan(t testing.TB, env *query.Env, source fileio.File, count int64, fields []types.Field, rows rowset.Set, visit func(column.Batch)) (err error) {
	defer fault.Recover(&err)
	f, err := Open(t.Context(), env, source, format.Options{Rows: count})
	if err != nil {
		return err
	}
	stream, err := f.Read(t.Context(), fields, rows)
	if err != nil {
		return err
	}
	defer stream.Close()
	for {
		batch, err := stream.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		visit(batch)
		batch.Release()
	}
}

// read returns the values of each row, joined by "|".
func read(t testing.TB, path string, data []byte, count int64, fields []types.Field, rows rowset.Set) (lines []string, err error) {
	err = scan(t, paimontest.Env(t), fileio.InMemory(path, data), count, fields, rows, func(batch column.Batch) {
		for i := range batch.Rows {
			var values []string
			for _, c := range batch.Columns {
				values = append(values, strings.Clone(strings.ReplaceAll(c.ValueStr(i), "\n", "")))
			}
			lines = append(lines, strings.Join(values, "|"))
		}
	})
	return lines, err
}

func javaFiles(name string) (files [][]byte, fields []types.Field) {
	for _, path := range must(filepath.Glob(paimontest.Table(name) + "/bucket-0/*.avro")) {
		files = append(files, must(os.ReadFile(path)))
	}
	return files, must(schema.Parse("", must(os.ReadFile(paimontest.Table(name)+"/schema/schema-0")))).Fields
}

func drawType(r *rapid.T, depth int) string {
	scalars := []string{"BOOLEAN", "TINYINT", "DATE", "BIGINT", "FLOAT", "DOUBLE", "STRING", "BYTES", "DECIMAL(18, 2)", "DECIMAL(38, 0)",
		"TIMESTAMP(3)", "VECTOR<FLOAT NOT NULL, 3>", "VECTOR<DOUBLE, 2>"}
	text := rapid.SampledFrom(scalars).Draw(r, "scalar")
	if depth > 0 {
		nested := []string{"%s", "ARRAY<%s>", "MAP<STRING NOT NULL, %s>", "MAP<DATE NOT NULL, %s>", "ROW<x " + text + ", y %s>"}
		if text = rapid.SampledFrom(nested).Draw(r, "nested"); text == "%s" {
			return drawType(r, 0)
		}
		text = fmt.Sprintf(text, drawType(r, depth-1))
	}
	return text + rapid.SampledFrom([]string{"", " NOT NULL"}).Draw(r, "nullable")
}

func TestWantedValuesComeBack(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		record := recordOf(fieldsOf(fmt.Sprintf("a %s, b %s, c %s", drawType(r, 0), drawType(r, 3), drawType(r, 1))))
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))
		builder := array.NewBuilder(memory.DefaultAllocator, record.Arrow())
		encoded, rows := make([][]byte, random.IntN(150)), rowset.Set(nil)
		density := rapid.SampledFrom([]float64{1, 0.7, 0.05}).Draw(r, "density")
		for i := range encoded {
			if encoded[i] = invent(random, record, builder); random.Float64() < density {
				rows = rows.Append(int64(i), int64(i+1))
			}
		}
		written := builder.NewArray().(*array.Struct)
		data := fileOf(schemaOf(record), "null", encoded, 1+random.IntN(40))
		columns, fields := rapid.SliceOfN(rapid.IntRange(0, 2), 0, 4).Draw(r, "columns"), []types.Field(nil)
		for _, c := range columns {
			fields = append(fields, record.Fields[c])
		}
		path, left := rapid.SampledFrom([]string{localPath, remotePath}).Draw(r, "path"), slices.Collect(rows.Rows())
		err := scan(t, paimontest.Env(t), fileio.InMemory(path, data), int64(len(encoded)), fields, rows, func(batch column.Batch) {
			for i, row := range left[:batch.Rows] {
				for at, c := range columns {
					if !array.SliceEqual(batch.Columns[at], int64(i), int64(i+1), written.Field(c), row, row+1) {
						t.Errorf("row %d of %v: got %s, want %s", row, fields[at].Type, batch.Columns[at].ValueStr(i), written.Field(c).ValueStr(int(row)))
					}
				}
			}
			left = left[batch.Rows:]
		})
		if err != nil || len(left) > 0 {
			r.Fatalf("%d rows are missing: %v", len(left), err)
		}
	})
}

func TestEveryCodecThatJavaWrites(t *testing.T) {
	files, _ := javaFiles("codecs-avro")
	var got []string
	for _, data := range files {
		got = append(got, must(read(t, localPath, data, 300, fieldsOf("x DOUBLE, codec STRING, body STRING"), rowset.Of(299)))...)
	}
	slices.Sort(got)
	for i, name := range []string{"bzip2", "deflate", "none", "snappy", "xz", "zstd"} {
		if want := "37.375|" + name + "|word word 299"; got[i] != want {
			t.Errorf("got %s, want %s", got[i], want)
		}
	}
}

func TestMembersAreFoundByName(t *testing.T) {
	files, _ := javaFiles("types-nested-avro")
	fields := fieldsOf("id INT, gone ARRAY<INT>, items ARRAY<ROW<added VECTOR<FLOAT, 2>, price DECIMAL(20, 2)>>, deep ROW<n TINYINT>, bag MULTISET<STRING>")
	var got []string
	for _, data := range files {
		got = append(got, must(read(t, localPath, data, format.UnknownRows, fields, rowset.Of(0)))...)
	}
	want := []string{
		`0|(null)|[{"added":null,"price":"-123456789012345678.9"},null,{"added":null,"price":null}]|{"n":-1}|[{"key":"a","value":2},{"key":"b","value":1}]`,
		`3|(null)|[null]|{"n":0}|[{"key":"","value":3}]`,
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

// readOne reads a file of one row with one column.
func readOne(t *testing.T, avroType string, value []byte, paimonType string, visit func(arrow.Array)) error {
	data := fileOf(`{"type": "record", "name": "r", "fields": [{"name": "a", "type": `+avroType+`}]}`, "null", [][]byte{value}, 1)
	return scan(t, paimontest.Env(t), fileio.InMemory(localPath, data), 1, fieldsOf("a "+paimonType), rowset.Everything(),
		func(batch column.Batch) { visit(batch.Columns[0]) })
}

func TestSpellingsOfOtherWriters(t *testing.T) {
	for _, c := range []struct {
		avroType   string
		value      []byte
		paimonType string
		want       string
	}{
		{`["long", "null"]`, slices.Concat(long(0), long(7)), "BIGINT", "7"},
		{`["long", "null"]`, long(1), "BIGINT", "NULL"},
		{`"null"`, nil, "STRING", "NULL"},
		{`{"type": "int"}`, long(-7), "BIGINT", "-7"},
		{`"int"`, long(-7), "DOUBLE", "-7"},
		{`"long"`, long(-7), "INT", "-7"},
		{`{"type": "bytes", "logicalType": "decimal", "scale": 1}`, sized("\x0f"), "DECIMAL(5, 3)", "1500"},
		{`{"type": "bytes", "logicalType": "decimal", "scale": 1}`, sized("\x0f"), "DECIMAL(20, 0)", "2"},
		{`"float"`, le.AppendUint32(nil, math.Float32bits(1.5)), "DOUBLE", "1.5"},
		{`{"type": "fixed", "name": "f", "size": 2}`, []byte("ab"), "BINARY(2)", `"ab"`},
		{`{"type": "fixed", "name": "f", "size": 18, "logicalType": "decimal", "scale": 1}`, bytes.Repeat([]byte{0xFF}, 18), "DECIMAL(5, 1)", "-1"},
		{`{"type": "long", "logicalType": "time-micros"}`, long(5999), "TIME(3)", "5"},
		{`{"type": "long", "logicalType": "local-timestamp-micros"}`, long(-1), "TIMESTAMP(9)", "-1ms+999000ns"},
		{`{"type": "long", "logicalType": "timestamp-nanos"}`, long(-1), "TIMESTAMP(6)", "-1ms+999000ns"},
		{`"long"`, long(3), "TIMESTAMP(3)", "3ms+0ns"},
		{`"string"`, sized("a\xffb"), "STRING", "\"a\uFFFDb\""},
	} {
		var got types.Value
		if err := readOne(t, c.avroType, c.value, c.paimonType, func(a arrow.Array) { got = column.ValueAt(a, 0) }); err != nil || got.String() != c.want {
			t.Errorf("%s as %s: got %v, %v; want %s", c.avroType, c.paimonType, got, err, c.want)
		}
	}
}

func TestACharacterSplitOverTwoValuesIsMended(t *testing.T) {
	fields := fieldsOf("a STRING NOT NULL")
	data := fileOf(schemaOf(recordOf(fields)), "null", [][]byte{sized("\xc3"), sized("\xa9")}, 2)
	if got, err := read(t, localPath, data, 2, fields, rowset.Everything()); !slices.Equal(got, []string{"\uFFFD", "\uFFFD"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOtherTypesAreUnsupported(t *testing.T) {
	for _, c := range [][3]string{
		{`"string"`, "INT", "string"},
		{`"long"`, "INT", "long"},
		{`"long"`, "DATE", "long"},
		{`{"type": "int", "logicalType": "date"}`, "TIMESTAMP(3)", "int date"},
		{`{"type": "long", "logicalType": "timestamp-millis"}`, "BIGINT", "long timestamp-millis"},
		{`{"type": "bytes", "logicalType": "decimal", "scale": 1}`, "STRING", "bytes decimal"},
	} {
		err := readOne(t, c[0], long(1<<40), c[1], func(arrow.Array) {})
		for _, part := range []string{localPath, `column "a" is stored as Avro's ` + c[2], c[1]} {
			if !errors.Is(err, fault.ErrUnsupported) || !strings.Contains(err.Error(), part) {
				t.Errorf("%s as %s: got %v, want %q", c[0], c[1], err, part)
			}
		}
	}
}

func TestCaseCanBeIgnored(t *testing.T) {
	data := fileOf(`{"type": "record", "name": "r", "fields": [{"name": "Id", "type": "int"}, {"name": "n", "type": "null"},
		{"name": "N", "type": "null"}]}`, "null", [][]byte{long(7)}, 1)
	f := must(Open(t.Context(), paimontest.Env(t), fileio.InMemory(localPath, data), format.Options{Rows: 1, Naming: format.Naming{IgnoreCase: true}}))
	if rows, err := paimontest.Rows(t, must(f.Read(t.Context(), fieldsOf("id INT"), rowset.Everything()))); err != nil || rows[0][0] != "7" {
		t.Errorf("got %v, %v", rows, err)
	}
	if _, err := f.Read(t.Context(), fieldsOf("n INT"), rowset.Everything()); !errors.Is(err, fault.ErrUnsupported) {
		t.Errorf("two names that differ in case: got %v", err)
	}
}

func TestBadValuesAreRefused(t *testing.T) {
	const decimal = `{"type": "bytes", "logicalType": "decimal", "scale": 0}`
	for _, c := range []struct {
		avroType         string
		value            []byte
		paimonType, want string
	}{
		{`["int", "long"]`, long(0), "INT", "Avro's union"},
		{`"int"`, long(1 << 31), "INT", "out of range"},
		{`"int"`, []byte{2, 2}, "INT", "bytes are left"},
		{`{"type": "long", "logicalType": "timestamp-millis"}`, long(math.MaxInt64), "TIMESTAMP(3)", "outside the range of TIMESTAMP"},
		{`{"type": "long", "logicalType": "timestamp-millis"}`, long(253402214400000), "TIMESTAMP(9)", "9999-12-31 00:00:00 lies outside"},
		{`{"type": "long", "logicalType": "timestamp-nanos"}`, long(math.MaxInt64), "TIMESTAMP(9)", "2262-04-11 23:47:16 lies outside"},
		{`"boolean"`, []byte{2}, "BOOLEAN", "out of range"},
		{`["null", "int"]`, long(2), "INT", "no such branch"},
		{`"bytes"`, long(-1), "BYTES", "past the end"},
		{`{"type": "array", "items": "int"}`, long(1 << 40), "ARRAY<INT>", "past the end"},
		{`{"type": "array", "items": "int"}`, []byte{2, 2, 0}, "VECTOR<INT, 2>", "vector's length"},
		{decimal, sized("\x64"), "DECIMAL(2, 0)", "does not fit its type DECIMAL(2, 0)"},
		{decimal, sized("\x01" + strings.Repeat("\x00", 16)), "DECIMAL(38, 0)", "does not fit"},
		{schemaOf(must(types.Parse("MAP<DATE, BIGINT NOT NULL> NOT NULL"))), []byte{2, 0, 2, 0}, "MAP<DATE, BIGINT>", "NULL key"},
	} {
		err := readOne(t, c.avroType, c.value, c.paimonType, func(arrow.Array) {})
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), localPath) {
			t.Errorf("%s as %s: %v", c.avroType, c.paimonType, err)
		}
	}
}

func numbers(count, perBlock int) ([]byte, []types.Field) {
	fields, rows := fieldsOf("n BIGINT NOT NULL"), make([][]byte, count)
	for i := range rows {
		rows[i] = long(int64(i))
	}
	return fileOf(schemaOf(recordOf(fields)), "zstandard", rows, perBlock), fields
}

func TestUnwantedBlocksAreNotDecompressed(t *testing.T) {
	data, fields := numbers(30, 10)
	const zstdMagic = "\x28\xb5\x2f\xfd"
	data[bytes.Index(data, []byte(zstdMagic))]++
	data[bytes.LastIndex(data, []byte(zstdMagic))]++
	if got, err := read(t, localPath, data, 30, fields, rowset.Of(10, 19)); !slices.Equal(got, []string{"10", "19"}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := read(t, localPath, data, 30, fields, rowset.Of(20)); !errors.Is(err, fault.ErrCorrupt) {
		t.Errorf("the damaged block gave %v", err)
	}
}

func TestCutsFallOnBlocks(t *testing.T) {
	data, _ := numbers(25, 10)
	for path, want := range map[string][]int64{localPath: {0, 0, 10, 20, 25}, remotePath: {0, 0, 0, 0, 25}} {
		f := must(Open(t.Context(), paimontest.Env(t), fileio.InMemory(path, data), format.Options{Rows: 25}))
		for i, row := range []int64{0, 9, 10, 24, 25} {
			if got, err := f.Cut(t.Context(), row); got != want[i] || err != nil {
				t.Errorf("%s: Cut(%d) = %d, %v", path, row, got, err)
			}
		}
	}
}

func TestMissingAndSurplusRowsAreErrors(t *testing.T) {
	data, fields := numbers(6, 2)
	for _, path := range []string{localPath, remotePath} {
		for size := range data {
			if _, err := read(t, path, data[:size], 6, fields, rowset.Everything()); !errors.Is(err, fault.ErrCorrupt) {
				t.Errorf("%s cut to %d bytes: %v", path, size, err)
			}
		}
		for _, count := range []int64{0, 4, 5, 7} {
			if _, err := read(t, path, data, count, fields, rowset.Everything()); !errors.Is(err, fault.ErrCorrupt) {
				t.Errorf("%s said to have %d rows: %v", path, count, err)
			}
		}
	}
}

func TestBatchesAreBounded(t *testing.T) {
	narrow, narrowFields := numbers(2*column.BatchRows+1, 5000)
	wideFields := fieldsOf("s STRING NOT NULL")
	wide := fileOf(schemaOf(recordOf(wideFields)), "zstandard", slices.Repeat([][]byte{sized(strings.Repeat("x", column.BatchBytes/4))}, 9), 1)
	check := func(data []byte, fields []types.Field, want ...int) {
		var got []int
		err := scan(t, paimontest.Env(t), fileio.InMemory(localPath, data), format.UnknownRows, fields, rowset.Everything(),
			func(batch column.Batch) { got = append(got, batch.Rows) })
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("batches of %v rows, %v; want %v", got, err, want)
		}
	}
	check(narrow, narrowFields, column.BatchRows, column.BatchRows, 1)
	check(wide, wideFields, 4, 4, 1)
}

func TestManyColumnsShareABatch(t *testing.T) {
	const columns, rows = 100, 3000
	for sql, value := range map[string][]byte{"BIGINT": long(7), "STRING": sized(strings.Repeat("x", 50))} {
		var names []string
		for i := range columns {
			names = append(names, fmt.Sprintf("c%d %s NOT NULL", i, sql))
		}
		fields, env := fieldsOf(strings.Join(names, ", ")), paimontest.Env(t)
		env.Budget.Memory = 4 << 20
		data := fileOf(schemaOf(recordOf(fields)), "null", slices.Repeat([][]byte{slices.Repeat(value, columns)}, rows), 20)
		f := must(Open(t.Context(), env, fileio.InMemory(localPath, data), format.Options{Rows: rows}))
		paimontest.CheckBatches(t, env, must(f.Read(t.Context(), fields, rowset.Everything())), rows)
	}
}

// stingy refuses every allocation after so many.
type stingy struct {
	memory.Allocator
	left int
}

func (s *stingy) spend() {
	if s.left--; s.left < 0 {
		panic(fault.ErrMemory)
	}
}

func (s *stingy) Allocate(size int) []byte {
	s.spend()
	return s.Allocator.Allocate(size)
}

func (s *stingy) Reallocate(size int, old []byte) []byte {
	s.spend()
	return s.Allocator.Reallocate(size, old)
}

func TestRefusedMemoryLeaksNothing(t *testing.T) {
	files, fields := javaFiles("types-nested-avro")
	for allowed := 0; ; allowed++ {
		env := paimontest.Env(t)
		env.Mem = &stingy{env.Mem, allowed}
		err := scan(t, env, fileio.InMemory(localPath, files[0]), 3, fields, rowset.Everything(), func(column.Batch) {})
		if err == nil {
			return
		} else if !errors.Is(err, fault.ErrMemory) {
			t.Fatal(err)
		}
	}
}

// FuzzRead has uncompressed seeds, so that changes reach the values.
func FuzzRead(f *testing.F) {
	files, fields := javaFiles("types-nested-avro")
	fields = append(fields, fieldsOf("v VECTOR<FLOAT, 2>, d DECIMAL(18, 2), t TIMESTAMP(3)")...)
	for _, data := range files {
		f.Add(data)
	}
	for _, columns := range []string{"v VECTOR<FLOAT NOT NULL, 2>, d DECIMAL(18, 2), t TIMESTAMP(3)", "grid ARRAY<ARRAY<STRING>>, by_day MAP<DATE NOT NULL, ARRAY<BIGINT>>, point ROW<x DOUBLE, other BYTES>"} {
		record, random, rows := recordOf(fieldsOf(columns)), rand.New(rand.NewPCG(1, 2)), make([][]byte, 4)
		for i := range rows {
			rows[i] = invent(random, record, array.NewBuilder(memory.DefaultAllocator, record.Arrow()))
		}
		f.Add(fileOf(schemaOf(record), "null", rows, 2))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		err := scan(t, paimontest.Env(t), fileio.InMemory(localPath, data), format.UnknownRows, fields, rowset.Of(0, 2, 3), func(column.Batch) {})
		if err != nil && !errors.Is(err, fault.ErrCorrupt) && !errors.Is(err, fault.ErrUnsupported) {
			t.Fatal(err)
		}
	})
}

func BenchmarkScan(b *testing.B) {
	record := recordOf(fieldsOf("a BIGINT, b BIGINT, c DECIMAL(15, 2), d DECIMAL(15, 2), e DATE, f DATE, g STRING, h STRING"))
	random, builder, rows := rand.New(rand.NewPCG(1, 2)), array.NewBuilder(memory.DefaultAllocator, record.Arrow()), make([][]byte, 100_000)
	for i := range rows {
		rows[i] = invent(random, record, builder)
	}
	data := fileOf(schemaOf(record), "null", rows, 800)
	env := paimontest.Env(b)
	env.Mem = memory.DefaultAllocator
	for name, fields := range map[string][]types.Field{"all": record.Fields, "two": record.Fields[3:5]} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				must(0, scan(b, env, fileio.InMemory(localPath, data), int64(len(rows)), fields, rowset.Everything(), func(column.Batch) {}))
			}
		})
	}
}
