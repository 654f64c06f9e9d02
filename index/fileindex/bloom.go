package fileindex

import (
	"context"
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

const bloomHeadSize = 4

// askBloom gives all rows or none (BloomFilterFileIndex).
//
//	i32 number of hash functions | bits, the lowest of each byte first
func askBloom(ctx context.Context, ix index, leaf *predicate.P) (rowset.Set, error) {
	const mostFunctions = 127
	if leaf.Op != predicate.In || ix.keys.Kind == types.Boolean || ix.keys.Kind == types.Decimal {
		return nil, errCannotTell
	}
	var functions int64
	err := ix.parse(ctx, extent{0, bloomHeadSize}, func(c *cursor) {
		functions = c.size()
		c.require(functions >= 1 && functions <= mostFunctions && ix.size > bloomHeadSize, "an impossible bloom filter")
	})
	if err != nil {
		return nil, err
	}
	for _, v := range leaf.Values {
		for _, hash := range bloomHashes(v, ix.keys) {
			if present, err := mayHold(ctx, ix, functions, hash); present || err != nil {
				return rowset.Span(0, ix.rows), err
			}
		}
	}
	return nil, nil
}

// mayHold tests a key. The filter has no checksum, so one byte alone, which damage may have cleared, is believed only
// where the filter is so full that many absent keys have no second.
func mayHold(ctx context.Context, ix index, functions, hash int64) (bool, error) {
	const around, mostDoubted = 256, 0.02
	witness := int64(-1)
	for i := int32(1); int64(i) <= functions; i++ {
		combined := int32(hash) + i*int32(hash>>32)
		bit := int64(combined^combined>>31) % (8 * (ix.size - bloomHeadSize))
		at := bloomHeadSize + bit/8
		switch data, err := ix.read(ctx, extent{at, 1}); {
		case err != nil:
			return false, err
		case data[0]>>(bit%8)&1 != 0 || at == witness:
		case witness >= 0:
			return false, nil
		default:
			witness = at
		}
	}
	if witness < 0 {
		return true, nil
	}
	start := max(witness-around, bloomHeadSize)
	sample, err := ix.read(ctx, extent{start, min(witness+around, ix.size) - start})
	ones := 0
	for _, b := range sample {
		ones += bits.OnesCount8(b)
	}
	full := float64(ones) / float64(8*len(sample))
	return float64(functions)*(1-full)*math.Pow(full, float64(functions-1)) <= mostDoubted, err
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
