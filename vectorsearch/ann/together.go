package ann

import (
	"context"
	"math"
	"slices"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/topk"
)

// Part is a search of one index, among others of the same rows' table.
type Part struct {
	Index   Index
	Request Request
	// Open returns the index's file, for one round.
	Open func() fileio.File
	// Hits are at least those of the index's that are among the Request.K nearest of all parts, in no order.
	Hits []topk.Hit
	// Err is set if the part has failed.
	Err error

	search Search
	rest   Rest
	latest []topk.Hit
}

// witnesses is the fewest hits by which a round is judged.
const witnesses = 48

// worthGoingOn reports whether a round found enough of the best hits. A round doubles a search, and all later ones together
// would find a third to a half as many. A small sample must leave more room for chance.
func worthGoingOn(newcomers, best int) bool {
	if best > 2*witnesses {
		return 16*newcomers > best
	}
	return 24*newcomers > best
}

// Together searches indexes in rounds. Each round is told how near a hit must be after those before it, so the outcome
// does not depend on the timing of threads, and many small indexes cost little more than one large one.
func Together(ctx context.Context, env *query.Env, parts []*Part) error {
	kept := 1
	for _, p := range parts {
		if kept = max(kept, p.Request.K); p.Request.NProbe == 0 {
			kept = max(kept, witnesses)
		}
	}
	for _, p := range parts {
		p.search = p.Index.Begin(p.Request, kept)
	}
	var best []uint32 // the keys of the nearest hits so far, ascending
	bound := float32(math.NaN())
	for active := slices.Clone(parts); len(active) > 0; {
		if err := round(ctx, env, active, bound); err != nil {
			return err
		}
		for _, p := range active {
			p.Hits = append(p.Hits, p.latest...)
			for _, hit := range p.latest {
				best = append(best, topk.Key(hit.Distance))
			}
		}
		if slices.Sort(best); len(best) >= kept {
			best, bound = best[:kept], topk.DistanceOf(best[kept-1])
		}
		newcomers := 0
		for _, p := range active {
			for _, hit := range p.latest {
				if topk.Key(hit.Distance) < topk.Key(bound) {
					newcomers++
				}
			}
		}
		for _, p := range parts {
			p.Hits = slices.DeleteFunc(p.Hits, func(hit topk.Hit) bool { return topk.Key(hit.Distance) > topk.Key(bound) })
		}
		active = slices.DeleteFunc(active, func(p *Part) bool { return p.rest == Nothing || p.rest == Optional && !worthGoingOn(newcomers, kept) })
	}
	return nil
}

func round(ctx context.Context, env *query.Env, parts []*Part, bound float32) error {
	return env.Parallel(ctx, len(parts), func(ctx context.Context, i int) error {
		p := parts[i]
		f := p.Open()
		defer f.Close()
		p.latest, p.rest, p.Err = p.search.Next(ctx, env, f, bound)
		return p.Err
	})
}

// Once is a search of one round.
type Once func(ctx context.Context, env *query.Env, f fileio.File) ([]topk.Hit, error)

// Next implements Search.
func (search Once) Next(ctx context.Context, env *query.Env, f fileio.File, _ float32) ([]topk.Hit, Rest, error) {
	hits, err := search(ctx, env, f)
	return hits, Nothing, err
}
