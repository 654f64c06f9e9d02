package ivf

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/pq"
	"duckdb-paimon-go/vectorsearch/simd"
	"duckdb-paimon-go/vectorsearch/topk"
)

// scratch is the working memory for scanning one list.
type scratch struct {
	rows             []int32
	distances, extra []float32
	codes            []byte
	table            pq.Table
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// resize gives *buffer n elements of any value, and returns it.
func resize(buffer *[]float32, n int) []float32 {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return *buffer
}

// defaultProbe returns how many lists to probe at least for k hits: the library's number, or more. Its sixteenth of a few
// hundred lists misses too many neighbours of text embeddings, and the share that is needed falls as the lists multiply.
// The factor of the root is about the least that recalls 0.95 in bench/embeddings.py.
func (ix *Index) defaultProbe(k int) int {
	lists := float64(len(ix.directory))
	average := max(math.Ceil(float64(ix.info.Vectors)/lists), 1)
	return int(min(lists, math.Ceil(max(8, lists/16, 4*float64(k)/average, 4.5*math.Sqrt(lists)))))
}

// rank returns the numbers of the lists, the most promising first.
func (ix *Index) rank(point []float32) []int {
	distances := make([]float32, len(ix.directory))
	if ix.info.Metric == metric.InnerProduct {
		// The library takes the nearest centroids here too, but the largest products do not lie near the query.
		metric.InnerProduct.From(point).Distances(ix.centroids, distances, nil)
	} else {
		simd.SquaredRows(point, ix.centroids, distances)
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

// A default probe doubles, up to mostGrowth times its size, while its farther half holds more than one in `rarity` of the
// best hits: the lists beyond would hold nearly as many. It judges by at least `witnesses` hits, since few say little.
const mostGrowth, rarity, witnesses = 4, 50, 50

// Search implements ann.Index.
//
// Under a mask the probe is wider in proportion. It then doubles until it has met k allowed vectors, and also half as
// many as the plain probe holds, which it will not have if the mask hides the query's own neighbourhood.
func (ix *Index) Search(ctx context.Context, env *query.Env, f fileio.File, r ann.Request) ([]topk.Hit, error) {
	point, score := ix.coding.prepare(r.Query)
	order := ix.rank(point)
	plain, kept, growth := min(r.NProbe, len(order)), r.K, 1
	if plain == 0 {
		plain, kept, growth = ix.defaultProbe(r.K), max(r.K, witnesses), mostGrowth
	}
	var plainVectors int64
	for _, n := range order[:plain] {
		plainVectors += ix.directory[n].count
	}
	goal := min(max(int64(r.K), plainVectors/2), r.Mask.Allowed)

	p := &probe{Index: ix, env: env, file: f, mask: r.Mask, score: score, budget: r.Budget, kept: kept, nearest: topk.New(kept)}
	first := r.Mask.Widen(plain, len(order))
	for done, width := 0, first; done < width; done, width = width, min(2*width, len(order)) {
		far, err := p.extend(ctx, order[done:width], max(width/2-done, 0))
		if err != nil {
			return nil, err
		}
		settled := width >= growth*first || far*rarity <= kept
		if met := p.met.Load(); met >= goal && settled || met >= r.Mask.Allowed {
			break
		}
	}
	hits, err := p.nearest.Sorted(ctx)
	return hits[:min(len(hits), r.K)], err
}

// extend probes more lists, and returns how many of the best hits come from those after the first few.
func (p *probe) extend(ctx context.Context, lists []int, few int) (far int, _ error) {
	for _, n := range lists {
		p.budget -= p.coding.layout().size(p.directory[n])
	}
	farther := topk.New(p.kept)
	err := p.env.Fetch(ctx, p.file.Path(), len(lists), func(ctx context.Context, i int) error {
		if i < few {
			return p.visit(ctx, lists[i], p.nearest)
		}
		return p.visit(ctx, lists[i], farther)
	})
	p.nearest.Add(farther.Hits()...)
	for _, hit := range farther.Hits() {
		if topk.Key(hit.Distance) < topk.Key(p.nearest.Bound()) {
			far++
		}
	}
	return far, err
}

// probe is the state of one search.
type probe struct {
	*Index
	env     *query.Env
	file    fileio.File
	mask    *ann.Mask
	score   scorer
	budget  int64 // what is left of it; lists go into the cache unless it is negative
	kept    int   // the size of nearest
	nearest *topk.Heap
	met     atomic.Int64 // allowed vectors
}

// scan offers the allowed rows of list number n. Hits may point into a list that lasts.
func (p *probe) scan(n int, l *list, lasts bool, into *topk.Heap) error {
	if err := p.checkIDs(l.ids); err != nil {
		return err
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	var rows []int32
	if !p.mask.All() {
		if s.rows = p.mask.Select(s.rows, l.ids); len(s.rows) == 0 {
			return nil
		} else if len(s.rows) < len(l.ids) {
			rows = s.rows
		}
	}
	distances := p.score(n, l, rows, s)
	p.met.Add(int64(len(distances)))
	into.OfferWithin(p.nearest.Bound(), distances, func(i int) topk.Hit {
		if rows != nil {
			i = int(rows[i])
		}
		hit := topk.Hit{Row: int64(l.ids[i])}
		if d := p.info.Dimension; p.info.Exact {
			if hit.Vector = l.floats[i*d:][:d]; !lasts {
				hit.Vector = slices.Clone(hit.Vector)
			}
		}
		return hit
	})
	return nil
}

func (p *probe) checkIDs(ids []uint32) error {
	if last := ids[len(ids)-1]; int64(last) >= p.mask.Ordinals {
		return fault.Corrupt(p.file.Path(), "it holds id %d, but covers only %d rows", last, p.mask.Ordinals)
	}
	return nil
}

const (
	// requestBytes can be copied in about the time of a local request.
	requestBytes = 8 << 10
	// Fresh memory for a large list costs as much, in page faults, as reading it several times into a buffer. So a list
	// that needs no decoding is kept only once it has proved popular.
	largeList, missesBeforeKeeping = 64 << 10, 3
)

// visit scans list number n, from the cache or the file.
func (p *probe) visit(ctx context.Context, n int, into *topk.Heap) error {
	key, e, y := cache.Key{Path: p.file.Path(), Part: int64(n)}, p.directory[n], p.coding.layout()
	if e.count == 0 {
		return nil
	}
	l, cached := cache.Peek[*list](p.env.Cache, key)
	_, plain := p.coding.(flat)
	cheap := plain && !p.file.Cost().Waits
	var err error
	switch {
	case cached:
	case p.budget >= 0 && (!cheap || y.size(e) < largeList || p.misses[n].Add(1) > missesBeforeKeeping):
		cached = true
		l, err = cache.Load(ctx, p.env.Cache, key, func() (*list, int64, error) {
			l, err := p.readList(p.file, n, make([]byte, y.room(e)))
			if err != nil {
				return nil, 0, err
			}
			return l, l.bytes() + e.idBytes, nil
		})
	case cheap && p.mask.Allowed*max(requestBytes, 2*y.rowBytes) < p.mask.Ordinals*y.rowBytes:
		l, err = p.readAllowed(n)
	default:
		buffer := p.env.Mem.Allocate(int(y.room(e)))
		defer p.env.Mem.Free(buffer)
		l, err = p.readList(p.file, n, buffer)
	}
	if err != nil || len(l.ids) == 0 {
		return err
	}
	return p.scan(n, l, cached, into)
}
