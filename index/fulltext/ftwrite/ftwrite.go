// Package ftwrite writes the files of Paimon's full-text library: a header, and then the files of a Tantivy index.
//
// Documents are inverted in memory. When they fill their share of it they are encoded as a segment, and segments that do not
// fit wait in a temporary file. The same documents, memory and parts give the same bytes. Row ids are neither stored nor
// indexed, which no search needs. Methods panic as the allocator does.
package ftwrite

import (
	"context"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

const (
	// The bounds of the bytes at which a segment ends.
	leastSegment, mostSegment = 64 << 10, 256 << 20
	// mostHeld keeps the addresses within a segment to 32 bits, whatever its last document adds.
	mostHeld = 2 << 30
	// checkEvery is the documents and tokens between two checkpoints.
	checkEvery = 1 << 14
)

// Writer makes one file. It takes documents by Add, or else through the parts that Split returns.
type Writer struct {
	mem      memory.Allocator
	analyzer *analyzer.Analyzer
	store    store
	parts    []*Part
}

// New returns a writer, which the caller must Close.
func New(mem memory.Allocator, a *analyzer.Analyzer, room fileio.Room) *Writer {
	return &Writer{mem: mem, analyzer: a, store: store{room: room}}
}

// Split returns n parts, of which so many at once may be filled, each by its own goroutine. A part's rows must follow those
// of the part before it.
func (w *Writer) Split(n, atOnce int) []*Part {
	// Buffers double, and a segment is held both inverted and encoded.
	limit := min(max(w.store.room.Memory/5/int64(atOnce), leastSegment), mostSegment)
	for range n {
		w.parts = append(w.parts, &Part{writer: w, limit: limit, last: -1})
	}
	return w.parts
}

// Add adds a document to a writer that is not split. Rows must ascend.
func (w *Writer) Add(ctx context.Context, row int64, text []byte) error {
	if w.parts == nil {
		w.Split(1, 1)
	}
	return w.parts[0].Add(ctx, row, text)
}

// Finish writes the file.
func (w *Writer) Finish(ctx context.Context, out io.Writer) error {
	var segments []*segment
	for _, p := range w.parts {
		if err := p.End(ctx); err != nil {
			return err
		}
		segments = append(segments, p.segments...)
	}
	return w.writeArchive(ctx, segments, out)
}

// Close frees the memory and the temporary file.
func (w *Writer) Close() {
	for _, p := range w.parts {
		p.free()
		for _, s := range p.segments {
			s.free()
		}
	}
	w.store.close()
}

// Part takes some consecutive rows of a file.
type Part struct {
	writer    *Writer
	limit     int64
	tokenizer *analyzer.Tokenizer
	open      *inverter // nil between segments
	segments  []*segment
	last      int64
	steps     int
}

// Add adds a document. Rows must ascend.
func (p *Part) Add(ctx context.Context, row int64, text []byte) (err error) {
	if row <= p.last {
		return fault.Invalid("row %d cannot be indexed after row %d", row, p.last)
	}
	if p.open != nil && (p.open.held() > p.limit || row-p.open.firstRow > math.MaxUint32) {
		if err := p.flush(ctx, false); err != nil {
			return err
		}
	}
	if p.tokenizer == nil {
		p.tokenizer = p.writer.analyzer.Tokenizer()
	}
	if p.open == nil {
		p.open = newInverter(p.writer.mem, row, p.writer.analyzer.Config().HasPositions())
	}
	p.tokenizer.Each(text, func(term []byte, position uint32) {
		if err == nil {
			p.open.addToken(term, position)
			err = p.step(ctx)
		}
	})
	if err != nil {
		return err
	}
	p.open.endDocument(row)
	p.last = row
	return p.step(ctx)
}

func (p *Part) step(ctx context.Context) error {
	if p.steps++; p.steps%checkEvery != 0 {
		return nil
	}
	if len(p.open.pool.items) > mostHeld {
		return fault.Unsupported("a text is too long for a full-text index: its words need more than %d bytes", int64(mostHeld))
	}
	return query.Checkpoint(ctx)
}

// End encodes the part's last segment, so that another part can have its memory.
func (p *Part) End(ctx context.Context) error {
	if p.tokenizer = nil; p.open == nil {
		return nil
	}
	return p.flush(ctx, len(p.writer.parts) == 1)
}

func (p *Part) flush(ctx context.Context, isLast bool) error {
	s := newSegment(p.writer.mem)
	p.segments = append(p.segments, s)
	err := s.encode(ctx, p.open, isLast && len(p.segments) == 1)
	if p.free(); err != nil || isLast {
		return err
	}
	return p.writer.store.keep(s)
}

func (p *Part) free() {
	if p.open != nil {
		p.open.free()
		p.open = nil
	}
}
