package write

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/rowsort"
	"duckdb-paimon-go/paimon/types"
)

// patches has the new values of a data-evolution table, sorted by split, position and action.
type patches struct {
	// fields are all that any action sets.
	fields []types.Field
	sorter *rowsort.Sorter
}

func newPatches(w *work, actions []Action) *patches {
	var columns []int
	for _, a := range actions {
		columns = append(columns, a.Columns...)
	}
	if len(columns) == 0 {
		return nil
	}
	fields := pick(w.table.Schema.Fields, slices.Compact(slices.Sorted(slices.Values(columns))))
	return &patches{fields, rowsort.New(w.Env, w.Room, fields)}
}

func (k *Sink) addPatches(a Action, b column.Batch, splits []*marked) error {
	set := k.input[:len(a.Columns)]
	for i, key := range k.table.Schema.PartitionKeys {
		for row, at := 0, types.IndexOf(set, key.ID); at >= 0 && row < b.Rows; row++ {
			if column.ValueAt(b.Columns[at], row) != splits[row].Bucket.Partition[i] {
				return fault.Unsupported("under data evolution an UPDATE cannot change the partition column %s; INSERT the new rows and DELETE the old", key.Name)
			}
		}
	}
	wide := column.Batch{Rows: b.Rows}
	for _, f := range k.patches.fields {
		if at := types.IndexOf(set, f.ID); at >= 0 {
			wide.Columns = append(wide.Columns, b.Columns[at])
		} else {
			unset := column.Nulls(k.Env.Mem, f.Type, b.Rows)
			defer unset.Release()
			wide.Columns = append(wide.Columns, unset)
		}
	}
	positions := column.Raw[int64](b.Columns[len(set)].Data())
	return k.patched.Add(wide, func(dst []byte, row int) []byte {
		dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(dst, splits[row].number), uint64(positions[row]))
		return binary.BigEndian.AppendUint32(dst, uint32(k.action))
	})
}

// editRange applies the updates and deletions of one range of rows.
func (s *Statement) editRange(ctx context.Context, m *marked, gone, left rowset.Set) error {
	at, anchor := m.place(), m.Files[0]
	isPatched, cuts := !slices.Equal(m.met, m.gone), len(gone) > 0 && !s.table.HasDeletionVectors()
	if cuts && len(left) > mostPieces {
		return fault.Unsupported("this DELETE would cut a file of %s into %d pieces, since rows keep their ids; the limit is %d. "+
			"Create the table WITH ('deletion-vectors.enabled' = 'true')", s.table.Path, len(left), mostPieces)
	}
	if !isPatched && !cuts {
		return s.deleteRows(ctx, at, anchor, gone)
	}
	// All files of a commit have one sequence number, so this one must take the place of the transaction's earlier ones.
	replaced := slices.DeleteFunc(slices.Clone(m.Files), func(f *plan.File) bool { return !cuts && !s.transaction.hasAdded(f.Name) })
	fields := slices.DeleteFunc(slices.Clone(s.table.Schema.Fields), func(field types.Field) bool {
		holds := func(f *plan.File) bool {
			return f == anchor || f.WriteCols == nil || slices.Contains(f.WriteCols, field.Name)
		}
		return !slices.ContainsFunc(replaced, holds) && (!isPatched || types.IndexOf(s.patches.fields, field.ID) < 0)
	})
	if !cuts {
		if err := s.checkRowsReplaced(ctx, m.Files, replaced); err != nil {
			return err
		}
		left = rowset.Span(0, anchor.Rows)
	}
	var entries []*manifest.Entry
	for _, piece := range left {
		split := withDeleted(m.Split)
		split.Rows = rowset.Set{piece}
		rows, err := s.readSplit(ctx, split, fields)
		if err != nil {
			return err
		}
		if isPatched {
			rows = s.patched(rows, fields, m.number, piece.Start)
		}
		out := s.newSeries(at, fields)
		out.isWhole, out.like.FirstRowID = true, anchor.FirstRowID+piece.Start
		written, err := out.copy(ctx, rows)
		if entries = append(entries, written...); err != nil {
			return err
		}
	}
	s.remove(at, replaced...)
	if s.add(entries...); cuts {
		s.spoil(m, nil)
		return nil
	}
	if s.spoil(m, s.patches.fields); slices.Contains(replaced, anchor) {
		return s.deleteRows(ctx, at, &plan.File{DataFile: &entries[0].File, Deletion: anchor.Deletion}, gone)
	} else if len(gone) > 0 {
		return s.deleteRows(ctx, at, anchor, gone)
	}
	return nil
}

// checkRowsReplaced refuses to set a ROW of which a file that stays holds a member that was dropped. Under
// data-evolution.nested-field.enabled, that file would keep the ROW from becoming NULL.
func (s *Statement) checkRowsReplaced(ctx context.Context, files, replaced []*plan.File) error {
	if !s.table.Schema.Config.NestedFieldFiles {
		return nil
	}
	for _, f := range files {
		if slices.Contains(replaced, f) {
			continue
		}
		written, err := s.table.FileSchema(ctx, s.Env, f.SchemaID)
		if err != nil {
			return err
		}
		for _, held := range f.HeldFields(written) {
			at := types.IndexOf(s.patches.fields, held.ID)
			if at < 0 {
				continue
			}
			set := types.LeafIDs(s.patches.fields[at])
			if slices.ContainsFunc(types.LeafIDs(held), func(id int) bool { return !slices.Contains(set, id) }) {
				return fault.Unsupported("under data-evolution.nested-field.enabled an UPDATE cannot set %s while %s holds a member that was "+
					"dropped from it; compact the table first", s.patches.fields[at].Name, f.Path)
			}
		}
	}
	return nil
}

// patched lays the new values over the rows of a split from position on.
func (s *Statement) patched(old column.Stream, fields []types.Field, split uint32, position int64) column.Stream {
	low := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(nil, split), uint64(position))
	news := &peeker{Stream: s.patches.sorter.Read(rowsort.Part{Low: string(low), High: string(binary.BigEndian.AppendUint32(nil, split+1))})}
	olds := &peeker{Stream: old}
	positionAt := func(row int) int64 { return int64(binary.BigEndian.Uint64(rowsort.Keys(news.batch).Value(row)[4:])) }
	return generated{func(ctx context.Context) (column.Batch, error) {
		hasOld, err := olds.fill(ctx)
		if !hasOld {
			return column.Batch{}, cmp.Or(err, io.EOF)
		}
		hasNew, err := news.fill(ctx)
		if err != nil {
			return column.Batch{}, err
		}
		// It ends where either batch does.
		n, first := olds.batch.Rows-olds.row, news.row
		if hasNew {
			n = int(min(int64(n), positionAt(news.batch.Rows-1)+1-position))
			for news.row < news.batch.Rows && positionAt(news.row) < position+int64(n) {
				news.row++
			}
		}
		b, refs := olds.take(olds.row+n), make([]column.Ref, n)
		for c, f := range fields {
			from, index := types.IndexOf(s.patches.fields, f.ID), types.IndexOf(s.table.Schema.Fields, f.ID)
			if from < 0 || first == news.row {
				continue
			}
			for row := range refs {
				refs[row] = column.Ref{Row: int32(row)}
			}
			for row := first; row < news.row; row++ {
				if action := binary.BigEndian.Uint32(rowsort.Keys(news.batch).Value(row)[4+8:]); slices.Contains(s.actions[action].Columns, index) {
					refs[positionAt(row)-position] = column.Ref{Source: 1, Row: int32(row)}
				}
			}
			mixed := column.Gather(s.Env.Mem, f.Type.Arrow(), []arrow.Array{b.Columns[c], news.batch.Columns[from]}, refs)
			b.Columns[c].Release()
			b.Columns[c] = mixed
		}
		position += int64(n)
		return b, nil
	}, func() { olds.Close(); news.Close() }}
}

// spoilt is rows whose index entries are no longer right, for some columns or, if those are nil, for all.
type spoilt struct {
	rowset.Range
	fields []types.Field
}

func (s *Statement) spoil(m *marked, fields []types.Field) {
	if anchor := m.Files[0]; s.table.EvolvesData() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.spoilt = append(s.spoilt, spoilt{rowset.Range{Start: anchor.FirstRowID, End: anchor.FirstRowID + anchor.Rows}, fields})
	}
}

func (s spoilt) concerns(g *manifest.GlobalIndex) bool {
	return g != nil && g.FirstRow < s.End && g.LastRow >= s.Start &&
		(s.fields == nil || slices.ContainsFunc(g.Fields, func(id int) bool { return types.IndexOf(s.fields, id) >= 0 }))
}
