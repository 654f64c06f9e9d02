package vectorsearch

import (
	"context"
	"math"

	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/stored"
)

// Winners is SearchAmong for a host that computes the distances again, sorts, and keeps the first k. So it adds a few
// rows for rounding, and if ties is set, all that may tie with the k-th. It returns nil if the host must see all rows,
// because fewer than k have a distance, or more than most would have to be returned.
func (s *Searcher) Winners(ctx context.Context, vector []float32, k, most int, ties bool, subset stored.Subset) ([]Hit, error) {
	const spare = 2
	for n := k + spare; n <= most; n *= 2 {
		hits, err := s.SearchAmong(ctx, vector, n, subset)
		if err != nil {
			return nil, err
		}
		last, found := s.kthDistance(hits, k)
		if found && (!ties || len(hits) < n || !s.mayTie(last, hits[n-1].Distance)) {
			return hits, nil
		} else if len(hits) < n {
			break
		}
	}
	return nil, nil
}

// kthDistance does not count the hits whose distance the host may take for NaN, as it does a zero vector's under cosine.
func (s *Searcher) kthDistance(hits []Hit, k int) (_ float32, found bool) {
	for _, hit := range hits {
		if math.Abs(float64(hit.Distance)) <= math.MaxFloat32 && (s.metric != metric.Cosine || hit.Distance != 1) {
			if k--; k == 0 {
				return hit.Distance, true
			}
		}
	}
	return 0, false
}

// mayTie reports whether two distances are within rounding. Only a sum of squares errs in proportion when it is small.
func (s *Searcher) mayTie(nearer, farther float32) bool {
	scale := max(nearer, -nearer)
	if s.metric != metric.L2 {
		scale = max(scale, 1)
	}
	return farther-nearer <= 1e-5*scale
}
