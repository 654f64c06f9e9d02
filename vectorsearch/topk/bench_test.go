package topk_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"duckdb-paimon-go/vectorsearch/topk"
)

// BenchmarkOffer finds the best ten of as many distances as 32 lists of 600 vectors give.
func BenchmarkOffer(b *testing.B) {
	random, distances := rand.New(rand.NewPCG(1, 2)), make([]float32, 32*600)
	for i := range distances {
		distances[i] = random.Float32()
	}
	for b.Loop() {
		nearest := topk.New(10)
		for list := range slices.Chunk(distances, 600) {
			nearest.Offer(list, func(i int) topk.Hit { return topk.Hit{Row: int64(i)} })
		}
	}
}
