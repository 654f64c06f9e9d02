// Package hybrid joins the results of several searches into one ranking, as Paimon's rankers do.
package hybrid

import (
	"context"
	"math"
	"slices"
	"sort"
	"strings"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/topk"
)

// Route is one search's result.
type Route struct {
	Weight float32
	// Hits are in the order of their ranks.
	Hits []topk.Hit
	// Score makes of a distance a number that is higher for better rows.
	Score func(distance float32) float32
}

// Ranker returns what each hit of a route adds to its row's score.
type Ranker func(Route) func(rank int) float32

// ParseRanker returns the ranker of a name, in any letter case. Paimon has another rrf for tables with a primary key, in
// which rows that tie in a route share the first of their ranks.
func ParseRanker(name string, hasPrimaryKey bool) (Ranker, error) {
	switch strings.ToLower(name) {
	case "rrf":
		return reciprocal(60, hasPrimaryKey), nil
	case "mrr":
		return reciprocal(0, false), nil
	case "weighted_score":
		return weighted, nil
	}
	return nil, fault.Invalid("ranker must be 'rrf', 'mrr' or 'weighted_score', not '%s'", name)
}

func reciprocal(offset int, tiesShare bool) Ranker {
	return func(r Route) func(int) float32 {
		return func(rank int) float32 {
			if score := r.Score(r.Hits[rank].Distance); tiesShare {
				rank = sort.Search(rank, func(i int) bool { return r.Score(r.Hits[i].Distance) <= score })
			}
			return r.Weight / float32(offset+rank+1)
		}
	}
}

// weighted scales a route's scores to lie from 0 to 1. One that is not finite would spoil all the others.
func weighted(r Route) func(int) float32 {
	least, most := float32(math.MaxFloat32), float32(-math.MaxFloat32)
	for _, hit := range r.Hits {
		if score := r.Score(hit.Distance); math.Abs(float64(score)) <= math.MaxFloat32 {
			least, most = min(least, score), max(most, score)
		}
	}
	return func(rank int) float32 {
		switch score := r.Score(r.Hits[rank].Distance); {
		case score >= most:
			return r.Weight
		case score > least:
			return r.Weight * float32((float64(score)-float64(least))/(float64(most)-float64(least)))
		}
		return 0
	}
}

// Winner is a row with its score negated as its distance.
type Winner struct {
	topk.Hit
	// Found has the row's hit in each route, or nil.
	Found []*topk.Hit
}

// Fuse returns the k best rows, best first.
func Fuse(ctx context.Context, ranker Ranker, routes []Route, k int) ([]Winner, error) {
	type row struct {
		file     int32
		position int64
	}
	var winners []Winner
	places := map[row]int{}
	for n, route := range routes {
		share := ranker(route)
		for rank, hit := range route.Hits {
			if err := query.Checkpoint(ctx); err != nil {
				return nil, err
			}
			at, found := places[row{hit.File, hit.Row}]
			if !found {
				at, places[row{hit.File, hit.Row}] = len(winners), len(winners)
				winners = append(winners, Winner{topk.Hit{File: hit.File, Row: hit.Row, Vector: hit.Vector}, make([]*topk.Hit, len(routes))})
			}
			winners[at].Distance -= share(rank)
			winners[at].Found[n] = &route.Hits[rank]
		}
	}
	err := query.Sort(ctx, winners, func(a, b Winner) int { return topk.Compare(a.Hit, b.Hit) })
	return slices.Clip(winners[:min(k, len(winners))]), err
}
