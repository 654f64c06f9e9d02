package fileindex

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"duckdb-paimon-go/paimon/rowset"
)

func sliced(codes []uint64, bits int) *bitSlices {
	s := &bitSlices{present: newRowBits(int64(len(codes)))}
	s.present.add(rowset.Span(0, int64(len(codes))))
	for bit := range bits {
		s.bits = append(s.bits, newRowBits(int64(len(codes))))
		for row, code := range codes {
			s.bits[bit][row/64] |= code >> bit & 1 << (row % 64)
		}
	}
	return s
}

func TestSlicesFindTheCodesInRanges(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		bits := rapid.SampledFrom([]int{0, 1, 5, 63}).Draw(r, "bits")
		codes := rapid.SliceOfN(rapid.Uint64Max(1<<bits-1), 1, 200).Draw(r, "codes")
		ends := slices.Sorted(slices.Values(rapid.SliceOf(rapid.Uint64Max(1<<bits)).Draw(r, "ends")))
		var ranges []codeRange
		for i := 1; i < len(ends); i += 2 {
			ranges = appendCodes(ranges, codeRange{ends[i-1], ends[i]})
		}
		var want rowset.Set
		for row, code := range codes {
			if slices.ContainsFunc(ranges, func(c codeRange) bool { return c.start <= code && code < c.end }) {
				want = want.Append(int64(row), int64(row+1))
			}
		}
		got := newRowBits(int64(len(codes)))
		if err := sliced(codes, bits).mark(t.Context(), got, ranges); err != nil || !slices.Equal(got.set(), want) {
			r.Fatalf("got %v, %v; want %v", got.set(), err, want)
		}
	})
}

func BenchmarkSlicesOfAMillionRows(b *testing.B) {
	codes := make([]uint64, 1<<20)
	for i := range codes {
		codes[i] = rand.Uint64N(1 << 20)
	}
	s, out := sliced(codes, 20), newRowBits(1<<20)
	for b.Loop() {
		if err := s.mark(b.Context(), out, []codeRange{{123456, 124567}}); err != nil {
			b.Fatal(err)
		}
	}
}
