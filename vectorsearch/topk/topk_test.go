package topk

import (
	"cmp"
	"context"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestHeapEqualsSorting(t *testing.T) {
	inf := float32(math.Inf(1))
	ascending := []float32{-inf, -2, -1e-40, 0, 1e-40, 1, 2, inf, float32(math.NaN())}
	rapid.Check(t, func(t *rapid.T) {
		ranks := rapid.SliceOf(rapid.IntRange(0, len(ascending)-1)).Draw(t, "ranks")
		k := rapid.SampledFrom([]int{1, 2, 5, 16, math.MaxInt}).Draw(t, "k")
		// Row i is row i/3 of file i%3.
		want := make([]int, len(ranks))
		for i := range want {
			want[i] = i
		}
		heap := New(k)
		for batch := range slices.Chunk(rapid.Permutation(want).Draw(t, "arrival"), 4) {
			var distances []float32
			for _, i := range batch {
				distances = append(distances, ascending[ranks[i]])
			}
			heap.Offer(distances, func(i int) Hit { return Hit{File: int32(batch[i] % 3), Row: int64(batch[i] / 3)} })
		}
		slices.SortFunc(want, func(a, b int) int { return cmp.Or(ranks[a]-ranks[b], a%3-b%3, a-b) })
		var got []int
		sorted, err := heap.Sorted(context.Background())
		if err != nil {
			t.Fatal(err)
		}
		for _, hit := range sorted {
			got = append(got, int(hit.Row)*3+int(hit.File))
		}
		if want = want[:min(k, len(want))]; !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestZerosTie(t *testing.T) {
	if Key(float32(math.Copysign(0, -1))) != Key(0) {
		t.Error("-0 and 0 differ")
	}
}

func TestWithinKeepsTheBoundAndDropsNaN(t *testing.T) {
	heap := Within(math.MaxInt, 1)
	heap.Offer([]float32{float32(math.NaN()), 1, 1.0000001, -3}, func(i int) Hit { return Hit{Row: int64(i)} })
	heap.Add(Hit{Distance: 2, Row: 4})
	if hits, err := heap.Sorted(t.Context()); err != nil || len(hits) != 2 || hits[0].Row != 3 || hits[1].Row != 1 {
		t.Errorf("got %v, %v", hits, err)
	}
}

func TestAKeyGivesItsDistanceBack(t *testing.T) {
	for _, d := range []float32{float32(math.Inf(-1)), -2.5, -math.SmallestNonzeroFloat32, 0, 1e-30, 7, float32(math.Inf(1)), float32(math.NaN())} {
		if got := DistanceOf(Key(d)); got != d && (got == got || d == d) {
			t.Errorf("%v came back as %v", d, got)
		}
	}
}
