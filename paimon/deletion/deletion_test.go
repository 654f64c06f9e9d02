package deletion

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
)

// Both tables have one file of 100 rows, every second of which is deleted.
var tables = []string{"dv-append-32", "dv-append-64"}

func fixture(t testing.TB, name string) (plan.Deletion, []byte) {
	env := paimontest.Env(t)
	opened, err := table.Open(t.Context(), env, catalog.At(paimontest.Table(name)), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	buckets, err := plan.Buckets(t.Context(), env, opened)
	if err != nil {
		t.Fatal(err)
	}
	d := buckets[0].Files[0].Deletion
	data, err := os.ReadFile(d.Path)
	if err != nil {
		t.Fatal(err)
	}
	return *d, data
}

func TestRead(t *testing.T) {
	var want rowset.Set
	for row := int64(1); row < 100; row += 2 {
		want = want.Append(row, row+1)
	}
	for _, name := range tables {
		d, _ := fixture(t, name)
		moved := d
		moved.Path, moved.OtherPath = d.Path+".missing", d.Path
		for _, d := range []*plan.Deletion{&d, &moved} {
			if got, err := Read(t.Context(), paimontest.Env(t), d); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s: got %v, %v", d.Path, got, err)
			}
		}
	}
	if got, err := Read(t.Context(), paimontest.Env(t), nil); got != nil || err != nil {
		t.Errorf("without a vector: got %v, %v", got, err)
	}
}

type oneFile struct {
	fileio.FS
	data []byte
}

func (f oneFile) Open(path string, _ int64) (fileio.File, error) {
	return fileio.InMemory(path, f.data), nil
}

func TestDamageIsNoticed(t *testing.T) {
	for _, name := range tables {
		d, data := fixture(t, name)
		expectCorrupt := func(what any, d plan.Deletion, data []byte) {
			if _, err := read(oneFile{data: data}, &d); !errors.Is(err, fault.ErrCorrupt) || !strings.Contains(err.Error(), d.Path) {
				t.Errorf("%s, %v: got %v", name, what, err)
			}
		}
		for i := int(d.Offset); i < len(data); i++ {
			flipped := slices.Clone(data)
			flipped[i] ^= 0x10
			expectCorrupt(i, d, flipped)
		}
		expectCorrupt("cut", d, data[:len(data)-1])
		for _, r := range []manifest.DeletionRange{
			{Offset: -1, Length: d.Length}, {Offset: d.Offset, Length: 1<<63 - 1}, {Offset: d.Offset, Length: d.Length - 1},
			{Offset: d.Offset, Length: d.Length, Cardinality: 49},
		} {
			expectCorrupt(r, plan.Deletion{Path: d.Path, Size: d.Size, DeletionRange: r}, data)
		}
	}
}

// FuzzDecode frames the bytes itself, so that they get past the checksum.
func FuzzDecode(f *testing.F) {
	for _, name := range tables {
		d, data := fixture(f, name)
		f.Add(data[d.Offset+wordSize : len(data)-wordSize])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		data := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
		data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(body))
		for _, length := range []int{len(body), len(data)} {
			v, err := decode(data, &plan.Deletion{DeletionRange: manifest.DeletionRange{Length: int64(length), Cardinality: manifest.Unknown}})
			if err != nil {
				continue
			}
			rows, err := v.Undeleted(t.Context(), nil, rowset.Span(0, v.End))
			if err != nil || rows.Count() != v.End-v.Count {
				t.Fatalf("%d of %d rows are deleted, and %d are left: %v", v.Count, v.End, rows.Count(), err)
			}
			for i, r := range rows {
				if r.Start < 0 || r.Len() <= 0 || i > 0 && r.Start <= rows[i-1].End {
					t.Fatalf("the ranges %v are not ascending", rows)
				}
			}
		}
	})
}
