package faults

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/format/avro/container"
	"duckdb-paimon-go/paimon/format/parquet/meta"
	"duckdb-paimon-go/paimon/paimontest"
)

// fileKind is a kind of file, or a part of one, and what is promised of it.
type fileKind struct {
	name string
	// index says that damage is no error, but leaves a note.
	index bool
	// guarded says that no flipped byte can change the answer.
	guarded bool
	// leads says that the file names others, which may get the blame for a flipped byte.
	leads bool
}

func kindOf(path string, data []byte) fileKind {
	name, folder := filepath.Base(path), filepath.Base(filepath.Dir(path))
	switch {
	case name == "LATEST":
		return fileKind{name: "hint", guarded: true}
	case folder == "snapshot" || folder == "tag" || folder == "schema":
		return fileKind{name: folder, leads: true}
	case folder == "manifest":
		return fileKind{name: uuid.Split(name, 2)[0] + "*", leads: true}
	case bytes.HasSuffix(data, []byte("ITBP")):
		return fileKind{name: "BTree index", index: true, guarded: true}
	case bytes.HasSuffix(data, []byte("BGIX")):
		return fileKind{name: "bitmap index", index: true}
	case folder != "index" && strings.HasSuffix(name, ".index"):
		return fileKind{name: "per-file index", index: true}
	case strings.HasPrefix(name, "index-") && data[0] == 1:
		return fileKind{name: "deletion vectors", guarded: true}
	case folder == "index":
		return fileKind{name: "vector index", index: true}
	}
	return fileKind{name: filepath.Ext(name)[1:], guarded: filepath.Ext(name) == ".blob"}
}

// parquetPart tells the parts of a Parquet file apart, since only its pages have checksums.
func parquetPart(t *testing.T, data []byte, at int) fileKind {
	end := len(data) - 8
	start := end - int(binary.LittleEndian.Uint32(data[end:]))
	if at >= start {
		return fileKind{name: "parquet footer"}
	}
	footer, err := meta.ParseFooter(data[start:end], meta.Extent{Length: int64(start)})
	if err != nil {
		t.Fatal(err)
	}
	for _, group := range footer.Groups {
		for _, chunk := range group.Chunks {
			for page := int(chunk.Offset); page <= at && at < int(chunk.End()); {
				h, err := meta.ParsePageHeader(data[page:])
				if err != nil {
					t.Fatal(err)
				} else if at < page+h.Length {
					return fileKind{name: "parquet page header"}
				} else if page += h.Length + h.Stored; at < page {
					return fileKind{name: "parquet page", guarded: h.HasCRC}
				}
			}
		}
	}
	return fileKind{name: "parquet page index"}
}

// damage is other content for a file, or nil.
type damage struct {
	fileKind
	manner, place string
	data          []byte
}

const (
	removed    = "removed"
	cut        = "cut"
	cutAtBlock = "cut at an Avro block"
	flipped    = "flipped"
)

func damagesOf(t *testing.T, random *rand.Rand, path string, flips int) []damage {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil // a probe
	}
	kind := kindOf(path, data)
	all := []damage{{kind, removed, "", nil}}
	for _, size := range []int{0, random.IntN(len(data)), len(data) - 1} {
		all = append(all, damage{kind, cut, fmt.Sprint("to ", size), data[:size]})
	}
	h, err := container.ParseHeader(path, data)
	if err == nil && int(h.Size) < len(data) {
		all = append(all, damage{kind, cutAtBlock, fmt.Sprint("to ", h.Size), data[:h.Size]})
	}
	if kind.index {
		flips *= 8 // a look-up reads little of an index
	}
	for range min(flips, len(data)) {
		at, mask := random.IntN(len(data)), byte(1)<<random.IntN(8)
		if random.IntN(4) == 0 {
			mask = 0xFF
		}
		d := damage{kind, flipped, fmt.Sprintf("at %d by %#x", at, mask), slices.Clone(data)}
		if d.data[at] ^= mask; kind.name == "parquet" {
			d.fileKind = parquetPart(t, data, at)
		} else if err == nil && at >= int(h.Size) && slices.Contains([]codec.Kind{codec.Snappy, codec.Bzip2, codec.XZ}, h.Codec) {
			d.name, d.guarded = d.name+" with checksums", true
		}
		all = append(all, d)
	}
	return all
}

// verdicts counts outcomes by the kind of file and of damage.
type verdicts struct {
	mu     sync.Mutex
	counts map[string]map[string]int
}

var verdictNames = []string{"error", "same", "noted", "changed"}

func newVerdicts(t *testing.T) *verdicts {
	v := &verdicts{counts: map[string]map[string]int{}}
	t.Cleanup(func() {
		table, total := fmt.Sprintf("%-40s%8s", "", verdictNames), 0
		for _, row := range slices.Sorted(maps.Keys(v.counts)) {
			table += fmt.Sprintf("\n%-40s", row)
			for _, name := range verdictNames {
				table, total = table+fmt.Sprintf("%9d", v.counts[row][name]), total+v.counts[row][name]
			}
		}
		t.Logf("%d damaged files\n%s", total, table)
	})
	return v
}

func (v *verdicts) add(d damage, verdict string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	row := d.name + " " + d.manner
	if v.counts[row] == nil {
		v.counts[row] = map[string]int{}
	}
	v.counts[row][verdict]++
}

func TestDamagedFiles(t *testing.T) {
	v, flips := newVerdicts(t), 4
	if *long {
		flips = 20
	}
	for _, w := range workloads(t) {
		t.Run(w.fixture, func(t *testing.T) {
			t.Parallel()
			dir, random := paimontest.Table(w.fixture), rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(w.fixture))), 0))
			readers, wants := map[string][]int{}, map[string][]outcome{}
			for i, c := range w.calls {
				for _, place := range places {
					wants[place] = append(wants[place], healthy(t, place+dir, c))
				}
				newDatabase(t).query(&store{before: func(r request) error {
					if r.action == "read" && !slices.Contains(readers[r.path], i) {
						readers[r.path] = append(readers[r.path], i)
					}
					return nil
				}}, dir, c)
			}
			for _, path := range slices.Sorted(maps.Keys(readers)) {
				for _, d := range damagesOf(t, random, path, flips) {
					i, place := readers[path][random.IntN(len(readers[path]))], places[random.IntN(len(places))]
					v.add(d, d.try(t, place+dir, path, w.calls[i], wants[place][i]))
				}
			}
		})
	}
}

// try puts a query to a table with the damage, and again once that is repaired.
func (d damage) try(t *testing.T, table, path string, c call, want outcome) string {
	db := newDatabase(t)
	got := db.query(&store{replaced: map[string][]byte{path: d.data}}, table, c)
	verdict, complaint := d.judge(filepath.Base(path), c, got, want)
	if complaint != "" {
		t.Errorf("%v of %s, with %s %s %s: %s: %v", c, table, path, d.manner, d.place, complaint, got)
	} else if verdict == "changed" && *long {
		t.Logf("%s %s %s changes %v: %v", path, d.manner, d.place, c, got)
	}
	if verdict == "error" || verdict == "noted" && !d.leads {
		if again := db.query(&store{}, table, c); !again.equals(want) {
			t.Errorf("%v of %s, after the repair of %s, %s %s: got %v, not %v", c, table, path, d.manner, d.place, again, want)
		}
	}
	return verdict
}

func (d damage) judge(name string, c call, got, want outcome) (verdict, complaint string) {
	// A lost file is named as the user knows it.
	names := func(text string) bool {
		return strings.Contains(text, name) || d.manner == removed && (d.name == "snapshot" || d.name == "tag" || d.name == "schema")
	}
	switch {
	case got.err != nil && (d.name == "hint" || d.index && !strings.Contains(got.err.Error(), "the metric of column")):
		return "error", "the file is dispensable"
	case got.err != nil && d.manner == flipped && !d.guarded && strings.Contains(got.err.Error(), "overflows"):
		return "changed", "" // a wrong value that an aggregation cannot take
	case got.err != nil && !names(got.err.Error()) && (!d.leads || d.manner != flipped):
		return "error", "the error does not name the file"
	case got.err != nil:
		return "error", ""
	case got.answer != want.answer && d.index && c.reportsFailures(got, want):
		return "noted", ""
	case got.answer != want.answer && !d.mayPassUnseen():
		return "changed", "the answer has changed"
	case got.answer != want.answer && d.manner == removed && len(got.notes) > len(want.notes):
		return "noted", ""
	case got.answer != want.answer:
		return "changed", ""
	case !slices.Equal(got.notes, want.notes):
		return "noted", ""
	case d.index && d.manner != flipped && !slices.Equal(got.indexes, want.indexes):
		return "same", "the index was passed over without a note"
	}
	return "same", ""
}

// mayPassUnseen is what docs/limits.md says under Damage.
func (d damage) mayPassUnseen() bool {
	switch d.manner {
	case flipped:
		return !d.guarded
	case removed:
		return d.name == "snapshot" || d.name == "tag" || d.name == "schema"
	}
	return d.manner == cutAtBlock && d.name == "index-manifest-*"
}
