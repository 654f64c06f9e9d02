// Package cast converts columns whose type was altered, with the results of Java Paimon's CastExecutors.
//
// Integers wrap, floats saturate, decimals round half away from zero and become NULL where they overflow, and text that
// does not parse is an error. So is a timestamp that DuckDB cannot hold.
package cast

import (
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

// Func casts a flat array. Goroutines may share it. The nil Func leaves an array as it is.
type Func func(mem memory.Allocator, values arrow.Array) (arrow.Array, error)

// Apply casts any column. The caller releases the result.
func (f Func) Apply(mem memory.Allocator, values arrow.Array) (arrow.Array, error) {
	if f == nil {
		values.Retain()
		return values, nil
	}
	// A dictionary may have entries that no row uses, and those must not fail the cast.
	flat := column.Flatten(mem, values)
	defer flat.Release()
	return f(mem, flat)
}

// New returns the cast between two types, not both of them nested. zone stands for the default zone of Java's process.
func New(from, to *types.Type, zone *time.Location) (Func, error) {
	if from.Same(to) || (Keeps(from, to) || gainsDigits(from, to)) && arrow.TypeEqual(from.Arrow(), to.Arrow()) {
		return nil, nil
	}
	var f Func
	switch {
	case to.Kind.IsString():
		f = toText(from, to, zone)
	case to.Kind.IsBinary():
		f = toBytes(from, to)
	case from.Kind.IsString():
		f = fromText(to, zone)
	case isTemporal(from.Kind) || isTemporal(to.Kind):
		f = temporal(from, to, zone)
	default:
		f = numeric(from, to)
	}
	if f == nil {
		return nil, fault.Unsupported("its type has changed from %v to %v, and Paimon has no cast between them", from, to)
	}
	return f, nil
}

func gainsDigits(from, to *types.Type) bool {
	return from.Kind == types.Timestamp && to.Kind == types.Timestamp && from.Precision <= to.Precision
}

// Input returns the type as which a column that was written as from is best read for a cast to another. Nanoseconds
// reach only from 1677 to 2262, so a timestamp is read in them only where the result shows them.
func Input(from, to *types.Type) *types.Type {
	const micros = 6
	input := *from
	switch {
	case from.Same(to):
		return from
	case from.Kind.IsTimestamp() && from.Precision > micros:
		if to.Kind.IsString() || to.Nanos || to.IsNanos() {
			input.Nanos, input.Clamped = from.Kind == types.TimestampLTZ, from.Kind == types.Timestamp && to.Clamped
		} else {
			input.Precision = micros
		}
	case to.Kind.IsString():
		if from.Key != nil {
			input.Key = Input(from.Key, to)
		}
		if from.Elem != nil {
			input.Elem = Input(from.Elem, to)
		}
		input.Fields = slices.Clone(from.Fields)
		for i, member := range from.Fields {
			input.Fields[i].Type = Input(member.Type, to)
		}
	}
	return &input
}

// Keeps reports whether the cast leaves every types.Value as it is. Writers do not enforce the length of a VARCHAR,
// so a longer one may still cut.
func Keeps(from, to *types.Type) bool {
	switch {
	case to.Kind.IsInteger():
		return from.Kind.IsInteger() && from.Kind <= to.Kind
	case to.Kind == types.Decimal:
		return from.Kind == types.Decimal && from.Scale == to.Scale && from.Precision <= to.Precision
	case to.Kind == types.Varchar && to.Length == types.Unbounded:
		return from.Kind.IsString()
	case to.Kind == types.Varbinary && to.Length == types.Unbounded:
		return from.Kind.IsBinary()
	}
	return from.Same(to)
}

// each is the cast of a fixed-width type by a function that cannot fail. It also sees what stands in place of NULLs.
func each[In, Out any](to *types.Type, convert func(In) Out) Func {
	return all(to, func(out []Out, in []In) {
		for i, v := range in {
			out[i] = convert(v)
		}
	})
}

// all is each for casts so cheap that a call per value would matter.
func all[In, Out any](to *types.Type, convert func(out []Out, in []In)) Func {
	t := to.Arrow()
	return func(mem memory.Allocator, values arrow.Array) (arrow.Array, error) {
		return column.Fill(mem, t, values.Len(), values, func(out []Out) { convert(out, column.Raw[In](values.Data())) }), nil
	}
}

// chain is one cast after another, or nil if either is.
func chain(first, second Func) Func {
	if first == nil || second == nil {
		return nil
	}
	return func(mem memory.Allocator, values arrow.Array) (arrow.Array, error) {
		between, err := first(mem, values)
		if err != nil {
			return nil, err
		}
		defer between.Release()
		return second(mem, between)
	}
}
