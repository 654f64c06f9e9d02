package functions_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format/avro/container"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/sql/functions"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// memoryFS holds a table under /t, so that no path in its metadata can lead anywhere else.
type memoryFS struct {
	files map[string][]byte
	// One file has other content.
	path string
	data []byte
}

func (m memoryFS) Open(path string, _ int64) (fileio.File, error) {
	data, found := m.files[path]
	if !found {
		return nil, fault.Mark(fault.ErrIO, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist})
	} else if path == m.path {
		data = m.data
	}
	return fileio.InMemory(path, data), nil
}

func (m memoryFS) Exists(path string) (bool, error) { return m.files[path] != nil, nil }

func (m memoryFS) List(dir string) ([]fileio.Entry, error) {
	var names []string
	for path := range m.files {
		if name, within := strings.CutPrefix(path, dir+"/"); within {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return fileio.Entries(dir, names), nil
}

// piece is a file of a table's metadata. Of a manifest, plain is the records, decompressed.
type piece struct {
	memoryFS
	plain   []byte
	header  *container.Header
	records int64
}

// piecesOf returns the latest snapshot of a table, its manifests, and its hint, tags, schemas and a consumer.
func piecesOf(t testing.TB, name string) (pieces []piece) {
	root := paimontest.Table(name)
	files := map[string][]byte{"/t/consumer/consumer-a": []byte(`{"nextSnapshot": 2}`)}
	paths := []string{"/t/consumer/consumer-a"}
	must(0, filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, "/t"+strings.TrimPrefix(file, root))
			files[paths[len(paths)-1]] = must(os.ReadFile(file))
		}
		return err
	}))
	reached := slices.Clone(files["/t/snapshot/snapshot-"+string(files["/t/snapshot/LATEST"])])
	slices.Reverse(paths) // lists before the manifests that they name
	for _, lists := range []bool{true, false} {
		for _, file := range paths {
			p, folder := piece{memoryFS: memoryFS{files, file, nil}, plain: files[file]}, path.Base(path.Dir(file))
			switch {
			case strings.Contains(file, "manifest-list") != lists:
				continue
			case folder == "manifest" && bytes.Contains(reached, []byte(path.Base(file))):
				p.unpack(t)
				reached = append(reached, p.plain...)
			case folder == "snapshot" && (bytes.HasPrefix(reached, p.plain) || path.Base(file) == "LATEST"):
			case folder != "schema" && folder != "tag" && folder != "consumer":
				continue
			}
			pieces = append(pieces, p)
		}
	}
	return pieces
}

func (p *piece) unpack(t testing.TB) {
	file, scratch := p.plain, codec.Buffer{Mem: paimontest.Env(t).Mem}
	defer scratch.Release()
	p.header, p.plain = must(container.ParseHeader(p.path, file)), nil
	for offset := p.header.Size; offset < int64(len(file)); {
		b := must(p.header.ParseBlock(file[offset:], offset, int64(len(file))))
		p.plain = append(p.plain, must(p.header.Decompress(b, file[b.Offset:b.End()], &scratch))...)
		p.records, offset = p.records+b.Records, b.End()
	}
}

func sized(dst []byte, text string) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

// pack returns a manifest of other records. It has the size of the original, which its list or snapshot gives, unless
// they compress too badly. Room comes from the schema's defaults, and what is left is filled with blanks.
func (p *piece) pack(records []byte, compress codec.Compressor) []byte {
	const sync = "0123456789abcdef"
	block := append(sized(binary.AppendVarint([]byte("\x00"+sync), p.records), string(must(compress(nil, records)))), sync...)
	file := func(schema string) []byte {
		return append(sized(sized(sized(sized([]byte("Obj\x01\x04"), "avro.codec"), "zstandard"), "avro.schema"), schema), block...)
	}
	schema := strings.ReplaceAll(p.header.SchemaJSON, `,"default":null`, "")
	return file(schema + strings.Repeat(" ", max(len(p.files[p.path])-len(file(schema)), 0)))
}

// run calls a function, with a condition on a column if it takes one, and checks the first batches of the result.
func run(t *testing.T, env *query.Env, f functions.Function, tested int) (err error) {
	defer fault.Recover(&err)
	args := functions.Args{"table": "/t"}
	if f.Name == "paimon_changes" {
		args["start"] = int64(0)
	}
	call, err := f.Bind(t.Context(), env, functions.Input{Args: args, Settings: functions.Settings{UseIndexes: true}})
	if err != nil {
		return err
	}
	var request functions.Request
	for _, c := range call.Columns {
		request.Fields = append(request.Fields, c.Field)
	}
	if field := request.Fields[tested%len(request.Fields)]; f.Filters && field.Type.Kind.IsInteger() {
		request.Filter = predicate.Leaf(predicate.Less, field.ID, types.IntValue(20))
	} else if f.Filters && field.Type.Kind.IsString() {
		request.Filter = predicate.Leaf(predicate.GreaterEq, field.ID, types.BytesValue("n"))
	}
	source, err := call.Start(t.Context(), env, request)
	for unit := 0; err == nil && unit < min(source.Units, 4); unit++ {
		var stream column.Stream
		if stream, err = source.Open(t.Context(), unit); err == nil {
			err = checkFirstBatch(t, stream)
		}
	}
	return err
}

func checkFirstBatch(t *testing.T, stream column.Stream) error {
	defer stream.Close()
	batch, err := stream.Next(t.Context())
	if errors.Is(err, io.EOF) {
		return nil
	}
	defer batch.Release()
	for _, values := range batch.Columns {
		if invalid := array.ValidateFull(values); invalid != nil || values.Len() != batch.Rows {
			t.Errorf("a column has %d of %d rows: %v", values.Len(), batch.Rows, invalid)
		}
	}
	return err
}

// FuzzTable replaces one file of a table's metadata, so that odd but well-formed values reach planning and reading.
func FuzzTable(f *testing.F) {
	var pieces []piece
	for _, name := range []string{
		"aggregation-collections", "append-partitioned", "btree-stale-after-update", "changes-producer-input", "dv-append-64",
		"evolution-blob-and-vector-files", "file-index-types", "partial-update-sequence-groups", "pk-btree-inactive-sources",
		"schema-casts-narrowing", "travel-tags",
	} {
		pieces = append(pieces, piecesOf(f, name)...)
	}
	listings := slices.DeleteFunc(functions.All(), func(f functions.Function) bool {
		return len(f.Forms) == 0 || len(f.Forms[0]) != 1 || f.Name == "paimon_scan" || f.Name == "paimon_compact" || f.Name == "paimon_refresh_indexes"
	})
	for i, p := range pieces {
		f.Add(uint16(i), uint8(i), p.plain)
	}
	compress := must(codec.NewCompressor(codec.Zstd, 1))
	f.Fuzz(func(t *testing.T, which uint16, choice uint8, data []byte) {
		p := pieces[int(which)%len(pieces)]
		if p.data = data; p.header != nil {
			p.data = p.pack(data, compress)
		}
		env := paimontest.EnvOver(t, p.memoryFS)
		env.Threads = 1
		for i, function := range []functions.Function{functions.All()[0], listings[int(choice)%len(listings)]} {
			err := run(t, env, function, int(choice))
			if errors.Is(err, fault.ErrInternal) || err != nil && i == 0 && bytes.Equal(data, p.plain) {
				t.Errorf("%s with another %s: %v", function.Name, p.path, err)
			}
		}
	})
}
