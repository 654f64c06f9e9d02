package deletion

import (
	"context"
	"hash/crc32"
	"unsafe"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

// cacheShare is the part of the cache that a scan's entries are sure to get.
const cacheShare = 8

// Vector is a deletion vector that has been checked, and is still compressed. Goroutines may share it.
type Vector struct {
	rowset.Directory
	place  plan.Deletion // with the path under which it was found
	bitmap []byte
	// sums, the checksum of each container, stand in for a bitmap that is too large for the cache.
	sums []uint32
}

// Open returns a vector, which is cached. A nil d deletes nothing.
func Open(ctx context.Context, env *query.Env, d *plan.Deletion) (*Vector, error) {
	if d == nil {
		return &Vector{}, nil
	}
	return cache.Load(ctx, env.Cache, cache.Key{Path: d.Path, Part: d.Offset}, func() (*Vector, int64, error) {
		v, err := find(env.FS, d)
		if err != nil {
			return nil, 0, explain(err)
		}
		if room := env.Cache.Capacity() / cacheShare; v.size() > room && v.size()-int64(cap(v.bitmap)) < room {
			v.dropBitmap()
		}
		return v, v.size(), nil
	})
}

func explain(err error) error { return fault.Expired("a file of deletion vectors", err) }

func (v *Vector) size() int64 {
	names := len(v.place.Path) + len(v.place.OtherPath) + len(v.place.DataFile)
	return int64(int(unsafe.Sizeof(*v)) + names + cap(v.Containers)*int(unsafe.Sizeof(rowset.Container{})) + cap(v.bitmap) + wordSize*len(v.sums))
}

func (v *Vector) dropBitmap() {
	v.sums = make([]uint32, len(v.Containers))
	for i, c := range v.Containers {
		v.sums[i] = crc32.ChecksumIEEE(v.bitmap[c.Start:c.End])
	}
	v.bitmap = nil
}

// Undeleted returns those of rows that are not deleted. It decodes only what the vector says of them.
func (v *Vector) Undeleted(ctx context.Context, env *query.Env, rows rowset.Set) (rowset.Set, error) {
	meeting := v.Meeting(rows)
	stored := make([][]byte, len(meeting))
	if v.bitmap != nil {
		for i, at := range meeting {
			stored[i] = v.bitmap[v.Containers[at].Start:v.Containers[at].End]
		}
	} else if err := v.fetch(ctx, env, meeting, stored); err != nil {
		return nil, explain(err)
	}
	return v.Subtract(rows, meeting, stored), nil
}

// fetch reads some containers again.
func (v *Vector) fetch(ctx context.Context, env *query.Env, meeting []int, stored [][]byte) error {
	const longest = 16 << 20
	d := &v.place
	f := fileio.Lazy(env.FS, d.Path, d.Size)
	defer f.Close()
	requests := query.Coalesce(len(meeting), func(i int) (start, end int64) {
		return v.Containers[meeting[i]].Start, v.Containers[meeting[i]].End
	}, f.Cost().Gap, longest)
	return env.Each(ctx, d.Path, len(requests), func(_ context.Context, n int) error {
		r := requests[n]
		data, err := fileio.ReadRange(f, d.Offset+2*wordSize+r.Start, r.End-r.Start)
		for i := r.First; i < r.Last && err == nil; i++ {
			c := v.Containers[meeting[i]]
			if stored[i] = data[c.Start-r.Start : c.End-r.Start]; crc32.ChecksumIEEE(stored[i]) != v.sums[meeting[i]] {
				err = corrupt(d, errChecksum)
			}
		}
		return err
	})
}

// Read returns all deleted positions, which can take far more memory than their Vector.
func Read(ctx context.Context, env *query.Env, d *plan.Deletion) (rowset.Set, error) {
	v, err := Open(ctx, env, d)
	if err != nil {
		return nil, err
	}
	all := rowset.Span(0, v.End)
	live, err := v.Undeleted(ctx, env, all)
	if err != nil {
		return nil, err
	}
	return rowset.Subtract(all, live), nil
}
