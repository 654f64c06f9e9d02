package orc

import (
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/types"
)

// absent is the id of a column that the file lacks.
const absent = -1

// node pairs a requested field, or a part of one, with the column that stores it.
type node struct {
	name     string // dotted, for errors
	id       int
	stored   footer.Type
	wanted   *types.Type
	arrow    arrow.DataType
	children []*node
}

// match finds fields among the children of a struct column.
func (f *file) match(prefix string, parent footer.Type, fields []types.Field) ([]*node, error) {
	nodes := make([]*node, len(fields))
	from := 0 // fields mostly come in the file's order, which keeps wide tables linear
	for i, field := range fields {
		id, at := absent, slices.Index(parent.Names[from:], field.Name)
		if at >= 0 {
			at += from
		} else {
			at = slices.Index(parent.Names[:from], field.Name)
		}
		switch {
		case at >= 0:
			id, from = parent.Children[at], at+1
		case prefix == "" && lacksNames(parent):
			return nil, f.unsupported("ORC files without column names, as old Hive versions wrote them, are not supported")
		}
		var err error
		if nodes[i], err = f.newNode(prefix+field.Name, id, field.Type); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func lacksNames(t footer.Type) bool {
	for i, name := range t.Names {
		if name != "_col"+strconv.Itoa(i) {
			return false
		}
	}
	return len(t.Names) > 0
}

func (f *file) newNode(name string, id int, wanted *types.Type) (n *node, err error) {
	n = &node{name: name, id: id, wanted: wanted, arrow: wanted.Arrow()}
	if id == absent {
		return n, nil
	}
	n.stored = f.Types[id]
	switch {
	case wanted.Kind == types.Variant || wanted.Kind == types.Vector:
		return nil, f.unsupported("column %s: %v in an ORC file is not supported", name, wanted.Kind)
	case !holds(n.stored.Kind, wanted.Kind):
		return nil, f.corrupt("column %s is stored as ORC %v, but the table's schema says %v", name, n.stored.Kind, wanted)
	case wanted.Kind == types.Row:
		n.children, err = f.match(name+".", n.stored, wanted.Fields)
	case wanted.Kind == types.Array:
		n.children = make([]*node, 1)
		n.children[0], err = f.newNode(name+".element", n.stored.Children[0], wanted.Elem)
	case n.stored.Kind == footer.Map:
		n.children = make([]*node, 2)
		if n.children[0], err = f.newNode(name+".key", n.stored.Children[0], wanted.Key); err == nil {
			n.children[1], err = f.newNode(name+".value", n.stored.Children[1], wanted.Elem)
		}
	}
	return n, err
}

// holds reports whether a column of one kind can be read as the other.
func holds(stored footer.Kind, wanted types.Kind) bool {
	switch stored {
	case footer.Boolean:
		return wanted == types.Boolean
	case footer.Byte:
		return wanted == types.TinyInt
	case footer.Short:
		return wanted == types.SmallInt || wanted == types.Int || wanted == types.BigInt
	case footer.Int:
		return wanted == types.Int || wanted == types.BigInt || wanted == types.Time
	case footer.Long:
		return wanted == types.BigInt
	case footer.Date:
		return wanted == types.Date
	case footer.Float:
		return wanted == types.Float
	case footer.Double:
		return wanted == types.Double
	case footer.Decimal:
		return wanted == types.Decimal
	case footer.String, footer.Varchar, footer.Char:
		return wanted.IsString() || wanted.IsBinary()
	case footer.Binary:
		return wanted.IsBinary() || wanted == types.Blob
	case footer.Timestamp, footer.Instant:
		return wanted.IsTimestamp()
	case footer.List:
		return wanted == types.Array
	case footer.Map:
		return wanted == types.Map || wanted == types.Multiset
	case footer.Struct:
		return wanted == types.Row
	default:
		return false
	}
}
