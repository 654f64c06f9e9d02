package meta

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"duckdb-paimon-go/paimon/binio"
	"duckdb-paimon-go/paimon/paimontest"
)

func javaFile(t testing.TB, table string) (file, footer []byte) {
	paths, _ := filepath.Glob(filepath.Join(paimontest.Table(table), "bucket-0", "*.parquet"))
	file, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	end := len(file) - 8
	return file, file[end-int(binary.LittleEndian.Uint32(file[end:])) : end]
}

func TestMetadataAgreesWithParquetGo(t *testing.T) {
	for _, table := range []string{"nested-across-pages", "parquet-pages-v2"} {
		file, data := javaFile(t, table)
		theirs, theirErr := parquet.OpenFile(bytes.NewReader(file), int64(len(file)))
		ours, err := ParseFooter(data, Extent{Length: int64(len(file))})
		if err != nil || theirErr != nil || ours.Rows != theirs.NumRows() {
			t.Fatal(err, theirErr)
		}
		for i, wantIndex := range theirs.OffsetIndexes() {
			g, node := i/len(ours.Columns), ours.Columns[i%len(ours.Columns)]
			chunk, want := &ours.Groups[g].Chunks[node.Column], theirs.Metadata().RowGroups[g].Columns[node.Column].MetaData
			leaf, _ := theirs.Schema().Lookup(want.PathInSchema...)
			if node.Path() != strings.Join(want.PathInSchema, ".") || int(node.Def) != leaf.MaxDefinitionLevel || int(node.Rep) != leaf.MaxRepetitionLevel ||
				chunk.Values != want.NumValues || !bytes.Equal(chunk.Stats.Max, want.Statistics.MaxValue) || !node.TypeOrder {
				t.Errorf("got %+v of %+v; want %+v", chunk, node, want)
			}
			index, err := ParseOffsetIndex(file[chunk.OffsetIndex.Offset:], &ours.Groups[g], chunk)
			if err != nil || len(index) != len(wantIndex.PageLocations) || len(index) != chunk.DataPages {
				t.Fatalf("%s: got %d pages, %v", node.Path(), len(index), err)
			}
			for p, page := range index {
				h, err := ParsePageHeader(file[page.Offset:])
				if err != nil || int64(h.Length+h.Stored) != page.Length || page.FirstRow-ours.Groups[g].FirstRow != wantIndex.PageLocations[p].FirstRowIndex {
					t.Errorf("%s: got %+v at %+v, %v", node.Path(), h, page, err)
				}
			}
		}
	}
}

func TestClaimsAreCheckedAgainstTheInput(t *testing.T) {
	huge := binary.AppendUvarint(nil, 1<<62)
	for name, data := range map[string][]byte{
		"a list of booleans": append([]byte{0xf9, 0xf1}, huge...),
		"a string":           append([]byte{0xf8}, huge...),
		"a map":              append(append([]byte{0xfb}, huge...), 0x11),
	} {
		if _, err := ParseFooter(data, Extent{}); !errors.Is(err, binio.ErrShort) {
			t.Errorf("%s of 2^62: got %v", name, err)
		}
	}
	if _, err := ParsePageHeader(bytes.Repeat([]byte{0xfc}, 1<<20)); err == nil || !strings.Contains(err.Error(), "too deeply") {
		t.Errorf("endless nesting: got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	file, data := javaFile(f, "types-nested-parquet")
	body := Extent{Length: int64(len(file))}
	footer, err := ParseFooter(data, body)
	if err != nil {
		f.Fatal(err)
	}
	group := &footer.Groups[0]
	chunk := &group.Chunks[0]
	f.Add(data)
	for _, e := range []Extent{chunk.Extent, chunk.OffsetIndex, chunk.ColumnIndex} {
		f.Add(file[e.Offset:e.End()])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := ParseFooter(data, body); err == nil && (got.Rows < 0 || got.Root.Physical != Group) {
			t.Errorf("footer %+v", got)
		}
		if h, err := ParsePageHeader(data); err == nil && (h.Length > len(data) || h.Stored < 0) {
			t.Errorf("header %+v", h)
		}
		if x, err := ParseOffsetIndex(data, group, chunk); err == nil && !chunk.Holds(x.From(group.EndRow - 1)[0].Extent) {
			t.Errorf("offset index %+v", x)
		}
		if x, err := ParseColumnIndex(data, 1); err == nil && len(x.Page(0).Min) > len(data) {
			t.Errorf("column index %+v", x)
		}
	})
}
