// Package aggregate holds Paimon's aggregate functions. Each folds the versions of many keys, one column at a time.
//
// Results are those of Java Paimon 2.1, except that what Java emits in hash-table order comes in order of arrival.
// A Function is immutable, and goroutines may share it.
package aggregate

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/merge/aggregate/sketch"
	"duckdb-paimon-go/paimon/types"
)

// Step says what one version does to its key's result, which starts as NULL.
type Step uint8

// The steps.
const (
	Skip Step = iota
	Add
	// AddOlder adds a value that precedes the result so far in its sequence group.
	AddOlder
	Retract
	// Load, alone or joined to another step, first replaces the result by the version's value.
	Load Step = 4
)

// Input is the versions of some keys.
type Input struct {
	// Sources may be nil where no version names them. A dictionary among them must have no NULL entry.
	Sources  []arrow.Array
	Versions []column.Ref // key by key, oldest first
	Steps    []Step       // one for each version
	Ends     []int32      // where each key's versions end
}

// Default is the function of a column that names none.
const Default = "last_non_null_value"

// Function is the aggregate function of one column.
type Function struct {
	// Whole says that the function needs every member of the ROWs in its column.
	Whole bool
	// Unordered says that the results are arrays whose order means nothing.
	Unordered bool

	name    string
	field   types.Field
	options config.Column
	run     func(*folding) arrow.Array
}

// New returns the function of this name for field, with the parameters that options give it.
func New(name string, field types.Field, options *config.Config) (*Function, error) {
	f := &Function{name: name, field: field, options: options.Column(field.Name)}
	var err error
	switch name {
	case "primary-key", "last_value", Default, "first_value", "first_non_null_value", "first_not_null_value":
		f.run = positional
	case "min", "max":
		f.run, err = extreme, f.needs(field.Type.Kind.IsScalar(), "a scalar")
	case "bool_and", "bool_or":
		f.run, err = extreme, f.needs(field.Type.Kind == types.Boolean, "BOOLEAN")
	case "sum", "product":
		kind := field.Type.Kind
		f.run, err = arithmetic, f.needs(kind.IsInteger() || kind.IsFloat() || kind == types.Decimal, "a number")
	case "listagg":
		f.run, err = listagg, f.needs(field.Type.Kind.IsString(), "STRING")
	case "rbm32":
		f.run, err = rbm32, f.needs(field.Type.Kind.IsBinary(), "BYTES")
	case "rbm64":
		f.run, err = rbm64, f.needs(field.Type.Kind.IsBinary(), "BYTES")
	case "hll_sketch":
		f.run, err = sketches(sketch.UniteHLL), f.needs(field.Type.Kind.IsBinary(), "BYTES")
	case "theta_sketch":
		f.run, err = sketches(sketch.UniteTheta), f.needs(field.Type.Kind.IsBinary(), "BYTES")
	case "collect":
		err = f.prepareCollect()
	case "merge_map", "merge_map_with_keytime":
		err = f.prepareMap()
	case "nested_update", "nested_partial_update":
		err = f.prepareNested()
	default:
		err = errors.New("it is not one of Paimon's own")
	}
	if err != nil {
		return nil, fault.Unsupported("%v is not supported: %w", f, err)
	}
	return f, nil
}

func (f *Function) String() string {
	return fmt.Sprintf("aggregate function %q of column %q", f.name, f.field.Name)
}

func (f *Function) option(parameter string) string { return "fields." + f.field.Name + "." + parameter }

func (f *Function) needs(ok bool, what string) error {
	if ok {
		return nil
	}
	return fmt.Errorf("it takes %s, not %v", what, f.field.Type)
}

// Fold returns each key's result.
func (f *Function) Fold(mem memory.Allocator, in Input) (arrow.Array, error) {
	state := &folding{Function: f, Input: in, mem: mem}
	defer func() { column.Batch{Columns: state.held}.Release() }()
	out := f.run(state)
	if state.err != nil {
		return nil, state.err
	}
	out.Retain()
	return out, nil
}

// folding is one call of Fold. It keeps the first error, and every array made on the way.
type folding struct {
	*Function
	Input
	mem  memory.Allocator
	held []arrow.Array
	err  error
}

func (f *folding) hold(values arrow.Array) arrow.Array {
	f.held = append(f.held, values)
	return values
}

func (f *folding) fail(kind error, format string, args ...any) {
	if f.err == nil {
		f.err = fault.Mark(kind, fmt.Errorf("%v %s", f.Function, fmt.Sprintf(format, args...)))
	}
}

// values returns the versions' values as one flat array.
func (f *folding) values() arrow.Array {
	return f.hold(column.Gather(f.mem, f.field.Type.Arrow(), f.Sources, f.Versions))
}

// operations define a function over values held as T, whose zero is NULL.
type operations[T any] struct {
	load    func(version int) T
	add     func(sum, v T) T
	retract func(sum, v T) T // nil if the function cannot
	start   func()           // called before each key, unless nil
	// keepOperands makes AddOlder the same as Add.
	keepOperands bool
}

func fold[T any](f *folding, ops operations[T]) []T {
	results := make([]T, len(f.Ends))
	version := 0
	for key, end := range f.Ends {
		if ops.start != nil {
			ops.start()
		}
		var sum T
		for ; version < int(end) && f.err == nil; version++ {
			step := f.Steps[version]
			if step == Skip {
				continue
			}
			v := ops.load(version)
			if step&Load != 0 {
				sum = v
			}
			switch step &^= Load; {
			case step == Add, step == AddOlder && ops.keepOperands:
				sum = ops.add(sum, v)
			case step == AddOlder:
				sum = ops.add(v, sum)
			case step == Skip, f.options.IgnoreRetract:
			case ops.retract != nil:
				sum = ops.retract(sum, v)
			default:
				f.fail(fault.ErrInvalid, "cannot take the retraction that the table holds; to skip retractions, "+
					"set the table option '%s' to 'true'", f.option("ignore-retract"))
			}
		}
		results[key] = sum
	}
	return results
}
