package ivf

import (
	"context"
	"math"
	"slices"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/simd"
	"duckdb-paimon-go/vectorsearch/topk"
)

const (
	// mostGrowth is how many times its least size a default probe may grow to.
	mostGrowth = 8
	// A mask that allows fewer than one row in so many leaves too few in a round to judge the lists by.
	sparse = 16
)

// defaultProbe returns how many lists to probe at least for k hits: the library's number, or more. Its sixteenth of a few
// hundred lists is too few to tell what the others hold.
func (ix *Index) defaultProbe(k int) int {
	lists := float64(len(ix.directory))
	average := max(math.Ceil(float64(ix.info.Vectors)/lists), 1)
	return int(min(lists, math.Ceil(max(8, lists/16, 4*float64(k)/average, 2*math.Sqrt(lists)))))
}

// rank returns the numbers of the lists, the most promising first, given the squared distances to their centroids.
func (ix *Index) rank(point, distances []float32) []int {
	if ix.info.Metric == metric.InnerProduct {
		// The library takes the nearest centroids here too, but the largest products do not lie near the query.
		distances = make([]float32, len(ix.directory))
		metric.InnerProduct.From(point).Distances(ix.centroids, distances, nil)
	}
	keys := make([]uint64, len(distances))
	for n, distance := range distances {
		keys[n] = uint64(topk.Key(distance))<<32 | uint64(n)
	}
	slices.Sort(keys)
	order := make([]int, len(keys))
	for i, key := range keys {
		order[i] = int(uint32(key))
	}
	return order
}

// search doubles its probe from round to round.
//
// Under a mask the least probe is wider in proportion. It also goes on until it has met k allowed vectors, and half as many
// as the plain probe holds, which it will not have if the mask hides the query's own neighbourhood.
type search struct {
	probe
	request ann.Request
	kept    int

	order             []int
	done, least, most int   // lists
	goal              int64 // of met
	budgeted          int   // the lists that are counted in budget
}

// Begin implements ann.Index.
func (ix *Index) Begin(r ann.Request, kept int) ann.Search {
	return &search{probe: probe{Index: ix, mask: r.Mask, budget: r.Budget}, request: r, kept: kept}
}

func (s *search) prepare() {
	r := s.request
	var point []float32
	point, s.score = s.coding.prepare(r.Query)
	squares := make([]float32, len(s.directory))
	simd.SquaredRows(point, s.centroids, squares)
	if c, ok := s.coding.(*scalar); ok && c.mean != nil {
		s.sieve = c.newSieve(point, squares)
	}
	s.order = s.rank(point, squares)
	plain, growth := min(r.NProbe, len(s.order)), 1
	if plain == 0 {
		plain, growth = s.defaultProbe(r.K), mostGrowth
	}
	var plainVectors int64
	for _, n := range s.order[:plain] {
		plainVectors += s.directory[n].count
	}
	s.goal, s.least = min(max(int64(r.K), plainVectors/2), r.Mask.Allowed), r.Mask.Widen(plain, len(s.order))
	if s.most = growth * s.least; growth > 1 && s.least > plain && r.Mask.Allowed*sparse >= r.Mask.Ordinals {
		// The rounds will show how much wider it must be.
		s.goal, s.least = min(max(int64(s.kept), plainVectors/8), r.Mask.Allowed), min(2*plain, s.least)
	}
}

// nextWidth returns how many lists will have been probed after the next round.
func (s *search) nextWidth() int {
	if s.done >= s.least {
		return min(2*s.done, len(s.order))
	}
	// A sieve gains by a bound that tightens early, and the last half of a default probe shows whether to go on.
	first := s.least
	if s.sieve != nil {
		first = 1
	} else if s.most > s.least && s.least < len(s.order) {
		first = s.least / 2
	}
	width := s.least
	for half := width / 2; half > s.done && half >= first; half /= 2 {
		width = half
	}
	return width
}

// Next implements ann.Search.
func (s *search) Next(ctx context.Context, env *query.Env, f fileio.File, bound float32) ([]topk.Hit, ann.Rest, error) {
	if s.order == nil {
		s.prepare()
	}
	width := s.nextWidth()
	for ; s.budgeted < max(width, s.least); s.budgeted++ {
		s.budget -= s.coding.layout().size(s.directory[s.order[s.budgeted]])
	}
	if s.env, s.file, s.bound, s.nearest = env, f, bound, topk.New(s.kept); bound == bound {
		s.nearest = topk.Within(s.kept, bound)
	}
	if s.sieve != nil {
		s.sieve.learn()
	}
	lists, due := s.order[s.done:width], width-s.done
	if s.done == 0 && s.budget >= 0 && f.Cost().Waits { // the next rounds need not wait again
		lists = s.order[:s.least]
	}
	err := env.Fetch(ctx, f.Path(), len(lists), func(ctx context.Context, i int) error { return s.visit(ctx, lists[i], i < due) })
	s.done = width
	return s.nearest.Hits(), s.rest(), err
}

func (s *search) rest() ann.Rest {
	switch met := s.met.Load(); {
	case s.done == len(s.order) || met >= s.mask.Allowed:
		return ann.Nothing
	case s.done < s.least || met < s.goal:
		return ann.Required
	case s.done < s.most:
		return ann.Optional
	}
	return ann.Nothing
}
