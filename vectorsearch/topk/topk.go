// Package topk keeps the k nearest of any number of rows. Hits are totally ordered, so the outcome does not depend on
// the order in which they arrive.
package topk

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"

	"duckdb-paimon-go/paimon/query"
)

// Hit is a row and its distance from a query.
type Hit struct {
	Distance float32
	// File numbers a search's files by partition, bucket and name.
	File int32
	// Row is a position in that file, or an ordinal in an index.
	Row int64
	// Vector is the row's stored vector if that was at hand. It must not be changed.
	Vector []float32
}

// Compare orders hits by distance with NaN last, then by file and row.
func Compare(a, b Hit) int {
	if x, y := Key(a.Distance), Key(b.Distance); x != y {
		return cmp.Compare(x, y)
	}
	return CompareRows(a, b)
}

// CompareRows orders hits by file and row.
func CompareRows(a, b Hit) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Row, b.Row))
}

// Key returns an integer that sorts as the distance does, NaN last.
func Key(distance float32) uint32 {
	if distance != distance {
		return math.MaxUint32
	}
	bits := math.Float32bits(distance + 0) // -0 + 0 is 0
	return bits ^ (uint32(int32(bits)>>31) | 1<<31)
}

// DistanceOf undoes Key.
func DistanceOf(key uint32) float32 {
	return math.Float32frombits(key ^ (uint32(int32(^key)>>31) | 1<<31))
}

// follows reports whether Compare puts a after b.
func follows(a, b *Hit) bool {
	return a.Distance > b.Distance || !(a.Distance < b.Distance) && Compare(*a, *b) > 0
}

// Heap holds the nearest hits so far. It grows with them, not with k. Goroutines may share it.
type Heap struct {
	k     int
	most  uint32        // the greatest Key that may enter
	bound atomic.Uint32 // the bits of Bound

	mu   sync.Mutex
	hits []Hit // the farthest is first
}

// New returns a heap for k hits, where k is positive.
func New(k int) *Heap {
	h := &Heap{k: k, most: math.MaxUint32}
	h.bound.Store(math.Float32bits(float32(math.NaN())))
	return h
}

// Within returns a heap for k hits that are no farther than a distance, which is not NaN.
func Within(k int, distance float32) *Heap {
	h := &Heap{k: k, most: Key(distance)}
	h.bound.Store(math.Float32bits(distance))
	return h
}

// Bound returns the distance of the k-th hit. Before there is one, it is that of Within, or NaN. Nothing greater can enter.
func (h *Heap) Bound() float32 { return math.Float32frombits(h.bound.Load()) }

// Offer considers rows at these distances. It calls hit, which need not set Distance, only for those that may enter.
func (h *Heap) Offer(distances []float32, hit func(i int) Hit) {
	bound := h.Bound()
	first := 0
	for first < len(distances) && distances[first] > bound {
		first++
	}
	if first == len(distances) {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := first; i < len(distances); i++ {
		if distances[i] > bound {
			continue
		}
		found := hit(i)
		found.Distance = distances[i]
		h.push(found)
		bound = h.Bound()
	}
}

// Add considers hits.
func (h *Heap) Add(hits ...Hit) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, hit := range hits {
		h.push(hit)
	}
}

func (h *Heap) push(hit Hit) {
	at := len(h.hits)
	switch {
	case Key(hit.Distance) > h.most:
		return
	case at < h.k:
		h.hits = append(h.hits, hit)
		for ; at > 0 && follows(&hit, &h.hits[(at-1)/2]); at = (at - 1) / 2 {
			h.hits[at] = h.hits[(at-1)/2]
		}
	case follows(&h.hits[0], &hit):
		at = 0
		for child := 1; child < len(h.hits); child = 2*at + 1 {
			if child+1 < len(h.hits) && follows(&h.hits[child+1], &h.hits[child]) {
				child++
			}
			if !follows(&h.hits[child], &hit) {
				break
			}
			h.hits[at], at = h.hits[child], child
		}
	default:
		return
	}
	h.hits[at] = hit
	if len(h.hits) == h.k {
		h.bound.Store(math.Float32bits(h.hits[0].Distance))
	}
}

// Sorted returns the hits, nearest first. The heap cannot be used afterwards.
func (h *Heap) Sorted(ctx context.Context) ([]Hit, error) {
	return h.hits, query.Sort(ctx, h.hits, Compare)
}

// Hits is Sorted in no particular order.
func (h *Heap) Hits() []Hit { return h.hits }
