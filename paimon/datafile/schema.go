package datafile

import (
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

// schemaElement is format.SchemaElement, except that it can hold field id 0.
type schemaElement struct {
	Type          thrift.Null[format.Type]                `thrift:"1,optional"`
	TypeLength    thrift.Null[int32]                      `thrift:"2,optional"`
	Repetition    thrift.Null[format.FieldRepetitionType] `thrift:"3,optional"`
	Name          string                                  `thrift:"4,required"`
	NumChildren   thrift.Null[int32]                      `thrift:"5,optional"`
	ConvertedType thrift.Null[deprecated.ConvertedType]   `thrift:"6,optional"`
	Scale         thrift.Null[int32]                      `thrift:"7,optional"`
	Precision     thrift.Null[int32]                      `thrift:"8,optional"`
	FieldID       thrift.Null[int32]                      `thrift:"9,optional"`
	LogicalType   format.LogicalType                      `thrift:"10,optional"`
}

func (e *schemaElement) annotate(logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
	e.LogicalType.Value, e.ConvertedType = logical, thrift.New(converted)
}

// layout is the file's columns, laid out as Java's ParquetSchemaConverter does it.
type layout struct {
	elements []schemaElement
	columns  []*node
	chunks   []*chunk // of all leaves
	pages    *pageStore
}

// node is a column or a part of one.
type node struct {
	path     []string
	kind     types.Kind
	optional bool
	def, rep uint8 // the levels of a value that is not NULL
	children []*node
	chunk    *chunk // of a scalar
	nulls    int64
}

// place is where in the schema a node goes.
type place struct {
	path     []string
	def, rep uint8
	field    int32 // the id of the nearest named field
	depth    int32 // how many lists and maps lie between that field and here
}

// nestedIDs is where the ids of elements, keys and values start (Java's SpecialFields). Sums wrap around, as Java's do.
const nestedIDs = math.MaxInt32 / 4

func newLayout(fields []types.Field, pages *pageStore) (_ *layout, err error) {
	s := &layout{pages: pages, elements: make([]schemaElement, 1, 1+len(fields))}
	s.elements[0] = schemaElement{Name: "paimon_schema", NumChildren: thrift.New(int32(len(fields)))}
	s.columns, err = s.addFields(place{}, fields)
	return s, err
}

func (s *layout) addFields(at place, fields []types.Field) (_ []*node, err error) {
	if len(fields) == 0 {
		return nil, fault.Unsupported("cannot write %q: Parquet cannot hold a ROW without fields", strings.Join(at.path, "."))
	}
	nodes := make([]*node, len(fields))
	for i, f := range fields {
		at.field, at.depth = int32(f.ID), 0
		if nodes[i], err = s.add(at, f.Name, at.field, f.Type, !f.Type.NotNull); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func (s *layout) add(at place, name string, id int32, t *types.Type, optional bool) (_ *node, err error) {
	e := schemaElement{Name: name, FieldID: thrift.New(id), Repetition: thrift.New(format.Required)}
	if optional {
		e.Repetition = thrift.New(format.Optional)
		at.def++
	}
	at.path = append(slices.Clip(at.path), name)
	n := &node{path: at.path, kind: t.Kind, optional: optional, def: at.def, rep: at.rep}
	switch t.Kind {
	case types.Variant, types.Blob:
		err = fault.Unsupported("cannot write column %q: writing %s is not supported", at.path[0], t.Kind)
	case types.Row:
		e.NumChildren = thrift.New(int32(len(t.Fields)))
		s.elements = append(s.elements, e)
		n.children, err = s.addFields(at, t.Fields)
	case types.Array, types.Vector:
		e.annotate(&format.ListType{}, deprecated.List)
		at = s.addRepeated(at, e, "list", 1)
		n.children = make([]*node, 1)
		n.children[0], err = s.add(at, "element", nestedIDs+at.idOffset(), t.Elem, !t.Elem.NotNull)
	case types.Map, types.Multiset:
		e.annotate(&format.MapType{}, deprecated.Map)
		at = s.addRepeated(at, e, "key_value", 2)
		n.children = make([]*node, 2)
		if n.children[0], err = s.add(at, "key", nestedIDs-at.idOffset(), t.Key, false); err == nil {
			n.children[1], err = s.add(at, "value", nestedIDs+at.idOffset(), t.Elem, t.Kind == types.Map && !t.Elem.NotNull)
		}
	default:
		n.chunk = &chunk{node: n, storage: storageOf(t), store: s.pages}
		n.chunk.describe(&e)
		s.elements, s.chunks = append(s.elements, e), append(s.chunks, n.chunk)
	}
	return n, err
}

// addRepeated adds the two groups of a list or map, and returns the place within them.
func (s *layout) addRepeated(at place, outer schemaElement, name string, children int32) place {
	outer.NumChildren = thrift.New[int32](1)
	inner := schemaElement{Name: name, Repetition: thrift.New(format.Repeated), NumChildren: thrift.New(children)}
	if outer.ConvertedType.V == deprecated.Map {
		inner.ConvertedType = thrift.New(deprecated.MapKeyValue)
	}
	s.elements = append(s.elements, outer, inner)
	return place{append(slices.Clip(at.path), name), at.def + 1, at.rep + 1, at.field, at.depth + 1}
}

func (p place) idOffset() int32 { return p.field*1024 + p.depth }
