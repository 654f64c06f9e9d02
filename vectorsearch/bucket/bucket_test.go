package bucket

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"duckdb-paimon-go/index/cover"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/topk"
)

// Vectors here have one element and the query is 0, so a row's distance is its square. These stand for the other rows.
const (
	null   = -1000
	longer = -1001
	holed  = -1002
)

// fakeReader holds each file's vectors, and records the rows that were read.
type fakeReader struct {
	files [][]float32
	read  []Rows
}

func (f *fakeReader) Read(_ context.Context, _ int, rows []Rows, visit func(*Block) error) error {
	f.read = append(f.read, rows...)
	for _, r := range rows {
		b := &Block{File: r.File, Floats: f.files[r.File]}
		for row, v := range b.Floats {
			if length, gap := map[float32]int{null: Null, longer: 2, holed: 1}[v]; gap {
				b.Gaps = append(b.Gaps, Gap{int64(row), length})
			} else {
				b.Runs = append(b.Runs, Run{int64(row), 1, row})
			}
		}
		if err := visit(b.Select(r.Rows, 1)); err != nil {
			return err
		}
	}
	return nil
}

// fakeIndex knows distances by ordinal, with null for none. If ids is set, it returns those whatever the request.
type fakeIndex struct {
	distances []float32
	ids       []int64
	estimates bool
	err       error
}

func (f fakeIndex) Info() ann.Info { return ann.Info{Dimension: 1, Exact: !f.estimates, Refine: 2} }

func (f fakeIndex) Begin(r ann.Request, _ int) ann.Search {
	return ann.Once(func(context.Context, *query.Env, fileio.File) ([]topk.Hit, error) { return f.search(r) })
}

func (f fakeIndex) search(r ann.Request) (hits []topk.Hit, _ error) {
	for _, id := range f.ids {
		hits = append(hits, topk.Hit{Row: id})
	}
	nearest := topk.New(r.K)
	for ordinal, distance := range f.distances {
		if distance != null && r.Mask.Allows(uint32(ordinal)) {
			nearest.Add(topk.Hit{Distance: distance, Row: int64(ordinal)})
		}
	}
	return append(hits, nearest.Hits()...), f.err
}

// segmentOf returns a segment over files of three rows each. The file "gone" has left the snapshot.
func segmentOf(index ann.Index, names ...string) *Segment {
	s := &cover.Segment{Name: "fake(v)", Entry: &plan.Index{IndexFile: &manifest.IndexFile{}, Path: "segment"}}
	for _, name := range names {
		if name != "gone" {
			s.Sources = append(s.Sources, cover.Source{File: int32(name[0] - 'a'), Positions: rowset.Range{End: 3}, Ordinal: s.Ordinals})
		}
		s.Ordinals += 3
	}
	return &Segment{s, index}
}

// setUp returns a kernel over the files a, b and so on. Row 1 of a is deleted.
func setUp(vectors [][]float32, segments ...*Segment) (*Kernel, *fakeReader) {
	var names []string
	var live []rowset.Set
	for i, v := range vectors {
		names, live = append(names, string(rune('a'+i))), append(live, rowset.Span(0, int64(len(v))))
	}
	live[0] = rowset.Subtract(live[0], rowset.Of(1))
	return New(names, live, segments), &fakeReader{files: vectors}
}

func spell(hits []topk.Hit, err error) string {
	if err != nil {
		return err.Error()
	}
	var out []string
	for _, hit := range hits {
		out = append(out, fmt.Sprintf("%c%d=%v", 'a'+hit.File, hit.Row, hit.Distance))
	}
	return strings.Join(out, " ")
}

func request(k int) Request { return Request{Query: metric.L2.From([]float32{0}), K: k, Column: "v"} }

func want(t *testing.T, k *Kernel, reader *fakeReader, r Request, hits, read string) {
	t.Helper()
	reader.read = nil
	if got := spell(k.Search(t.Context(), paimontest.Env(t), reader, r)); got != hits || fmt.Sprint(reader.read) != read {
		t.Errorf("got %s after reading %v, want %s after %s", got, reader.read, hits, read)
	}
}

func TestIndexedAndExactHitsMerge(t *testing.T) {
	vectors := [][]float32{{3, 0, 1}, {null, 2, 1}, {null, -1, 9}}
	// The rows that are gone would be nearest.
	segment := segmentOf(fakeIndex{distances: []float32{9, 0, 1, 0, 0, 0, null, 4, 1}}, "a", "gone", "b")
	k, reader := setUp(vectors, segment)
	want(t, k, reader, request(4), "a2=1 b2=1 c1=1 b1=4", "[{2 [{0 3}]}]")
	const everything = "{0 [{0 1} {2 3}]} {1 [{0 3}]} {2 [{0 3}]}"
	want(t, k.Without(segment), reader, request(4), "a2=1 b2=1 c1=1 b1=4", "["+everything+"]")
	want(t, k, reader, request(math.MaxInt), "a2=1 b2=1 c1=1 b1=4 a0=9 c2=81", "[{2 [{0 3}]} "+everything+"]")
}

func TestOverlappingAndPartialSegments(t *testing.T) {
	part, overlap := segmentOf(fakeIndex{distances: []float32{0, 16, 25}}, "a"), segmentOf(fakeIndex{distances: []float32{25, 36}}, "a")
	part.Sources[0] = cover.Source{Positions: rowset.Range{Start: 3, End: 5}, Ordinal: 1}
	overlap.Sources[0] = cover.Source{Positions: rowset.Range{Start: 4, End: 6}}
	k, reader := setUp([][]float32{{7, 0, 3, 4, 5, 6}}, part, overlap)
	want(t, k, reader, request(5), "a2=9 a3=16 a4=25 a5=36 a0=49", "[{0 [{0 1} {2 3}]}]")
}

func TestEstimatesAreReRankedAndNeverReported(t *testing.T) {
	k, reader := setUp([][]float32{{3, 0, 1}, {5, 2, 4}}, segmentOf(fakeIndex{distances: []float32{-9, 0, 7, -8, 6, 8}, estimates: true}, "a", "b"))
	r := request(1)
	want(t, k, reader, r, "a2=1", "[{0 [{0 1} {2 3}]} {1 [{0 3}]}]")
	r.Refine = 3
	want(t, k, reader, r, "b1=4", "[{0 [{0 1}]} {1 [{0 2}]}]")
}

func TestFewPassingRowsAreSearchedExactly(t *testing.T) {
	segment := segmentOf(fakeIndex{err: errors.New("used")}, "a")
	segment.Ordinals = 1000
	k, reader := setUp([][]float32{{3, 0, 1}}, segment)
	want(t, k, reader, request(1), "a2=1", "[{0 [{0 1} {2 3}]}]")
}

func TestNaNRanksLast(t *testing.T) {
	k, reader := setUp([][]float32{{float32(math.NaN()), 0, float32(math.Inf(-1)), 5}})
	want(t, k, reader, request(3), "a3=25 a2=+Inf a0=NaN", "[{0 [{0 1} {2 4}]}]")
}

func TestBadHitsBlameTheSegment(t *testing.T) {
	for reason, index := range map[string]fakeIndex{
		"id 9, but covers only 9":   {ids: []int64{9}},
		"id -1":                     {ids: []int64{-1}},
		"deleted":                   {ids: []int64{1}},
		"is not being searched":     {ids: []int64{4}},
		"twice":                     {ids: []int64{2, 0, 2}},
		"row 0 of b, which has non": {ids: []int64{6}, estimates: true},
		"torn":                      {err: fault.Corrupt("segment", "torn")},
	} {
		segment := segmentOf(index, "a", "gone", "b")
		k, reader := setUp([][]float32{{3, 0, 1}, {null, 2, 1}}, segment)
		_, err := k.Search(t.Context(), paimontest.Env(t), reader, request(1))
		if failure, ok := errors.AsType[*SegmentError](err); !ok || failure.Segment != segment || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
}

func TestMalformedVectorsFailOnlyIfTheyQualify(t *testing.T) {
	for value, text := range map[float32]string{
		longer: `the query vector has 1 elements, but column "v" holds a vector of 2 elements, in row 2 of a`,
		holed:  `column "v" holds a vector with a NULL element, in row 2 of a`,
	} {
		k, reader := setUp([][]float32{{1, value}})
		want(t, k, reader, request(1), "a0=1", "[{0 [{0 1}]}]")
		k, reader = setUp([][]float32{{1, value, value}})
		want(t, k, reader, request(1), text, "[{0 [{0 1} {2 3}]}]")
	}
}

func TestCandidates(t *testing.T) {
	k, reader := setUp([][]float32{{9, 0, 2, null, 1e30}, {null, 2.0000002, 1, 2.1, longer, null, float32(math.NaN())}})
	const l2 = "a2=4 a3=NaN a4=+Inf b0=NaN b1=4.000001 b2=1 b4=NaN b6=NaN"
	if got := spell(k.Candidates(t.Context(), reader, request(2).Query, 2)); got != l2 {
		t.Errorf("got %s, want %s", got, l2)
	}
	// A zero vector is kept, and does not count towards k.
	k, reader = setUp([][]float32{{0, 0, -3}})
	if got := spell(k.Candidates(t.Context(), reader, metric.Cosine.From([]float32{1}), 1)); got != "a0=1 a2=2" {
		t.Errorf("got %s", got)
	}
}
