package read

import (
	"context"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
)

// feed hands out the rows of a stream in pieces of any size.
type feed struct {
	stream column.Stream
	batch  column.Batch
	used   int
}

// ready returns how many rows can be had without copying: one at least, or else io.EOF.
func (f *feed) ready(ctx context.Context) (n int, err error) {
	if f.used == f.batch.Rows {
		f.batch.Release()
		f.batch, f.used = column.Batch{}, 0
		batch, err := f.stream.Next(ctx)
		if err != nil {
			return 0, err
		}
		f.batch = batch
	}
	return f.batch.Rows - f.used, nil
}

// take returns n of the rows that are ready.
func (f *feed) take(n int) column.Batch {
	if whole := f.batch; n == whole.Rows {
		f.batch = column.Batch{}
		return whole
	}
	f.used += n
	return f.batch.Slice(f.used-n, f.used)
}

func (f *feed) close() {
	f.batch.Release()
	if f.stream != nil {
		f.stream.Close()
	}
	*f = feed{}
}

// zipStream joins streams of the same rows side by side.
type zipStream struct {
	feeds   []feed
	places  [][]int // of each feed's columns in the result
	columns int
}

func (z *zipStream) add(stream column.Stream, places []int) {
	z.feeds, z.places = append(z.feeds, feed{stream: stream}), append(z.places, places)
}

// Next relies on each stream to fail rather than end early or late.
func (z *zipStream) Next(ctx context.Context) (column.Batch, error) {
	rows := math.MaxInt
	for i := range z.feeds {
		n, err := z.feeds[i].ready(ctx)
		if err != nil {
			return column.Batch{}, err
		}
		rows = min(rows, n)
	}
	out := column.Batch{Rows: rows, Columns: make([]arrow.Array, z.columns)}
	for i := range z.feeds {
		for c, values := range z.feeds[i].take(rows).Columns {
			out.Columns[z.places[i][c]] = values
		}
	}
	return out, nil
}

func (z *zipStream) Close() {
	for i := range z.feeds {
		z.feeds[i].close()
	}
}
