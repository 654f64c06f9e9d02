// Package mapping relates the columns that a query reads to those that a file was written with.
//
// Fields are matched by id, also within ROW, ARRAY and MAP, since names change and are reused. A Mapping is plain data
// that goroutines may share; so is the Builder that makes one for each layout of file that a query meets.
package mapping

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/types"
)

// Layout is what some files have in common.
type Layout struct {
	Table  *schema.Schema // the schema that is read
	Held   []types.Field  // the table's columns in the files, under their names and types of the time
	System []types.Field  // the system fields that the files may hold as well
	Zone   Zone           // the same for every layout of one Table
	// KeepsEmptiedRows says that a ROW whose every member was dropped has NULL members, instead of being NULL.
	KeepsEmptiedRows bool
}

// Zone finds the time zone of a table's writers. Only the casts that depend on it ask.
type Zone func() (*time.Location, error)

// Source says where a column's values are.
type Source uint8

// The sources.
const (
	Absent    Source = iota // nowhere: the column is NULL, or a system field that the reader derives
	Stored                  // in the file
	Partition               // in the manifest
)

// Column says how to get one of the fields that are read.
type Column struct {
	Source Source
	Index  int       // in Mapping.Stored, or among the table's partition keys
	Cast   cast.Func // from the stored type to the one that is read; nil if the arrays are the same
}

// Mapping says how to read some fields from the files of one layout.
type Mapping struct {
	Layout
	Fields  []types.Field // those that are read; a ROW may have only some of its members
	Columns []Column      // one for each of Fields
	Stored  []types.Field // what to ask of a file
	// Distinct is how many of Stored are different columns. Each of the rest repeats one of them, in another unit.
	Distinct int
}

// Builder makes each Mapping once. Its zero value is ready for use, and should last as long as a query.
type Builder struct {
	mu   sync.Mutex
	made map[shape][]*Mapping
}

type shape struct {
	table        *schema.Schema
	held, fields int
}

// Map returns the mapping of fields to a layout, or refuses a change of type that Java has no cast for.
func (b *Builder) Map(fields []types.Field, layout Layout) (*Mapping, error) {
	key := shape{layout.Table, len(layout.Held), len(fields)}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, m := range b.made[key] {
		if sameFields(m.Fields, fields) && sameFields(m.Held, layout.Held) && slices.Equal(m.System, layout.System) &&
			m.KeepsEmptiedRows == layout.KeepsEmptiedRows {
			return m, nil
		}
	}
	m := &Mapping{Layout: layout, Fields: slices.Clone(fields), Columns: make([]Column, len(fields))}
	for _, rereads := range []bool{false, true} {
		m.Distinct = len(m.Stored)
		for i, f := range fields {
			if m.isReread(f) != rereads {
				continue
			}
			var err error
			if m.Columns[i], err = m.locate(f); err != nil {
				return nil, fmt.Errorf("column %q: %w", f.Name, err)
			}
		}
	}
	if b.made == nil {
		b.made = map[shape][]*Mapping{}
	}
	b.made[key] = append(b.made[key], m)
	return m, nil
}

// sameFields does not go by addresses alone, since the part of a ROW that a file holds is made anew for each.
func sameFields(a, b []types.Field) bool {
	return slices.EqualFunc(a, b, func(a, b types.Field) bool {
		return a.ID == b.ID && a.Name == b.Name && (a.Type == b.Type || a.Type.Same(b.Type))
	})
}

func (m *Mapping) locate(f types.Field) (Column, error) {
	if err := checkKnown(f.Type); err != nil {
		return Column{}, err
	}
	if at := types.IndexOf(m.Table.PartitionKeys, f.ID); at >= 0 {
		return Column{Source: Partition, Index: at}, nil
	}
	at, wanted := types.IndexOf(m.Stored, f.ID), typesWithID(m.Fields, f.ID)
	if m.isReread(f) {
		at, wanted = -1, []*types.Type{f.Type}
	}
	if at < 0 {
		stored, ok := m.toRead(f, wanted)
		if !ok {
			return Column{Source: Absent}, nil
		} else if err := checkKnown(stored.Type); err != nil {
			return Column{}, err
		}
		at, m.Stored = len(m.Stored), append(m.Stored, stored)
	}
	convert, err := converter(m.Stored[at].Type, f.Type, m.Zone)
	return Column{Source: Stored, Index: at, Cast: convert}, err
}

func checkKnown(t *types.Type) error {
	if unknown := t.FindKind(types.Unknown); unknown != nil {
		return fault.Unsupported("its type %.200s is not supported", unknown)
	}
	return nil
}

// isReread reports whether f wants the microseconds of a column that is also read clamped, which loses them.
func (m *Mapping) isReread(f types.Field) bool {
	return f.Type.Micros && slices.ContainsFunc(m.Fields, func(g types.Field) bool { return g.ID == f.ID && g.Type.Clamped })
}

// toRead returns as much of the stored field as the wanted types of f's column need.
func (m *Mapping) toRead(f types.Field, wanted []*types.Type) (stored types.Field, ok bool) {
	held := m.Held
	if f.IsSystem() {
		held = m.System
	}
	at := types.IndexOf(held, f.ID)
	if at < 0 {
		return stored, false
	}
	whole := f.Type
	if i := types.IndexOf(m.Table.Fields, f.ID); i >= 0 {
		whole = m.Table.Fields[i].Type
	}
	stored = held[at]
	stored.Type = m.needed(stored.Type, whole, wanted)
	return stored, stored.Type != nil
}

// Filter rewrites a filter on the table for a file of this layout in a partition, and returns the stored fields that
// the result tests. Tests of partition keys are decided, and those of system fields dropped.
func (l Layout) Filter(filter *predicate.P, partition []types.Value) (*predicate.P, []types.Field) {
	filter = filter.Rewrite(func(leaf *predicate.P) *predicate.P {
		switch at := types.IndexOf(l.Table.PartitionKeys, leaf.Field); {
		case leaf.Field < 0, at >= 0 && leaf.Accepts(partition[at]):
			return nil
		case at >= 0:
			return predicate.False
		}
		return Predicate(leaf, l.Table.Fields, l.Held)
	})
	var tested []types.Field
	for _, id := range filter.Fields() {
		tested = append(tested, l.Held[types.IndexOf(l.Held, id)])
	}
	return filter, tested
}
