package vectorsearch

import (
	"context"
	"math"
	"slices"
	"sync"

	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/vectorsearch/bucket"
	"duckdb-paimon-go/vectorsearch/stored"
)

// SearchAmong is Search within a subset of the eligible rows.
func (s *Searcher) SearchAmong(ctx context.Context, vector []float32, k int, subset stored.Subset) ([]Hit, error) {
	if err := s.check(vector, k); err != nil {
		return nil, err
	}
	// To find a few more rows and drop them is cheaper than new masks for each query.
	const few = 16
	except, extra := subset.Except, 0
	if n := except.Count(); n <= int64(max(k, few)) && n <= int64(math.MaxInt-k) {
		except, extra = nil, int(n)
	}
	hits, err := s.search(ctx, vector, k+extra, func(kernel *bucket.Kernel) (_ *bucket.Kernel, err error) {
		if subset.Only != nil {
			if kernel, err = s.narrowed.get(kernel, s.eligible, *subset.Only); err != nil {
				return nil, err
			}
		}
		if len(except) > 0 {
			kernel = narrow(kernel, s.eligible.Positions(except), rowset.Subtract)
		}
		return kernel, nil
	})
	hits = slices.DeleteFunc(hits, func(hit Hit) bool { return subset.Except.Contains(s.eligible.Number(hit.File, hit.Row)) })
	return hits[:min(len(hits), k)], err
}

func narrow(kernel *bucket.Kernel, rows []rowset.Set, combine func(live, rows rowset.Set) rowset.Set) *bucket.Kernel {
	return kernel.Narrow(func(file int32, live rowset.Set) rowset.Set { return combine(live, rows[file]) })
}

// narrowedKernels keeps the kernels over the sets of rows that queries share. It starts afresh when it is full.
type narrowedKernels struct {
	mu      sync.Mutex
	kernels map[narrowing]*bucket.Kernel
	bytes   int64
}

type narrowing struct {
	whole *bucket.Kernel
	rows  stored.Numbers
}

const maxNarrowedBytes = 64 << 20

func (n *narrowedKernels) get(whole *bucket.Kernel, eligible *stored.Eligible, rows stored.Numbers) (*bucket.Kernel, error) {
	key := narrowing{whole, rows}
	n.mu.Lock()
	kernel := n.kernels[key]
	n.mu.Unlock()
	if kernel != nil {
		return kernel, nil
	}
	numbers, err := rows.Decode()
	if err != nil {
		return nil, err
	}
	kernel = narrow(whole, eligible.Positions(numbers), rowset.Intersect)
	size := int64(len(rows)) + kernel.Size() + 256
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.bytes += size; n.kernels == nil || n.bytes > maxNarrowedBytes {
		n.kernels, n.bytes = map[narrowing]*bucket.Kernel{}, size
	}
	n.kernels[key] = kernel
	return kernel, nil
}
