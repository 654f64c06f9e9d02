package aggregate

import (
	"math"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

type optional[T any] struct {
	value T
	valid bool
}

func some[T any](v T) optional[T] { return optional[T]{v, true} }

// skipNulls makes an operation on values into one on values or NULLs.
func skipNulls[T any](combine func(a, b T) optional[T]) func(a, b optional[T]) optional[T] {
	return func(a, b optional[T]) optional[T] {
		switch {
		case !a.valid:
			return b
		case !b.valid:
			return a
		}
		return combine(a.value, b.value)
	}
}

// algebra is one numeric type's arithmetic.
type algebra[T any] struct {
	add, subtract, multiply, divide func(a, b T) optional[T]
	negate                          func(a T) optional[T]
}

func arithmetic(f *folding) arrow.Array {
	switch t := f.field.Type; {
	case t.Kind == types.TinyInt:
		return calculate(f, integers[int8](f))
	case t.Kind == types.SmallInt:
		return calculate(f, integers[int16](f))
	case t.Kind == types.Int:
		return calculate(f, integers[int32](f))
	case t.Kind == types.BigInt:
		return calculate(f, integers[int64](f))
	case t.Kind == types.Float:
		return calculate(f, floats[float32]())
	case t.Kind == types.Double:
		return calculate(f, floats[float64]())
	case t.Precision > types.MaxCompactDecimal:
		return calculate(f, wideDecimals(f))
	}
	// Java lets a compact sum outgrow its precision, which the host's type has no room for.
	out := calculate(f, compactDecimals(f))
	limit := int64(math.Pow10(f.field.Type.Precision))
	for i, v := range column.Raw[int64](out.Data()) {
		if (v >= limit || v <= -limit) && out.IsValid(i) {
			f.overflow()
		}
	}
	return out
}

func calculate[T any](f *folding, numbers algebra[T]) arrow.Array {
	values := f.values()
	raw, noNulls := column.Raw[T](values.Data()), values.NullN() == 0
	add, retract := numbers.add, numbers.subtract
	if f.name == "product" {
		add, retract = numbers.multiply, numbers.divide
	}
	results := fold(f, operations[optional[T]]{
		load: func(version int) optional[T] { return optional[T]{raw[version], noNulls || values.IsValid(version)} },
		add:  skipNulls(add),
		retract: func(sum, v optional[T]) optional[T] {
			switch {
			case sum.valid && v.valid:
				return retract(sum.value, v.value)
			case v.valid && f.name == "sum":
				return numbers.negate(v.value)
			}
			return sum
		},
	})
	return build(f, results)
}

// build returns results as an array of the column's type, whose builder must append T.
func build[T any](f *folding, results []optional[T]) arrow.Array {
	builder := array.NewBuilder(f.mem, f.field.Type.Arrow())
	defer builder.Release()
	builder.Reserve(len(results))
	typed, _ := builder.(interface{ Append(T) })
	for _, r := range results {
		if r.valid {
			typed.Append(r.value)
		} else {
			builder.AppendNull()
		}
	}
	return f.hold(builder.NewArray())
}

func (f *folding) overflow() { f.fail(fault.ErrInvalid, "overflows %v", f.field.Type) }

func (f *folding) divisionByZero() { f.fail(fault.ErrInvalid, "divides by a retracted zero") }

// integers wrap around, unless an option says otherwise.
func integers[T int8 | int16 | int32 | int64](f *folding) algebra[T] {
	strict := f.name == "sum" && f.options.SumOverflows || f.name == "product" && f.options.ProductOverflows
	checked := func(v T, exact bool) optional[T] {
		if strict && !exact {
			f.overflow()
		}
		return some(v)
	}
	least := func(a T) bool { return a < 0 && -a < 0 }
	return algebra[T]{
		add:      func(a, b T) optional[T] { return checked(a+b, (a+b > a) == (b > 0)) },
		subtract: func(a, b T) optional[T] { return checked(a-b, (a-b < a) == (b > 0)) },
		negate:   func(a T) optional[T] { return checked(-a, !least(a)) },
		multiply: func(a, b T) optional[T] { return checked(a*b, b == 0 || a*b/b == a && (b != -1 || !least(a))) },
		divide: func(a, b T) optional[T] {
			if b == 0 {
				f.divisionByZero()
				return some(a)
			}
			return checked(a/b, b != -1 || !least(a))
		},
	}
}

func floats[T float32 | float64]() algebra[T] {
	return algebra[T]{
		add:      func(a, b T) optional[T] { return some(a + b) },
		subtract: func(a, b T) optional[T] { return some(a - b) },
		negate:   func(a T) optional[T] { return some(-a) },
		multiply: func(a, b T) optional[T] { return some(a * b) },
		divide:   func(a, b T) optional[T] { return some(a / b) },
	}
}

// wideDecimals give NULL for a result beyond the precision, and round half away from zero.
func wideDecimals(f *folding) algebra[decimal128.Num] {
	type number = decimal128.Num
	t := f.field.Type
	one, limit := decimal128.GetScaleMultiplier(t.Scale).BigInt(), decimal128.GetScaleMultiplier(t.Precision).BigInt()
	add := func(a, b number) optional[number] {
		sum := a.Add(b)
		wrapped := a.Sign() == b.Sign() && sum.Sign() != a.Sign()
		return optional[number]{sum, !wrapped && sum.FitsInPrecision(int32(t.Precision))}
	}
	quotient := func(n, d *big.Int) optional[number] {
		q, rest := new(big.Int).QuoRem(n, d, new(big.Int))
		if rest.Lsh(rest, 1).CmpAbs(d) >= 0 {
			q.Add(q, big.NewInt(int64(n.Sign()*d.Sign())))
		}
		if q.CmpAbs(limit) >= 0 {
			return optional[number]{}
		}
		return some(decimal128.FromBigInt(q))
	}
	return algebra[number]{
		add:      add,
		subtract: func(a, b number) optional[number] { return add(a, b.Negate()) },
		negate:   func(a number) optional[number] { return some(a.Negate()) },
		multiply: func(a, b number) optional[number] { return quotient(new(big.Int).Mul(a.BigInt(), b.BigInt()), one) },
		divide: func(a, b number) optional[number] {
			if b.Sign() == 0 {
				f.divisionByZero()
				return some(a)
			}
			if _, finite := new(big.Rat).SetFrac(a.BigInt(), b.BigInt()).FloatPrec(); !finite {
				f.fail(fault.ErrInvalid, "retracts a value that leaves no finite decimal quotient")
			}
			return quotient(new(big.Int).Mul(a.BigInt(), one), b.BigInt())
		},
	}
}

func compactDecimals(f *folding) algebra[decimal.Decimal64] {
	type number = decimal.Decimal64
	wide := wideDecimals(f)
	through := func(op func(a, b decimal128.Num) optional[decimal128.Num]) func(a, b number) optional[number] {
		return func(a, b number) optional[number] {
			result := op(decimal128.FromI64(int64(a)), decimal128.FromI64(int64(b)))
			return optional[number]{number(result.value.LowBits()), result.valid}
		}
	}
	return algebra[number]{
		add:      func(a, b number) optional[number] { return optional[number]{a + b, (a+b > a) == (b > 0)} },
		subtract: func(a, b number) optional[number] { return optional[number]{a - b, (a-b < a) == (b > 0)} },
		negate:   func(a number) optional[number] { return some(-a) },
		multiply: through(wide.multiply),
		divide:   through(wide.divide),
	}
}
