package ivf

import (
	"errors"
	"math"
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/ann/anntest"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/topk"
)

type floats = []float32

var (
	pack = anntest.Bytes
	// The hand-made files have one list around (10, 10), of the ids 5 and 8.
	centroid = floats{10, 10}
	ids      = pack(int64(5), 2, []byte{0, 3})
	all      = ann.Request{K: 2, Mask: ann.NewMask(9, rowset.Span(0, 9))}
)

func build(header, sections, list []byte) []byte {
	header = append(header, make([]byte, headerSize-len(header))...)
	return slices.Concat(header, sections, pack(int64(headerSize+len(sections)+entrySize), 2, 2), list)
}

func flatFile(m metric.Metric) []byte {
	return build(pack("LFVI", 1, 2, 1, m, int64(2), 1), pack(centroid), pack(ids, floats{11, 12, 13, 10}))
}

// The following hold the same vectors, (11, 12) and (13, 10).

func scalarFile(m metric.Metric) []byte {
	bounds := floats{0, -2, 255, 508}
	return build(pack("QSVI", 1, 2, 1, m, int64(2), 8, 3), pack(bounds, bounds, centroid), pack([]byte{1, 3, 2, 1}, ids))
}

// productFile has codes of 4 bits, in which code i stands for i.
func productFile(m metric.Metric, flags int) []byte {
	var rotation, codebook floats
	for i := range 32 {
		codebook = append(codebook, float32(i%16))
	}
	codes := []byte{0xcb, 0xad}
	switch flags {
	case 1: // a rotation that swaps the components
		rotation, codes = floats{0, 1, 1, 0}, []byte{0xbc, 0xda}
	case 2: // residuals
		codes = []byte{0x21, 0x03}
	}
	return build(pack("QPVI", 1, 2, 1, 2, 16, 1, m, int64(2), 12|flags), pack(rotation, centroid, codebook), pack(ids, codes))
}

// rotatedFile has levels of one bit, all scaled by 0, so that a row's distance is the centroid's plus its addend.
func rotatedFile() []byte {
	return build(pack("QRVI", 1, 2, 64, 1, 0, 7, 1, int64(2), int64(7), 4, 8, 2, 3), pack(centroid),
		pack(int64(5), 2, 16, []byte{0, 3}, make([]byte, 16), floats{3, 1, 0, 0}))
}

func TestEveryCodingEstimatesOnTheMetricsScale(t *testing.T) {
	for _, m := range []metric.Metric{metric.L2, metric.InnerProduct} {
		query, rows, want := floats{1, 0}, []int64{8, 5}, floats{-13, -11}
		if m == metric.L2 {
			query, rows, want = floats{1, 2}, []int64{5, 8}, floats{10*10 + 10*10, 12*12 + 8*8}
		}
		for _, data := range [][]byte{flatFile(m), scalarFile(m), productFile(m, 0), productFile(m, 1), productFile(m, 2)} {
			hits, err := anntest.Search(t, Open, data, query, all)
			anntest.Want(t, hits, err, rows, want)
			hits, err = anntest.Search(t, Open, data, query, ann.Request{K: 2, Mask: ann.NewMask(900, rowset.Of(rows[1]))})
			anntest.Want(t, hits, err, rows[1:], want[1:])
		}
	}
	cosines := floats{1 - 13/float32(math.Hypot(13, 10)), 1 - 11/float32(math.Hypot(11, 12))}
	for _, data := range [][]byte{flatFile(metric.Cosine), scalarFile(metric.Cosine)} {
		hits, err := anntest.Search(t, Open, data, floats{4, 0}, all)
		anntest.Want(t, hits, err, []int64{8, 5}, cosines)
	}
	// Half of the squared distance from the unit query.
	hits, err := anntest.Search(t, Open, productFile(metric.Cosine, 0), floats{4, 0}, all)
	anntest.Want(t, hits, err, []int64{5, 8}, floats{(100 + 144) / 2, (144 + 100) / 2})
	hits, err = anntest.Search(t, Open, rotatedFile(), floats{10, 12}, all)
	anntest.Want(t, hits, err, []int64{8, 5}, floats{5, 7})
}

func TestJoinPlanes(t *testing.T) {
	const width, planeBytes = 3, 8
	planes, levels := make([]byte, 2*planeBytes*width), make([]byte, 64*blockRows)
	planes[1*width+2] = 1 << 3                // the high bit of component 11 of row 2
	planes[(planeBytes+1)*width+2] = 1<<3 | 1 // its low bit, and that of component 8
	want := slices.Clone(levels)
	want[11*blockRows+2], want[8*blockRows+2] = 3, 1
	if joinPlanes(levels, planes, width); !slices.Equal(levels, want) {
		t.Errorf("got %v", levels)
	}
}

func javaFiles(t testing.TB) [][]byte {
	return [][]byte{
		anntest.File(t, "demo-products", "vector-*"), anntest.File(t, "ivf-pq-l2-opq", "vector-*"),
		anntest.File(t, "ivf-sq-inner-product-partitions", "vector-*"), anntest.File(t, "pk-ivf-rq-l2-partitions", "index-de0a*"),
	}
}

func TestAMaskHidesRowsAndChangesNoEstimate(t *testing.T) {
	const n = 5000
	for _, data := range javaFiles(t) {
		every, err := anntest.Search(t, Open, data, floats{1, -1}, ann.Request{K: n, NProbe: 1, Mask: ann.NewMask(n, rowset.Span(0, n))})
		if index, _ := Open(fileio.InMemory("", data)); err != nil || int64(len(every)) != index.info.Vectors {
			t.Fatalf("the probe widened to %d vectors: %v", len(every), err)
		}
		for _, allowed := range []rowset.Set{rowset.Span(100, 1200), rowset.Span(700, 712)} {
			var rows []int64
			var distances floats
			for _, hit := range slices.DeleteFunc(slices.Clone(every), func(h topk.Hit) bool { return !allowed.Contains(h.Row) })[:5] {
				rows, distances = append(rows, hit.Row), append(distances, hit.Distance)
			}
			for _, budget := range []int64{0, 1 << 20} {
				hits, err := anntest.Search(t, Open, data, floats{1, -1}, ann.Request{K: 5, NProbe: n, Mask: ann.NewMask(n, allowed), Budget: budget})
				anntest.Want(t, hits, err, rows, distances)
			}
		}
	}
}

func TestOnlyProbedListsAreReadAndOnlyOnce(t *testing.T) {
	env := paimontest.Env(t)
	f, err := env.FS.Open(paimontest.Table("demo-products")+"/index/vector-ivf-flat-global-index-19cf4f6c-880e-46d2-972d-7f302afdab67.index", -1)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	index, err := Open(f)
	if err != nil {
		t.Fatal(err)
	}
	r := ann.Request{Query: metric.L2.From(make(floats, 8)), K: 1, NProbe: 3, Mask: ann.NewMask(4000, rowset.Span(0, 4000)), Budget: 1 << 20}
	for _, want := range []int64{3, 0} {
		before := env.Stats.Report().Requests
		if _, err := anntest.SearchOpen(t, index, env, f, r); err != nil || env.Stats.Report().Requests-before != want {
			t.Errorf("%d requests, want %d: %v", env.Stats.Report().Requests-before, want, err)
		}
	}
}

func TestALargePlainListIsKeptOnceItIsPopular(t *testing.T) {
	const count = largeList / 8
	vectors, deltas := make(floats, 2*count), slices.Repeat([]byte{1}, count)
	vectors[2*7], deltas[0] = 3, 0
	header := pack("LFVI", 1, 2, 1, metric.L2, int64(count), 1, make([]byte, 32), centroid, int64(headerSize+8+entrySize), count, count)
	f, env := fileio.InMemory("index-file", slices.Concat(header, pack(int64(0), count, deltas, vectors))), paimontest.Env(t)
	index, err := Open(f)
	if err != nil {
		t.Fatal(err)
	}
	r := ann.Request{Query: metric.L2.From(floats{3, 1}), K: 1, Mask: ann.NewMask(count, rowset.Span(0, count)), Budget: 1 << 20}
	for misses := range missesBeforeKeeping + 2 {
		hits, err := anntest.SearchOpen(t, index, env, f, r)
		anntest.Want(t, hits, err, []int64{7}, floats{1})
		if kept := env.Cache.Used() > 0; kept != (misses >= missesBeforeKeeping) || !slices.Equal(hits[0].Vector, floats{3, 0}) {
			t.Errorf("after %d misses: found %v, and kept the list: %v", misses, hits[0].Vector, kept)
		}
	}
}

func TestTheDefaultProbeIsAtLeastTheLibrarys(t *testing.T) {
	for _, c := range []struct{ lists, vectors, k, least int }{{4, 300, 10, 4}, {16, 2000, 1, 8}, {16384, 1e8, 10, 1024}, {128, 12800, 2000, 80}} {
		ix := &Index{directory: make([]entry, c.lists), info: ann.Info{Vectors: int64(c.vectors)}}
		if got := ix.defaultProbe(c.k); got < c.least || got > c.lists {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestVisibleDamageIsRefused(t *testing.T) {
	const list = headerSize + 8 + entrySize
	for name, c := range map[string]struct {
		at    int
		value any
	}{
		"dimension": {8, -1}, "lists": {12, 1 << 30}, "metric": {16, 3}, "total": {20, 3}, "flags": {28, 3}, "reserved": {63, uint8(1)},
		"centroid": {64, float32(math.NaN())}, "offset": {72, 64}, "count": {80, 3}, "negative id": {list, int64(-1)},
		"id beyond the range": {list, int64(6)}, "id bytes": {list + 8, 3}, "repeated id": {list + 13, uint8(0)},
		"vector": {list + 14, float32(math.Inf(1))},
	} {
		data := flatFile(metric.L2)
		copy(data[c.at:], pack(c.value))
		if _, err := anntest.Search(t, Open, data, nil, all); !errors.Is(err, fault.ErrCorrupt) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func handMade() [][]byte {
	return [][]byte{flatFile(metric.L2), scalarFile(metric.Cosine), productFile(metric.L2, 1), productFile(metric.L2, 2), rotatedFile()}
}

func TestAnyDamageIsSurvived(t *testing.T) {
	for _, data := range handMade() {
		anntest.SurviveDamage(t, Open, data, 0, len(data))
	}
}

func FuzzSearch(f *testing.F) {
	for _, data := range slices.Concat(handMade(), javaFiles(f)) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { anntest.Survive(t, Open, data) })
}
