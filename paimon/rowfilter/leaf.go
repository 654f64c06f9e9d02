package rowfilter

import (
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/types"
)

// testOf returns the test of a leaf. The common types are compared as they are stored, which is ten times faster.
func testOf(leaf *predicate.P, t arrow.DataType) test {
	if leaf.Op == predicate.IsNull || leaf.Op == predicate.NotNull {
		return func(marks []byte, _ arrow.Array) { fill(marks, mark(leaf.Op == predicate.NotNull)) }
	}
	var fast test
	switch t.ID() {
	case arrow.INT32, arrow.DATE32, arrow.TIME32:
		fast = numberTest[int32](leaf, t)
	case arrow.INT64, arrow.DECIMAL64, arrow.TIMESTAMP:
		fast = numberTest[int64](leaf, t)
	case arrow.FLOAT32:
		fast = floatTest[float32](leaf)
	case arrow.FLOAT64:
		fast = floatTest[float64](leaf)
	case arrow.STRING:
		fast = textTest(leaf)
	}
	if fast != nil {
		return fast
	}
	return func(marks []byte, values arrow.Array) {
		for row := range marks {
			marks[row] = mark(leaf.Accepts(column.ValueAt(values, row)))
		}
	}
}

func textTest(leaf *predicate.P) test {
	wanted, equal := leaf.Values[0].Bytes(), leaf.Op == predicate.In && len(leaf.Values) == 1
	return func(marks []byte, values arrow.Array) {
		texts := values.(*array.String)
		for row := range marks {
			if text := texts.Value(row); equal {
				marks[row] = mark(text == wanted)
			} else {
				marks[row] = mark(leaf.Accepts(types.BytesValue(text)))
			}
		}
	}
}

// floatTest asks the leaf only about values between its bounds. A NaN, which is outside of nothing, is among them.
func floatTest[T float32 | float64](leaf *predicate.P) test {
	low, high := math.Inf(-1), math.Inf(1)
	if op := leaf.Op; op == predicate.In || op == predicate.Greater || op == predicate.GreaterEq {
		low = leaf.Values[0].Float()
	}
	if op := leaf.Op; op == predicate.In || op == predicate.Less || op == predicate.LessEq {
		high = leaf.Values[len(leaf.Values)-1].Float()
	}
	return func(marks []byte, values arrow.Array) {
		clear(marks)
		for row, v := range column.Raw[T](values.Data()) {
			if x := float64(v); mark(x < low)|mark(x > high) == 0 {
				marks[row] = mark(leaf.Accepts(types.FloatValue(x)))
			}
		}
	}
}

// stored returns the number that stands for a literal in an array of type t, if there is exactly such a one.
func stored(v types.Value, t arrow.DataType) (n int64, ok bool) {
	switch t.ID() {
	case arrow.DECIMAL64:
		n = int64(v.Decimal().LowBits())
		return n, v.Decimal().HighBits() == n>>63
	case arrow.TIMESTAMP:
		n, err := column.Ticks(column.UnitOf(t), v)
		_, nanos := v.Timestamp()
		return n, err == nil && nanos%int64(column.UnitOf(t).Multiplier()) == 0
	}
	return v.Int(), true
}

// numberTest returns nil for a leaf that it cannot test.
func numberTest[T int32 | int64](leaf *predicate.P, t arrow.DataType) test {
	numbers := make([]int64, len(leaf.Values))
	for i, v := range leaf.Values {
		var ok bool
		if numbers[i], ok = stored(v, t); !ok {
			return nil
		}
	}
	switch n := numbers[0]; {
	case (leaf.Op == predicate.In || leaf.Op == predicate.NotIn) && len(numbers) == 1:
		return between[T](n, n, leaf.Op == predicate.In)
	case leaf.Op == predicate.In:
		return among[T](numbers)
	case leaf.Op == predicate.LessEq || leaf.Op == predicate.Greater:
		return between[T](math.MinInt64, n, leaf.Op == predicate.LessEq)
	case leaf.Op == predicate.GreaterEq || leaf.Op == predicate.Less:
		return between[T](n, math.MaxInt64, leaf.Op == predicate.GreaterEq)
	}
	return nil
}

// between passes the numbers from low to high, or else all others.
func between[T int32 | int64](low, high int64, inside bool) test {
	span, flip := uint64(high-low), mark(!inside)
	return func(marks []byte, values arrow.Array) {
		numbers := column.Raw[T](values.Data())
		marks = marks[:len(numbers)]
		for row, n := range numbers {
			marks[row] = mark(uint64(int64(n)-low) <= span) ^ flip
		}
	}
}

// among passes some ascending numbers. A bit for each one's hash spares nearly all other numbers the search.
func among[T int32 | int64](wanted []int64) test {
	const bitsPerNumber, golden = 64, 0x9e3779b97f4a7c15
	width := bits.Len(uint(bitsPerNumber * len(wanted)))
	hash := func(n int64) uint64 { return uint64(n) * golden >> (64 - width) }
	seen := make([]uint64, 1<<width/64)
	for _, n := range wanted {
		seen[hash(n)/64] |= 1 << (hash(n) % 64)
	}
	return func(marks []byte, values arrow.Array) {
		clear(marks)
		for row, n := range column.Raw[T](values.Data()) {
			if h := hash(int64(n)); seen[h/64]>>(h%64)&1 != 0 {
				_, found := slices.BinarySearch(wanted, int64(n))
				marks[row] = mark(found)
			}
		}
	}
}
