package write

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"sort"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/merge"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/rowsort"
	"duckdb-paimon-go/paimon/types"
)

// leastPartBytes keeps threads from cutting a bucket into small files.
const leastPartBytes = 64 << 20

// Finish writes the files, once all sinks are flushed, and adds the change to the transaction. It returns the rows changed.
func (s *Statement) Finish(ctx context.Context) (int64, error) {
	// Threads share whole buckets if there are enough, and else ranges of keys or rows.
	together, least := func(key string) string { return key[:len(key)-orderBytes] }, leastPartBytes
	if len(s.router.groups) >= 2*s.Env.Threads {
		together, least = func(key string) string { return key[:4] }, 0
	} else if !s.table.HasPrimaryKey() {
		together = func(key string) string { return key }
	}
	parts, err := s.sorter.Parts(ctx, together, least)
	written := make([]partResult, len(parts))
	if err == nil {
		err = s.Env.Parallel(ctx, len(parts), func(ctx context.Context, i int) error { return s.writePart(ctx, parts[i], &written[i]) })
	}
	if s.sorter.Close(); err != nil {
		return 0, err
	}
	for _, part := range written {
		s.addFresh(part.files)
		s.change.Changelog = append(s.change.Changelog, part.changelog...)
	}
	if err := s.router.writeHashes(); err != nil {
		return 0, err
	}
	s.router.free()
	if err := s.transaction.take(ctx, s); err != nil {
		return 0, err
	}
	return s.rows.Load(), nil
}

type partResult struct{ files, changelog []*manifest.Entry }

func (s *Statement) writePart(ctx context.Context, part rowsort.Part, result *partResult) error {
	sorted := &peeker{Stream: s.sorter.Read(part)}
	defer sorted.Close()
	groupAt := func(row int) uint32 { return binary.BigEndian.Uint32(rowsort.Keys(sorted.batch).Value(row)) }
	for {
		if more, err := sorted.fill(ctx); !more {
			return err
		}
		number := groupAt(sorted.row)
		rows := generated{next: func(ctx context.Context) (column.Batch, error) {
			if more, err := sorted.fill(ctx); !more || groupAt(sorted.row) != number {
				return column.Batch{}, cmp.Or(err, io.EOF)
			}
			b := sorted.take(sort.Search(sorted.batch.Rows, func(row int) bool { return groupAt(row) > number }))
			s.progress.Add(int64(1e6 * float64(b.Rows) / float64(s.sorter.Rows())))
			return b, nil
		}}
		write := s.writeAppended
		if s.table.HasPrimaryKey() {
			write = s.writeVersions
		}
		if err := write(ctx, s.router.groups[number], rows, result); err != nil {
			return err
		}
	}
}

func (s *Statement) writeAppended(ctx context.Context, g group, rows column.Stream, result *partResult) error {
	fields := s.table.Schema.Fields
	if g.keepsIDs {
		fields = slices.Concat(fields, []types.Field{types.RowID})
	}
	entries, err := s.newSeries(g.place, fields).copy(ctx, rows)
	result.files = append(result.files, entries...)
	return err
}

// nextSequence returns a number above all that a bucket has. It is never 0, which marks the files of other programs.
func (s *Statement) nextSequence(at place) int64 {
	var highest int64
	for _, f := range s.before.files(at) {
		highest = max(highest, f.MaxSequence)
	}
	return highest + 1
}

// writeVersions numbers a bucket's records, logs them, and merges those of each key as the table's engine would.
func (s *Statement) writeVersions(ctx context.Context, g group, rows column.Stream, result *partResult) error {
	fields, sequence := versionFields(s.table), s.nextSequence(g.place)
	log := s.newSeries(g.place, fields)
	defer log.abandon()
	log.prefix = s.table.Schema.Config.ChangelogFilePrefix
	numbered := func(wanted []types.Field) column.Stream {
		return generated{next: func(ctx context.Context) (column.Batch, error) {
			b, err := rows.Next(ctx)
			if err != nil {
				return b, err
			}
			defer func() { b.Release() }()
			numbers := filled(s.work, types.SequenceNumber.Type, b.Rows, func(row int) int64 { return sequence + int64(row) })
			keys := rowsort.Keys(b)
			first, last := keys.ValueString(0), keys.ValueString(b.Rows-1)
			hasOneKey := first[:len(first)-orderBytes] == last[:len(last)-orderBytes]
			keys.Release()
			if b.Columns[len(fields)-1], sequence = numbers, sequence+int64(b.Rows); s.logs() {
				if err := log.write(b); err != nil {
					return column.Batch{}, err
				}
			}
			if hasOneKey && b.Rows > 1 {
				return s.fold(ctx, b, wanted)
			}
			return project(b, positionsOf(wanted, fields)), nil
		}}
	}
	merged, err := s.mergeSorted(numbered)
	if err != nil {
		return err
	}
	entries, err := s.newSeries(g.place, fields).copy(ctx, merged)
	if err != nil {
		return err
	}
	logged, err := log.finish()
	result.files, result.changelog = append(result.files, entries...), append(result.changelog, logged...)
	return err
}

// mergeSorted merges the records of a stream, which gives those of versionFields that are wanted.
func (s *Statement) mergeSorted(open func(wanted []types.Field) column.Stream) (column.Stream, error) {
	input := &plan.File{DataFile: &manifest.DataFile{DeleteRows: manifest.Unknown, Source: manifest.SourceAppend}, Path: s.table.Path}
	return merge.New(s.Env, merge.Request{
		Schema: s.table.Schema, Fields: versionFields(s.table), KeepDeleted: true,
		Runs: [][]*plan.File{{input}, nil}, // a lone run would be taken to have each key once
		Open: func(_ context.Context, _ *query.Env, _ *plan.File, wanted []types.Field, _ rowset.Set) (column.Stream, error) {
			return open(wanted), nil
		},
	})
}

// fold merges a borrowed batch of one key's records ahead, since a merge holds all versions of a key at once.
func (s *Statement) fold(ctx context.Context, b column.Batch, wanted []types.Field) (column.Batch, error) {
	fields := versionFields(s.table)
	merged, err := s.mergeSorted(func(read []types.Field) column.Stream { return column.StreamOf(project(b, positionsOf(read, fields))) })
	if err != nil {
		return column.Batch{}, err
	}
	defer merged.Close()
	one, err := merged.Next(ctx)
	if isEnd(err) { // the engine ignores them all
		return project(b, positionsOf(wanted, fields)), nil
	} else if err != nil {
		return column.Batch{}, err
	}
	defer one.Release()
	// A slice would keep the whole batch alive.
	return column.Batch{Rows: 1, Columns: pick(one.Columns, positionsOf(wanted, fields))}.Take(s.Env.Mem, []int32{0}), nil
}

// settle puts the new files into the table, and takes out what they replace.
func (s *Statement) settle(ctx context.Context, prelude *work) error {
	places := sortedPlaces(s.fresh)
	if s.overwrite != Nothing {
		s.removeReplaced()
	}
	if s.table.HasPrimaryKey() && !s.isBlind() && s.overwrite == Nothing {
		s.countKeys()
	}
	if looksUp(s.table) {
		if err := s.Env.Parallel(ctx, len(places), func(ctx context.Context, i int) error { return s.reveal(ctx, places[i], prelude) }); err != nil {
			return err
		}
		places = nil
	}
	for _, at := range places {
		// An append table's numbers order the files of a bucket. Row tracking gives its own.
		sequence := s.nextSequence(at)
		for _, e := range s.fresh[at] {
			if !s.table.HasPrimaryKey() && !s.table.TracksRows() {
				e.File.MinSequence, e.File.MaxSequence, sequence = sequence, sequence+e.File.Rows-1, sequence+e.File.Rows
			}
		}
		s.add(s.fresh[at]...)
	}
	if s.marks != nil {
		if err := s.applyEdits(ctx); err != nil {
			return err
		}
	}
	return nil
}

// countKeys counts each changed key once, though a join may have found it twice.
func (s *Statement) countKeys() {
	s.rows.Store(0)
	for _, entries := range s.fresh {
		for _, e := range entries {
			s.rows.Add(e.File.Rows)
		}
	}
}

func (s *Statement) removeReplaced() {
	written := map[string]bool{}
	for at := range s.fresh {
		written[at.partition] = true
	}
	isReplaced := func(at place) bool { return s.overwrite == Everything || written[at.partition] }
	for _, at := range sortedPlaces(s.replaced.buckets) {
		if isReplaced(at) {
			s.remove(at, s.replaced.files(at)...)
		}
	}
	s.vectors = nil
	for at, indexes := range s.replaced.indexes {
		for _, x := range indexes {
			if isReplaced(at) {
				s.removeIndex(x.Name)
			}
		}
	}
}
