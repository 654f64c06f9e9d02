package private

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"duckdb-paimon-go/index/inventory"
	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/paimon/zone"
)

func TestBlocksGiveTheirBytesOrAnError(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		data := make([]byte, rapid.SampledFrom([]int{0, 1, blockBytes - 1, blockBytes, blockBytes + 1, 70 * blockBytes, 130*blockBytes + 9}).Draw(r, "size"))
		for i := range data {
			data[i] = byte(i * i >> 5)
		}
		path := filepath.Join(dir, "file")
		out, err := createBlocks(path, path)
		if err != nil {
			r.Fatal(err)
		}
		defer func() { _ = os.Remove(path) }()
		half := rapid.IntRange(0, len(data)).Draw(r, "half")
		_, first := out.Write(data[:half])
		_, second := out.Write(data[half:])
		if err := cmp.Or(first, second, out.Finish()); err != nil {
			r.Fatal(err)
		}
		stored, err := os.ReadFile(path)
		damaged := rapid.IntRange(-len(stored), len(stored)-min(len(stored), 1)).Draw(r, "damaged")
		if damaged >= 0 && len(stored) > 0 {
			stored[damaged] ^= 0x10
		}
		f, openErr := checkedFS{fileio.Local{}, dir}.Open(path, int64(len(data)))
		if err = cmp.Or(err, openErr, os.WriteFile(path, stored, 0o600)); err != nil {
			r.Fatal(err)
		}
		defer f.Close()
		start := rapid.IntRange(0, len(data)).Draw(r, "start")
		got := make([]byte, rapid.IntRange(0, len(data)-start+1).Draw(r, "length"))
		n, err := f.ReadAt(got, int64(start))
		end := min(start+len(got), len(data))
		if block := damaged / storedBlock; damaged >= 0 && start < end && start/blockBytes <= block && block <= (end-1)/blockBytes {
			if !errors.Is(err, fault.ErrCorrupt) {
				r.Errorf("got %v", err)
			}
		} else if !bytes.Equal(got[:n], data[start:end]) || (err != nil) != (n < len(got)) || err != nil && !errors.Is(err, io.EOF) {
			r.Errorf("got %d bytes and %v", n, err)
		}
	})
}

func FuzzSegment(f *testing.F) {
	f.Add("btree.1-2..u", []byte(`{"columns":["a","b"],"sources":[{"name":"f","rows":3,"digest":"7"}],"files":[{"size":9,"rows":3,"meta":"AA=="}]}`))
	f.Add("ivf-sq.1.l2.u", []byte(`{"columns":["v"],"sources":[{"rows":9223372036854775807},{"rows":1}],"files":[{}]}`))
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		if g := segmentAt(name); g != nil && g.parse(data) == nil && (g.Rows() < 0 || len(g.starts) != len(g.Sources)+1 || len(g.Columns) == 0) {
			t.Errorf("%+v was accepted", g)
		}
	})
}

func TestADigestTellsApartFilesOfOneName(t *testing.T) {
	env := paimontest.Env(t)
	digest := func(fixture, column, zoneName string, change func(*manifest.DataFile)) uint64 {
		given, zoneErr := zone.Load(zoneName)
		opened, err := table.OpenLatest(t.Context(), env, catalog.At(paimontest.Table(fixture)), "", given)
		if err = cmp.Or(zoneErr, err); err != nil {
			t.Fatal(err)
		}
		p, err := plan.Scan(t.Context(), env, opened, plan.Options{Unmerged: true})
		if err != nil {
			t.Fatal(err)
		}
		split, file := p.Splits[0], *p.Splits[0].Files[0].DataFile
		change(&file)
		split.Files = []*plan.File{{DataFile: &file}}
		field := opened.Schema.Fields[types.IndexOfName(opened.Schema.Fields, column)]
		ix := &Index{Definition: inventory.Definition{Kind: kind.Of("btree"), Fields: []int{field.ID}}}
		sources, err := (&Store{Env: env, table: opened}).Sources(t.Context(), ix, []plan.Split{split})
		if err != nil {
			t.Fatal(err)
		}
		return sources[0].Digest
	}
	same := func(*manifest.DataFile) {}
	original := digest("pk-upsert", "v", "UTC", same)
	for i, change := range []func(*manifest.DataFile){
		func(f *manifest.DataFile) { f.CreationMillis++ },
		func(f *manifest.DataFile) { f.Size++ },
		func(f *manifest.DataFile) { f.ValueStats.Max += "x" },
		func(f *manifest.DataFile) { f.MaxSequence++ },
	} {
		if digest("pk-upsert", "v", "UTC", change) == original {
			t.Errorf("change %d goes unnoticed", i)
		}
	}
	if digest("pk-upsert", "v", "Asia/Tokyo", func(f *manifest.DataFile) { f.Level++ }) != original {
		t.Error("a level, or a zone that does not matter, makes another file")
	}
	if digest("adopted-orc-conversions", "i8_ltz", "UTC", same) == digest("adopted-orc-conversions", "i8_ltz", "Asia/Tokyo", same) {
		t.Error("the zone of ORC instants goes unnoticed")
	}
}
