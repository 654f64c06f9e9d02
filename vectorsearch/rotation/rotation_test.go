package rotation

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"duckdb-paimon-go/vectorsearch/simd"
)

func TestRotationIsTheLibrarys(t *testing.T) {
	got := New(3, 0x9E3779B97F4A7C15).Apply([]float32{1, 2, 3})
	if want := []float32{-0.8359375, 0.44140625, -0.140625, 0.76953125}; !slices.Equal(got[:4], want) || got[63] != 0.05078125 {
		t.Errorf("got %v", got)
	}
}

func TestBlocksRotateAsSingleVectorsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, dimension := range []int{1, 64, 200} {
		r := New(dimension, random.Uint64())
		block, out := make([]float32, r.Padded*simd.BlockRows), make([]float32, r.Padded*simd.BlockRows)
		var want [simd.BlockRows][]float32
		for row := range want {
			vector := make([]float32, dimension)
			for i := range vector {
				vector[i] = random.Float32()
				block[i*simd.BlockRows+row] = vector[i]
			}
			want[row] = r.Apply(vector)
		}
		r.Blocks().Apply(block, out)
		for at, got := range out {
			if want := want[at%simd.BlockRows][at/simd.BlockRows]; math.Abs(float64(got-want)) > 1e-5 {
				t.Fatalf("dimension %d: value %d is %v, want %v", dimension, at, got, want)
			}
		}
	}
}
