// Package predicate holds the conditions that are pushed into a scan.
//
// A predicate may be weaker than the query's condition, and whoever uses one may weaken it further: the host filters
// the rows again. There is no NOT, so replacing any part by "true" is always sound. Predicates are immutable.
package predicate

import (
	"fmt"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/types"
)

// Op is what a predicate tests. Values compare by types.Compare, and NULL passes no test but IsNull.
type Op uint8

// The operators.
const (
	OpFalse Op = iota
	OpAnd
	OpOr

	In    // also =
	NotIn // also <>
	Less
	LessEq
	Greater
	GreaterEq
	IsNull
	NotNull
	StartsWith
	EndsWith
	Contains // a substring
	HasAny   // an ARRAY with one of the values as an element
	HasAll   // an ARRAY with all of them
)

var opNames = [...]string{
	OpFalse: "FALSE", OpAnd: "AND", OpOr: "OR", In: "IN", NotIn: "NOT IN", Less: "<", LessEq: "<=", Greater: ">",
	GreaterEq: ">=", IsNull: "IS NULL", NotNull: "IS NOT NULL", StartsWith: "STARTS WITH", EndsWith: "ENDS WITH",
	Contains: "CONTAINS", HasAny: "HAS ANY", HasAll: "HAS ALL",
}

func (op Op) String() string { return opNames[op] }

// P is a predicate. The nil *P is true for every row.
type P struct {
	Op       Op
	Children []*P // of OpAnd and OpOr: two or more, none nil, false or of the same Op

	Field int // the id of the top-level or system field that a leaf tests
	// MapKey, unless NULL, makes the leaf test field[MapKey] instead, which is NULL where the map lacks the key.
	MapKey types.Value
	// Values are never NULL. Those of a list operator ascend strictly. They are of the column's class and decimal
	// scale, but need not fit its width or precision.
	Values []types.Value
	// MalformedAfter are prefixes of a bound on text, shortest first. Stored bytes that stop being UTF-8 right after one of
	// them pass too, since what they are read as may. See Text.
	MalformedAfter []string
}

// False is true for no row.
var False = &P{Op: OpFalse}

// Leaf tests one field. The values must not be NULL.
func Leaf(op Op, field int, values ...types.Value) *P {
	if len(values) > 1 {
		values = slices.Clone(values)
		slices.SortFunc(values, types.Compare)
		values = slices.CompactFunc(values, func(a, b types.Value) bool { return types.Compare(a, b) == 0 })
	}
	if len(values) == 0 {
		switch op {
		case In, HasAny:
			return False
		case NotIn, HasAll:
			op = NotNull
		}
	}
	return &P{Op: op, Field: field, Values: values}
}

// And is true where all parts are.
func And(parts ...*P) *P {
	var children []*P
	for _, p := range parts {
		if p.IsFalse() {
			return False
		}
		children = append(children, p.Conjuncts()...)
	}
	dropExcluded(children)
	return join(OpAnd, children, nil)
}

// Or is true where some part is.
func Or(parts ...*P) *P {
	var children []*P
	for _, p := range parts {
		switch {
		case p == nil:
			return nil
		case p.Op == OpOr:
			children = append(children, p.Children...)
		case p.Op != OpFalse:
			children = append(children, p)
		}
	}
	return join(OpOr, children, False)
}

func join(op Op, children []*P, empty *P) *P {
	switch len(children) {
	case 0:
		return empty
	case 1:
		return children[0]
	}
	return &P{Op: op, Children: children}
}

// IsFalse reports whether p is known to be true for no row.
func (p *P) IsFalse() bool { return p != nil && p.Op == OpFalse }

// IsLeaf reports whether p tests one field.
func (p *P) IsLeaf() bool { return p != nil && p.Op >= In }

// Conjuncts returns the parts whose And is p. The caller must not change the slice.
func (p *P) Conjuncts() []*P {
	switch {
	case p == nil:
		return nil
	case p.Op == OpAnd:
		return p.Children
	}
	return []*P{p}
}

// Rewrite replaces each leaf by what f makes of it. A leaf that becomes nil takes its enclosing OR with it.
func (p *P) Rewrite(f func(leaf *P) *P) *P {
	switch {
	case p == nil || p.Op == OpFalse:
		return p
	case p.IsLeaf():
		return f(p)
	}
	children := make([]*P, len(p.Children))
	for i, child := range p.Children {
		children[i] = child.Rewrite(f)
	}
	if p.Op == OpAnd {
		return And(children...)
	}
	return Or(children...)
}

// Only weakens p to what it says about the fields that keep accepts.
func (p *P) Only(keep func(field int) bool) *P {
	return p.Rewrite(func(leaf *P) *P {
		if keep(leaf.Field) {
			return leaf
		}
		return nil
	})
}

// Fields returns the ids of the fields that p tests, each once.
func (p *P) Fields() []int {
	var ids []int
	p.Rewrite(func(leaf *P) *P {
		if !slices.Contains(ids, leaf.Field) {
			ids = append(ids, leaf.Field)
		}
		return nil
	})
	return ids
}

// String shows fields by id, as in (#1 IN 3, 4 OR #2 IS NULL).
func (p *P) String() string {
	switch {
	case p == nil:
		return "TRUE"
	case p.Op == OpFalse:
		return "FALSE"
	case !p.IsLeaf():
		return "(" + joined(p.Children, " "+p.Op.String()+" ") + ")"
	}
	subject := fmt.Sprintf("#%d", p.Field)
	if !p.MapKey.IsNull() {
		subject += fmt.Sprintf("[%v]", p.MapKey)
	}
	return strings.TrimSpace(fmt.Sprintf("%s %v %s", subject, p.Op, joined(p.Values, ", ")))
}

func joined[T fmt.Stringer](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, separator)
}
