package parquet

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/rowset"
)

// tallied counts the reads of a file.
type tallied struct {
	fileio.File
	reads *int
}

func (f tallied) ReadAt(buf []byte, offset int64) (int, error) {
	*f.reads++
	return f.File.ReadAt(buf, offset)
}

func TestKeptPagesReadAsWritten(t *testing.T) {
	for seed := range uint64(80) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 2))
			data, fields, want := randomFile(seed, 1+r.IntN(150), nil)
			env, all := paimontest.Env(t), rowset.Span(0, int64(len(want)))
			env.Threads = 1
			query := func(rows rowset.Set) {
				env.Cache.Resize(env.Cache.Capacity())
				checkRows(t, must(Open(t.Context(), env, fileio.InMemory(testPath, data), anyRows)), fields, rows, want)
			}
			for range 4 { // some pages are kept, and others are not
				query(someRows(r, int64(len(want))))
				query(rowset.Of(r.Int64N(int64(len(want)))))
			}
			query(all)
			query(all)
			query(all)
			query(someRows(r, int64(len(want))))
		})
	}
}

func TestOnlyTheThirdScanReadsNothing(t *testing.T) {
	fields, files := fixture("demo-orders")
	for _, noPages := range []bool{false, true} {
		env := paimontest.Env(t)
		env.NoPages = noPages
		for scan := 1; scan <= 3; scan++ {
			env.Cache.Resize(env.Cache.Capacity())
			reads := 0
			f := must(Open(t.Context(), env, tallied{fileio.InMemory(testPath, files[0]), &reads}, anyRows))
			if _, err := readRows(t, f, fields, rowset.Span(0, f.Rows())); err != nil || (reads == 0) != (scan == 3 && !noPages) {
				t.Errorf("scan %d made %d reads with NoPages %v: %v", scan, reads, noPages, err)
			}
		}
	}
}

func TestAnotherFileUnderAnOldNameIsReadAfresh(t *testing.T) {
	env := paimontest.Env(t)
	for seed := range uint64(3) {
		data, fields, want := randomFile(seed, 100, nil)
		for range 3 {
			env.Cache.Resize(env.Cache.Capacity())
			checkRows(t, must(Open(t.Context(), env, fileio.InMemory(testPath, data), anyRows)), fields, rowset.Span(0, 100), want)
		}
	}
}
