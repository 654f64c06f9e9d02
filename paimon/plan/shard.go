package plan

import (
	"math"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/rowset"
)

func checkShard(o Options) error {
	switch {
	case o.Shards < 0 || o.Shards == 0 && o.Shard != 0:
		return fault.Invalid("shards must be at least 1, not %d", o.Shards)
	case o.Shards > 0 && (o.Shard < 0 || o.Shard >= o.Shards):
		return fault.Invalid("shard must be from 0 to %d, not %d", o.Shards-1, o.Shard)
	}
	return nil
}

// shard lays all splits end to end by their bytes, and has an equal stretch of that line. It must be shown every split,
// in order. The nil *shard has everything.
type shard struct {
	number   float64
	count    float64
	length   float64 // of one stretch
	position float64 // of the next split
}

func newShard(sources []source, o Options) *shard {
	if o.Shards <= 1 {
		return nil
	}
	s := &shard{number: float64(o.Shard), count: float64(o.Shards)}
	for _, source := range sources {
		for _, b := range source.buckets {
			s.skip(b)
		}
	}
	s.length, s.position = s.position/s.count, 0
	return s
}

func weight(s *Split) (bytes float64) {
	for _, f := range s.Files {
		bytes += float64(max(f.Size, 1))
	}
	return bytes
}

func (s *shard) skip(b *Bucket) {
	for i := 0; s != nil && i < len(b.splits); i++ {
		s.position += weight(&b.splits[i])
	}
}

// take narrows the next split to the shard's rows, and reports whether it has any. A split goes whole to the shard of
// its middle, unless it is large enough to upset the balance and its rows can be told apart by position.
// Shards may be read on different processors, so conversions keep arm64 from fusing a product with a sum.
func (s *shard) take(split *Split) bool {
	const largeShare = 0.1
	if s == nil {
		return true
	}
	start, bytes := s.position, weight(split)
	s.position += bytes
	if split.Kind == Merge || bytes < largeShare*s.length {
		return min(math.Floor((start+float64(bytes/2))/s.length), s.count-1) == s.number
	}
	rows := split.Files[0].Rows
	firstRowOf := func(shard float64) int64 {
		if share := (float64(shard*s.length) - start) / bytes; share < 1 && shard < s.count {
			return int64(max(share, 0) * float64(rows))
		}
		return rows
	}
	split.Rows = rowset.Span(firstRowOf(s.number), firstRowOf(s.number+1))
	return len(split.Rows) > 0
}
