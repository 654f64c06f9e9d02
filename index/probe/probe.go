// Package probe turns the conditions of a filter into intervals of one index's keys. It does no I/O.
package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"duckdb-paimon-go/index/key"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/types"
)

// MaxIntervals bounds the product of the value lists of a composite key's columns. Columns that would exceed it are
// tested on the keys instead. A list for the first column alone may be longer.
const MaxIntervals = 256

// Probe is a look-up in one index. Every row that passes the conditions has a key in Intervals that passes Filter.
type Probe struct {
	// Intervals is empty if the conditions contradict one another.
	Intervals []key.Interval
	// Filter is what the intervals leave unsaid about the key's columns.
	Filter *predicate.P
	// Answers lists the conditions, by position, that the look-up decides completely.
	Answers []int
	// Bounded is how many leading columns the intervals constrain, and Fixed how many of those to single values.
	Bounded, Fixed int
	// Scans says that the look-up is subject to the table's scan budget.
	Scans bool

	fields []int
}

// ForKey plans a look-up of the conjunction of conditions in an index on the given fields.
// It returns nil if no condition is on the first field alone.
func ForKey(fields []int, conditions []*predicate.P) *Probe {
	if !slices.ContainsFunc(conditions, func(c *predicate.P) bool { return IsOn(c, fields[0]) }) {
		return nil
	}
	p := &Probe{fields: fields}
	inKey := func(field int) bool { return slices.Contains(fields, field) }
	columns := make([]column, len(fields))
	var filters []*predicate.P
	for i, c := range conditions {
		onKey := c.Only(inKey)
		if onKey == nil {
			continue
		}
		if !slices.ContainsFunc(c.Fields(), func(field int) bool { return !inKey(field) }) {
			p.Answers = append(p.Answers, i)
		}
		if tested := onKey.Fields(); len(tested) == 1 {
			columns[slices.Index(fields, tested[0])].restrict(onKey)
		} else {
			filters = append(filters, onKey)
		}
	}
	if slices.ContainsFunc(columns, func(c column) bool { return c.conditions != nil && len(c.values) == 0 }) {
		p.Bounded, p.Fixed = len(fields), len(fields)
		return p
	}
	p.walk(columns)
	for i, c := range columns {
		if i >= p.Bounded || c.loose {
			filters = append(filters, c.conditions...)
		}
	}
	p.Filter = predicate.And(filters...)
	p.Scans = p.Fixed < len(fields) && (len(fields) > 1 || columns[0].compared)
	return p
}

// walk takes the leading columns that are fixed to single values, and one more.
func (p *Probe) walk(columns []column) {
	for i, c := range columns {
		if c.conditions == nil || i > 0 && len(c.values) > 1 && len(p.Intervals)*len(c.values) > MaxIntervals {
			return
		}
		if p.Bounded++; i == 0 {
			p.Intervals = c.values
		} else {
			p.Intervals = product(p.Intervals, c.values)
		}
		if slices.ContainsFunc(c.values, func(v key.Interval) bool { return !v.IsPoint(1) }) {
			return
		}
		p.Fixed++
	}
}

func product(points, next []key.Interval) []key.Interval {
	out := make([]key.Interval, 0, len(points)*len(next))
	for _, point := range points {
		for _, interval := range next {
			out = append(out, interval.Under(point.Low.Prefix))
		}
	}
	return out
}

// ForElements plans a look-up in a multivalue index for each condition that asks an array for any of some elements.
func ForElements(field int, conditions []*predicate.P) []*Probe {
	var probes []*Probe
	for i, c := range conditions {
		alternatives := []*predicate.P{c}
		if c.Op == predicate.OpOr {
			alternatives = c.Children
		}
		if slices.ContainsFunc(alternatives, func(a *predicate.P) bool { return a.Op != predicate.HasAny || a.Field != field }) {
			continue
		}
		var elements column
		elements.restrict(c)
		probes = append(probes, &Probe{Intervals: elements.values, Answers: []int{i}, Bounded: 1, Fixed: 1, fields: []int{field}})
	}
	return probes
}

// SplitHasAll turns each HasAll into a HasAny per element, the form that ForElements takes.
func SplitHasAll(p *predicate.P) *predicate.P {
	return p.Rewrite(func(leaf *predicate.P) *predicate.P {
		if leaf.Op != predicate.HasAll || !leaf.MapKey.IsNull() {
			return leaf
		}
		each := make([]*predicate.P, len(leaf.Values))
		for i, v := range leaf.Values {
			each[i] = predicate.Leaf(predicate.HasAny, leaf.Field, v)
		}
		return predicate.And(each...)
	})
}

// IsOn reports whether p tests the field and no other.
func IsOn(p *predicate.P, field int) bool {
	if p.IsLeaf() {
		return p.Field == field
	}
	return len(p.Children) > 0 && !slices.ContainsFunc(p.Children, func(c *predicate.P) bool { return !IsOn(c, field) })
}

// KeyFilter returns Filter as a test of key tuples, or nil if there is none.
func (p *Probe) KeyFilter() func(tuple []types.Value) bool {
	if p.Filter == nil {
		return nil
	}
	return func(tuple []types.Value) bool {
		return p.Filter.Matches(func(field int) (types.Value, bool) { return tuple[slices.Index(p.fields, field)], true })
	}
}

// Compare puts first the probe that says more about the key.
func Compare(a, b *Probe) int {
	return cmp.Or(
		cmp.Compare(min(len(a.Intervals), 1), min(len(b.Intervals), 1)),
		cmp.Compare(b.Bounded, a.Bounded),
		cmp.Compare(b.Fixed, a.Fixed),
		cmp.Compare(b.filteredColumns(), a.filteredColumns()))
}

func (p *Probe) filteredColumns() int { return len(p.Filter.Fields()) }

// String shows the intervals, or their number if they are many, and the filter.
func (p *Probe) String() string {
	const mostShown = 8
	text := fmt.Sprintf("%d intervals", len(p.Intervals))
	if n := len(p.Intervals); n > 0 && n <= mostShown {
		texts := make([]string, n)
		for i, interval := range p.Intervals {
			texts[i] = interval.String()
		}
		text = strings.Join(texts, ", ")
	}
	if p.Filter != nil {
		text += " where " + p.Filter.String()
	}
	return text
}
