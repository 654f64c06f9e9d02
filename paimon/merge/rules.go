package merge

import (
	"cmp"
	"slices"

	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/merge/aggregate"
	"duckdb-paimon-go/paimon/merge/sortkey"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/schema/mapping"
	"duckdb-paimon-go/paimon/types"
)

// rules are the table's options, as far as they bear on the fields that are read.
type rules struct {
	engine engine
	// inputs are read from every file. The lists of columns below are positions among them.
	inputs  []types.Field
	outputs []output

	keys       []int // none if no two rows can have the same key
	integerKey bool  // there is one, and its values serve as they are

	// What orders a key's versions: the sequence fields, then the sequence number if it is read, then the files' age.
	sequence   []int
	descending bool
	numbered   bool

	lookup         bool // of the versions above level 0 only the lowest counts, since it includes the others
	ignoreDelete   bool
	removeOnDelete bool
	hasGroups      bool    // the table has sequence groups, whether or not they are read
	groups         []group // those that are
	wantsKinds     bool
	compared       []comparedColumn // by a diff
}

// group is a sequence group of partial-update.
type group struct {
	order      []int
	removesRow bool
}

// output says how one column of the result is made.
type output struct {
	from     origin
	input    int
	group    int
	function *aggregate.Function
	narrow   cast.Func // if more members of a ROW are read than returned
}

type origin uint8

const (
	fromNewest origin = iota
	fromKind
	fromFunction
	fromGroupOrder
	fromGroupValues
	fromGroupFunction
)

// rulesOf reads the options. Unless keyed, every row is known to be the only version of its key.
func rulesOf(s *schema.Schema, fields []types.Field, keyed bool) (*rules, error) {
	options := s.Config
	r := &rules{outputs: make([]output, len(fields))}
	var err error
	switch name := options.MergeEngine; name {
	case "deduplicate":
		r.engine = deduplicate
	case "first-row":
		r.engine = firstRow
	case "partial-update":
		r.engine, r.removeOnDelete = partialUpdate, options.PartialUpdateRemoves
	case "aggregation":
		r.engine, r.removeOnDelete = aggregation, options.AggregationRemoves
	default:
		return nil, fault.Unsupported("merge-engine=%s is not supported; deduplicate, first-row, partial-update and aggregation are", name)
	}
	switch {
	case !keyed:
		r.engine = deduplicate
	case r.engine == partialUpdate:
		err = r.planPartialUpdate(s, fields)
	case r.engine == aggregation:
		err = r.planAggregation(s, fields)
	}
	if err == nil && keyed {
		err = r.planOrder(s)
	}
	if err != nil {
		return nil, err
	}
	for i, field := range fields {
		if f := r.outputs[i].function; f != nil && f.Whole {
			field = wholeField(s, field)
		}
		if err := r.bind(i, fields[i], field); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// bind makes output i, which is wanted as one field, come from the column that is read as another.
func (r *rules) bind(i int, wanted, read types.Field) (err error) {
	out := &r.outputs[i]
	if wanted.ID == types.ValueKind.ID {
		out.from, r.wantsKinds = fromKind, true
		return nil
	}
	out.input = r.input(read)
	out.narrow, err = mapping.Narrow(read.Type, wanted.Type)
	return err
}

// input has a field read, and returns its position.
func (r *rules) input(field types.Field) int {
	i := slices.IndexFunc(r.inputs, func(f types.Field) bool { return f.ID == field.ID && f.Type.Same(field.Type) })
	if i < 0 {
		i, r.inputs = len(r.inputs), append(r.inputs, field)
	}
	return i
}

// wholeField returns a field as the schema has it, with all members of its ROWs.
func wholeField(s *schema.Schema, field types.Field) types.Field {
	if i := types.IndexOf(s.Fields, field.ID); i >= 0 {
		return s.Fields[i]
	}
	return field
}

// exactInstants are made once, since readers know a type by its address.
var exactInstants = [...]types.Type{
	{Kind: types.TimestampLTZ, Precision: 7, Nanos: true},
	{Kind: types.TimestampLTZ, Precision: 8, Nanos: true},
	{Kind: types.TimestampLTZ, Precision: 9, Nanos: true},
}

// sortBy has the named columns read, for comparing rows.
func (r *rules) sortBy(s *schema.Schema, role string, names []string) ([]int, error) {
	var positions []int
	for _, name := range names {
		i := types.IndexOfName(s.Fields, name)
		if i < 0 {
			return nil, fault.Unsupported("versions cannot be merged: the %s column %q is not in schema %d", role, name, s.ID)
		}
		field := s.Fields[i]
		t := field.Type
		if t.Kind == types.TimestampLTZ && t.Precision > 6 {
			field.Type = &exactInstants[t.Precision-7]
		} else if !sortkey.Exact(t) {
			return nil, fault.Unsupported("merging by the %s column %q is not supported: it is %v, of which only microseconds are read; "+
				"compact the table fully", role, name, t)
		}
		positions = append(positions, r.input(field))
	}
	return positions, nil
}

func (r *rules) planKeys(s *schema.Schema) (err error) {
	names := make([]string, len(s.SortKeys))
	for i, key := range s.SortKeys {
		names[i] = key.Name
	}
	if len(names) == 0 {
		return fault.Unsupported("versions cannot be merged: the primary key has no column but those of the partition")
	}
	if r.keys, err = r.sortBy(s, "primary-key", names); err != nil {
		return err
	}
	t := s.SortKeys[0].Type
	integral := t.Kind.IsInteger() || t.Kind.IsTimestamp() || t.Kind == types.Date || t.Kind == types.Time ||
		t.Kind == types.Decimal && t.Precision <= types.MaxCompactDecimal
	r.integerKey = len(names) == 1 && integral && t.NotNull && !s.Config.NullableKeys
	return nil
}

func (r *rules) planOrder(s *schema.Schema) (err error) {
	options := s.Config
	r.ignoreDelete = options.IgnoreDelete
	r.lookup = r.engine != firstRow && (options.ChangelogProducer == "lookup" ||
		options.ForceLookup || options.DeletionVectors)
	order := options.SequenceOrder
	if r.descending = order == "descending"; !r.descending && order != "ascending" {
		return fault.Unsupported("sequence.field.sort-order=%s is not supported; ascending and descending are", order)
	}
	if err := r.planKeys(s); err != nil {
		return err
	}
	r.sequence, err = r.sortBy(s, "sequence.field", options.SequenceFields)
	return err
}

// isCombined reports whether a field's value may come from another version than the newest.
func isCombined(s *schema.Schema, field types.Field) bool {
	return !field.IsSystem() && types.IndexOf(s.PrimaryKeys, field.ID) < 0
}

// functionName returns the aggregate function that the options give a column, or "".
func functionName(s *schema.Schema, field types.Field) string {
	return *cmp.Or(s.Config.Column(field.Name).AggregateFunction, &s.Config.DefaultAggregateFunction)
}

// newFunction returns a function over the field as it is wanted, or over the whole field if it needs that.
func newFunction(s *schema.Schema, name string, field types.Field) (*aggregate.Function, error) {
	f, err := aggregate.New(name, wholeField(s, field), s.Config)
	if err != nil || f.Whole {
		return f, err
	}
	return aggregate.New(name, field, s.Config)
}

func (r *rules) planAggregation(s *schema.Schema, fields []types.Field) error {
	sequence := s.Config.SequenceFields
	for i, field := range fields {
		if !isCombined(s, field) {
			continue
		}
		field.Name = wholeField(s, field).Name
		name := functionName(s, field)
		if slices.Contains(sequence, field.Name) {
			name = "last_value"
		} else if name == "" {
			name = aggregate.Default
		}
		f, err := newFunction(s, name, field)
		if err != nil {
			return err
		}
		r.outputs[i] = output{from: fromFunction, function: f}
	}
	return nil
}

func isIn(g config.SequenceGroup, name string) bool {
	return slices.Contains(g.Order, name) || slices.Contains(g.Values, name)
}

func (r *rules) planPartialUpdate(s *schema.Schema, fields []types.Field) error {
	all, removing := s.Config.SequenceGroups(), s.Config.RemovingSequenceGroups
	r.hasGroups = len(all) > 0
	var used []config.SequenceGroup
	for _, g := range all {
		// A group that can delete the row counts even if none of its columns is wanted.
		removesRow := slices.ContainsFunc(g.Order, func(name string) bool { return slices.Contains(removing, name) })
		if !removesRow && !slices.ContainsFunc(fields, func(f types.Field) bool { return isCombined(s, f) && isIn(g, wholeField(s, f).Name) }) {
			continue
		}
		// Java's result would depend on the order of a hash table.
		for _, name := range slices.Concat(g.Order, g.Values) {
			if slices.ContainsFunc(all, func(other config.SequenceGroup) bool { return isIn(other, name) && !slices.Equal(other.Order, g.Order) }) {
				return fault.Unsupported("column %q is part of more than one sequence-group, which is not supported", name)
			}
		}
		order, err := r.sortBy(s, "sequence-group", g.Order)
		if err != nil {
			return err
		}
		used, r.groups = append(used, g), append(r.groups, group{order, removesRow})
	}
	for i, field := range fields {
		if isCombined(s, field) {
			field.Name = wholeField(s, field).Name
			var err error
			if r.outputs[i], err = partialOutput(s, field, used); err != nil {
				return err
			}
		}
	}
	return nil
}

func partialOutput(s *schema.Schema, field types.Field, groups []config.SequenceGroup) (out output, err error) {
	name := functionName(s, field)
	out.group = slices.IndexFunc(groups, func(g config.SequenceGroup) bool { return isIn(g, field.Name) })
	switch {
	case out.group < 0 && name != "" && name != aggregate.Default:
		err = fault.Unsupported("aggregate function %q of column %q is not supported: under merge-engine=partial-update "+
			"the column must be in a sequence-group", name, field.Name)
	case out.group < 0:
		out.from = fromFunction
		out.function, err = newFunction(s, aggregate.Default, field)
	case slices.Contains(groups[out.group].Order, field.Name):
		out.from = fromGroupOrder
	case name == "":
		out.from = fromGroupValues
	default:
		out.from = fromGroupFunction
		out.function, err = newFunction(s, name, field)
	}
	return out, err
}
