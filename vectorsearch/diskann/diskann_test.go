package diskann

import (
	"errors"
	"math"
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/ann/anntest"
	"duckdb-paimon-go/vectorsearch/topk"
)

var pack = anntest.Bytes

const chainNodes = 16

// chain returns an index of the one-dimensional points 0 to 15, with the ids 100 to 115, in 4-bit codes and float32.
// Each node leads to the next, except that no edge crosses from 11 to 12. The entry is 0.
func chain(interleaved bool) []byte {
	var points []float32
	var ids, codes, offsets, counts, page []byte
	for node := range chainNodes {
		points, ids, codes = append(points, float32(node)), pack(ids, int64(100+node)), append(codes, byte(node))
		if interleaved {
			page = pack(page, float32(node))
		}
		offsets = pack(offsets, uint16(len(page)))
		switch {
		case node == 11 || node == 15:
			counts = pack(counts, uint16(0))
		case node%2 == 0:
			counts, page = pack(counts, uint16(1)), append(page, byte(node+1))
		default:
			counts, page = pack(counts, uint16(1<<15|1)), pack(page, node+1)
		}
	}
	flags, vectors := 0b011111, pack(points)
	if interleaved {
		flags, vectors = 0b111101, nil
	}
	body, table := make([]byte, pageSize), []byte(nil)
	for i, section := range [][]byte{
		pack("DPQ1", 1, 1, 1, 4, 16, 2, 0, 0, 1, points), pack(0, 64, int64(chainNodes), int64(0), int64(0), ids), codes,
		make([]byte, 4*chainNodes), pack(int64(0), offsets, counts), pack(page, make([]byte, pageSize-len(page))), vectors,
	} {
		if i == 5 {
			body = append(body, make([]byte, 2*pageSize-len(body))...)
		}
		table, body = pack(table, int64(len(body)), int64(len(section))), append(body, section...)
	}
	copy(body, pack("DANN", 1, 256, flags, 1, 0, int64(chainNodes), 0, 1, 4, float32(1.2), int64(0), 1, 4, 4096, 4, 3, 1, 4, 7,
		int64(len(body)), table))
	return body
}

func TestTheSearchFollowsTheGraph(t *testing.T) {
	for _, interleaved := range []bool{false, true} {
		search := func(point float32, k, width int, allowed rowset.Set) ([]topk.Hit, error) {
			return anntest.Search(t, Open, chain(interleaved), []float32{point}, ann.Request{K: k, LSearch: width, Mask: ann.NewMask(116, allowed)})
		}
		every := rowset.Span(0, 116)
		hits, err := search(7.25, 2, 2, every)
		anntest.Want(t, hits, err, []int64{107, 108}, []float32{0.0625, 0.5625})
		if len(hits) > 0 && !slices.Equal(hits[0].Vector, []float32{7}) {
			t.Errorf("the vector is %v", hits[0].Vector)
		}
		// No walk reaches node 14.
		hits, err = search(14, 1, 2, every)
		anntest.Want(t, hits, err, []int64{111}, []float32{9})
		// It passes through hidden nodes.
		hits, err = search(7, 1, 2, rowset.Subtract(every, rowset.Span(101, 108)))
		anntest.Want(t, hits, err, []int64{108}, []float32{1})
		// Where it finds too few, or few are allowed, all are scanned.
		hits, err = search(14, 2, 2, rowset.Subtract(every, rowset.Span(100, 112)))
		anntest.Want(t, hits, err, []int64{114, 113}, []float32{0, 1})
		hits, err = search(0, 1, 1, rowset.Of(115))
		anntest.Want(t, hits, err, []int64{115}, []float32{225})
	}
}

func TestAWalkOfJavasGraphFindsWhatAScanFinds(t *testing.T) {
	data, mask := anntest.File(t, "diskann-cosine", "vector-*"), ann.NewMask(2400, rowset.Span(0, 2400))
	for _, query := range [][]float32{{1}, {-1, 1, 0.5}, {0, 0, 0, 1, -1}} {
		walked, err := anntest.Search(t, Open, data, query, ann.Request{K: 5, Mask: mask})
		scanned, err2 := anntest.Search(t, Open, data, query, ann.Request{K: 5, LSearch: 2400, Mask: mask})
		if err != nil || err2 != nil || len(walked) != 5 || slices.CompareFunc(walked, scanned, topk.Compare) != 0 {
			t.Errorf("walked to %v, %v; scanned %v, %v", walked, err, scanned, err2)
		}
	}
}

func TestFromHalf(t *testing.T) {
	for bits, want := range map[uint16]float32{0: 0, 1: 0x1p-24, 0x03ff: 1023 * 0x1p-24, 0x3c00: 1, 0xc100: -2.5, 0x7bff: 65504} {
		if got := fromHalf(bits); got != want {
			t.Errorf("%#x: got %v, want %v", bits, got, want)
		}
	}
}

func TestVisibleDamageIsRefused(t *testing.T) {
	const ids, locators, pages = pageSize + 104, pageSize + 344, 2 * pageSize
	for name, c := range map[string]struct {
		at    int
		value any
	}{
		"flags": {12, 0b111111}, "entry": {32, 16}, "size": {88, 1}, "section": {112, 0}, "chunk": {pageSize + 36, 2},
		"centroid": {pageSize + 40, float32(math.NaN())}, "id": {ids + 32, int64(116)}, "negative id": {ids + 32, int64(-1)},
		"locator": {locators, int64(pageSize)}, "degree": {locators + 40, uint16(2)}, "neighbour": {pages, uint8(16)},
		"loop": {pages, uint8(0)}, "vector": {pages + pageSize + 4, float32(math.Inf(1))},
	} {
		data := chain(false)
		copy(data[c.at:], pack(c.value))
		_, err := anntest.Search(t, Open, data, []float32{1}, ann.Request{K: 2, LSearch: 2, Mask: ann.NewMask(116, rowset.Span(0, 116))})
		if !errors.Is(err, fault.ErrCorrupt) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAnyDamageIsSurvived(t *testing.T) {
	for _, data := range [][]byte{chain(false), chain(true)} {
		for _, part := range [][2]int{{0, headerSize}, {pageSize, pageSize + 416}, {2 * pageSize, 2*pageSize + 100}} {
			anntest.SurviveDamage(t, Open, data, part[0], part[1])
		}
	}
}

func FuzzSearch(f *testing.F) {
	for _, data := range [][]byte{chain(false), chain(true), anntest.File(f, "diskann-cosine", "vector-*")} {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { anntest.Survive(t, Open, data) })
}
