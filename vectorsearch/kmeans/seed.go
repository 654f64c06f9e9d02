package kmeans

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/scratch"
	"duckdb-paimon-go/vectorsearch/simd"
)

// trials is how many points compete to be the next seed. They cost little more than one would.
const trials = simd.TileRows

// seeder picks the first centroids by greedy k-means++: of a few points, drawn in proportion to their squared distance
// from the seeds so far, the next is the one that brings the others nearest.
type seeder struct {
	pool *Points
	// parts are the pool as panels, cut up for the threads.
	parts    []*Centroids
	partSize int
	// gaps has half the squared distance from each of the pool to its nearest seed, and scores a row for each part and trial.
	gaps, scores []float32
}

func (t *training) seed(ctx context.Context, env *query.Env, pool *Points) error {
	space := scratch.New(env.Mem)
	defer space.Free()
	s := seeder{pool: pool, partSize: ceilDiv(min(pool.Count, taskFloats/(pool.Dimension+8)+1), simd.PanelColumns) * simd.PanelColumns}
	for first := 0; first < pool.Count; first += s.partSize {
		part := newCentroids(space, min(s.partSize, pool.Count-first), t.origin)
		for n := range part.Count {
			part.pack(n, pool.At(first+n))
		}
		s.parts = append(s.parts, part)
	}
	s.gaps, s.scores = scratch.Make[float32](space, pool.Count), scratch.Make[float32](space, trials*s.partSize*len(s.parts))
	for i := range s.gaps {
		s.gaps[i] = math.MaxFloat32
	}
	random, totals := rand.NewPCG(1, 2), scratch.Make[float64](space, pool.Count)
	left := make([][trials]float64, len(s.parts))
	for n := range t.Count {
		drawn := s.draw(random, totals)
		err := env.Parallel(ctx, len(s.parts), func(_ context.Context, p int) error {
			left[p] = s.try(p, drawn, t.radii)
			return nil
		})
		if err != nil {
			return err
		}
		var sums [trials]float64
		for _, part := range left {
			for trial, sum := range part {
				sums[trial] += sum
			}
		}
		best := max(slices.Index(sums[:], slices.Min(sums[:])), 0)
		s.accept(best, t.radii[drawn[best]])
		copy(t.At(n), pool.At(drawn[best]))
		t.pack(n, t.At(n))
	}
	return nil
}

func (s *seeder) draw(random *rand.PCG, totals []float64) (drawn [trials]int) {
	var total float64
	for i, gap := range s.gaps {
		total += float64(gap)
		totals[i] = total
	}
	for trial := range drawn {
		at, _ := slices.BinarySearch(totals, total*float64(random.Uint64()>>11)/(1<<53))
		drawn[trial] = min(at, len(totals)-1)
	}
	return drawn
}

func (s *seeder) scoresOf(part, trial int) []float32 {
	return s.scores[(part*trials+trial)*s.partSize:][:s.parts[part].Count]
}

// try returns what the gaps of one part would add up to, were each of drawn the next seed.
func (s *seeder) try(p int, drawn [trials]int, radii []float32) (sums [trials]float64) {
	var starts [trials]int
	for trial, i := range drawn {
		starts[trial] = s.pool.start(i)
	}
	simd.ScoreTile(s.pool.Values, starts, s.pool.Dimension, s.parts[p].panels, s.scores[p*trials*s.partSize:], s.partSize)
	for trial, i := range drawn {
		sums[trial] = float64(simd.SumOfLesser(s.scoresOf(p, trial), radii[i], s.gaps[p*s.partSize:]))
	}
	return sums
}

func (s *seeder) accept(trial int, radius float32) {
	for p := range s.parts {
		gaps := s.gaps[p*s.partSize:]
		for i, score := range s.scoresOf(p, trial) {
			if gap := score + radius; gap < gaps[i] {
				gaps[i] = max(gap, 0)
			}
		}
	}
}
