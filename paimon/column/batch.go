// Package column holds rows in Arrow arrays on their way from a file to the host, and the kernels that rearrange them.
//
// A column of Paimon type t has the Arrow type t.Arrow(), or, at the top level of a batch only, is a dictionary with
// int32 indices over that type; format.Options.CodedMembers makes the one exception. The form may change from one batch
// to the next. Arrays may have an offset, and text is valid UTF-8. Whoever is given an array or a batch by a function
// releases it; arguments are only borrowed.
package column

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Readers end a batch at BatchRows rows, or earlier once a column has about BatchBytes, or all together what the query
// can afford.
const (
	BatchRows  = 16384
	BatchBytes = 4 << 20
)

// Batch is some rows. It may have no columns.
type Batch struct {
	Rows    int
	Columns []arrow.Array
}

// Release releases the columns. It accepts a batch that is only partly filled.
func (b Batch) Release() {
	for _, c := range b.Columns {
		if c != nil {
			c.Release()
		}
	}
}

// Slice returns the rows from start up to end, without copying them.
func (b Batch) Slice(start, end int) Batch {
	out := Batch{Rows: end - start, Columns: make([]arrow.Array, len(b.Columns))}
	for i, c := range b.Columns {
		out.Columns[i] = array.NewSlice(c, int64(start), int64(end))
	}
	return out
}

// Stream gives batches in order, to one goroutine at a time.
type Stream interface {
	// Next returns a batch of at least one row, or io.EOF after the last. Batches stay valid after Close.
	Next(ctx context.Context) (Batch, error)
	// Close frees what the stream holds. It may come before the end, or after an error.
	Close()
}
