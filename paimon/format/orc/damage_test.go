package orc

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

func TestRefusals(t *testing.T) {
	const data, length = footer.DataStream, footer.LengthStream
	type streams = map[int][]byte
	ints := builtColumn{kind: footer.Int, streams: streams{data: signed(1, 2)}}
	text := func(bytes string, lengths ...int64) builtColumn {
		return builtColumn{kind: footer.String, streams: streams{data: []byte(bytes), length: unsigned(lengths...)}}
	}
	dictionary := func(size int, index int64) builtColumn {
		return builtColumn{footer.String, streams{data: unsigned(index), length: unsigned(1), footer.DictionaryStream: {'a'}}, size}
	}
	list := func(kind footer.Kind, n int64) builtColumn {
		return builtColumn{kind: kind, streams: streams{length: unsigned(n)}}
	}
	nullKey := builtColumn{kind: footer.Int, streams: streams{footer.PresentStream: {0xff, 0}}}
	decimal := builtColumn{kind: footer.Decimal, streams: streams{data: {20}, footer.SecondaryStream: signed(-27)}}
	for _, c := range []struct {
		file    []byte
		wanted  string
		kind    error
		message string
	}{
		{nil, "INT", fault.ErrCorrupt, "too few"},
		{[]byte("PAR1 and so on\x02"), "INT", fault.ErrCorrupt, "does not end as ORC files do"},
		{build(3, "", ints), "INT", fault.ErrCorrupt, "ends early"},
		{build(2, "", ints), "DATE", fault.ErrUnsupported, "column c is stored as ORC's int, which cannot be read as DATE"},
		{build(1, "", text("a", -1)), "STRING", fault.ErrCorrupt, "impossible length"},
		{build(1, "", text("a", 2e9)), "STRING", fault.ErrCorrupt, "ends early"},
		{build(1, "", dictionary(1, 1)), "STRING", fault.ErrCorrupt, "dictionary lacks"},
		{build(1, "", dictionary(2e9, 0)), "STRING", fault.ErrCorrupt, "ends early"},
		{build(1, "", list(footer.List, 2e9), ints), "ARRAY<INT>", fault.ErrCorrupt, "ends early"},
		{build(1, "", decimal), "DECIMAL(38, 10)", fault.ErrCorrupt, "does not fit DECIMAL(38, 10)"},
		{build(1, "", list(footer.Map, 1), nullKey, ints), "MAP<INT, INT>", fault.ErrUnsupported, "NULL key"},
		{build(1, "", list(footer.List, 2), ints), "VECTOR<INT, 2>", fault.ErrUnsupported, "VECTOR"},
		{build(1, "Mars/Olympus", builtColumn{kind: footer.Timestamp}), "TIMESTAMP(3)", fault.ErrUnsupported, "Mars/Olympus"},
	} {
		_, err := readAll(t, c.file, fieldsOf("c "+c.wanted), defaults)
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.message) || !strings.Contains(err.Error(), "data.orc") {
			t.Errorf("got %v, want %q", err, c.message)
		}
	}
}

func TestRowCountMustMatchTheManifest(t *testing.T) {
	_, files := fixture("orc-stripes")
	options := defaults
	options.Rows = 6499
	if _, err := open(t, files[0], options); !errors.Is(err, fault.ErrCorrupt) {
		t.Errorf("got %v", err)
	}
}

func TestCancellation(t *testing.T) {
	fields, files := fixture("orc-stripes")
	stream := must(must(open(t, files[0], defaults)).Read(t.Context(), fields, rowset.Everything()))
	defer stream.Close()
	ctx, cancel := context.WithCancel(t.Context())
	must(stream.Next(ctx)).Release()
	cancel()
	if _, err := stream.Next(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// exercise uses a file in every way. Reading must give all the rows asked for, or an error that names the file.
func exercise(t *testing.T, data []byte, fields []types.Field) {
	err := func() error {
		f, err := open(t, data, defaults)
		if err != nil {
			return err
		}
		var tests []*predicate.P
		for _, field := range fields {
			tests = append(tests, predicate.Leaf(predicate.NotNull, field.ID))
		}
		if _, err := f.Prune(t.Context(), fields, predicate.Or(tests...), rowset.Span(0, 3000)); err != nil {
			return err
		}
		rows := rowset.Span(1, 200).Append(1500, 1600).Append(3100, 3101)
		stream, err := f.Read(t.Context(), fields, rows)
		if err != nil {
			return err
		}
		defer stream.Close()
		for left := rows.Clip(0, f.Rows()).Count(); ; {
			batch, err := stream.Next(t.Context())
			if errors.Is(err, io.EOF) && left == 0 {
				return nil
			} else if err != nil {
				return err
			}
			left -= int64(batch.Rows)
			batch.Release()
		}
	}()
	if err != nil && (!errors.Is(err, fault.ErrCorrupt) && !errors.Is(err, fault.ErrUnsupported) || !strings.Contains(err.Error(), "data.orc")) {
		t.Errorf("got %v", err)
	}
}

var damagedCases = []string{"codecs-orc", "types-nested-orc", "types-scalar-orc", "types-time-orc", "orc-stripes"}

func TestDamage(t *testing.T) {
	for _, name := range damagedCases {
		fields, files := fixture(name)
		data := files[0]
		for at := len(data) - 1; at >= 0; at -= 1 + (len(data)-at)/12 {
			damaged := slices.Clone(data)
			damaged[at] ^= 1 << (at % 8)
			exercise(t, damaged, fields)
			exercise(t, data[:at], fields)
		}
	}
}

// uncompressed returns a file with the same columns and stripes that stores its streams plain, without row indexes.
// Mutations of it reach the decoders, where those of Java's files mostly stop at the codec.
func uncompressed(t testing.TB, data []byte) []byte {
	f := must(open(t, data, defaults)).(*file)
	source := f.newSource(t.Context())
	defer source.Close()
	out, end := []byte(footer.Magic), proto(6, int(f.Rows()))
	for _, stripe := range f.Stripes {
		start, directory := len(out), []byte(nil)
		for id, c := range must(f.stripeFooter(t.Context(), source, stripe)).Columns {
			for kind, extent := range c.Streams[:footer.RowIndexStream] {
				if plain := must(source.ReadAll(extent)); len(plain) > 0 {
					out, directory = append(out, plain...), append(directory, proto(1, proto(1, kind, 2, id, 3, len(plain)))...)
				}
			}
			encoding := min(c.DictionarySize, 1)
			if c.Version2 {
				encoding += 2
			}
			directory = append(directory, proto(2, proto(1, encoding, 2, c.DictionarySize))...)
		}
		end = append(end, proto(3, proto(1, start, 3, len(out)-start, 4, len(directory), 5, int(stripe.Rows)))...)
		out = append(out, directory...)
	}
	for id, column := range f.Types {
		kind := proto(1, int(column.Kind), 4, column.Length, 5, column.Precision, 6, column.Scale)
		for _, child := range column.Children {
			kind = append(kind, proto(2, child)...)
		}
		for _, name := range column.Names {
			kind = append(kind, proto(3, []byte(name))...)
		}
		end = append(end, proto(4, kind, 7, []byte(f.Statistics[id]))...)
	}
	postscript := proto(1, len(end), 6, f.WriterVersion, 8000, []byte(footer.Magic))
	return slices.Concat(out, end, postscript, []byte{byte(len(postscript))})
}

func TestSelectionWithoutARowIndex(t *testing.T) {
	fields, files := fixture("orc-stripes")
	rows := rowset.Of(3, 1999, 3500, 6499)
	want := must(read(t, must(open(t, files[0], defaults)), fields, rows))
	got := must(read(t, must(open(t, uncompressed(t, files[0]), defaults)), fields, rows))
	if len(got) != 4 || !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzFile(f *testing.F) {
	var schemas [][]types.Field
	for i, name := range damagedCases {
		fields, files := fixture(name)
		schemas = append(schemas, fields)
		f.Add(files[0], uint8(i))
		f.Add(uncompressed(f, files[len(files)-1]), uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, schema uint8) { exercise(t, data, schemas[int(schema)%len(schemas)]) })
}
