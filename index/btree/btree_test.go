package btree

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"testing"

	"duckdb-paimon-go/index/indextest"
	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/index/sst"
	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

var everyKey = []key.Interval{{Low: key.Before(), High: key.After()}}

func find(ctx context.Context, env *query.Env, f indextest.JavaFile, data fileio.File, intervals []key.Interval) (rowset.Set, error) {
	r, err := Open(ctx, env, data, f.Codec, f.Keys)
	if err != nil {
		return nil, err
	}
	intervals, nulls := f.Keys.Select(intervals)
	route, err := r.Locate(ctx, intervals)
	if err != nil {
		return nil, err
	}
	ids := posting.NewList(f.Global.LastRow+1-f.Global.FirstRow, math.MaxInt64)
	if err = r.Collect(ctx, route, nil, ids); err == nil && nulls {
		err = r.CollectNulls(ctx, ids)
	}
	return ids.Set(), err
}

// findIn is find in a damaged copy of the file, with nothing cached.
func findIn(ctx context.Context, env *query.Env, f indextest.JavaFile, data []byte, intervals []key.Interval) (rowset.Set, error) {
	env.Cache = cache.New(1 << 20)
	return find(ctx, env, f, fileio.InMemory(f.Path, data), intervals)
}

// everyPoint returns a point for each key of the file, in order.
func everyPoint(t *testing.T, f indextest.JavaFile, descending bool) (points []key.Interval) {
	t.Helper()
	r, err := Open(t.Context(), paimontest.Env(t), fileio.InMemory(f.Path, f.Data), f.Codec, f.Keys)
	if err == nil {
		err = r.Walk(t.Context(), everyKey, descending, func(tuple []types.Value, _ sst.Rows) (bool, error) {
			points = append(points, key.Point(slices.Clone(tuple)...))
			return true, nil
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return points
}

// Each row has exactly one key or is NULL, whether the keys are scanned or looked up one by one.
func TestJavaFilesListEveryRow(t *testing.T) {
	for _, name := range []string{"btree-file-versions", "btree-float-keys", "btree-single-and-composite", "pk-mixed-and-or"} {
		for _, f := range indextest.JavaFiles(t, name, "btree") {
			points, backward := everyPoint(t, f, false), everyPoint(t, f, true)
			slices.Reverse(backward)
			if !slices.EqualFunc(points, backward, func(a, b key.Interval) bool { return key.Compare(a.Low, b.Low) == 0 }) ||
				!slices.IsSortedFunc(points, func(a, b key.Interval) int { return key.Compare(a.Low, b.Low) }) {
				t.Errorf("%s: the walks are not in order", f.Path)
			}
			for _, intervals := range [][]key.Interval{everyKey, slices.Insert(points, 0, key.Point(types.Value{}))} {
				got, err := findIn(t.Context(), paimontest.Env(t), f, f.Data, intervals)
				if err != nil || !slices.Equal(got, rowset.Span(0, f.Rows)) {
					t.Errorf("%s: got %d of %d rows, %v", f.Path, got.Count(), f.Rows, err)
				}
			}
		}
	}
}

func TestPartsAreReadOnDemandAndOnce(t *testing.T) {
	f, env := indextest.JavaFiles(t, "btree-float-keys", "btree")[0], paimontest.Env(t)
	point := func(v types.Value) []key.Interval { return []key.Interval{key.Point(v)} }
	for _, step := range []struct {
		what      string
		intervals []key.Interval
		requests  int64
	}{
		{"open, footer, index block", nil, 3},
		{"open, a data block", []key.Interval{{Low: key.Before(f.Keys.First...), High: key.Before(types.FloatValue(-1e9))}}, 2},
		{"open, bloom filter", point(f.Keys.First[0]), 2},
		{"open, null bitmap", point(types.Value{}), 2},
		{"nothing", slices.Concat(point(types.Value{}), point(f.Keys.First[0])), 0},
	} {
		before, data := env.Stats.Report().Requests, fileio.Lazy(env.FS, f.Path, f.Size)
		_, err := find(t.Context(), env, f, data, step.intervals)
		if got := env.Stats.Report().Requests - before; errors.Join(err, data.Close()) != nil || got != step.requests {
			t.Errorf("%d requests for %s, %v", got, step.what, err)
		}
	}
}

func TestBloomFilter(t *testing.T) {
	filter := bloom(make([]byte, bloomSize(3)))
	for word, want := range map[string]int32{"a": 1485273170, "hello": -1008564952, "world": -623458850} {
		if got := int32(binaryrow.Hash([]byte(word))); got != want {
			t.Errorf("%s hashes to %d, want %d", word, got, want)
		}
		if len(filter) != 3 || (bloom{0xea, 0x22, 0x99}).doubts([]byte(word)) != 0 {
			t.Errorf("Java's filter of three words lacks %s", word)
		}
	}

	f := indextest.JavaFiles(t, "btree-float-keys", "btree")[0]
	r, err := Open(t.Context(), paimontest.Env(t), fileio.InMemory(f.Path, f.Data), f.Codec, f.Keys)
	if err != nil {
		t.Fatal(err)
	}
	var absent []key.Interval
	for i := range 200 {
		absent = append(absent, key.Point(types.FloatValue(float64(i)+0.125)))
	}
	if left, err := r.dropAbsent(t.Context(), absent); err != nil || len(left) > len(absent)/2 {
		t.Errorf("the filter left %d of %d absent keys, %v", len(left), len(absent), err)
	}
}

// Neither the footer nor the bloom filter has a checksum.
func TestNoDamagedByteLosesRows(t *testing.T) {
	f, env := indextest.JavaFiles(t, "btree-float-keys", "btree")[0], paimontest.Env(t)
	points := slices.Insert(everyPoint(t, f, false), 0, key.Point(types.Value{}))
	footer := len(f.Data) - footerSize
	bloomAt, indexAt := int(binary.LittleEndian.Uint64(f.Data[footer:])), int(binary.LittleEndian.Uint64(f.Data[footer+20:]))
	try := func(damaged []byte) {
		got, err := findIn(t.Context(), env, f, damaged, points)
		if err == nil && got.Count() != f.Rows || err != nil && !errors.Is(err, fault.ErrCorrupt) && !errors.Is(err, fault.ErrUnsupported) {
			t.Fatalf("got %d of %d rows, %v", got.Count(), f.Rows, err)
		}
	}
	for at, b := range f.Data {
		if inBloom := bloomAt <= at && at < indexAt; at < footer && at%293 != 0 && (!inBloom || at%4 != 0) {
			continue
		}
		for _, wrong := range []byte{0, b ^ 3} {
			damaged := bytes.Clone(f.Data)
			damaged[at] = wrong
			try(damaged)
		}
	}
	for _, fill := range [][]byte{make([]byte, 8), bytes.Repeat([]byte{0x11}, indexAt-bloomAt)} {
		damaged := bytes.Clone(f.Data)
		copy(damaged[bloomAt:], fill)
		try(damaged)
	}
	try(f.Data[:10])

	// With few blocks, a filter that is read from the wrong place may well pass for sound.
	shifted := bytes.Clone(f.Data)
	binary.LittleEndian.PutUint64(shifted[footer:], uint64(bloomAt-1))
	if _, err := findIn(t.Context(), env, f, shifted, everyKey); !errors.Is(err, fault.ErrCorrupt) {
		t.Errorf("a shifted filter gave %v", err)
	}
}

func TestPostings(t *testing.T) {
	for _, test := range []struct {
		version uint32
		value   string
		want    rowset.Set // nil if it is malformed
	}{
		{1, "\x03\x07\x02\x03", rowset.Of(2, 3, 7)},
		{2, "\x00\x80\x80\x80\x80\x10", rowset.Of(1 << 32)},
		{2, "\x01\x03\x00\x01\x05", rowset.Of(0, 1, 6)},
		{1, "", nil},
		{1, "\x00", nil},
		{1, "\x02\x07", nil},
		{1, "\x01\x07\x07", nil},
		{1, "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x07", nil},
		{1, "\x01\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", nil},
		{2, "\x01\x01\x07", nil},
		{2, "\x01\x02\x07\x00", nil},
		{2, "\x02\x00\x00\x00\x00\x00\x00\x00\x00", nil},
		{2, "\x03\x07", nil},
	} {
		ids := posting.NewList(1<<40, math.MaxInt64)
		err := (&Reader{outline: &outline{version: test.version}}).decodePosting([]byte(test.value), ids)
		if got := ids.Set(); (err != nil) != (test.want == nil) || err == nil && !slices.Equal(got, test.want) {
			t.Errorf("version %d, %q: got %v, %v; want %v", test.version, test.value, got, err, test.want)
		}
	}
}

func FuzzFile(f *testing.F) {
	java := indextest.JavaFiles(f, "diskann-cosine", "btree")[0] // a small one
	reseal := indextest.Resealer(java.Data)
	f.Add(java.Data)
	f.Add([]byte("\x01\x03\x00\x01\x05"))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, _ := findIn(t.Context(), paimontest.Env(t), java, reseal(data), []key.Interval{
			{Low: key.Before(), High: key.Before(java.Keys.Last...)}, key.Point(java.Keys.Last...),
		})
		for version := range uint32(2) {
			ids := posting.NewList(java.Rows, math.MaxInt64)
			if (&Reader{outline: &outline{version: version + 1}}).decodePosting(data, ids) == nil {
				got = rowset.Union(got, ids.Set())
			}
		}
		if got.Bounds().End > java.Rows {
			t.Fatalf("%v lies outside the file's range", got.Bounds())
		}
	})
}
