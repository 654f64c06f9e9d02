package text_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/csv"
	"duckdb-paimon-go/paimon/format/json"
	"duckdb-paimon-go/paimon/format/text"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// example is a file, and its rows or a part of its error after a "!".
type example struct {
	name, columns, options, data string
	rows                         int64
	want                         string
}

func (e example) read(t *testing.T) ([][]string, error) {
	row, err := types.Parse("ROW<" + e.columns + ">")
	if err != nil {
		t.Fatal(err)
	}
	options := config.Options{}
	for option := range strings.FieldsSeq(e.options) {
		key, value, _ := strings.Cut(option, "=")
		options[key] = value
	}
	open := csv.Open
	if strings.Contains(e.name, "json") {
		open = json.Open
	}
	f, err := open(t.Context(), paimontest.Env(t), fileio.InMemory("data."+e.name, []byte(e.data)),
		format.Options{Rows: e.rows, Zone: time.FixedZone("", 3600), Layout: row.Fields, Table: config.Parse(options)})
	if err != nil {
		return nil, err
	}
	stream, err := f.Read(t.Context(), row.Fields, rowset.Everything())
	if err != nil {
		return nil, err
	}
	return paimontest.Rows(t, stream)
}

func gzipped(data string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(data))
	_ = w.Close()
	return out.String()
}

func examples() []example {
	const pair, lenient = "a INT, b STRING", "json.ignore-parse-errors=true"
	encoder, _ := zstd.NewWriter(nil)
	return []example{
		{"csv", pair, "", "\uFEFF1,a\r\n2,\"\"\r3,\n\n5", 5, `[[1 a] [2 ] [3 (null)] [(null) (null)] [5 (null)]]`},
		{"csv", pair, "", "1,\"a\"\"b\",more\n2,\"open\n3,\xff\n", 3, "[[1 a\"b] [2 (null)] [3 \uFFFD]]"},
		{"csv", pair, "header=true sep=; nullvalue=-", "a;b\n-;\n1;\"-\"\n", 2, `[[(null) ] [1 -]]`},
		{"csv", pair, "quote=\x00 escape=\x00", `1,"a\`, 1, `[[1 "a\]]`},
		{"csv", "a TINYINT, b BOOLEAN, c BYTES, d DECIMAL(2, 1)", "", "128,yes,*,x\n-128,TRUE,YQ,0.25", 2, `[[(null) (null) (null) (null)] [-128 true YQ== 0.3]]`},
		{"csv", "a TIMESTAMP(0) WITH LOCAL TIME ZONE", "", "1970-01-01 01:00:01", 1, `[[1970-01-01T00:00:01Z]]`},
		{"csv", "a TIMESTAMP(9)", "", "9999-12-31 00:00:00", 1, `!9999-12-31`},
		{"csv", pair, "csv.mode=failfast", "1,a\nx,b", 2, `!row 2: column "a": "x" is not a value of INT`},
		{"csv", pair, "csv.mode=dropmalformed", "x,b", 1, `!csv.mode=dropmalformed`},
		{"csv", pair, "csv.mode=other", "", 0, `!csv.mode`},
		{"csv", pair, "csv.field-delimiter=||", "", 0, `!csv.field-delimiter`},
		{"csv", pair, `csv.escape-character="`, "", 0, `!must differ`},
		{"csv", pair, "csv.line-delimiter=", "", 0, `!csv.line-delimiter`},
		{"csv", "a ARRAY<INT>", "", "", 0, `!cannot hold`},
		{"csv", pair, "", "1,\"a\nb\"\n", 1, `!it has 2 rows`},
		{"csv", pair, "", "1,a\n", 2, `!it has 1 rows`},
		{"csv.gz", pair, "", gzipped("1,a\n") + gzipped("2,b\n"), 2, `[[1 a] [2 b]]`},
		{"csv.gz", pair, "", gzipped("1,a\n")[:20], 1, `!cannot be decompressed`},
		{"csv.zst", pair, "", string(encoder.EncodeAll([]byte("1,a\n"), nil)), 1, `[[1 a]]`},
		{"csv.snappy", pair, "", "\x00\x00\x00\x03\x00\x00\x00\x05\x03\x081,a", 1, `[[1 a]]`},
		{"csv.lz4", pair, "", "\x00\x00\x00\x03\x00\x00\x00\x04\x301,a", 1, `[[1 a]]`},
		{"csv.lz4", pair, "", "\x00\x00\x00\x04\x00\x00\x00\x04\x301,a", 1, `!cannot be decompressed`},
		{"json", pair, "", ` { "x" : [{"a": "}\""}], "b" : 1.50, "a":1, "\u0061": 2 }` + "\n" + `{"b":"\u00e9\\","A":1}`, 2, `[[2 1.5] [(null) é\]]`},
		{"json", "m MAP<INT, ROW<a BOOLEAN>>", "", `{"m":{"2":{"a":true},"1":null}}`, 1, `[[[{"key":2,"value":{"a":true}},{"key":1,"value":null}]]]`},
		{"json", pair, "", `{"a":1.0}`, 1, `!"1.0" is not a value of INT`},
		{"json", pair, "", `{"a":`, 1, `!row 1: unexpected end`},
		{"json", pair, "", `[]`, 1, `!not a JSON object`},
		{"json", "v VECTOR<FLOAT, 2>", "", `{"v":[1]}`, 1, `!is not a value of VECTOR`},
		{"json", "l ARRAY<INT>, m MAP<INT, INT>, r ROW<a INT>", lenient, `{"l":["x",1],"m":{"x":1},"r":1}`, 1, `[[[null,1] [] (null)]]`},
		{"json", pair, lenient, `{`, 1, `!json.ignore-parse-errors`},
		{"json", "a MULTISET<INT>", "", "", 0, `!cannot hold`},
	}
}

func TestFiles(t *testing.T) {
	for _, e := range examples() {
		rows, err := e.read(t)
		if part, fails := strings.CutPrefix(e.want, "!"); fails {
			if err == nil || !strings.Contains(err.Error(), part) || !strings.Contains(err.Error(), "data."+e.name) {
				t.Errorf("%q: got %v, %v; want an error with %s", e.data, rows, err, part)
			}
		} else if got := fmt.Sprint(rows); err != nil || got != e.want {
			t.Errorf("%q: got %s, %v; want %s", e.data, got, err, e.want)
		}
	}
}

func TestLinesDoNotDependOnWhereReadsEnd(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		delimiter := rapid.SampledFrom([]string{"\n", "\r", "\r\n", "|", "aab"}).Draw(r, "delimiter")
		var lines []string
		for _, size := range rapid.SliceOfN(rapid.OneOf(rapid.IntRange(0, 3), rapid.IntRange(1<<16-4, 1<<16+1)), 1, 5).Draw(r, "sizes") {
			lines = append(lines, strings.Repeat("a", size))
		}
		first := rapid.IntRange(0, len(lines)-1).Draw(r, "first")
		var got []string
		f := text.File{
			Env: paimontest.Env(t), Source: fileio.InMemory("data", []byte(strings.Join(lines, delimiter)+delimiter)),
			Options: format.Options{Rows: int64(len(lines))}, Delimiter: delimiter,
			NewParser: func([]types.Field, text.Scalars) (text.Parser, error) {
				return func(line string, _ []array.Builder) error {
					got = append(got, strings.Clone(line))
					return nil
				}, nil
			},
		}
		stream, err := f.Read(t.Context(), nil, rowset.Span(int64(first), int64(len(lines))))
		if err == nil {
			_, err = paimontest.Rows(t, stream)
		}
		if err != nil || !slices.Equal(got, lines[first:]) {
			r.Fatalf("got %d lines, %v", len(got), err)
		}
	})
}

func fuzz(f *testing.F, kind, columns string, seed string) {
	suffixes := []string{"", ".gz", ".zst", ".snappy", ".lz4", ".deflate", ".bz2"}
	for _, e := range examples() {
		if suffix, ok := strings.CutPrefix(e.name, kind); ok {
			f.Add(e.data, e.options, uint8(slices.Index(suffixes, suffix)), uint8(e.rows))
		}
	}
	f.Add(seed, "", uint8(0), uint8(1))
	f.Fuzz(func(t *testing.T, data, options string, suffix, count uint8) {
		rows, err := example{kind + suffixes[int(suffix)%len(suffixes)], columns, options, data, int64(count), ""}.read(t)
		if err == nil && len(rows) != int(count) || err != nil && !errors.Is(err, fault.ErrCorrupt) && !errors.Is(err, fault.ErrUnsupported) {
			t.Errorf("got %d of %d rows, %v", len(rows), count, err)
		}
	})
}

func FuzzCSV(f *testing.F) {
	fuzz(f, "csv", "a INT, b STRING, c DECIMAL(20, 2), d TIMESTAMP(9), e BYTES, f FLOAT, g DATE", `1,"a\"",1.5,2020-01-01 00:00:00,YQ==,1e3,2020-01-01`)
}

func FuzzJSON(f *testing.F) {
	fuzz(f, "json", "a INT, b STRING, m MAP<INT, ROW<a BOOLEAN>>, l ARRAY<ARRAY<STRING>>, v VECTOR<INT, 2>", `{"l":[["a"],[],null],"v":["1",2]}`)
}
