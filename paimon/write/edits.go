package write

import (
	"cmp"
	"context"
	"path"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// mostPieces bounds the files that one range may fall into, where deleted rows must leave gaps among the ids.
const mostPieces = 1000

// marks has the rows of an append table that a statement deletes or updates. Goroutines may share it.
type marks struct {
	splits []*marked
	byFile map[string]*marked
}

// marked is a file, or under data evolution the files of one range of rows.
type marked struct {
	plan.Split
	number uint32

	mu sync.Mutex
	// A bit for each row: whether it has been met, and whether it goes.
	met, gone []uint64
}

func (m *marked) place() place { return place{m.Bucket.PartitionRow, m.Bucket.Number} }

func newMarks(w *work) (*marks, error) {
	m := &marks{byFile: map[string]*marked{}}
	for _, at := range sortedPlaces(w.before.buckets) {
		splits, err := w.before.buckets[at].StoredSplits(w.table)
		if err != nil {
			return nil, err
		}
		for _, s := range splits {
			split := &marked{Split: s, number: uint32(len(m.splits))}
			m.splits = append(m.splits, split)
			for _, f := range s.Files {
				m.byFile[f.Name] = split
			}
		}
	}
	return m, nil
}

// mark returns the rows that are met for the first time, since a join can give one twice, and their splits.
func (m *marks) mark(positions []int64, files arrow.Array, goes bool) (rows []int32, splits []*marked, _ error) {
	var split *marked
	var last types.Value
	for row, position := range positions {
		if file := column.ValueAt(files, row); file != last {
			base, _ := fileio.CutQuery(file.Bytes())
			split, last = m.byFile[path.Base(base)], file
		}
		if split == nil || position < 0 || position >= split.Files[0].Rows {
			return nil, nil, fault.Invalid("the row %d of %s is not in the table that is being changed", position, last.Bytes())
		}
		split.mu.Lock()
		if split.met == nil {
			words := split.Files[0].Rows/64 + 1
			split.met, split.gone = make([]uint64, words), make([]uint64, words)
		}
		if word, bit := position/64, uint64(1)<<(position%64); split.met[word]&bit == 0 {
			if split.met[word] |= bit; goes {
				split.gone[word] |= bit
			}
			rows, splits = append(rows, int32(row)), append(splits, split)
		}
		split.mu.Unlock()
	}
	return rows, splits, nil
}

// addEdits deletes or updates rows of an append table. Without data evolution, an update deletes a row and adds another.
func (k *Sink) addEdits(ctx context.Context, a Action, b column.Batch, order uint64) error {
	set, isPatch := len(a.Columns), a.Verb == Update && k.table.EvolvesData()
	rows, splits, err := k.marks.mark(column.Raw[int64](b.Columns[set].Data()), b.Columns[set+1], !isPatch)
	if k.rows.Add(int64(len(rows))); a.Verb == Delete || len(rows) == 0 {
		return err
	}
	if len(rows) < b.Rows {
		b = b.Take(k.Env.Mem, rows)
		defer b.Release()
	}
	if isPatch {
		return k.addPatches(a, b, splits)
	}
	var ids arrow.Array
	if k.table.TracksRows() {
		ids = b.Columns[set+2]
	}
	whole := column.Batch{Rows: b.Rows, Columns: pick(b.Columns, positionsOf(k.table.Schema.Fields, k.input[:set]))}
	return k.addRows(ctx, whole, kindInsert, ids, order)
}

func (m *marked) goneRows() (rows rowset.Set) {
	for i, word := range m.gone {
		for start, length := range rowset.RunsOfBits(word) {
			rows = rows.Append(int64(64*i+start), int64(64*i+start+length))
		}
	}
	return rows
}

// applyEdits changes each split that has a marked row.
func (s *Statement) applyEdits(ctx context.Context) error {
	edited := slices.DeleteFunc(slices.Clone(s.marks.splits), func(m *marked) bool { return m.met == nil })
	if s.patches != nil {
		if _, err := s.patches.sorter.Parts(ctx, func(key string) string { return key }, 0); err != nil {
			return err
		}
	}
	return s.Env.Parallel(ctx, len(edited), func(ctx context.Context, i int) error {
		m := edited[i]
		gone := m.goneRows()
		live, err := read.Live(ctx, s.Env, &m.Split)
		left := rowset.Subtract(live.Clip(0, m.Files[0].Rows), gone)
		switch {
		case err != nil:
			return err
		case len(left) == 0:
			s.remove(m.place(), m.Files...)
			s.spoil(m, nil)
			return nil
		case s.table.EvolvesData():
			return s.editRange(ctx, m, gone, left)
		case s.table.HasDeletionVectors():
			return s.deleteRows(ctx, m.place(), m.Files[0], gone)
		}
		m.Rows = left
		return s.rewrite(ctx, m.place(), []plan.Split{m.Split})
	})
}

// rewrite replaces the files of some Raw splits by files of their selected rows, which keep their order and their ids.
func (w *work) rewrite(ctx context.Context, at place, splits []plan.Split) error {
	fields := w.table.Schema.Fields
	if w.table.TracksRows() {
		fields = slices.Concat(fields, []types.Field{types.RowID, types.SequenceNumber})
	}
	out := w.newSeries(at, fields)
	out.like.Source = manifest.SourceCompaction
	out.like.MinSequence, out.like.MaxSequence = sequencesOf(splits)
	entries, err := out.copy(ctx, chain(len(splits), func(ctx context.Context, i int) (column.Stream, error) {
		return w.readSplit(ctx, splits[i], fields)
	}))
	for _, s := range splits {
		w.remove(at, s.Files...)
	}
	w.add(entries...)
	return err
}

func sequencesOf(splits []plan.Split) (low, high int64) {
	for _, s := range splits {
		for _, f := range s.Files {
			low, high = min(cmp.Or(low, f.MinSequence), f.MinSequence), max(high, f.MaxSequence)
		}
	}
	return low, high
}
