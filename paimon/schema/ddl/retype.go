package ddl

import (
	"slices"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/types"
)

// retype changes the type at the end of the path. No file is rewritten: every reader casts the old ones.
func (d *draft) retype(part **types.Type, c Change) error {
	const explicitOption = "disable-explicit-type-casting"
	from, to := *part, withNotNull(c.Type, (*part).NotNull)
	to.Nanos = false
	column := d.Fields[types.IndexOfName(d.Fields, c.Path[0])]
	refuse := func(why string) error {
		return fault.Unsupported("column %q cannot change from %v to %v: %s; add a column of the new type, fill it with UPDATE and drop "+
			"the old one, or use CREATE OR REPLACE TABLE AS", dotted(c.Path), withNotNull(from, false), withNotNull(to, false), why)
	}
	switch {
	case from.Same(to):
		return nil
	case widens(from, to):
	case !converts(from, to):
		return refuse("stored values could be lost or altered")
	case d.Config.Options.Word(explicitOption, "") == "true":
		return refuse("option '" + explicitOption + "' is set")
	case to.Kind.IsString() && d.decidesMerges(column.Name):
		return refuse("the stored versions of a key would merge differently")
	}
	if text, has := d.Default(column.ID); has && len(c.Path) == 1 {
		if err := checkDefault(types.Field{Name: column.Name, Type: to}, text); err != nil {
			return err
		}
	}
	*part = to
	return nil
}

// micros is the highest precision at which DuckDB holds timestamps of any year.
const micros = 6

func hasNanos(t *types.Type) bool { return t.Kind.IsTimestamp() && t.Precision > micros }

// integerDigits is how many digits the integer kinds need.
var integerDigits = map[types.Kind]int{types.TinyInt: 3, types.SmallInt: 5, types.Int: 10, types.BigInt: 19}

// widens reports whether to holds every value of from, by a cast that Java makes implicitly.
func widens(from, to *types.Type) bool {
	switch to.Kind {
	case types.Float:
		return from.Kind == types.TinyInt || from.Kind == types.SmallInt
	case types.Double:
		return from.Kind == types.Float || from.Kind.IsInteger() && from.Kind != types.BigInt
	case types.Decimal:
		if from.Kind.IsInteger() {
			return to.Precision-to.Scale >= integerDigits[from.Kind]
		}
		return from.Kind == types.Decimal && to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
	case types.Timestamp:
		return from.Kind == to.Kind && to.Precision >= from.Precision && (to.Precision <= micros || from.Precision > micros)
	case types.TimestampLTZ:
		return from.Kind == to.Kind && to.Precision >= from.Precision
	}
	return cast.Keeps(from, to)
}

// converts is widens for Java's explicit casts, as far as they give what DuckDB's would.
func converts(from, to *types.Type) bool {
	if to.Kind == types.Varchar && to.Length == types.Unbounded {
		return from.Kind.IsInteger() || from.Kind == types.Boolean
	}
	return from.Kind == types.Date && to.Kind == types.Timestamp && to.Precision <= micros
}

// decidesMerges reports whether a column's values are compared or combined when versions merge.
func (d *draft) decidesMerges(name string) bool {
	c := d.Config
	for _, group := range c.SequenceGroups() {
		if slices.Contains(group.Order, name) {
			return true
		}
	}
	return slices.Contains(c.SequenceFields, name) || slices.Contains([]string{"min", "max"}, aggregateOf(c, name))
}
