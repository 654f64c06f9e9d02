package read

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/format/blob"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
)

// sidecar is a BLOB or vector column in files of its own, each of which may cover only some rows of the split.
// A row comes from the newest file that has more than a placeholder for it, and is NULL if none has.
type sidecar struct {
	place   int       // among the reader's fields
	sources []*source // newest first
}

func (r *Reader) sidecarOf(ctx context.Context, s *plan.Split, files []holder, place int) (sidecar, error) {
	car := sidecar{place: place}
	for _, h := range files {
		if h.holds(r.fields[place].ID) {
			src, err := r.sourceOf(ctx, s, h.file, r.fields[place:place+1])
			if err != nil {
				return car, err
			}
			car.sources = append(car.sources, src)
		}
	}
	return car, nil
}

// start returns the row of the split that is the file's first.
func (s *source) start() int64 { return s.file.FirstRowID - s.split.Files[0].FirstRowID }

// read streams these rows of the split. It opens each file when its first row is due, and closes it after its last.
func (c sidecar) read(ctx context.Context, rows rowset.Set) (column.Stream, error) {
	stream := &sidecarStream{like: c.sources[0]}
	for i, src := range c.sources {
		own := rows.Clip(src.start(), src.start()+src.file.Rows)
		overlaps := func(older *source) bool { return own.Overlaps(older.start(), older.start()+older.file.Rows) }
		if len(own) > 0 && slices.ContainsFunc(c.sources[i+1:], overlaps) {
			placeholders, err := src.placeholders(ctx)
			if err != nil {
				return nil, err
			}
			own = rowset.Subtract(own, placeholders.Shift(src.start()))
		}
		if len(own) > 0 {
			stream.add(&share{source: src, rows: own.Shift(-src.start()), left: own.Count()}, own)
			rows = rowset.Subtract(rows, own)
		}
	}
	stream.add(nil, rows)
	slices.SortFunc(stream.runs, func(a, b run) int { return cmp.Compare(a.start, b.start) })
	stream.joinRuns()
	return stream, nil
}

// placeholders returns the rows for which the file defers to older ones.
func (s *source) placeholders(ctx context.Context) (rowset.Set, error) {
	if formatOf(s.file.Name) != blobFormat {
		return nil, nil
	}
	defer s.close()
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	return s.data.(*blob.File).Placeholders(), nil
}

// share is the rows that one file gives to a sidecarStream.
type share struct {
	feed
	source *source
	rows   rowset.Set // of the file
	left   int64
}

// run is rows that follow one another in a sidecarStream and come from one share, or are NULL if that is nil.
type run struct {
	from        *share
	start, rows int64
}

type sidecarStream struct {
	like *source // any one, for the field and the environment
	runs []run
}

func (s *sidecarStream) add(from *share, rows rowset.Set) {
	for _, r := range rows {
		s.runs = append(s.runs, run{from, r.Start, r.Len()})
	}
}

// joinRuns joins neighbours that only unselected rows part.
func (s *sidecarStream) joinRuns() {
	joined := s.runs[:0]
	for _, r := range s.runs {
		if last := len(joined) - 1; last >= 0 && joined[last].from == r.from {
			joined[last].rows += r.rows
		} else {
			joined = append(joined, r)
		}
	}
	s.runs = joined
}

func (s *sidecarStream) Next(ctx context.Context) (batch column.Batch, err error) {
	if len(s.runs) == 0 {
		return batch, io.EOF
	}
	r := &s.runs[0]
	n := int(min(r.rows, column.BatchRows))
	if r.from == nil {
		batch = column.Batch{Rows: n, Columns: []arrow.Array{column.Nulls(s.like.env.Mem, s.like.fields[0].Type, n)}}
	} else if batch, err = r.from.next(ctx, n); err != nil {
		return batch, err
	}
	if r.rows -= int64(batch.Rows); r.rows == 0 {
		s.runs = s.runs[1:]
	}
	return batch, nil
}

func (s *share) next(ctx context.Context, most int) (column.Batch, error) {
	if s.stream == nil {
		defer s.source.closeUnlessRead()
		stream, err := s.source.readContent(ctx, s.rows)
		if err != nil {
			return column.Batch{}, err
		}
		s.stream = stream
	}
	n, err := s.ready(ctx)
	if err != nil {
		return column.Batch{}, err
	}
	batch := s.take(min(n, most))
	if s.left -= int64(batch.Rows); s.left == 0 {
		s.close()
	}
	return batch, nil
}

func (s *sidecarStream) Close() {
	for _, r := range s.runs {
		if r.from != nil {
			r.from.close()
		}
	}
	s.runs = nil
}
