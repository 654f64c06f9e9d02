package write

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/bucket"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/types"
)

// group is the rows that go into the same files.
type group struct {
	place
	// keepsIDs marks updated rows under row tracking, whose files store their ids.
	keepsIDs bool
}

// router numbers the groups as it meets them. Goroutines may share it.
type router struct {
	*work
	partitionColumns, keyColumns []int
	bucketOf                     func([]types.Value) int // for fixed buckets

	mu      sync.Mutex
	numbers map[group]uint32
	groups  []group
	hashes  map[string]*hashIndex // by partition, for dynamic buckets
	space   *hashSpace
}

func newRouter(w *work) (r *router, err error) {
	s := w.table.Schema
	r = &router{work: w, partitionColumns: positionsOf(s.PartitionKeys, s.Fields), numbers: map[group]uint32{}, hashes: map[string]*hashIndex{}}
	r.space = &hashSpace{Host: w.Host}
	key := s.SortKeys
	if total := totalBuckets(w.table); total > 0 {
		key, r.bucketOf, err = bucket.Hasher(s, total)
	}
	r.keyColumns = positionsOf(key, s.Fields)
	return r, err
}

// route returns the number of each row's group.
func (r *router) route(ctx context.Context, rows column.Batch, keepsIDs bool) ([]uint32, error) {
	s, isDynamic := r.table.Schema, hasDynamicBuckets(r.table)
	partitions, keys := pick(rows.Columns, r.partitionColumns), pick(rows.Columns, r.keyColumns)
	places := make([]place, rows.Rows) // a dynamic bucket's number is first the key's hash
	var values, last []types.Value
	for row := range places {
		if values = valuesAt(values[:0], partitions, row); row > 0 && slices.Equal(values, last) {
			places[row].partition = places[row-1].partition
		} else {
			places[row].partition, last = binaryrow.Encode(values, s.PartitionKeys), append(last[:0], values...)
		}
		switch values = valuesAt(values[:0], keys, row); {
		case isDynamic:
			places[row].bucket = int(binaryrow.Hash([]byte(binaryrow.Encode(values, s.SortKeys))[binaryrow.CountSize:]))
		case r.bucketOf != nil:
			places[row].bucket = r.bucketOf(values)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	numbers := make([]uint32, rows.Rows)
	for row := range places {
		at := &places[row]
		if isDynamic {
			index, err := r.hashIndexOf(ctx, at.partition)
			if err == nil {
				at.bucket, err = index.assign(uint32(at.bucket))
			}
			if err != nil {
				return nil, err
			}
		}
		if row > 0 && *at == places[row-1] {
			numbers[row] = numbers[row-1]
			continue
		}
		g := group{*at, keepsIDs}
		number, isKnown := r.numbers[g]
		if !isKnown {
			if err := r.admit(*at); err != nil {
				return nil, err
			}
			number = uint32(len(r.groups))
			r.numbers[g], r.groups = number, append(r.groups, g)
		}
		numbers[row] = number
	}
	return numbers, nil
}

// admit refuses a partition whose files were hashed into another number of buckets.
func (r *router) admit(at place) error {
	total := totalBuckets(r.table)
	if found, ok := r.before.totals[at.partition]; ok && total > 0 && found != total {
		b, err := r.bucketAt(at)
		if err != nil {
			return err
		}
		where := r.table.Path
		if len(b.Partition) > 0 {
			where = fmt.Sprintf("the partition %s of %s", plan.PartitionName(r.table, b.Partition), where)
		}
		return fault.Unsupported("%s has %d buckets, but the option 'bucket' is now %d; overwrite it first, with COPY ... (FORMAT paimon, OVERWRITE)",
			where, found, total)
	}
	return nil
}

func (r *router) free() {
	for _, index := range r.hashes {
		index.free()
	}
	r.hashes = nil
}
