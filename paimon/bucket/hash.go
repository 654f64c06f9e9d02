package bucket

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/types"
)

// hashFunction returns what turns a key into a number whose floor modulus is its bucket, or nil if that is not known.
func hashFunction(name string, key []types.Field) func([]types.Value, []types.Field) int64 {
	switch {
	case len(key) == 0:
	case name == "default":
		return defaultHash
	case name == "mod" && len(key) == 1 && key[0].Type.Kind.IsInteger():
		return func(values []types.Value, _ []types.Field) int64 { return values[0].Int() }
	case name == "hive" && !slices.ContainsFunc(key, func(f types.Field) bool { return f.Type.Kind.IsTimestamp() }):
		return hiveHash
	}
	return nil
}

func defaultHash(values []types.Value, key []types.Field) int64 {
	hash := int64(int32(binaryrow.Hash([]byte(binaryrow.Encode(values, key)[binaryrow.CountSize:]))))
	return max(hash, -hash)
}

func hiveHash(values []types.Value, key []types.Field) int64 {
	var hash int32
	for i, v := range values {
		hash = 31*hash + hiveFieldHash(v, key[i].Type)
	}
	return int64(hash & math.MaxInt32)
}

func hiveFieldHash(v types.Value, t *types.Type) (hash int32) {
	switch {
	case t.Kind == types.BigInt:
		return int32(v.Int() ^ v.Int()>>32)
	case t.Kind == types.Decimal:
		return decimalHash(v.Decimal().BigInt(), t.Scale)
	case t.Kind.IsString() || t.Kind.IsBinary():
		for _, b := range []byte(v.Bytes()) {
			hash = 31*hash + int32(int8(b))
		}
		return hash
	}
	return int32(v.Int())
}

// decimalHash is Java's BigDecimal.hashCode of the number without the zeros that end its fraction.
func decimalHash(unscaled *big.Int, scale int) (hash int32) {
	for ten := big.NewInt(10); scale > 0 && new(big.Int).Rem(unscaled, ten).Sign() == 0; scale-- {
		unscaled.Quo(unscaled, ten)
	}
	for word := range slices.Chunk(unscaled.FillBytes(make([]byte, 16)), 4) {
		hash = 31*hash + int32(binary.BigEndian.Uint32(word))
	}
	return 31*hash*int32(unscaled.Sign()) + int32(scale)
}
