package orc

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture returns the columns of a Java-written table and its data files, the largest first.
func fixture(name string) (fields []types.Field, files [][]byte) {
	dir := paimontest.Table(name)
	for _, path := range must(filepath.Glob(filepath.Join(dir, "bucket-0", "*.orc"))) {
		files = append(files, must(os.ReadFile(path)))
	}
	slices.SortFunc(files, func(a, b []byte) int { return len(b) - len(a) })
	path := filepath.Join(dir, "schema", "schema-0")
	return must(schema.Parse(path, must(os.ReadFile(path)))).Fields, files
}

func fieldsOf(columns string) []types.Field {
	fields := must(types.Parse("ROW<" + columns + ">")).Fields
	for i := range fields {
		fields[i].ID = i
	}
	return fields
}

var defaults = format.Options{Rows: format.UnknownRows, Zone: time.UTC, LegacyLocalZone: true}

func open(t testing.TB, data []byte, options format.Options) (format.File, error) {
	return Open(t.Context(), paimontest.Env(t), fileio.InMemory("data.orc", data), options)
}

func read(t testing.TB, f format.File, fields []types.Field, rows rowset.Set) ([][]string, error) {
	stream, err := f.Read(t.Context(), fields, rows)
	if err != nil {
		return nil, err
	}
	return paimontest.Rows(t, stream)
}

func readAll(t testing.TB, data []byte, fields []types.Field, options format.Options) ([][]string, error) {
	f, err := open(t, data, options)
	if err != nil {
		return nil, err
	}
	return read(t, f, fields, rowset.Everything())
}

// proto encodes pairs of a field number and an int or bytes.
func proto(pairs ...any) (message []byte) {
	for pair := range slices.Chunk(pairs, 2) {
		field := protowire.Number(pair[0].(int))
		if n, isInt := pair[1].(int); isInt {
			message = protowire.AppendVarint(protowire.AppendTag(message, field, protowire.VarintType), uint64(n))
		} else {
			message = protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), pair[1].([]byte))
		}
	}
	return message
}

// unsigned and signed encode integers in version 1, as runs of one literal.
func unsigned(values ...int64) (data []byte) {
	for _, v := range values {
		data = binary.AppendUvarint(append(data, 0xff), uint64(v))
	}
	return data
}

func signed(values ...int64) (data []byte) {
	for _, v := range values {
		data = binary.AppendVarint(append(data, 0xff), v)
	}
	return data
}

// builtColumn is a column of a file that Java's Paimon would not write.
type builtColumn struct {
	kind       footer.Kind
	streams    map[int][]byte
	dictionary int
}

// build returns an uncompressed file of one stripe, without a row index, whose one field c has the first column's type.
// The other columns are its children.
func build(rows int, zone string, columns ...builtColumn) []byte {
	var (
		data   []byte
		stripe = proto(2, []byte{}, 3, []byte(zone))
		kinds  = proto(4, proto(1, int(footer.Struct), 2, 1, 3, []byte("c")))
	)
	for i, c := range columns {
		for kind := range footer.RowIndexStream {
			data = append(data, c.streams[kind]...)
			stripe = append(stripe, proto(1, proto(1, kind, 2, i+1, 3, len(c.streams[kind])))...)
		}
		stripe = append(stripe, proto(2, proto(1, min(c.dictionary, 1), 2, c.dictionary))...)
		kind := proto(1, int(c.kind))
		for child := 2; i == 0 && child <= len(columns); child++ {
			kind = append(kind, proto(2, child)...)
		}
		kinds = append(kinds, proto(4, kind)...)
	}
	end := append(proto(3, proto(1, 3, 3, len(data), 4, len(stripe), 5, rows), 6, rows), kinds...)
	postscript := proto(1, len(end), 8000, []byte(footer.Magic))
	return bytes.Join([][]byte{[]byte(footer.Magic), data, stripe, end, postscript, {byte(len(postscript))}}, nil)
}
