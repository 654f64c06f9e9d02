package probe

import (
	"math"
	"slices"

	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/types"
)

// column is what some conditions allow of one column.
type column struct {
	conditions []*predicate.P
	values     []key.Interval // of one-column tuples, NULL being the least
	loose      bool           // values allows more than the conditions do
	compared   bool           // some condition is a comparison or a search within strings
}

func (c *column) restrict(condition *predicate.P) {
	values := c.valuesOf(condition)
	if c.conditions != nil {
		values = key.Intersect(c.values, values)
	}
	c.conditions, c.values = append(c.conditions, condition), values
}

func (c *column) valuesOf(p *predicate.P) []key.Interval {
	if p.IsLeaf() {
		return c.valuesOfLeaf(p)
	}
	values := c.valuesOf(p.Children[0])
	if p.Op == predicate.OpAnd {
		for _, child := range p.Children[1:] {
			values = key.Intersect(values, c.valuesOf(child))
		}
		return values
	}
	for _, child := range p.Children[1:] {
		values = append(values, c.valuesOf(child)...)
	}
	return key.Normalize(values)
}

func (c *column) valuesOfLeaf(p *predicate.P) []key.Interval {
	var null types.Value
	values := key.Interval{Low: key.After(null), High: key.After()}
	switch p.Op {
	case predicate.In, predicate.HasAny:
		return points(p.Values)
	case predicate.NotIn:
		var gaps []key.Interval
		for _, point := range points(p.Values) {
			gaps, values.Low = append(gaps, key.Interval{Low: values.Low, High: point.Low}), point.High
		}
		return append(gaps, values)
	case predicate.IsNull:
		return []key.Interval{key.Point(null)}
	case predicate.NotNull:
	case predicate.StartsWith:
		values.Low = key.Before(p.Values...)
		if next, ok := successor(p.Values[0].Bytes()); ok {
			values.High = key.Before(types.BytesValue(next))
		}
	case predicate.Less, predicate.LessEq, predicate.Greater, predicate.GreaterEq:
		c.compared = true
		equal := points(p.Values)
		before, after := equal[0].Low, equal[len(equal)-1].High
		switch p.Op {
		case predicate.Less:
			values.High = before
		case predicate.LessEq:
			values.High = after
		case predicate.Greater:
			values.Low = after
		default:
			values.Low = before
		}
		if len(p.MalformedAfter) > 0 {
			return key.Normalize(append(malformed(p), values))
		}
	default:
		c.loose, c.compared = true, true
	}
	return []key.Interval{values}
}

// points returns the keys that equal ascending values. A floating-point zero equals two.
func points(values []types.Value) []key.Interval {
	out := make([]key.Interval, 0, len(values))
	for i, v := range values {
		if v.IsFloat() && v.Float() == 0 {
			out = append(out, key.Point(types.FloatValue(math.Copysign(0, -1))), key.Point(types.FloatValue(0)))
		} else {
			out = append(out, key.Point(values[i:i+1]...))
		}
	}
	return out
}

// successor returns the least string above all that start with prefix, if there is one.
func successor(prefix string) (string, bool) {
	for end := len(prefix); end > 0; end-- {
		if last := prefix[end-1]; last < math.MaxUint8 {
			return prefix[:end-1] + string([]byte{last + 1}), true
		}
	}
	return "", false
}

// Alternatives returns the branches of an OR, those that test the same single field joined into one, so that an index
// is asked once for all of them.
func Alternatives(or *predicate.P) []*predicate.P {
	var fields []int
	var perField [][]*predicate.P
	var mixed []*predicate.P
	for _, child := range or.Children {
		tested := child.Fields()
		if len(tested) != 1 || !child.IsLeaf() && testsElements(child) {
			mixed = append(mixed, child)
		} else if at := slices.Index(fields, tested[0]); at >= 0 {
			perField[at] = append(perField[at], child)
		} else {
			fields, perField = append(fields, tested[0]), append(perField, []*predicate.P{child})
		}
	}
	branches := make([]*predicate.P, 0, len(perField)+len(mixed))
	for _, children := range perField {
		branches = append(branches, predicate.Or(children...))
	}
	return append(branches, mixed...)
}

// testsElements reports whether p asks for elements of an array. Unlike ranges, an AND of those is several look-ups.
func testsElements(p *predicate.P) bool {
	return p.Op == predicate.HasAny || slices.ContainsFunc(p.Children, testsElements)
}
