package expr

import (
	"math/big"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/types"
)

// FuzzNumbers compares a stored number with a literal exactly. The weakened condition must keep a row that passes.
func FuzzNumbers(f *testing.F) {
	f.Add(int64(1250), uint8(2), int64(0), uint64(125), uint8(1), 12.5)
	f.Add(int64(-3), uint8(0), int64(-1), uint64(1<<64-2999), uint8(3), -3.5)
	f.Add(int64(1<<53), uint8(0), int64(1), uint64(0), uint8(38), float64(1<<53-1))
	holds := map[string][3]bool{ // below, equal, above
		"<": {true, false, false}, "<=": {true, true, false}, "=": {false, true, false},
		"<>": {true, false, true}, ">=": {false, true, true}, ">": {false, false, true},
	}
	f.Fuzz(func(t *testing.T, stored int64, storedScale uint8, high int64, low uint64, scale uint8, float float64) {
		column, value := types.Of(types.BigInt), types.IntValue(stored)
		if storedScale %= 39; storedScale > 0 {
			column = &types.Type{Kind: types.Decimal, Precision: 38, Scale: int(storedScale)}
			value = types.DecimalValue(decimal128.FromI64(stored))
		}
		exact := new(big.Rat).SetFrac(big.NewInt(stored), powerOfTen(column.Scale))
		decimal := Decimal{decimal128.New(high, low), int(scale % 39)}
		unscaled := new(big.Int).Lsh(big.NewInt(high), 64)
		for constant, literal := range map[any]*big.Rat{
			decimal: new(big.Rat).SetFrac(unscaled.Add(unscaled, new(big.Int).SetUint64(low)), powerOfTen(decimal.Scale)),
			high:    big.NewRat(high, 1),
			float:   new(big.Rat).SetFloat64(float), // nil unless it is finite
		} {
			for op, outcomes := range holds {
				p := Weaken([]Expr{Call{op, []Expr{Column(0), Constant{constant}}}}, []types.Field{{Type: column}})
				if literal != nil && outcomes[exact.Cmp(literal)+1] && !p.Matches(func(int) (types.Value, bool) { return value, true }) {
					t.Errorf("%v %s %v is true, but %v drops it", exact, op, literal, p)
				}
			}
		}
	})
}
