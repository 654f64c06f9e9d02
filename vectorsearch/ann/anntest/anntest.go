// Package anntest helps to test the readers of vector index files.
package anntest

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/topk"
)

// Bytes lays out values as the formats do: an int as 32 bits, a string as it is, and others by their own size.
func Bytes(values ...any) (data []byte) {
	for _, value := range values {
		switch v := value.(type) {
		case int:
			value = int32(v)
		case string:
			value = []byte(v)
		}
		var err error
		if data, err = binary.Append(data, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
	return data
}

// File returns the first index file of a testdata table whose name matches a pattern.
func File(t testing.TB, table, pattern string) []byte {
	paths, err := filepath.Glob(filepath.Join(paimontest.Table(table), "index", pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no index file %s in %s: %v", pattern, table, err)
	}
	data, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Search opens data and searches it. The request needs no Query.
func Search[T ann.Index](t testing.TB, open func(fileio.File) (T, error), data []byte, vector []float32, r ann.Request) ([]topk.Hit, error) {
	f := fileio.InMemory("index-file", data)
	index, err := open(f)
	if err != nil {
		return nil, err
	}
	info := index.Info()
	r.Query = info.Metric.From(slices.Concat(vector, make([]float32, info.Dimension))[:info.Dimension])
	return SearchOpen(t, index, paimontest.Env(t), f, r)
}

// SearchOpen returns the r.K nearest that an open index finds, in order.
func SearchOpen(t testing.TB, index ann.Index, env *query.Env, f fileio.File, r ann.Request) ([]topk.Hit, error) {
	p := &ann.Part{Index: index, Request: r, Open: func() fileio.File { return unclosed{f} }}
	err := ann.Together(t.Context(), env, []*ann.Part{p})
	slices.SortFunc(p.Hits, topk.Compare)
	return p.Hits[:min(len(p.Hits), r.K)], err
}

type unclosed struct{ fileio.File }

func (unclosed) Close() error { return nil }

// Want fails unless hits are these rows at these distances.
func Want(t testing.TB, hits []topk.Hit, err error, rows []int64, distances []float32) {
	t.Helper()
	ok := err == nil && len(hits) == len(rows)
	for i := 0; ok && i < len(hits); i++ {
		ok = hits[i].Row == rows[i] && max(hits[i].Distance-distances[i], distances[i]-hits[i].Distance) < 1e-3
	}
	if !ok {
		t.Errorf("got %v, %v; want %v at %v", hits, err, rows, distances)
	}
}

// Survive searches bytes that may be anything, and fails unless that gives allowed rows or an error that blames the file.
func Survive[T ann.Index](t testing.TB, open func(fileio.File) (T, error), data []byte) {
	if m, err := ann.ReadMetric(fileio.InMemory("index-file", data)); err == nil && !m.Valid() {
		t.Fatalf("got the metric %d", m)
	}
	for _, rows := range []rowset.Set{rowset.Span(0, 5000), rowset.Span(1, 4900), rowset.Span(3, 30)} {
		r := ann.Request{K: 2, LSearch: 2, Mask: ann.NewMask(5000, rows), Budget: int64(len(data) % 2 << 20)}
		hits, err := Search(t, open, data, []float32{1}, r)
		if err != nil && !errors.Is(err, fault.ErrCorrupt) && !errors.Is(err, fault.ErrUnsupported) ||
			slices.ContainsFunc(hits, func(hit topk.Hit) bool { return !rows.Contains(hit.Row) }) {
			t.Fatalf("got %v, %v", hits, err)
		}
	}
}

// SurviveDamage is Survive with each of the bytes from start up to end changed, and with the file cut there.
func SurviveDamage[T ann.Index](t testing.TB, open func(fileio.File) (T, error), data []byte, start, end int) {
	for at := start; at < end; at++ {
		for _, bits := range []byte{0x01, 0xff} {
			data[at] ^= bits
			Survive(t, open, data)
			data[at] ^= bits
		}
		if _, err := open(fileio.InMemory("index-file", data[:at])); !errors.Is(err, fault.ErrCorrupt) {
			t.Fatalf("cut at %d: got %v", at, err)
		}
	}
}
