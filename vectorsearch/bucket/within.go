package bucket

import (
	"context"
	"slices"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/topk"
)

// firstWidth is how many hits the segments are first asked for.
const firstWidth = 16

// Within is Search among the rows that are no farther than a distance. Its memory grows with the hits, not with K.
// If exhaustive is set it misses none, since it uses no segment.
func (k *Kernel) Within(ctx context.Context, env *query.Env, reader Reader, r Request, distance float32, exhaustive bool) ([]topk.Hit, error) {
	if exhaustive {
		for _, b := range k.segments {
			env.Stats.Note("%s was passed over: it could miss rows within max_distance. Give k or use_index := true to use it", b.Name)
		}
		k = k.exactly()
	}
	found, err := k.indexed().widen(ctx, env, reader, r, distance)
	if err != nil {
		return nil, err
	}
	s := &search{Kernel: k, Request: r, reader: reader, nearest: topk.Within(r.K, distance)}
	s.nearest.Add(found...)
	if err := s.measure(ctx, k.uncovered, false); err != nil {
		return nil, err
	}
	return s.nearest.Sorted(ctx)
}

// indexed returns a kernel over only the rows that segments serve.
func (k *Kernel) indexed() *Kernel {
	out := &Kernel{names: k.names, segments: k.segments}
	for _, b := range k.segments {
		out.live += b.mask.Allowed
	}
	return out
}

// widen searches for ever more hits, until half of them are too far. An index is least sure of its last hits, so it is
// not enough that one is.
func (k *Kernel) widen(ctx context.Context, env *query.Env, reader Reader, r Request, distance float32) ([]topk.Hit, error) {
	most := r.K
	for r.K = min(firstWidth, most); ; r.K = min(4*r.K, most) {
		hits, err := k.Search(ctx, env, reader, r)
		if err != nil || r.K == most || len(hits) < r.K {
			return hits, err
		}
		if slices.ContainsFunc(hits[:r.K/2+1], func(hit topk.Hit) bool { return topk.Key(hit.Distance) > topk.Key(distance) }) {
			return hits, nil
		}
	}
}
