package ivf

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/pq"
	"duckdb-paimon-go/vectorsearch/topk"
)

// scratch is the working memory for scanning one list.
type scratch struct {
	rows, sifted     []int32
	chosen           [blockRows]int32
	sums             []uint32
	guesses          []guess
	distances, extra []float32
	codes, passed    []byte
	sketched         []sketchRow
	table            pq.Table
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// resize gives *buffer n elements of any value, and returns it.
func resize[T any](buffer *[]T, n int) []T {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return *buffer
}

// probe is what scanning lists needs of a search.
type probe struct {
	*Index
	mask   *ann.Mask
	score  scorer
	sieve  *sieve       // or nil
	budget int64        // lists go into the cache unless it is negative
	met    atomic.Int64 // allowed vectors

	// These are the round's.
	env     *query.Env
	file    fileio.File
	bound   float32
	nearest *topk.Heap
}

// scan offers the allowed rows of list number n. Hits may point into a list that lasts.
func (p *probe) scan(n int, l *list, lasts bool) error {
	if err := p.checkID(l.last); err != nil {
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
	p.met.Add(int64(cmp.Or(len(rows), len(l.ids))))
	if p.sieve != nil {
		if rows = p.sieve.sift(n, l, rows, p.bound, s); len(rows) == 0 {
			return nil
		}
	}
	distances := p.score(n, l, rows, s)
	if p.sieve != nil {
		p.sieve.compare(s.guesses, distances)
	}
	p.nearest.Offer(distances, func(i int) topk.Hit {
		i = rowAt(rows, i)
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

func (p *probe) checkID(last uint32) error {
	if int64(last) >= p.mask.Ordinals {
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

// visit gets list number n from the cache or the file, and scans it if it is due.
func (p *probe) visit(ctx context.Context, n int, due bool) error {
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
	if err != nil || len(l.ids) == 0 || !due {
		return err
	}
	return p.scan(n, l, cached)
}
