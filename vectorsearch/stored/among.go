package stored

import (
	"context"
	"io"
	"slices"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// Stream returns fields of the rows of a subset: all of them, or the first so many.
func (e *Eligible) Stream(env *query.Env, subset Subset, fields []types.Field, enough int64) (column.Stream, error) {
	numbers := rowset.Everything()
	if subset.Only != nil {
		var err error
		if numbers, err = subset.Only.Decode(); err != nil {
			return nil, err
		}
	}
	among := *e
	among.Live = e.Positions(rowset.Subtract(numbers, subset.Except))
	for i, live := range e.Live {
		among.Live[i] = rowset.Intersect(among.Live[i], live)
	}
	units, open := among.Scan(env, slices.Clip(fields), len(fields))
	return &chain{units: units, open: open, wanted: enough}, nil
}

// chain reads the units of Eligible.Scan in turn, without their numbers.
type chain struct {
	units, next int
	open        func(context.Context, int) (column.Stream, error)
	current     column.Stream
	wanted      int64
}

func (c *chain) Next(ctx context.Context) (column.Batch, error) {
	for c.wanted > 0 && (c.current != nil || c.next < c.units) {
		if c.current == nil {
			stream, err := c.open(ctx, c.next)
			if err != nil {
				return column.Batch{}, err
			}
			c.current, c.next = stream, c.next+1
		}
		batch, err := c.current.Next(ctx)
		if err == nil {
			defer batch.Release()
			rows := int(min(int64(batch.Rows), c.wanted))
			c.wanted -= int64(rows)
			return column.Batch{Rows: batch.Rows, Columns: batch.Columns[:len(batch.Columns)-1]}.Slice(0, rows), nil
		} else if err != io.EOF { //nolint:errorlint // An error that merely wraps io.EOF is a file cut short.
			return column.Batch{}, err
		}
		c.Close()
	}
	return column.Batch{}, io.EOF
}

func (c *chain) Close() {
	if c.current != nil {
		c.current.Close()
		c.current = nil
	}
}
