package builder

import (
	"context"
	"errors"
	"sort"

	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/index/fulltext/ftwrite"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// writeText makes a job's one file. Threads share a large job by its rows, which are cut alike however many they are.
func (b *builder) writeText(ctx context.Context, env *query.Env, room fileio.Room, j *job) error {
	reader := read.New(env, []types.Field{b.columns[0], types.Position}, nil)
	if err := reader.Check(ctx, j.splits); err != nil {
		return err
	}
	w := ftwrite.New(env.Mem, b.text, room)
	defer w.Close()
	const mostParts = 1 << 10
	rows := j.rows.Len()
	each := (rows-1)/min((rows-1)/largeJob+1, mostParts) + 1
	count := int((rows-1)/each + 1)
	parts := w.Split(count, min(count, env.Threads))
	err := env.Parallel(ctx, count, func(ctx context.Context, i int) error {
		start := int64(i) * each
		return b.readText(ctx, env, reader, j, rowset.Range{Start: start, End: start + min(each, rows-start)}, parts[i])
	})
	if err != nil {
		return err
	}
	entry, path := b.newEntry(j, b.Kind.Name)
	file := &lazyFile{create: func() (fileio.Output, error) { return b.create(j, path) }}
	defer file.abandon()
	if err := w.Finish(ctx, file); err != nil {
		return err
	}
	entry.Rows = rows // with the NULLs
	return b.addFile(j, entry, file, spell(b.text.Config()))
}

// readText fills a part with those rows of a job that have these ids within the index.
func (b *builder) readText(ctx context.Context, env *query.Env, reader *read.Reader, j *job, ids rowset.Range, part *ftwrite.Part) error {
	var rows int64
	first := max(sort.Search(len(j.starts), func(i int) bool { return j.starts[i] > ids.Start })-1, 0)
	for i := first; i < len(j.splits) && j.starts[i] < ids.End; i++ {
		split, start := j.splits[i], j.starts[i]
		split.Rows = split.Rows.Clip(ids.Start-start, ids.End-start)
		n, err := b.readUnit(ctx, reader, read.Unit{Split: &split, Parts: 1}, func(batch column.Batch) error {
			defer b.progress.add(int64(batch.Rows)) // to read a text is to write it
			return addTexts(ctx, env, batch, start, part)
		})
		if rows += n; err != nil {
			return err
		}
	}
	if err := j.checkRows(rows, ids.Len()); err != nil {
		return err
	}
	return part.End(ctx)
}

// addTexts takes over a batch of the text and the position.
func addTexts(ctx context.Context, env *query.Env, batch column.Batch, start int64, part *ftwrite.Part) error {
	defer batch.Release()
	flat := column.Flatten(env.Mem, batch.Columns[0])
	defer flat.Release()
	texts, ok := flat.(*array.String)
	if !ok {
		return fault.Mark(fault.ErrInternal, errors.New("a text column was not read as strings"))
	}
	data, offsets := texts.ValueBytes(), texts.ValueOffsets()
	for i, position := range batch.Columns[1].(*array.Int64).Int64Values() {
		if texts.IsNull(i) {
			continue
		}
		if err := part.Add(ctx, start+position, data[offsets[i]-offsets[0]:offsets[i+1]-offsets[0]]); err != nil {
			return err
		}
	}
	return nil
}
