package orc

import (
	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/format/orc/convert"
	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/types"
)

// absent is the id of a column that the file lacks.
const absent = -1

// node pairs a requested field, or a part of one, with the column that stores it.
type node struct {
	name     string // dotted, for errors
	id       int
	stored   footer.Type
	wanted   *types.Type // what is decoded
	arrow    arrow.DataType
	declared *types.Type // what is asked for
	convert  cast.Func   // from wanted to declared; nil if they are the same
	children []*node
}

func (f *file) newNode(name string, id int, wanted *types.Type, at place) (n *node, err error) {
	n = &node{name: name, id: id, wanted: wanted, declared: wanted, arrow: wanted.Arrow()}
	if id == absent {
		return n, nil
	}
	n.stored = f.Types[id]
	switch {
	case wanted.Kind == types.Variant || wanted.Kind == types.Vector:
		return nil, f.unsupported("column %s: %v in an ORC file is not supported", name, wanted.Kind)
	case !holds(n.stored, wanted):
		if n.wanted = typeOf(n.stored, wanted); n.wanted != nil {
			n.arrow, n.convert = n.wanted.Arrow(), convert.New(n.wanted, wanted)
		}
		if n.convert == nil {
			return nil, f.unsupported("column %s is stored as ORC's %v, which cannot be read as %v", name, n.stored.Kind, wanted)
		}
	case wanted.Kind == types.Row:
		n.children, err = f.members(name+".", n.stored, wanted.Fields, at)
	case wanted.Kind == types.Array:
		n.children = make([]*node, 1)
		n.children[0], err = f.newNode(name+".element", n.stored.Children[0], wanted.Elem, at.element())
	case n.stored.Kind == footer.Map:
		n.children = make([]*node, 2)
		if n.children[0], err = f.newNode(name+".key", n.stored.Children[0], wanted.Key, at.key()); err == nil {
			n.children[1], err = f.newNode(name+".value", n.stored.Children[1], wanted.Elem, at.element())
		}
	}
	return n, err
}

// holds reports whether a column can be decoded straight into a type.
func holds(stored footer.Type, t *types.Type) bool {
	switch wanted := t.Kind; stored.Kind {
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
		own := decimalType(stored)
		return wanted == types.Decimal && own.Scale <= t.Scale && own.Precision-own.Scale <= t.Precision-t.Scale
	case footer.String, footer.Varchar, footer.Char:
		return wanted.IsString() || wanted.IsBinary() || wanted == types.Blob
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

var plainKinds = map[footer.Kind]types.Kind{
	footer.Boolean: types.Boolean, footer.Byte: types.TinyInt, footer.Short: types.SmallInt, footer.Int: types.Int,
	footer.Long: types.BigInt, footer.Float: types.Float, footer.Double: types.Double, footer.Date: types.Date,
	footer.String: types.Varchar, footer.Varchar: types.Varchar, footer.Char: types.Varchar, footer.Binary: types.Varbinary,
}

// typeOf returns the type as which a column is decoded on the way to another, or nil if it is nested.
func typeOf(stored footer.Type, to *types.Type) *types.Type {
	if kind, plain := plainKinds[stored.Kind]; plain {
		return types.Of(kind)
	}
	// Nanoseconds reach only from 1677 to 2262, so they are decoded only where the result shows them.
	t := types.Type{Kind: types.Timestamp, Precision: 6}
	if to.Kind.IsString() || to.Kind.IsFloat() || to.Kind == types.Decimal {
		t.Precision = 9
	}
	switch stored.Kind {
	case footer.Decimal:
		t = decimalType(stored)
	case footer.Instant:
		t.Kind, t.Nanos = types.TimestampLTZ, t.Precision == 9
	case footer.Timestamp:
	default:
		return nil
	}
	return &t
}

// decimalType falls back on ORC's default, since Hive 0.11 gave no precision.
func decimalType(stored footer.Type) types.Type {
	if stored.Precision < 1 || stored.Precision > 38 || stored.Scale > stored.Precision {
		return types.Type{Kind: types.Decimal, Precision: 38, Scale: 10}
	}
	return types.Type{Kind: types.Decimal, Precision: stored.Precision, Scale: stored.Scale}
}
