package bitmap_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"testing"

	"duckdb-paimon-go/index/bitmap"
	"duckdb-paimon-go/index/indextest"
	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/rowset"
)

// allRows returns the rows of every key in a file's bytes, and the NULLs.
func allRows(t *testing.T, f indextest.JavaFile, data []byte) (rowset.Set, error) {
	r, err := bitmap.Open(t.Context(), paimontest.Env(t), fileio.InMemory(f.Path, data), f.Codec, f.Keys)
	if err != nil {
		return nil, err
	}
	route, err := r.Locate(t.Context(), []key.Interval{{Low: key.Before(), High: key.After()}})
	if err != nil {
		return nil, err
	}
	ids := posting.NewList(f.Global.LastRow+1-f.Global.FirstRow, math.MaxInt64)
	if err = r.Collect(t.Context(), route, nil, ids); err == nil && f.Keys.HasNulls {
		err = r.CollectNulls(t.Context(), ids)
	}
	return ids.Set(), err
}

func TestJavaFilesListEveryRow(t *testing.T) {
	for _, f := range indextest.JavaFiles(t, "bitmap-global", "bitmap") {
		if got, err := allRows(t, f, f.Data); err != nil || got.Count() != f.Rows {
			t.Errorf("%s: got %d of %d rows, %v", f.Path, got.Count(), f.Rows, err)
		}
	}
}

func TestDamage(t *testing.T) {
	f := indextest.JavaFiles(t, "bitmap-global", "bitmap")[0]
	const keyCount, version = -12, -8 // offsets from the end; the count is not used
	places := []int{0, 8, 12, 16, len(f.Data) - 60}
	for at := -48; at < 0; at++ {
		if at < keyCount || at >= version {
			places = append(places, len(f.Data)+at)
		}
	}
	for _, at := range places {
		damaged := bytes.Clone(f.Data)
		damaged[at] ^= 0x40
		if _, err := allRows(t, f, damaged); !errors.Is(err, fault.ErrCorrupt) && !errors.Is(err, fault.ErrUnsupported) {
			t.Errorf("damage at byte %d of %d gave %v", at, len(f.Data), err)
		}
	}
}

func FuzzFile(f *testing.F) {
	java := slices.MinFunc(indextest.JavaFiles(f, "bitmap-global", "bitmap"), func(a, b indextest.JavaFile) int { return len(a.Data) - len(b.Data) })
	reseal := indextest.Resealer(java.Data)
	f.Add(java.Data)
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, _ := allRows(t, java, reseal(data)); got.Bounds().End > java.Global.LastRow+1-java.Global.FirstRow {
			t.Fatalf("%v lies outside the file's range", got.Bounds())
		}
	})
}
