package read

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/plan"
)

// textMode says when a file's text that is not UTF-8 gets its U+FFFD. Java compares, folds and casts the stored bytes, and
// decodes only what it returns.
type textMode uint8

const (
	repairedByFormat textMode = iota // which checks a dictionary just once
	repairedAfterCasts
	storedText
)

// comparesRows reports whether a split's rows depend on which values are equal or greater.
func comparesRows(s *plan.Split) bool {
	return s.Kind != plan.Raw && s.Kind != plan.Columns && !isLoneRun(s)
}

// repairText takes over a batch of stored text.
func repairText(mem memory.Allocator, batch column.Batch) (column.Batch, error) {
	defer batch.Release()
	return fillBatch(batch.Rows, len(batch.Columns), func(i int) (arrow.Array, error) { return column.ToValidUTF8(mem, batch.Columns[i]), nil })
}

type repairedStream struct {
	column.Stream
	mem memory.Allocator
}

func (s repairedStream) Next(ctx context.Context) (column.Batch, error) {
	batch, err := s.Stream.Next(ctx)
	if err != nil {
		return column.Batch{}, err
	}
	return repairText(s.mem, batch)
}
