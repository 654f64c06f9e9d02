// Package verify compares an index with the rows that it covers, where metadata cannot show that its keys are right.
//
// That is so for keys that depend on a time zone: no index records the zone that it was built in. One row proves nothing,
// since two zones may agree in winter only. So both sides are read whole, once, and the outcome is cached.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/cespare/xxhash/v2"

	"duckdb-paimon-go/index/inventory"
	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/index/sst"
	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// ErrOtherKeys says that an index does not hold the values that a scan reads.
var ErrOtherKeys = errors.New("its keys are not the values that are read, as if it was built in another time zone")

// Group fails unless a group of a scalar index, which has no Problem, holds the values that a scan of t reads.
// It does nothing if they do not depend on a time zone.
func Group(ctx context.Context, env *query.Env, t *table.Table, b *plan.Bucket, d *inventory.Definition, g *inventory.Group) error {
	if !g.DependsOnZone {
		return nil
	}
	zone, err := t.WriterZone(ctx, env)
	if fault.Fatal(err) {
		return err
	}
	// A zone that is not known fails the read, unless the files name their own.
	reading := fmt.Sprint(g.Files[0].Path, err == nil, zone, t.GivenZone != nil, t.Schema.Config.ORCLegacyInstants)
	type verdict bool
	same, err := cache.Load(ctx, env.Cache, cache.Key{Path: reading, Part: g.Version}, func() (verdict, int64, error) {
		c := comparison{env: env.ForData(), table: t, definition: d, group: g}
		same, err := c.run(ctx, b)
		return verdict(same), 0, err
	})
	if err == nil && !same {
		return ErrOtherKeys
	}
	return err
}

// comparison adds up a hash of each pair of a key and a live row, on either side. The order of the pairs does not matter.
type comparison struct {
	env        *query.Env
	table      *table.Table
	definition *inventory.Definition
	group      *inventory.Group

	splits []plan.Split
	starts []int64 // the number of each split's first row
	live   rowset.Set
}

func (c *comparison) run(ctx context.Context, b *plan.Bucket) (same bool, err error) {
	if err := c.findRows(ctx, b); err != nil {
		return false, err
	}
	stored, err := c.sumRows(ctx)
	if err != nil {
		return false, err
	}
	var indexed atomic.Uint64
	err = c.env.Parallel(ctx, len(c.group.Files), func(ctx context.Context, i int) error {
		sum, err := c.sumIndex(ctx, c.group.Files[i])
		indexed.Add(sum)
		return err
	})
	return stored == indexed.Load(), err
}

func (c *comparison) findRows(ctx context.Context, b *plan.Bucket) error {
	numbers, err := inventory.NewLoader(c.env, c.table).Load(ctx, b)
	if err != nil {
		return err
	}
	splits, err := b.StoredSplits(c.table)
	if err != nil {
		return err
	}
	var live []rowset.Range
	for _, s := range splits {
		span, numbered := numbers.RowsOf(s.Files[0])
		if s.Rows = c.group.Covers.Clip(span.Start, span.End).Shift(-span.Start); !numbered || len(s.Rows) == 0 {
			continue
		}
		rows, err := read.Live(ctx, c.env, &s)
		if err != nil {
			return err
		}
		c.splits, c.starts, live = append(c.splits, s), append(c.starts, span.Start), append(live, rows.Shift(span.Start)...)
	}
	c.live = posting.Normalize(live)
	return nil
}

// hashPair is the finalizer of SplitMix64, so that no two wrong pairs cancel out.
func hashPair(keyHash uint64, row int64) uint64 {
	h := keyHash + uint64(row)*0x9e3779b97f4a7c15
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

// keyHasher belongs to one goroutine.
type keyHasher struct {
	codec  key.Codec
	buffer []byte
}

func (h *keyHasher) hash(tuple []types.Value) uint64 {
	h.buffer, _ = h.codec.Append(h.buffer[:0], tuple)
	return xxhash.Sum64(h.buffer)
}

func (c *comparison) sumRows(ctx context.Context) (uint64, error) {
	var fields []types.Field
	for _, id := range c.definition.Fields {
		fields = append(fields, key.Column(c.table.Schema.Fields[types.IndexOf(c.table.Schema.Fields, id)]))
	}
	reader := read.New(c.env, append(fields, types.Position), nil)
	reader.StoredText = true
	starts := map[*plan.Split]int64{}
	for i := range c.splits {
		starts[&c.splits[i]] = c.starts[i]
	}
	units := reader.Units(c.splits)
	var sum atomic.Uint64
	err := c.env.Parallel(ctx, len(units), func(ctx context.Context, i int) error {
		stream, err := reader.Open(ctx, units[i])
		if err != nil {
			return err
		}
		defer stream.Close()
		for {
			batch, err := stream.Next(ctx)
			if err == io.EOF { //nolint:errorlint // An error that merely wraps io.EOF is a file cut short, not the end.
				return nil
			} else if err != nil {
				return err
			}
			sum.Add(c.sumBatch(batch, starts[units[i].Split]))
		}
	})
	return sum.Load(), err
}

// sumBatch takes over a batch of the key's columns and the position. A lone NULL is no key, and is the same in any zone.
func (c *comparison) sumBatch(batch column.Batch, start int64) (sum uint64) {
	defer batch.Release()
	columns, positions := batch.Columns[:len(batch.Columns)-1], batch.Columns[len(batch.Columns)-1]
	hasher, tuple := keyHasher{codec: c.definition.Codec}, make([]types.Value, len(columns))
	var keys []uint64
	add := func() {
		if len(tuple) > 1 || !tuple[0].IsNull() {
			keys = append(keys, hasher.hash(tuple))
		}
	}
	for row := range batch.Rows {
		keys = keys[:0]
		if lists, ok := columns[0].(*array.List); ok {
			for item, end := lists.ValueOffsets(row); item < end && lists.IsValid(row); item++ {
				tuple[0] = column.ValueAt(lists.ListValues(), int(item))
				add()
			}
		} else {
			for i, values := range columns {
				tuple[i] = column.ValueAt(values, row)
			}
			add()
		}
		slices.Sort(keys)
		for _, keyHash := range slices.Compact(keys) {
			sum += hashPair(keyHash, start+column.ValueAt(positions, row).Int())
		}
	}
	return sum
}

func (c *comparison) sumIndex(ctx context.Context, file inventory.File) (sum uint64, err error) {
	uncached := *c.env
	uncached.Cache = cache.New(0)
	data := &readAhead{File: fileio.Lazy(c.env.FS, file.Path, file.Size)}
	defer data.Close()
	reader, err := c.definition.Open(ctx, &uncached, file, data)
	if err != nil {
		return 0, err
	}
	hasher := keyHasher{codec: c.definition.Codec}
	all, _ := file.Keys.Select([]key.Interval{{Low: key.Before(), High: key.After()}})
	err = reader.Walk(ctx, all, false, func(tuple []types.Value, gather sst.Rows) (bool, error) {
		ids := posting.NewList(c.group.IDs, math.MaxInt64)
		if err := cmp.Or(query.Checkpoint(ctx), gather(ids)); err != nil {
			return false, err
		}
		keyHash := hasher.hash(tuple)
		for _, r := range c.group.Localize(ids.Set(), 0) {
			for _, live := range c.live.Clip(r.Start, r.End) {
				for row := live.Start; row < live.End; row++ {
					sum += hashPair(keyHash, row)
				}
			}
		}
		return true, nil
	})
	return sum, err
}

// readAhead spares a walk, which reads a file's small blocks in order, a request for each. It belongs to one goroutine.
type readAhead struct {
	fileio.File
	start  int64
	window []byte
}

func (f *readAhead) ReadAt(p []byte, offset int64) (n int, err error) {
	const windowSize = 4 << 20
	if offset < f.start || offset+int64(len(p)) > f.start+int64(len(f.window)) {
		f.start = offset
		if f.window, err = fileio.ReadRange(f.File, offset, max(int64(len(p)), min(windowSize, f.Size()-offset))); err != nil {
			return 0, err
		}
	}
	return copy(p, f.window[offset-f.start:]), nil
}
