package limits

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/bits"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/ulikunitz/xz"

	"duckdb-paimon-go/index/btree"
	"duckdb-paimon-go/index/cover"
	"duckdb-paimon-go/index/fileindex"
	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/index/sst"
	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/deletion"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	avrofile "duckdb-paimon-go/paimon/format/avro"
	"duckdb-paimon-go/paimon/format/blob"
	"duckdb-paimon-go/paimon/format/orc"
	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/format/parquet"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/manifest/manifesttest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/snapshot"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/sql/expr"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/bucket"
)

var excesses = slices.Concat(metadataExcesses, manifestExcesses, claimExcesses, valueExcesses, parquetExcesses, orcExcesses, avroExcesses, indexExcesses)

func fieldsOf(columns string) []types.Field { return must(types.Parse("ROW<" + columns + ">")).Fields }

// numbered joins a format's results for 0 to n-1 by commas.
func numbered(format string, n int) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ",")
}

func nested(before, inner, after string, levels int) string {
	return strings.Repeat(before, levels) + inner + strings.Repeat(after, levels)
}

// scan reads the first batch of the first few rows of a data file.
func scan(t *testing.T, env *query.Env, open format.Opener, file sparse, columns string) error {
	f, err := open(t.Context(), env, file, format.Options{Rows: format.UnknownRows, Zone: time.UTC})
	if err != nil {
		return err
	}
	stream, err := f.Read(t.Context(), fieldsOf(columns), rowset.Span(0, 40))
	if err != nil {
		return err
	}
	batch, err := stream.Next(t.Context())
	for _, values := range batch.Columns {
		err = errors.Join(err, array.ValidateFull(values))
	}
	return err
}

func parseColumn(typeJSON string) error {
	return errOf(schema.Parse("the-file", []byte(`{"id": 0, "partitionKeys": [], "primaryKeys": [], "options": {},
		"fields": [{"id": 0, "name": "c", "type": `+typeJSON+`}]}`)))
}

func hugeHistory(env *query.Env) snapshot.History {
	env.FS = disk{file: &sparse{zeros: 64<<20 + 1}}
	return snapshot.History{Env: env, Dir: "the-table"}
}

const jsonArray = `{"type": "ARRAY", "element": `

var metadataExcesses = []excess{
	{name: "depth of a type", refusal: "the-file|100 levels", read: func(*testing.T, *query.Env) error {
		return parseColumn(nested(jsonArray, `"INT"`, "}", 101))
	}},
	{name: "depth of a type in SQL", refusal: "the-file|100 levels", read: func(*testing.T, *query.Env) error {
		return parseColumn(`"` + nested("ARRAY<", "INT", ">", 1<<20) + `"`)
	}},
	{name: "depth of a type in JSON and SQL", refusal: "the-file|100 levels", read: func(*testing.T, *query.Env) error {
		return parseColumn(nested(jsonArray, `"`+nested("ARRAY<", "INT", ">", 51)+`"`, "}", 50))
	}},
	{name: "depth of JSON", refusal: "the-file|max depth", read: func(*testing.T, *query.Env) error {
		return parseColumn(nested("[", "", "]", 1<<20))
	}},
	{name: "types of a schema", refusal: "the-file|262144 types", read: func(*testing.T, *query.Env) error {
		return parseColumn(`"ROW<` + numbered("m%d INT", 1<<17) + `>"`)
	}},
	{name: "depth of maps", refusal: "the-file|each MAP", read: func(*testing.T, *query.Env) error {
		return parseColumn(`"` + nested("MAP<INT, ", "INT", ">", 13) + `"`)
	}},
	{name: "deepest types", read: func(_ *testing.T, env *query.Env) (err error) {
		for _, sql := range []string{nested("MAP<INT, ", "INT", ">", 12), nested("ARRAY<", "INT", ">", 100), nested("ROW<a ", "INT", ">", 100)} {
			err = errors.Join(err, parseColumn(`"`+sql+`"`))
			column.Nulls(env.Mem, must(types.Parse(sql)), 1)
		}
		return err
	}},
	{name: "names of a schema", refusal: "the-file|names|67108864", read: func(*testing.T, *query.Env) error {
		return parseColumn(`"ROW<` + strings.Repeat("n", 1<<20) + ` ROW<` + numbered("m%d INT", 63) + `>>"`)
	}},
	{name: "snapshot", refusal: "snapshot-1|67108864", read: func(t *testing.T, env *query.Env) error {
		return errOf(hugeHistory(env).Find(t.Context(), 1))
	}},
	{name: "tag", refusal: "tag-a|67108864", read: func(t *testing.T, env *query.Env) error {
		return errOf(hugeHistory(env).FindTag(t.Context(), "a"))
	}},
	{name: "consumer", refusal: "consumer-a|67108864", read: func(t *testing.T, env *query.Env) error {
		return errOf(hugeHistory(env).Consumers(t.Context()))
	}},
	{name: "schema", refusal: "schema-0|67108864", read: func(t *testing.T, env *query.Env) error {
		return errOf(hugeHistory(env).Schema(t.Context(), 0))
	}},
}

func readList(t *testing.T, env *query.Env, file sparse) error {
	env.FS = disk{file: &file}
	return errOf(manifest.ReadList(t.Context(), env, "", "the-file", nil))
}

// listOfBombs has more blocks than fit the limit, each with so many MiB of a field that a reader skips.
func listOfBombs(codec string, mib, blocks int, compress func([]byte) []byte) sparse {
	block := compress(slices.Concat(listEntry, avro(make([]byte, mib<<20))))
	return avroFile(codec, listFields+`, {"name": "other", "type": "bytes"}`, slices.Repeat([][]byte{block}, blocks)...)
}

func written[W io.WriteCloser](data []byte, open func(io.Writer) (W, error)) []byte {
	var out bytes.Buffer
	w := must(open(&out))
	must(w.Write(data))
	must(0, w.Close())
	return out.Bytes()
}

func xzOf(data []byte) []byte { return written(data, xz.WriterConfig{DictCap: 1 << 16}.NewWriter) }

func zstdOf(data []byte) []byte { return compressed(codec.Zstd, data) }

// Snappy and deflate compress too little to pass the limits of a manifest by much.
var manifestExcesses = []excess{
	{name: "manifest", refusal: "the-file|536870912", read: func(t *testing.T, env *query.Env) error {
		return readList(t, env, sparse{zeros: 512<<20 + 1})
	}},
	{name: "zstd block of a manifest", refusal: "the-file|the limit is", read: func(t *testing.T, env *query.Env) error {
		return readList(t, env, avroFile("zstandard", listFields, zstdZeros(400)))
	}},
	{name: "bzip2 block of a manifest", refusal: "the-file|the limit is", read: func(t *testing.T, env *query.Env) error {
		fortyMiB := must(hex.DecodeString("425a683931415926535957c6d77f0141414080c00000010008200030cc0529a6409026c502409e2ee48a70a120af8daefe"))
		return readList(t, env, avroFile("bzip2", listFields, bytes.Repeat(fortyMiB, 100)))
	}},
	{name: "zstd blocks of a manifest", refusal: "the-file|earlier blocks", read: func(t *testing.T, env *query.Env) error {
		return readList(t, env, listOfBombs("zstandard", 1, 200, zstdOf))
	}},
	{name: "xz blocks of a manifest", refusal: "the-file|earlier blocks", read: func(t *testing.T, env *query.Env) error {
		return readList(t, env, listOfBombs("xz", 1, 120, xzOf))
	}},
	{name: "records of a manifest", refusal: "the-file|decodes to more than", read: func(t *testing.T, env *query.Env) error {
		file := avroFile("zstandard", listFields)
		file.head, file.zeros = append(file.head, avro(1<<20, zstdOf(bytes.Repeat(listEntry, 1<<20)))...), 16
		return readList(t, env, file)
	}},
	{name: "list in a manifest", refusal: "the-file|1048576 items", read: func(t *testing.T, env *query.Env) error {
		entry := slices.Concat(listEntry, avro(1<<20+1), make([]byte, 1<<20+2))
		return readList(t, env, avroFile("null", listFields+`, {"name": "_EXTRA_FILES", "type": {"type": "array", "items": "string"}}`, entry))
	}},
	{name: "manifests together", refusal: "the-file|decode to more than", read: func(t *testing.T, env *query.Env) error {
		entry := manifest.Entry{File: manifest.DataFile{Name: "a", MinKey: strings.Repeat("k", 1<<20)}}
		file := sparse{head: manifesttest.Manifest([]manifest.Entry{entry})}
		env.FS = disk{file: &file}
		env.Cache.Resize(0)
		_, _, err := manifest.ReadAll(t.Context(), env, "", slices.Repeat([]*manifest.Meta{{Name: "the-file", Size: file.Size(), Added: 1}}, 2000))
		return err
	}},
	{name: "manifest that a commit rewrites", refusal: "the-file|decodes to more than", read: func(t *testing.T, env *query.Env) error {
		const records = `{"type": "array", "items": {"type": "record", "name": "x", "fields": [{"name": "n", "type": "int"}]}}`
		entry := slices.Concat(listEntry, avro(100), bytes.Repeat(slices.Concat(avro(1<<16), make([]byte, 1<<16+1)), 100), avro(0))
		env.FS = disk{file: new(avroFile("zstandard", listFields+`, {"name": "other", "type": {"type": "array", "items": `+records+`}}`, zstdOf(entry)))}
		return errOf(manifest.JoinLists(t.Context(), env, "", []string{"the-file"}, nil, nil))
	}},
}

// A manifest can claim anything of files that are not yet open.
var claimExcesses = []excess{
	{name: "units of a scan", read: func(t *testing.T, env *query.Env) error {
		file := &plan.File{DataFile: &manifest.DataFile{Rows: 1 << 40}}
		splits := slices.Repeat([]plan.Split{{Kind: plan.Raw, Files: []*plan.File{file}, Rows: rowset.Everything()}}, 3000)
		if units := read.New(env, nil, nil).Units(splits); units[len(units)-1].Split != &splits[len(splits)-1] {
			t.Error("the last split has no unit")
		}
		return nil
	}},
	{name: "keys of files", refusal: "keys|shorter", read: func(t *testing.T, env *query.Env) error {
		w := manifesttest.New(t, manifesttest.Definition{
			Columns: numbered("c%d INT", 4000), Primary: strings.Split(numbered("c%d", 4000), ","), Options: map[string]string{"bucket": "1"},
		})
		var entries []manifest.Entry
		for name := range strings.SplitSeq(numbered("%d.parquet", 4000), ",") {
			entries = append(entries, manifest.Entry{Partition: binaryrow.Encode(nil, nil), File: manifest.DataFile{Name: name, Rows: 1}})
		}
		w.Commit(snapshot.Append, entries...)
		env.FS = fileio.Local{}
		return errOf(plan.Scan(t.Context(), env, must(table.Open(t.Context(), env, catalog.At(w.Dir), nil, nil)), plan.Options{}))
	}},
	{name: "rows of a vector index", refusal: "the-file|1 vectors for 2147483648 rows", read: func(*testing.T, *query.Env) error {
		return errOf(bucket.NewSegment(&cover.Segment{Entry: &plan.Index{Path: "the-file"}, Ordinals: 1 << 31}, oneVector{}))
	}},
}

type oneVector struct{ ann.Index }

func (oneVector) Info() ann.Info { return ann.Info{Vectors: 1} }

var valueExcesses = []excess{
	{name: "parts of a condition", read: func(t *testing.T, _ *query.Env) error {
		var differ, equal []expr.Expr
		for i := range int64(100_000) {
			operands := []expr.Expr{expr.Column(0), expr.Constant{Value: i}}
			differ, equal = append(differ, expr.Call{Name: "<>", Args: operands}), append(equal, expr.Call{Name: "=", Args: operands})
		}
		for _, conditions := range [][]expr.Expr{differ, {expr.Call{Name: "or", Args: equal}}} {
			p := expr.Weaken(conditions, fieldsOf("c INT"))
			passes := func(n int64) bool {
				return p.Matches(func(int) (types.Value, bool) { return types.IntValue(n), true })
			}
			if passes(99_999) == passes(100_000) {
				t.Errorf("%.100v tells nothing", p)
			}
		}
		return nil
	}},
	{name: "depth of a VARIANT", refusal: "the-file|256 deep", read: func(t *testing.T, env *query.Env) error {
		value := []byte{0}
		for range 257 {
			value = append(le.AppendUint16([]byte{1<<2 | 3, 1, 0, 0}, uint16(len(value))), value...)
		}
		page := func(value []byte) []byte {
			return dataPage(1, plain, 4+len(value), append(le.AppendUint32(nil, uint32(len(value))), value...))
		}
		first, second := page([]byte{1, 0, 0}), page(value)
		chunks := listOf(thrift(3, thrift(5, 1, 7, len(first), 9, 4)), thrift(3, thrift(5, 1, 7, len(second), 9, 4+len(first))))
		schema := listOf(group("", required, 1), group("c", required, 2), leaf("metadata", required, byteArrays), leaf("value", required, byteArrays))
		footer := parquetEnd(thrift(2, schema, 3, 1, 4, listOf(thrift(1, chunks, 3, 1))))
		return scan(t, env, parquet.Open, sparse{head: slices.Concat([]byte("PAR1"), first, second, footer)}, "c VARIANT")
	}},
	{name: "column of a batch", refusal: "2 GiB", read: func(_ *testing.T, env *query.Env) error {
		column.Nulls(env.Mem, fieldsOf("c VECTOR<FLOAT, 131072>")[0].Type, column.BatchRows)
		return nil
	}},
	{name: "text that is not UTF-8", refusal: "not UTF-8|67108864", read: func(t *testing.T, env *query.Env) error {
		block := slices.Concat(zstdOf(append(avro(64<<20+1), 0xff)), zstdZeros(64))
		return scan(t, env, avrofile.Open, avroFile("zstandard", `{"name": "c", "type": "string"}`, block), "c STRING")
	}},
	{name: "padding", refusal: "CHAR|16777216", read: func(_ *testing.T, env *query.Env) error {
		text := types.Of(types.Varchar)
		pad := must(cast.New(text, &types.Type{Kind: types.Char, Length: math.MaxInt32 - 1}, time.UTC))
		return errOf(pad(env.Mem, column.FromValues(env.Mem, text, []types.Value{types.BytesValue("a")})))
	}},
	{name: "index of a blob file", refusal: "the-file|67108864", read: func(t *testing.T, env *query.Env) error {
		return scan(t, env, blob.Open, sparse{zeros: 64<<20 + 1, tail: append(le.AppendUint32(nil, 64<<20+1), 1)}, "c BLOB")
	}},
	{name: "BLOB", refusal: "the-file|2130706432", read: func(t *testing.T, env *query.Env) error {
		index := avro(2032<<20 + 1)
		return scan(t, env, blob.Open, sparse{zeros: 2032<<20 + 1, tail: append(le.AppendUint32(index, uint32(len(index))), 1)}, "c BLOB")
	}},
	{name: "xz blocks of a stream", read: func(_ *testing.T, env *query.Env) error { // each may take only the dictionary that it needs
		stream := written(make([]byte, 1000), xz.WriterConfig{DictCap: 1 << 12, BlockSize: 1}.NewWriter)
		return errOf(codec.DecompressUpTo(codec.XZ, env.Mem.Allocate(400<<20), stream))
	}},
}

var (
	oneInteger = listOf(group("", required, 1), leaf("c", required, int32s))
	aList      = listOf(group("", required, 1), group("c", required, 1), group("list", repeating, 1))
)

func openParquet(t *testing.T, env *query.Env, footer []byte) error {
	return scan(t, env, parquet.Open, sparse{head: []byte("PAR1"), zeros: 1000, tail: parquetEnd(footer)}, "c INT")
}

var parquetExcesses = []excess{
	{name: "Parquet footer", refusal: "the-file|268435456", read: func(t *testing.T, env *query.Env) error {
		return scan(t, env, parquet.Open, sparse{zeros: 257 << 20, tail: append(le.AppendUint32(nil, 256<<20+1), "PAR1"...)}, "c INT")
	}},
	{name: "Parquet page index", refusal: "the-file|268435456", read: func(t *testing.T, env *query.Env) error {
		chunk := thrift(3, thrift(7, 1<<20, 9, 4), 4, 4, 5, 256<<20+1)
		footer := thrift(2, oneInteger, 3, 1, 4, listOf(thrift(1, listOf(chunk), 3, 1)))
		return scan(t, env, parquet.Open, sparse{zeros: 257 << 20, tail: parquetEnd(footer)}, "c INT")
	}},
	{name: "Parquet page index of every chunk", refusal: "the-file|overlap", read: func(t *testing.T, env *query.Env) error {
		chunk := thrift(3, thrift(7, 10, 9, 4), 4, 4, 5, 600)
		return openParquet(t, env, thrift(2, oneInteger, 3, 2, 4, repeated(thrift(1, listOf(chunk), 3, 1), 2)))
	}},
	{name: "depth of a Parquet schema", refusal: "the-file|127 deep", read: func(t *testing.T, env *query.Env) error {
		return openParquet(t, env, thrift(2, repeated(group("c", required, 1), 128).and(listOf(leaf("c", required, int32s)))))
	}},
	{name: "depth of Thrift", refusal: "the-file|nested too deeply", read: func(t *testing.T, env *query.Env) error {
		return openParquet(t, env, bytes.Repeat([]byte{0xfc}, 1<<20))
	}},
	{name: "fields of a Parquet schema", refusal: "the-file|262144 fields", read: func(t *testing.T, env *query.Env) error {
		return openParquet(t, env, thrift(2, listOf(group("", required, 1<<18)).and(repeated(leaf("c", required, int32s), 1<<18))))
	}},
	{name: "Parquet chunks", refusal: "the-file|4194304 column chunks", read: func(t *testing.T, env *query.Env) error {
		schema := listOf(group("", required, 1024)).and(repeated(leaf("c", required, int32s), 1024))
		return openParquet(t, env, thrift(2, schema, 4, repeated(thrift(1, repeated(thrift(3, thrift()), 1024), 3, 0), 4097)))
	}},
	{name: "Parquet chunks of one row group", refusal: "the-file|more than 1 columns", read: func(t *testing.T, env *query.Env) error {
		return openParquet(t, env, thrift(2, oneInteger, 4, listOf(thrift(1, repeated(thrift(3, thrift()), 1<<23), 3, 0))))
	}},
	{name: "Parquet page", refusal: "the-file|1073741824", read: func(t *testing.T, env *query.Env) error {
		return scan(t, env, parquet.Open, parquetFile(oneInteger, 1, 1, zstd, dataPage(1, plain, 1<<30+1, zstdZeros(1025))), "c INT")
	}},
	{name: "values of a Parquet page", refusal: "the-file|67108864", read: func(t *testing.T, env *query.Env) error {
		return scan(t, env, parquet.Open, parquetFile(oneInteger, 1, 1<<27, uncompressed, dataPage(1<<26+1, plain, 0, nil)), "c INT")
	}},
	{name: "values of a Parquet row", refusal: "the-file|67108864 values", read: func(t *testing.T, env *query.Env) error {
		pages := slices.Concat(listPage(2, 0), bytes.Repeat(listPage(1<<20, 1), 4096))
		return scan(t, env, parquet.Open, parquetFile(aList.and(listOf(leaf("e", optional, int32s))), 1, 1, uncompressed, pages), "c ARRAY<INT>")
	}},
	{name: "Parquet lists whose values are not read", read: func(t *testing.T, env *query.Env) error { // together over 2^31
		schema := aList.and(listOf(group("e", required, 1), leaf("dropped", required, int32s)))
		pages := slices.Concat(bytes.Repeat(listPage(1<<26, 0), 40), listPage(2, 0))
		return scan(t, env, parquet.Open, parquetFile(schema, 1, 41, uncompressed, pages), "c ARRAY<ROW<added BOOLEAN>>")
	}},
	{name: "Parquet dictionaries of a look-up", refusal: "out of memory", read: func(t *testing.T, env *query.Env) error {
		schema, entries, indices := listOf(group("", required, 100)), zstdZeros(16), zstdOf([]byte{1, 80, 0})
		for i := range 100 {
			schema = schema.and(listOf(leaf(fmt.Sprint("c", i), required, int32s)))
		}
		pages := slices.Concat(thrift(1, 2, 2, 16<<20, 3, len(entries), 7, thrift(1, 4<<20, 2, plain)), entries, dataPage(40, byDictionary, 3, indices))
		env.Mem = &budgeted{env.Mem, 100 << 20}
		// So long a vector makes batches of one row, between which each column holds its dictionary.
		return scan(t, env, parquet.Open, parquetFile(schema, 100, 10_000, zstd, pages), numbered("c%d INT", 100)+", v VECTOR<FLOAT, 1048576>")
	}},
}

var orcExcesses = []excess{
	{name: "ORC metadata", refusal: "the-file|67108864", read: func(t *testing.T, env *query.Env) error {
		return scan(t, env, orc.Open, orcFile(nil, orcStream([]byte{0}, 64)), "c INT")
	}},
	{name: "ORC columns", refusal: "the-file|262144 columns", read: func(t *testing.T, env *query.Env) error {
		return scan(t, env, orc.Open, orcFile(nil, orcStream(bytes.Repeat(proto(4, proto(1, 3)), 1<<18+1), 0)), "c INT")
	}},
	{name: "children of an ORC column", refusal: "the-file|262144 columns", read: func(t *testing.T, env *query.Env) error {
		children := protoHead(2, 63<<20)
		return scan(t, env, orc.Open, orcFile(nil, orcStream(append(protoHead(4, len(children)+63<<20), children...), 63)), "c INT")
	}},
	{name: "ORC value", refusal: "the-file|1073741824", read: func(t *testing.T, env *query.Env) error {
		streams := map[int][]byte{lengthStream: orcNumbers(1<<30+1, 0), dataStream: orcStream(nil, 1025)}
		return scan(t, env, orc.Open, orcTexts(1, proto(1, 0), streams), "c0 STRING")
	}},
	{name: "ORC dictionary", refusal: "the-file|dictionary|1073741824", read: func(t *testing.T, env *query.Env) error {
		streams := map[int][]byte{dataStream: orcNumbers(0, 1), lengthStream: orcNumbers(1<<29, 1<<29+1), dictionaryStream: orcStream(nil, 1025)}
		return scan(t, env, orc.Open, orcTexts(1, proto(1, 1, 2, 2), streams), "c0 STRING")
	}},
	{name: "entries of an ORC row index", refusal: "not used", read: func(*testing.T, *query.Env) error {
		return unused(footer.ParseRowIndex(bytes.Repeat(proto(1, []byte{}), 1<<18+1), 1<<18+1))
	}},
	{name: "ORC stripe statistics", refusal: "not used", read: func(*testing.T, *query.Env) error {
		data := bytes.Repeat(proto(1, bytes.Repeat(proto(1, []byte{}), 2048)), 2049)
		return unused(footer.ParseStripeStatistics(data, &footer.Footer{Types: make([]footer.Type, 2048), Stripes: make([]footer.Stripe, 2049)}))
	}},
	{name: "ORC row indexes", read: func(t *testing.T, env *query.Env) error { return pruneORC(t, env, 2) }},
	{name: "positions of ORC row indexes", read: func(t *testing.T, env *query.Env) error { return pruneORC(t, env, 1) }},
}

func unused[S ~[]E, E any](parsed S, err error) error {
	if parsed == nil && err == nil {
		return errors.New("it is not used")
	}
	return err
}

// pruneORC asks the row indexes of 100 columns. In each, one field of an entry has 32 MiB of zeros.
func pruneORC(t *testing.T, env *query.Env, field int) error {
	entry := append([]byte{byte(field<<3 | 2)}, binary.AppendUvarint(nil, 32<<20)...)
	index := orcStream(slices.Concat(proto(1, []byte{}), protoHead(1, len(entry)+32<<20), entry), 32)
	f := must(orc.Open(t.Context(), env, orcTexts(100, proto(1, 0), map[int][]byte{rowIndexStream: index}), format.Options{Rows: 2}))
	fields := fieldsOf(numbered("c%d STRING", 100))
	var tests []*predicate.P
	for _, field := range fields {
		tests = append(tests, predicate.Leaf(predicate.NotNull, field.ID))
	}
	rows, err := f.Prune(t.Context(), fields, predicate.And(tests...), rowset.Everything())
	if rows.Count() != 2 {
		t.Errorf("the rows %v are left", rows)
	}
	return err
}

func openAvro(t *testing.T, env *query.Env, fields string) error {
	return scan(t, env, avrofile.Open, avroFile("null", fields), "c INT")
}

const avroInteger = `{"name": "c", "type": "int"}`

var avroExcesses = []excess{
	{name: "Avro header", refusal: "the-file|16777216", read: func(t *testing.T, env *query.Env) error {
		return openAvro(t, env, strings.Repeat(" ", 16<<20))
	}},
	{name: "Avro header of a manifest", refusal: "the-file|16777216", read: func(t *testing.T, env *query.Env) error {
		return readList(t, env, avroFile("null", listFields+strings.Repeat(" ", 16<<20)))
	}},
	{name: "stored Avro block", refusal: "the-file|1073741824", read: func(t *testing.T, env *query.Env) error {
		file := sparse{head: append(avroFile("null", avroInteger).head, avro(1, 1<<30+1)...), zeros: 1<<30 + 1 + 16}
		return scan(t, env, avrofile.Open, file, "c INT")
	}},
	{name: "Avro block", refusal: "the-file|1073741824", memory: 3 << 30, read: func(t *testing.T, env *query.Env) error {
		return scan(t, env, avrofile.Open, avroFile("zstandard", avroInteger, zstdZeros(1025)), "c INT")
	}},
	{name: "Avro block within the host's limit", refusal: "out of memory", read: func(t *testing.T, env *query.Env) error {
		block := written(make([]byte, 64<<20), func(w io.Writer) (*flate.Writer, error) { return flate.NewWriter(w, 1) })
		env.Mem = &budgeted{env.Mem, 32 << 20}
		return scan(t, env, avrofile.Open, avroFile("deflate", avroInteger, block), "c INT")
	}},
	{name: "depth of an Avro schema", refusal: "the-file|256 levels", read: func(t *testing.T, env *query.Env) error {
		return openAvro(t, env, `{"name": "c", "type": `+nested(`{"type": "array", "items": `, `"int"`, "}", 256)+"}")
	}},
	{name: "types of an Avro schema", refusal: "the-file|262144 types", read: func(t *testing.T, env *query.Env) error {
		record := `{"name": "c", "type": {"type": "record", "name": "x", "fields": [` + numbered(`{"name": "m%d", "type": "int"}`, 511) + `]}}`
		return openAvro(t, env, record+","+numbered(`{"name": "c%d", "type": "x"}`, 511)+","+avroInteger)
	}},
	{name: "Avro namespace", refusal: "the-file|256 bytes", read: func(t *testing.T, env *query.Env) error {
		members := numbered(`{"name": "m", "type": {"type": "int", "name": "n%d"}}`, 2000)
		return openAvro(t, env, `{"name": "c", "type": {"type": "record", "namespace": "`+strings.Repeat("n", 1<<20)+`", "fields": [`+members+`]}}`)
	}},
	{name: "empty Avro fields", refusal: "the-file|64 fields", read: func(t *testing.T, env *query.Env) error {
		return openAvro(t, env, numbered(`{"name": "c%d", "type": "null"}`, 65))
	}},
}

// askSlices asks the bit-sliced index of a file of so many rows, and returns the note that it leaves.
func askSlices(t *testing.T, env *query.Env, rows int64, index []byte) error {
	env.FS = fileio.Local{}
	opened := must(table.Open(t.Context(), env, catalog.At(manifesttest.New(t, manifesttest.Definition{Columns: "c BIGINT"}).Dir), nil, nil))
	const headSize = 44
	head := slices.Concat(numbers(int64(1493475289347502), 1, headSize, 1), []byte("\x00\x01c"), numbers(1), []byte("\x00\x03bsi"), numbers(headSize, len(index), 0))
	file := &plan.File{DataFile: &manifest.DataFile{Name: "the-file", Rows: rows, EmbeddedIndex: append(head, index...)}}
	_, answered, err := fileindex.Select(t.Context(), env, opened, file, predicate.Leaf(predicate.IsNull, 0))
	if answered || err != nil {
		t.Errorf("answered: %v, %v", answered, err)
	}
	if notes := env.Stats.Report().Notes; len(notes) > 0 {
		return errors.New(notes[0])
	}
	return nil
}

// numbers are big-endian, and an int has 32 bits.
func numbers(values ...any) (data []byte) {
	for _, value := range values {
		if n, ok := value.(int); ok {
			value = int32(n)
		}
		data = must(binary.Append(data, be, value))
	}
	return data
}

// bitSlices is an index of so many slices, all without rows.
func bitSlices(rows, count int) []byte {
	empty := le.AppendUint64(nil, 12346)
	return slices.Concat(numbers(true, rows, true, true, int64(0), int64(1)<<count-1), empty, numbers(count), bytes.Repeat(empty, count), numbers(false))
}

var indexExcesses = []excess{
	{name: "part of a per-file index", refusal: "the-file|67108864", read: func(t *testing.T, env *query.Env) error {
		return askSlices(t, env, 1, make([]byte, 64<<20+1))
	}},
	{name: "slices of a per-file index", refusal: "the-file|1073741824", read: func(t *testing.T, env *query.Env) error {
		return askSlices(t, env, 1<<25+1, bitSlices(1<<25+1, 32))
	}},
	{name: "rows of a per-file index", read: func(t *testing.T, env *query.Env) error {
		return askSlices(t, env, 1<<28+1, bitSlices(1<<28+1, 0))
	}},
	{name: "index block", refusal: "the-file|268435456", read: func(*testing.T, *query.Env) error {
		block := slices.Concat(binary.AppendUvarint(nil, 256<<20+1), zstdZeros(256), zstdOf([]byte{0}), []byte{1})
		file := sparse{head: le.AppendUint32(block, crc32.ChecksumIEEE(block))}
		return errOf(sst.ReadDirectory(file, sst.Handle{Size: file.Size() - sst.TrailerSize}, sst.BTree))
	}},
	{name: "keys of an index block", read: func(t *testing.T, env *query.Env) error { // are taken some thousands at a time
		const keys = 200_000
		var file bytes.Buffer
		codec := must(key.NewCodec(types.Of(types.Int)))
		w := btree.NewWriter(&file, btree.Options{Version: 2, Options: sst.Options{BlockSize: 128 << 20}})
		for row := range uint32(keys) {
			must(0, w.StartKey(le.AppendUint32(nil, row)))
			w.AddRow(int64(row))
		}
		meta := must(codec.DecodeMeta(must(w.Finish())))
		r, rows := must(btree.Open(t.Context(), env, sparse{head: file.Bytes()}, codec, meta)), posting.NewList(keys, keys)
		err := r.Collect(t.Context(), must(r.Locate(t.Context(), []key.Interval{key.Point()})), nil, rows)
		if got := rows.Set(); !slices.Equal(got, rowset.Span(0, keys)) {
			t.Errorf("got %v", got)
		}
		return err
	}},
	{name: "rows that an index names", refusal: "too many rows", read: func(*testing.T, *query.Env) error {
		return posting.NewList(math.MaxInt64, math.MaxInt64).Reserve(1<<26 + 1)
	}},
	{name: "runs of a deletion vector", refusal: "the-file|67108864 runs", read: func(t *testing.T, env *query.Env) error {
		return errOf(readDeletion(t, env, 0x55))
	}},
	{name: "large deletion vector of one run", read: func(t *testing.T, env *query.Env) error {
		rows, err := readDeletion(t, env, 0xff)
		if !slices.Equal(rows, rowset.Span(0, 1<<27+1<<16)) {
			t.Errorf("got %d ranges", len(rows))
		}
		return err
	}},
}

// readDeletion reads a vector that repeats the pattern of eight rows for a little over 2^27 rows.
func readDeletion(t *testing.T, env *query.Env, pattern byte) (rowset.Set, error) {
	const containers = 1<<11 + 1
	body := le.AppendUint32(le.AppendUint32([]byte{0x5e, 0x43, 0xf2, 0xd0}, 12346), containers)
	for key := range uint16(containers) {
		body = le.AppendUint16(le.AppendUint16(body, key), uint16(bits.OnesCount8(pattern)<<13-1))
	}
	body = slices.Concat(body, make([]byte, 4*containers), bytes.Repeat([]byte{pattern}, containers<<13))
	file := sparse{head: slices.Concat(numbers(len(body)), body, numbers(crc32.ChecksumIEEE(body)))}
	env.FS = disk{file: &file}
	place := manifest.DeletionRange{Length: int64(len(body)), Cardinality: manifest.Unknown}
	return deletion.Read(t.Context(), env, &plan.Deletion{Path: file.Path(), Size: file.Size(), DeletionRange: place})
}
