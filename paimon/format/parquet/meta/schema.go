package meta

import (
	"errors"
	"fmt"

	"duckdb-paimon-go/paimon/fault"
)

const (
	// MaxDepth bounds the nesting of a schema. It keeps every level below 128.
	MaxDepth = 127
	// maxNodes bounds the groups and columns of a schema, each of which may be stored in three bytes.
	maxNodes = 1 << 18
)

// Node is a group or a column of a file's schema.
type Node struct {
	Name     string
	Parent   *Node
	Children []*Node
	Physical Physical
	Width    int // the bytes of a decoded value: 1 for a Boolean, 0 for a ByteArray
	Column   int // the position of a column's chunk in each row group
	// TypeOrder says that the file promises bounds in the order of the column's type.
	TypeOrder bool

	Repeated bool
	// Def and Rep count the nodes from the root down to this one that are not required, and that are repeated.
	Def, Rep byte

	Annotation
	byName map[string]*Node
}

// Annotation is a logical type with its parameters.
type Annotation struct {
	Logical          Logical
	Precision, Scale int  // Decimal
	Unit             Unit // Time, Timestamp
	UTC              bool // Timestamp
}

// Child returns the child of this name, or nil.
func (n *Node) Child(name string) *Node { return n.byName[name] }

// Path returns the names from the root down, as in items.list.element.
func (n *Node) Path() string {
	if n.Parent == nil || n.Parent.Parent == nil {
		return n.Name
	}
	return n.Parent.Path() + "." + n.Name
}

const (
	required = iota
	optional
	repeated
)

// schemaBuilder turns the footer's depth-first list of elements into a tree.
type schemaBuilder struct {
	root    *Node
	columns []*Node
	nodes   int
	open    []openGroup
}

type openGroup struct {
	node    *Node
	missing int // children still to come
}

func (b *schemaBuilder) add(n *Node, repetition, children int) error {
	b.nodes++
	if err := b.attach(n, repetition); err != nil {
		return err
	}
	if children > 0 || n == b.root {
		n.Physical = Group
	}
	switch n.Physical {
	case Group:
		n.byName = map[string]*Node{}
		b.open = append(b.open, openGroup{n, children})
	case Boolean:
		n.Width = 1
	case Int32, Float:
		n.Width = 4
	case Int64, Double:
		n.Width = 8
	case Int96:
		n.Width = 12
	case ByteArray:
		n.Width = 0
	case FixedLenByteArray:
		if n.Width <= 0 {
			return fmt.Errorf("column %s has values of %d bytes", n.Path(), n.Width)
		}
	default:
		return fmt.Errorf("column %s has an unknown physical type", n.Path())
	}
	if n.Physical != Group {
		n.Column = len(b.columns)
		b.columns = append(b.columns, n)
	}
	for len(b.open) > 0 && b.open[len(b.open)-1].missing <= 0 {
		b.open = b.open[:len(b.open)-1]
	}
	return nil
}

func (b *schemaBuilder) attach(n *Node, repetition int) error {
	switch {
	case b.root == nil:
		b.root = n
		return nil
	case len(b.open) == 0:
		return errors.New("the schema has elements outside its root")
	case len(b.open) > MaxDepth:
		return fault.Unsupported("its schema is nested more than %d deep", MaxDepth)
	case b.nodes > maxNodes:
		return fault.Unsupported("its schema has more than %d fields", maxNodes)
	case repetition < required || repetition > repeated:
		return fmt.Errorf("field %s has an unknown repetition", n.Name)
	}
	top := &b.open[len(b.open)-1]
	top.missing--
	parent := top.node
	parent.Children, parent.byName[n.Name] = append(parent.Children, n), n
	n.Parent, n.Def, n.Rep = parent, parent.Def, parent.Rep
	if repetition != required {
		n.Def++
	}
	if repetition == repeated {
		n.Repeated = true
		n.Rep++
	}
	return nil
}

func (c *cursor) schemaElement(b *schemaBuilder) {
	n := &Node{Physical: Group}
	var repetition, children, precision, scale int
	var converted Annotation
	named := false
	for id := range c.fields {
		switch id {
		case 1:
			n.Physical = Physical(c.int())
		case 2:
			n.Width = c.int()
		case 3:
			repetition = c.int()
		case 4:
			n.Name, named = string(c.binary()), true
		case 5:
			children = c.int()
		case 6:
			converted = convertedType(c.int())
		case 7:
			scale = c.int()
		case 8:
			precision = c.int()
		case 10:
			n.Annotation = c.logicalType()
		}
	}
	if n.Logical == Unannotated {
		n.Annotation = converted
		n.Precision, n.Scale = precision, scale
	}
	if !named {
		c.Fail(errors.New("a field has no name"))
	} else if err := b.add(n, repetition, children); err != nil {
		c.Fail(err)
	}
}

func convertedType(number int) Annotation {
	switch number {
	case 0, 4, 19: // UTF8, ENUM, JSON
		return Annotation{Logical: String}
	case 1, 2: // MAP, MAP_KEY_VALUE
		return Annotation{Logical: Map}
	case 3:
		return Annotation{Logical: List}
	case 5:
		return Annotation{Logical: Decimal}
	case 6:
		return Annotation{Logical: Date}
	case 7:
		return Annotation{Logical: Time, Unit: Millis}
	case 8:
		return Annotation{Logical: Time, Unit: Micros}
	case 9:
		return Annotation{Logical: Timestamp, Unit: Millis, UTC: true}
	case 10:
		return Annotation{Logical: Timestamp, Unit: Micros, UTC: true}
	case 11, 12, 13, 14:
		return Annotation{Logical: Unsigned}
	case 15, 16, 17, 18:
		return Annotation{Logical: Signed}
	default:
		return Annotation{Logical: Other}
	}
}

func (c *cursor) logicalType() (a Annotation) {
	for id := range c.fields {
		switch id {
		case 1, 4, 12: // STRING, ENUM, JSON
			a.Logical = String
		case 2:
			a.Logical = Map
		case 3:
			a.Logical = List
		case 5:
			a = c.decimalType()
		case 6:
			a.Logical = Date
		case 7:
			a = c.temporalType(Time)
		case 8:
			a = c.temporalType(Timestamp)
		case 10:
			a.Logical = Unsigned
			for id := range c.fields {
				if id == 2 && c.bool() {
					a.Logical = Signed
				}
			}
		case 11:
			a.Logical = AlwaysNull
		default:
			a.Logical = Other
		}
	}
	return a
}

func (c *cursor) decimalType() Annotation {
	a := Annotation{Logical: Decimal}
	for id := range c.fields {
		switch id {
		case 1:
			a.Scale = c.int()
		case 2:
			a.Precision = c.int()
		}
	}
	return a
}

func (c *cursor) temporalType(logical Logical) Annotation {
	a := Annotation{Logical: logical}
	for id := range c.fields {
		switch id {
		case 1:
			a.UTC = c.bool()
		case 2:
			for unit := range c.fields {
				if unit >= 1 && unit <= 3 {
					a.Unit = [...]Unit{Millis, Micros, Nanos}[unit-1]
				}
			}
		}
	}
	if a.Unit == 0 {
		a.Logical = Other
	}
	return a
}
