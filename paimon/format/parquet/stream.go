package parquet

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/format/parquet/meta"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

const (
	// A look-up wants at most a batch of rows, and at most one in so many. It is the only work of its host thread, or
	// nearly, so it shares out its pages among goroutines.
	lookupRarity = 16
	// Pages of fewer bytes than this, together, are decoded before another goroutine has woken up.
	parallelBytes = 64 << 10
	// Rows that lie closer than this are likely to share their pages.
	partRows = 2048
)

// stream reads its parts in order. A scan has one open at a time, and a look-up several.
type stream struct {
	file     *file
	io       ioPlan
	bindings []*binding
	lookup   bool
	parallel bool
	maxOpen  int
	maxRows  int     // of a batch
	parts    []*part // the first few are open
	open     int
	jobs     []job
	err      error
}

// part is some rows of one row group.
type part struct {
	group   *meta.RowGroup
	rows    rowset.Set
	left    int64
	columns []*columnReader
	shared  []input
}

// job is a column to fill with up to so many rows.
type job struct {
	column *columnReader
	limit  int
}

// Read implements format.File.
func (f *file) Read(_ context.Context, fields []types.Field, rows rowset.Set) (column.Stream, error) {
	s := &stream{file: f, maxOpen: 1, maxRows: column.RowsWithin(f.env.BatchBytes(), fields)}
	leaves := 0
	for _, wanted := range fields {
		b, err := f.bind(wanted)
		if err != nil {
			return nil, err
		}
		s.bindings, leaves = append(s.bindings, b), leaves+len(b.leaves)
	}
	var count, bytes int64
	for group, within := range f.groupsOf(rows) {
		size, err := s.check(group, len(within))
		if err != nil {
			return nil, err
		}
		p := &part{group: group, rows: within, left: within.Count()}
		s.parts, count, bytes = append(s.parts, p), count+p.left, bytes+size
	}
	s.lookup = count <= min(column.BatchRows, f.Rows()/lookupRarity)
	s.io = f.io.narrowed(leaves, f.env.Share(), s.lookup)
	if s.parallel = s.lookup && bytes >= parallelBytes && (f.env.Threads > 1 || f.io.waits); s.parallel {
		s.divide()
	}
	return s, nil
}

// check refuses a row group that cannot be read, and returns about the bytes to decompress for so many ranges of its rows.
func (s *stream) check(group *meta.RowGroup, ranges int) (bytes int64, err error) {
	for _, b := range s.bindings {
		for _, l := range b.leaves {
			switch chunk := &group.Chunks[l.node.Column]; {
			case chunk.Elsewhere:
				return 0, s.file.unsupported("column %s is encrypted or lies in another file", l.node.Path())
			case chunk.Codec < 0 || int(chunk.Codec) >= len(codecs):
				return 0, s.file.unsupported("column %s is compressed with codec %v", l.node.Path(), chunk.Codec)
			case chunk.Length == 0:
				return 0, s.file.corrupt("column %s has no pages", l.node.Path())
			case chunk.DataPages > ranges && !s.file.io.waits:
				bytes += chunk.Length / int64(chunk.DataPages) * int64(ranges)
			default:
				bytes += chunk.Length
			}
		}
	}
	return bytes, nil
}

// divide cuts the parts of a look-up further, since one column often takes most of the time.
func (s *stream) divide() {
	const waitingParts = 8
	ways := s.file.env.Threads
	if s.file.io.waits {
		ways = max(ways, waitingParts)
	}
	var parts []*part
	for _, p := range s.parts {
		n := min(ways, len(p.rows), 1+int(p.rows.Bounds().Len()/partRows))
		for i := range n {
			rows := p.rows[i*len(p.rows)/n : (i+1)*len(p.rows)/n]
			parts = append(parts, &part{group: p.group, rows: rows, left: rows.Count()})
		}
	}
	s.parts, s.maxOpen = parts, 2*ways
}

// Next implements column.Stream.
func (s *stream) Next(ctx context.Context) (column.Batch, error) {
	if s.err == nil && len(s.parts) == 0 {
		s.err = io.EOF
	}
	if s.err == nil {
		s.err = cmp.Or(query.Checkpoint(ctx), s.fill(ctx))
	}
	if s.err != nil {
		return column.Batch{}, s.err
	}
	p := s.parts[0]
	batch := column.Batch{Rows: p.nextRows(s.maxRows), Columns: make([]arrow.Array, len(p.columns))}
	for i, c := range p.columns {
		batch.Columns[i] = c.take(batch.Rows)
	}
	if p.left -= int64(batch.Rows); p.left == 0 {
		p.close()
		s.parts, s.open = s.parts[1:], s.open-1
	}
	return batch, nil
}

// fill sees to it that every column of the first part has rows ready.
func (s *stream) fill(ctx context.Context) error {
	due := s.parts[:1]
	if s.open == 0 {
		s.open = min(s.maxOpen, len(s.parts))
		due = s.parts[:s.open]
		if err := s.file.env.Each(ctx, s.file.source.Path(), len(due), func(ctx context.Context, i int) error { return s.openPart(ctx, due[i]) }); err != nil {
			return err
		}
	}
	s.jobs = s.jobs[:0]
	for _, p := range due {
		limit := p.nextRows(s.maxRows)
		for _, c := range p.columns {
			if c.waiting() == 0 {
				s.jobs = append(s.jobs, job{c, limit})
			}
		}
	}
	if s.parallel { // the longest jobs first, so that the goroutines end together
		slices.SortStableFunc(s.jobs, func(a, b job) int { return cmp.Compare(b.column.weight, a.column.weight) })
	}
	each := s.file.env.Each
	if s.parallel && len(s.jobs) > 1 {
		each = s.file.env.Fetch
	}
	return each(ctx, s.file.source.Path(), len(s.jobs), func(ctx context.Context, i int) error {
		j := s.jobs[i]
		err := j.column.fill(ctx, j.limit)
		if err == nil && len(j.column.rest) > 0 {
			s.relieve(j.column)
		}
		return err
	})
}

func (s *stream) openPart(ctx context.Context, p *part) error {
	var leaves []*leaf
	for _, b := range s.bindings {
		c := s.newColumnReader(b, p.group, p.rows)
		p.columns, leaves = append(p.columns, c), append(leaves, c.leaves...)
	}
	shareBatch(leaves, s.file.env.BatchBytes())
	return s.file.preload(ctx, &s.io, leaves, &p.shared)
}

// nextRows returns the most that the next batch can have, given the rows that are waiting.
func (p *part) nextRows(most int) int {
	rows := int(min(p.left, column.BatchRows))
	if rows > most+most/4 { // a short rest is not worth a batch of its own
		rows = most
	}
	for _, c := range p.columns {
		rows = min(rows, cmp.Or(c.waiting(), c.binding.maxRows))
	}
	return rows
}

func (p *part) close() {
	for _, c := range p.columns {
		c.close()
	}
	for i := range p.shared {
		p.shared[i].close()
	}
	p.columns, p.shared = nil, nil
}

// Close implements column.Stream.
func (s *stream) Close() {
	for _, p := range s.parts[:s.open] {
		p.close()
	}
	s.parts, s.open = nil, 0
}
