package avro

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/avro/container"
	"duckdb-paimon-go/paimon/types"
)

// compiler pairs a file's schema with the wanted types. The schema bounds its recursion.
type compiler struct {
	path       string
	mem        memory.Allocator
	ignoreCase bool
	storedText bool
}

// compile returns a decoder of t for the column of that name. Without a schema it gives only NULLs.
func (c compiler) compile(name string, s *container.Schema, t *types.Type) (*decoder, error) {
	d := newDecoder(c.mem, t.Arrow())
	d.repairs = t.Kind.IsString() && !c.storedText
	if s != nil && s.Kind == container.Union {
		if d.union, s = s, nil; len(d.union.Branches) > 2 {
			return nil, c.mismatch(name, d.union, t)
		}
		for i, branch := range d.union.Branches {
			switch {
			case branch.Kind == container.Null:
			case s != nil:
				return nil, c.mismatch(name, d.union, t)
			default:
				s, d.present = branch, byte(2*i)
			}
		}
	}
	if s == nil || s.Kind == container.Null {
		return d, nil
	}
	var err error
	switch {
	case t.Kind == types.Row && s.Kind == container.Record:
		err = c.record(d, name, s, t.Fields)
	case t.Kind == types.Variant && s.Kind == container.Record && len(s.Fields) == 2:
		bytes := types.Of(types.Varbinary)
		err = c.record(d, name, s, []types.Field{{Name: "metadata", Type: bytes}, {Name: "value", Type: bytes}})
	case (t.Kind == types.Array || t.Kind == types.Vector) && s.Kind == container.Array:
		d.op = opList
		d.children[0], err = c.compile(name, s.Items, t.Elem)
	case t.Kind == types.Map || t.Kind == types.Multiset:
		err = c.entries(d, name, s, t)
	default:
		if d.op = scalarOp(d, s, t); d.op == opNull {
			err = c.mismatch(name, s, t)
		} else if d.op == opNarrow || d.op == opDecimal {
			d.tooLarge = fault.Unsupported("column %q is stored as Avro's %s, and a value does not fit its type %v", name, describe(s), t)
		}
	}
	return d, err
}

func (c compiler) mismatch(name string, s *container.Schema, t *types.Type) error {
	return fault.Unsupported("%s: column %q is stored as Avro's %s, which cannot be read as %v",
		c.path, name, describe(s), t)
}

func describe(s *container.Schema) string {
	return strings.TrimSpace(s.Kind.String() + " " + s.Logical)
}

func (c compiler) record(d *decoder, name string, s *container.Schema, fields []types.Field) error {
	d.op, d.steps = opRecord, make([]step, len(s.Fields))
	for i, stored := range s.Fields {
		d.steps[i].schema = stored.Schema
	}
	find := c.finder(s)
	for i, field := range fields {
		path := strings.TrimPrefix(name+"."+field.Name, ".")
		at, err := find(field.Name)
		if err != nil {
			return fault.Unsupported("%s: column %q is ambiguous: %w", c.path, path, err)
		} else if at < 0 {
			d.absent = append(d.absent, d.children[i])
			continue
		}
		step := &d.steps[at]
		child, err := c.compile(path, step.schema, field.Type)
		if err != nil {
			return err
		}
		if d.children[i] = child; step.into == nil {
			step.into = child
		} else {
			step.also = append(step.also, child)
		}
	}
	return nil
}

// finder returns what gives the position of a name in a record, or -1.
func (c compiler) finder(s *container.Schema) func(name string) (int, error) {
	if c.ignoreCase {
		names := make([]string, len(s.Fields))
		for i, stored := range s.Fields {
			names[i] = stored.Name
		}
		return format.FoldNames(names).Find
	}
	numbers := make(map[string]int, len(s.Fields)) // from 1
	for i, stored := range s.Fields {
		numbers[stored.Name] = i + 1
	}
	return func(name string) (int, error) { return numbers[name] - 1, nil }
}

// entries reads a map as a list of records. Avro's own maps, whose keys are strings, are encoded just like one.
func (c compiler) entries(d *decoder, name string, s *container.Schema, t *types.Type) error {
	var key, value *container.Schema
	switch {
	case s.Kind == container.Map:
		key, value = &container.Schema{Kind: container.String}, s.Items
	case s.Kind == container.Array && s.Items.Kind == container.Record && len(s.Items.Fields) == 2:
		key, value = s.Items.Fields[0].Schema, s.Items.Fields[1].Schema
	default:
		return c.mismatch(name, s, t)
	}
	d.op = opMap
	entry := &container.Schema{Kind: container.Record, Fields: []container.Field{{Name: "key", Schema: key}, {Name: "value", Schema: value}}}
	return c.record(d.children[0], name, entry, []types.Field{{Name: "key", Type: t.Key}, {Name: "value", Type: t.Elem}})
}

// scalarOp returns opNull if s cannot hold t.
func scalarOp(d *decoder, s *container.Schema, t *types.Type) op {
	integer := s.Kind == container.Int || s.Kind == container.Long
	bytes := s.Kind == container.Bytes || s.Kind == container.String || s.Kind == container.Fixed
	isTimestamp := strings.Contains(s.Logical, "timestamp-")
	if d.fixed = -1; s.Kind == container.Fixed {
		d.fixed = s.Size
	}
	switch k := t.Kind; {
	case k == types.Boolean && s.Kind == container.Boolean:
		return opBool
	case k.IsTimestamp() && s.Kind == container.Long && (isTimestamp || s.Logical == ""):
		return timestampOp(d, s, t)
	case k == types.Time && integer && s.Logical == "time-micros":
		d.factor = 1000
		return opCoarser
	case isTimestamp || s.Logical == "time-micros":
	case k == types.BigInt && integer && s.Logical == "":
		return opInt64
	case k == types.Double && s.Kind == container.Int && s.Logical == "":
		return opIntAsDouble
	case (k == types.Int || k == types.Date || k == types.Time) && s.Kind == container.Int:
		return opInt32
	case k == types.Int && integer:
		return opNarrow
	case (k == types.TinyInt || k == types.SmallInt) && integer:
		return opSmallInt
	case k.IsFloat() && s.Kind == container.Float:
		return opFloat
	case k.IsFloat() && s.Kind == container.Double:
		return opDouble
	case k == types.Decimal && bytes && s.Logical == "decimal":
		d.limit, d.scale, d.decimal = decimal128.GetScaleMultiplier(t.Precision), s.Scale, t
		return opDecimal
	case (k.IsString() || k.IsBinary() || k == types.Blob) && bytes && s.Logical != "decimal":
		return opBytes
	}
	return opNull
}

// timestampOp takes only the unit from the file: Paimon swaps the meaning of Avro's "local-", and shifts neither kind.
func timestampOp(d *decoder, s *container.Schema, t *types.Type) op {
	stored := arrow.Microsecond
	switch {
	case strings.HasSuffix(s.Logical, "-nanos"):
		stored = arrow.Nanosecond
	case strings.HasSuffix(s.Logical, "-millis"), s.Logical == "" && t.Precision <= 3:
		stored = arrow.Millisecond
	}
	from, to := int64(stored.Multiplier()), int64(column.UnitOf(d.arrowType).Multiplier())
	switch {
	case from > to, from == to && stored == arrow.Nanosecond:
		d.factor, d.most, d.clamps = from/to, column.MostTicks/(from/to), t.Clamped
		return opFiner
	case from < to:
		d.factor = to / from
		return opCoarser
	}
	return opInt64
}
