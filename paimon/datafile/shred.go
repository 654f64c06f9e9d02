package datafile

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

// entries are what some rows amount to at one node: an entry for each value, and for each NULL or empty list above it.
type entries struct {
	at  []int32 // a position in the node's array, or the complement (^) of the definition level where there is no value
	rep []uint8 // nil outside lists
}

// push returns empty entries, whose space is in use until pop.
func (s *scratch) push() *entries {
	if len(s.entries) == cap(s.entries) {
		s.entries = append(s.entries, nil)[:len(s.entries)]
	}
	s.entries = s.entries[:len(s.entries)+1]
	top := &s.entries[len(s.entries)-1]
	if *top == nil {
		*top = &entries{}
	}
	(*top).at, (*top).rep = (*top).at[:0], (*top).rep[:0]
	return *top
}

func (s *scratch) pop() { s.entries = s.entries[:len(s.entries)-1] }

// writeRows adds rows of a top-level column.
func (n *node) writeRows(s *scratch, values arrow.Array, start, end int) error {
	at := resize(&s.push().at, end-start)
	defer s.pop()
	for i := range at {
		at[i] = int32(start + i)
	}
	if coded, ok := values.(*array.Dictionary); ok {
		if err := n.markNulls(at, values); err != nil {
			return err
		}
		indices := column.Raw[int32](values.Data())
		for i, row := range at {
			if row >= 0 {
				at[i] = indices[row]
			}
		}
		values = coded.Dictionary()
	}
	return n.write(s, values, entries{at: at})
}

// markNulls ends the entries that are NULL in values.
func (n *node) markNulls(at []int32, values arrow.Array) error {
	if values.NullN() == 0 {
		return nil
	}
	valid, offset := values.NullBitmapBytes(), values.Data().Offset()
	for i, row := range at {
		if row < 0 || bitutil.BitIsSet(valid, offset+int(row)) {
			continue
		}
		if !n.optional {
			return fault.Mark(fault.ErrInvalid, fmt.Errorf("column %q cannot hold NULL", strings.Join(n.path, ".")))
		}
		at[i] = ^int32(n.def - 1)
		n.nulls++
	}
	return nil
}

// write hands e to the leaves under n, and leaves it unchanged for n's siblings.
func (n *node) write(s *scratch, values arrow.Array, e entries) error {
	if values.NullN() > 0 {
		own := s.push()
		defer s.pop()
		own.at = append(own.at, e.at...)
		e.at = own.at
		if err := n.markNulls(e.at, values); err != nil {
			return err
		}
	}
	if n.chunk != nil {
		return n.chunk.add(s, values, e)
	}
	if n.kind != types.Row {
		items := s.push()
		defer s.pop()
		n.expand(items, values.(array.ListLike), e)
		e, values = *items, values.(array.ListLike).ListValues()
		if len(n.children) == 1 {
			return n.children[0].write(s, values, e)
		}
	}
	for i, child := range n.children {
		if err := child.write(s, values.(*array.Struct).Field(i), e); err != nil {
			return err
		}
	}
	return nil
}

// expand turns the entries of lists or maps into those of their items.
func (n *node) expand(items *entries, lists array.ListLike, e entries) {
	for i, row := range e.at {
		var rep uint8
		if e.rep != nil {
			rep = e.rep[i]
		}
		if row >= 0 {
			if start, end := lists.ValueOffsets(int(row)); start < end {
				at, reps := extend(&items.at, int(end-start)), extend(&items.rep, int(end-start))
				for j := range at {
					at[j], reps[j] = int32(start)+int32(j), n.rep+1
				}
				reps[0] = rep
				continue
			}
			row = ^int32(n.def)
		}
		items.at, items.rep = append(items.at, row), append(items.rep, rep)
	}
}
