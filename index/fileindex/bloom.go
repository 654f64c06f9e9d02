package fileindex

import (
	"context"
	"math"

	"github.com/cespare/xxhash/v2"

	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// askBloom gives all rows or none (BloomFilterFileIndex).
//
//	i32 number of hash functions | bits, the lowest of each byte first
func askBloom(ctx context.Context, ix index, leaf *predicate.P) (rowset.Set, error) {
	const headSize, mostFunctions = 4, 127
	if leaf.Op != predicate.In || ix.keys.Kind == types.Boolean || ix.keys.Kind == types.Decimal {
		return nil, errCannotTell
	}
	functions, bits := int64(0), 8*(ix.size-headSize)
	err := ix.parse(ctx, extent{0, headSize}, func(c *cursor) {
		functions = c.size()
		c.require(functions >= 1 && functions <= mostFunctions && bits > 0, "an impossible bloom filter")
	})
	if err != nil {
		return nil, err
	}
	for _, v := range leaf.Values {
		for _, hash := range bloomHashes(v, ix.keys) {
			present := true
			for i := int32(1); present && int64(i) <= functions; i++ {
				combined := int32(hash) + i*int32(hash>>32)
				bit := int64(combined^combined>>31) % bits
				data, err := ix.read(ctx, extent{headSize + bit/8, 1})
				if err != nil {
					return nil, err
				}
				present = data[0]>>(bit%8)&1 != 0
			}
			if present {
				return rowset.Span(0, ix.rows), nil
			}
		}
	}
	return nil, nil
}

// bloomHashes returns the hash of each stored value that equals v (FastHash). Where v does not fit the column it
// returns any, since no stored value does.
func bloomHashes(v types.Value, t keyType) []int64 {
	const floatNaN = 0x7fc00000
	millis, nanos := v.Timestamp()
	switch k := t.Kind; {
	case k.IsString() || k.IsBinary():
		return []int64{int64(xxhash.Sum64String(v.Bytes()))}
	case k == types.Float && v.Float() == 0:
		return []int64{wang(0), wang(math.MinInt32)}
	case k == types.Float && v.IsNaN():
		return []int64{wang(floatNaN)}
	case k == types.Float:
		return []int64{wang(int64(int32(math.Float32bits(float32(v.Float())))))}
	case k == types.Double && v.Float() == 0:
		return []int64{wang(0), wang(math.MinInt64)}
	case k == types.Double:
		return []int64{wang(int64(math.Float64bits(v.Float())))}
	case k.IsTimestamp() && t.inMillis():
		return []int64{wang(millis)}
	case k.IsTimestamp():
		return []int64{wang(millis*1000 + nanos/1000)}
	}
	return []int64{wang(v.Int())}
}

// wang is Thomas Wang's 64-bit hash, with signed shifts.
func wang(key int64) int64 {
	key = ^key + key<<21
	key = (key ^ key>>24) * 265
	key = (key ^ key>>14) * 21
	key ^= key >> 28
	return key + key<<31
}
