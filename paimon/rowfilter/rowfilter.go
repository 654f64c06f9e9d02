// Package rowfilter finds the rows of a batch that might pass a predicate, so that the others need not be read any further.
//
// Like every user of a predicate it may let too many through, and never too few.
package rowfilter

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/types"
)

// Filter serves one goroutine.
type Filter struct {
	// Fields are the columns that Mark takes.
	Fields []types.Field
	root   *node
	marks  []byte
}

// node is a leaf's test of a column, or the AND or OR of its children. Marks are 1 for a row that passes, else 0.
type node struct {
	or       bool
	children []*node

	column int
	test   test
	null   byte // the mark of a NULL

	scratch []byte // the marks of a child, or of a dictionary's entries
}

// test marks the rows of a flat array, and may give a NULL either mark.
type test func(marks []byte, values arrow.Array)

// New returns a filter for what filter says of those fields that are scalars, or nil if that is nothing.
func New(filter *predicate.P, fields []types.Field) *Filter {
	filter = filter.Only(func(id int) bool {
		i := types.IndexOf(fields, id)
		return i >= 0 && fields[i].Type.Kind.IsScalar()
	})
	if filter == nil {
		return nil
	}
	s := &Filter{}
	for _, id := range filter.Fields() {
		s.Fields = append(s.Fields, fields[types.IndexOf(fields, id)])
	}
	s.root = s.compile(filter)
	return s
}

func (s *Filter) compile(p *predicate.P) *node {
	if p.IsLeaf() {
		i := types.IndexOf(s.Fields, p.Field)
		return &node{column: i, test: testOf(p, s.Fields[i].Type.Arrow()), null: mark(p.Op == predicate.IsNull)}
	}
	n := &node{or: p.Op != predicate.OpAnd} // FALSE is an OR of nothing
	for _, child := range p.Children {
		n.children = append(n.children, s.compile(child))
	}
	return n
}

// Mark returns a byte for each row, 1 if it might pass and else 0. They last until the next call.
func (s *Filter) Mark(batch column.Batch) []byte {
	s.marks = resized(s.marks, batch.Rows)
	s.root.mark(s.marks, batch)
	return s.marks
}

func resized(marks []byte, n int) []byte { return slices.Grow(marks[:0], n)[:n] }

func mark(passes bool) byte {
	if passes {
		return 1
	}
	return 0
}

func fill(marks []byte, m byte) {
	for i := range marks {
		marks[i] = m
	}
}

func (n *node) mark(marks []byte, batch column.Batch) {
	switch {
	case n.test != nil:
		n.markColumn(marks, batch.Columns[n.column])
	case len(n.children) == 0:
		clear(marks)
	default:
		n.children[0].mark(marks, batch)
		n.scratch = resized(n.scratch, len(marks))
		for _, child := range n.children[1:] {
			if bytes.IndexByte(marks, mark(!n.or)) < 0 {
				return // every row is decided
			}
			child.mark(n.scratch, batch)
			n.combine(marks, n.scratch)
		}
	}
}

func (n *node) combine(marks, others []byte) {
	others = others[:len(marks)]
	if n.or {
		for i, other := range others {
			marks[i] |= other
		}
		return
	}
	for i, other := range others {
		marks[i] &= other
	}
}

func (n *node) markColumn(marks []byte, values arrow.Array) {
	coded, ok := values.(*array.Dictionary)
	if !ok {
		n.test(marks, values)
	} else {
		entries := array.MakeFromData(coded.Data().Dictionary())
		defer entries.Release()
		n.scratch = resized(n.scratch, entries.Len())
		n.markColumn(n.scratch, entries)
		for row, entry := range column.Raw[uint32](coded.Data()) {
			if int(entry) < len(n.scratch) { // that of a NULL is arbitrary
				marks[row] = n.scratch[entry]
			}
		}
	}
	if values.NullN() > 0 {
		valid, offset := values.NullBitmapBytes(), values.Data().Offset()
		for row := range marks {
			bit := valid[(offset+row)>>3] >> ((offset + row) & 7) & 1
			marks[row] = marks[row]&bit | n.null&^bit
		}
	}
}
