package bucket

import (
	"context"
	"slices"
	"sync"

	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/topk"
)

// Reader gives the stored vectors.
type Reader interface {
	// Read calls visit, perhaps from several goroutines, with blocks that hold each of the rows once.
	// The rows ascend by file.
	Read(ctx context.Context, dimension int, rows []Rows, visit func(*Block) error) error
}

// Block is some rows of one file.
type Block struct {
	File int32
	// One of Floats and Doubles holds the elements.
	Floats  []float32
	Doubles []float64
	// Runs are the rows that have a vector of the wanted dimension, and Gaps are the others. Both ascend.
	Runs []Run
	Gaps []Gap
	// Lasting says that the elements stay valid after the visit.
	Lasting bool
}

// Run is consecutive rows whose vectors follow one another from an offset among the elements.
type Run struct {
	Row           int64
	Count, Offset int
}

// Gap is a row whose vector is NULL, has another length, or else has a NULL element.
type Gap struct {
	Row    int64
	Length int // or Null
}

// Null is the length of a NULL vector.
const Null = -1

// Select returns the part of b that is in rows. It shares b's elements.
func (b *Block) Select(rows rowset.Set, dimension int) *Block {
	out := &Block{File: b.File, Floats: b.Floats, Doubles: b.Doubles, Lasting: b.Lasting}
	for _, run := range b.Runs {
		for _, r := range rows.Clip(run.Row, run.Row+int64(run.Count)) {
			out.Runs = append(out.Runs, Run{r.Start, int(r.Len()), run.Offset + int(r.Start-run.Row)*dimension})
		}
	}
	for _, gap := range b.Gaps {
		if rows.Contains(gap.Row) {
			out.Gaps = append(out.Gaps, gap)
		}
	}
	return out
}

// maxCopiedElements bounds the vectors that a search copies to spare reading them again.
const maxCopiedElements = 1 << 22

// pieceRows is how many distances are computed before they are looked at.
const pieceRows = 512

type buffers struct{ distances, low, high [pieceRows]float32 }

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// pieces calls visit with the block's runs, cut to at most pieceRows, and their distances in buffers.
func (b *Block) pieces(q *metric.Query, visit func(piece Run, buffers *buffers)) {
	buffers := bufferPool.Get().(*buffers)
	defer bufferPool.Put(buffers)
	for _, run := range b.Runs {
		for done := 0; done < run.Count; done += pieceRows {
			piece := Run{run.Row + int64(done), min(pieceRows, run.Count-done), run.Offset + done*len(q.Vector)}
			if b.Doubles != nil {
				q.WideDistances(b.Doubles[piece.Offset:], buffers.distances[:piece.Count])
			} else {
				q.Distances(b.Floats[piece.Offset:], buffers.distances[:piece.Count], buffers.low[:])
			}
			visit(piece, buffers)
		}
	}
}

// hit returns row i of a run, with its vector if that lasts or may be copied.
func (b *Block) hit(run Run, i, dimension int, copied bool) topk.Hit {
	hit := topk.Hit{File: b.File, Row: run.Row + int64(i)}
	if b.Doubles == nil && (b.Lasting || copied) {
		if hit.Vector = b.Floats[run.Offset+i*dimension:][:dimension]; !b.Lasting {
			hit.Vector = slices.Clone(hit.Vector)
		}
	}
	return hit
}
