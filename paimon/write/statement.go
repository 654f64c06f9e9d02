package write

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/datafile"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/merge/sortkey"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowsort"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// Verb is what an action does to rows.
type Verb uint8

// The verbs.
const (
	Insert Verb = iota
	Delete
	Update
	// Match takes no rows. It says that the statement has looked at those that are there.
	Match
)

// Action is one kind of change that a statement makes. MERGE has several.
type Action struct {
	Verb Verb
	// Columns are those that an update sets, by position. In an append table without data evolution, that is all.
	Columns []int
}

// Overwrite says which of the table's rows a statement replaces.
type Overwrite uint8

// The choices.
const (
	Nothing Overwrite = iota
	WrittenPartitions
	Everything
)

// Locator returns the fields by which a scan names a row that is to change.
func Locator(t *table.Table) []types.Field {
	switch {
	case t.HasPrimaryKey(): // the first must never be NULL
		others := slices.DeleteFunc(slices.Clone(t.Schema.Fields), func(f types.Field) bool { return f.ID == t.Schema.SortKeys[0].ID })
		return append(t.Schema.SortKeys[:1:1], others...)
	case t.TracksRows() && !t.EvolvesData():
		return []types.Field{types.Position, types.Filename, types.RowID}
	}
	return []types.Field{types.Position, types.Filename}
}

// Statement is one INSERT, DELETE, UPDATE or MERGE. Goroutines may fill its sinks at once. The caller closes it.
type Statement struct {
	*work
	transaction *Transaction
	actions     []Action
	overwrite   Overwrite
	// replaced is what the table holds, where the work is to see none of it.
	replaced *contents

	router *router
	// The sorter's rows have the table's columns and then their kind or, in an append table, their id.
	sorter  *rowsort.Sorter
	marks   *marks   // of an append table
	patches *patches // under data evolution

	rows     atomic.Int64
	progress atomic.Int64                // of Finish, in millionths
	fresh    map[place][]*manifest.Entry // the files of the new rows
	spoilt   []spoilt
}

// Input returns the fields of an action's batches: the new values, then the Locator.
func (s *Statement) Input(action int) []types.Field {
	switch a := s.actions[action]; a.Verb {
	case Insert:
		return s.table.Schema.Fields
	case Update:
		return slices.Concat(pick(s.table.Schema.Fields, a.Columns), Locator(s.table))
	}
	return Locator(s.table)
}

// isBlind reports whether the statement does not depend on the rows that are there.
func (s *Statement) isBlind() bool {
	return s.overwrite == Nothing && !slices.ContainsFunc(s.actions, func(a Action) bool { return a.Verb != Insert })
}

// Progress returns the share of Finish that is done.
func (s *Statement) Progress() float64 { return float64(s.progress.Load()) / 1e6 }

// Sorts reports whether most of the work is left to Finish.
func (s *Statement) Sorts() bool {
	return !isPlain(s.table) || len(s.table.Schema.PartitionKeys) > 0 || !s.isBlind()
}

// Close frees the memory. The files are the transaction's.
func (s *Statement) Close() {
	s.sorter.Close()
	s.router.free()
	if s.patches != nil {
		s.patches.sorter.Close()
	}
}

// Sink takes one action's rows from one goroutine. It ends with Flush and Free.
type Sink struct {
	*Statement
	action          int
	input           []types.Field
	buffer, patched *rowsort.Buffer
	direct          *series // for rows that need no sorting
	count           uint64
}

// NewSink returns a sink for an action.
func (s *Statement) NewSink(action int) *Sink {
	k := &Sink{Statement: s, action: action, input: s.Input(action), buffer: s.sorter.NewBuffer()}
	if s.patches != nil {
		k.patched = s.patches.sorter.NewBuffer()
	}
	if isPlain(s.table) && len(s.table.Schema.PartitionKeys) == 0 {
		k.direct = s.newSeries(place{partition: binaryrow.Encode(nil, nil)}, s.table.Schema.Fields)
	}
	return k
}

// Add borrows a batch of flat columns. Of the rows for one key, the newest is that of the highest order, and then the last.
func (k *Sink) Add(ctx context.Context, b column.Batch, order uint64) error {
	a := k.actions[k.action]
	// A MERGE may delete a key's row and insert another. Lower down there is room for a sink of over 2^32 rows.
	const rankShift, spareBits = 62, 8
	order = [...]uint64{Delete: 0, Update: 1, Insert: 2}[a.Verb]<<rankShift | order<<spareBits
	set := len(k.input)
	if a.Verb != Insert {
		set = len(a.Columns)
	}
	for i, f := range k.input[:set] {
		if err := datafile.Check(f, b.Columns[i]); err != nil {
			return err
		}
	}
	if a.Verb == Insert {
		if err := k.checkWidths(b, true); err != nil {
			return err
		}
	}
	switch {
	case a.Verb == Insert && k.direct != nil:
		k.rows.Add(int64(b.Rows))
		return k.direct.write(b)
	case a.Verb == Insert:
		k.rows.Add(int64(b.Rows))
		return k.addRows(ctx, b, kindInsert, nil, order)
	case k.table.HasPrimaryKey():
		return k.addVersions(ctx, a, b, order)
	}
	return k.addEdits(ctx, a, b, order)
}

// orderBytes is the length of the end of a sort key, which orders the versions of a primary key.
const orderBytes = 8 + 4

// addRows sorts rows of the table. ids, unless nil, are the ones that they keep.
func (k *Sink) addRows(ctx context.Context, b column.Batch, kind int8, ids arrow.Array, order uint64) error {
	last := ids
	if k.table.HasPrimaryKey() {
		last = filled(k.work, types.ValueKind.Type, b.Rows, func(int) int8 { return kind })
		defer last.Release()
	} else if ids == nil {
		last = column.Nulls(k.Env.Mem, types.RowID.Type, b.Rows)
		defer last.Release()
	}
	return k.sort(ctx, b, last, ids != nil, order)
}

// sort takes rows of the table, and the sorter's last column for them.
func (k *Sink) sort(ctx context.Context, b column.Batch, last arrow.Array, keepsIDs bool, order uint64) error {
	groups, err := k.router.route(ctx, b, keepsIDs)
	if err != nil {
		return err
	}
	key, first := sortkey.Join(), k.count
	if k.table.HasPrimaryKey() {
		key = sortkey.Of(pick(b.Columns, positionsOf(k.table.Schema.SortKeys, k.table.Schema.Fields))...)
	}
	k.count += uint64(b.Rows)
	order += first >> 32
	return k.buffer.Add(column.Batch{Rows: b.Rows, Columns: append(slices.Clip(b.Columns), last)}, func(dst []byte, row int) []byte {
		dst = key(binary.BigEndian.AppendUint32(dst, groups[row]), row)
		return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, order), uint32(min(first&math.MaxUint32+uint64(row), math.MaxUint32)))
	})
}

// addVersions deletes or updates keys.
func (k *Sink) addVersions(ctx context.Context, a Action, b column.Batch, order uint64) error {
	s := k.table.Schema
	old := column.Batch{Rows: b.Rows, Columns: pick(b.Columns[len(a.Columns):], positionsOf(s.Fields, k.input[len(a.Columns):]))}
	if err := cmp.Or(k.checkText(old), k.checkWidths(old, false)); err != nil {
		return err
	} else if a.Verb == Delete {
		return k.addRows(ctx, old, kindDelete, nil, order)
	}
	updated := column.Batch{Rows: b.Rows, Columns: slices.Clone(old.Columns)}
	for i, at := range a.Columns {
		updated.Columns[at] = b.Columns[i]
	}
	compare := func(fields []types.Field, spell func(...arrow.Array) sortkey.Encoder, isWrong func(order int) bool) bool {
		at := positionsOf(fields, s.Fields)
		before, after := spell(pick(old.Columns, at)...), spell(pick(updated.Columns, at)...)
		var x, y []byte
		for row := range b.Rows {
			if x, y = before(x[:0], row), after(y[:0], row); isWrong(bytes.Compare(y, x)) {
				return true
			}
		}
		return false
	}
	if compare(s.PrimaryKeys, sortkey.Of, func(order int) bool { return order != 0 }) {
		return fault.Unsupported("an UPDATE cannot change the primary key of %s; INSERT the new rows and DELETE the old", k.table.Path)
	}
	if names := s.Config.SequenceFields; len(names) > 0 {
		spell, fields := sortkey.Of, make([]types.Field, len(names))
		if s.Config.SequenceOrder == "descending" {
			spell = sortkey.Descending
		}
		for i, name := range names {
			fields[i] = s.Fields[max(types.IndexOfName(s.Fields, name), 0)] // the merge refuses one that is missing
		}
		if compare(fields, spell, func(order int) bool { return order < 0 }) {
			return fault.Unsupported("an UPDATE cannot move the sequence.field of %s back, since the old row would win", k.table.Path)
		}
	}
	if k.logs() {
		if err := k.addRows(ctx, old, kindBefore, nil, order); err != nil {
			return err
		}
	}
	return k.addRows(ctx, updated, kindAfter, nil, order)
}

// checkText refuses rows whose key may be stored as other bytes than a scan gave, since another key would be changed.
func (s *Statement) checkText(rows column.Batch) error {
	for _, key := range s.table.Schema.PrimaryKeys {
		values := rows.Columns[types.IndexOf(s.table.Schema.Fields, key.ID)]
		for row := 0; key.Type.Kind.IsString() && row < rows.Rows; row++ {
			if v := column.ValueAt(values, row); predicate.HasReplacement(v) {
				return fault.Unsupported("the row of %s whose %s is '%s' cannot be changed, since U+FFFD in a key may stand for bytes that are not UTF-8",
					s.table.Path, key.Name, v.Bytes())
			}
		}
	}
	return nil
}

// logs reports whether the statement writes a changelog.
func (s *Statement) logs() bool {
	return s.table.HasPrimaryKey() && s.table.Schema.Config.ChangelogProducer == "input" && s.overwrite == Nothing
}

// Flush hands the sink's rows to the statement.
func (k *Sink) Flush() error {
	if k.direct != nil {
		entries, err := k.direct.finish()
		if k.addFresh(entries); err != nil {
			return err
		}
	}
	if k.patched != nil {
		if err := k.patched.Flush(); err != nil {
			return err
		}
	}
	return k.buffer.Flush()
}

// Free may be repeated.
func (k *Sink) Free() {
	if k.buffer.Free(); k.patched != nil {
		k.patched.Free()
	}
	if k.direct != nil {
		k.direct.abandon()
	}
}

func (s *Statement) addFresh(entries []*manifest.Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range entries {
		s.fresh[placeOf(e)] = append(s.fresh[placeOf(e)], e)
	}
}
