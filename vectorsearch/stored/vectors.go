package stored

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/bucket"
)

// Vectors implements bucket.Reader for a VECTOR or ARRAY column of numbers.
//
// A split's vectors are decoded as they are needed the first time that it is searched. From the second time on they are
// kept in the cache, if all the splits being read fit: that turns an exact search into a pass over memory, and spares a
// re-ranking the page that each candidate would cost.
type Vectors struct {
	*Splits
	field      types.Field
	budget     int64
	serial     int64
	blockBytes int64
}

var serials atomic.Int64

// Vectors returns a reader of a column that may fill so many bytes of the cache.
func (s *Splits) Vectors(field types.Field, budget int64) *Vectors {
	return &Vectors{Splits: s, field: field, budget: budget, serial: serials.Add(1), blockBytes: blockBytes}
}

// Read implements bucket.Reader.
func (v *Vectors) Read(ctx context.Context, dimension int, rows []bucket.Rows, visit func(*bucket.Block) error) error {
	var once, again []bucket.Rows
	var bytes float64
	for _, r := range rows {
		bytes += float64(Rows(&v.List[r.File])) * float64(v.rowBytes(dimension))
	}
	fits := bytes <= float64(v.budget)
	for _, r := range rows {
		if fits && cache.SeenBefore[*Vectors](v.Env.Cache, cache.Key{Path: v.key(r.File, dimension)}) {
			again = append(again, r)
		} else {
			once = append(once, r)
		}
	}
	if err := v.readCached(ctx, dimension, again, visit); err != nil {
		return err
	}
	env := *v.Env
	env.NoPages = fits
	return (&Splits{Env: &env, List: v.List}).each(ctx, []types.Field{v.field}, nil, once, v.asBlocks(dimension, visit))
}

func (v *Vectors) wide() bool { return v.field.Type.Elem.Kind != types.Float }

func (v *Vectors) rowBytes(dimension int) int64 {
	if v.wide() {
		return 8 * int64(dimension)
	}
	return 4 * int64(dimension)
}

// key names a split's vectors by the files that hold them. What a merge yields also depends on the query's filter and
// options, so only this reader can use that again.
func (v *Vectors) key(file int32, dimension int) string {
	split := &v.List[file]
	if split.Kind == plan.Merge {
		return fmt.Sprintf("merge %d %d %d", v.serial, file, dimension)
	}
	var key strings.Builder
	fmt.Fprintf(&key, "%d %v %d", v.field.ID, v.field.Type, dimension)
	for _, f := range split.Files {
		key.WriteString("\x00" + f.Path)
	}
	return key.String()
}

// asBlocks returns a visitor that shows batches of the column to visit, without copying floats.
func (v *Vectors) asBlocks(dimension int, visit func(*bucket.Block) error) visitor {
	return func(file int32, batch column.Batch, positions []int64) error {
		flat := column.Flatten(v.Env.Mem, batch.Columns[0])
		defer flat.Release()
		b := blockOf(flat.(array.ListLike), positions, dimension)
		b.File = file
		return visit(b)
	}
}

func blockOf(lists array.ListLike, positions []int64, dimension int) *bucket.Block {
	b, elements := &bucket.Block{}, lists.ListValues()
	hasNulls := elements.NullN() > 0
	var run *bucket.Run
	for i, row := range positions {
		start, end := lists.ValueOffsets(i)
		switch {
		case lists.IsNull(i):
			b.Gaps = append(b.Gaps, bucket.Gap{Row: row, Length: bucket.Null})
		case end-start != int64(dimension) || hasNulls && anyNull(elements, int(start), int(end)):
			b.Gaps = append(b.Gaps, bucket.Gap{Row: row, Length: int(end - start)})
		case run != nil && run.Row+int64(run.Count) == row && run.Offset+run.Count*dimension == int(start):
			run.Count++
		default:
			b.Runs = append(b.Runs, bucket.Run{Row: row, Count: 1, Offset: int(start)})
			run = &b.Runs[len(b.Runs)-1]
		}
	}
	if len(b.Runs) == 0 {
		return b
	}
	switch data := elements.Data(); data.DataType().ID() {
	case arrow.FLOAT32:
		b.Floats = column.Raw[float32](data)
	case arrow.FLOAT64:
		b.Doubles = column.Raw[float64](data)
	case arrow.INT8:
		b.Doubles = widen(column.Raw[int8](data))
	case arrow.INT16:
		b.Doubles = widen(column.Raw[int16](data))
	case arrow.INT32:
		b.Doubles = widen(column.Raw[int32](data))
	default:
		b.Doubles = widen(column.Raw[int64](data))
	}
	return b
}

func anyNull(values arrow.Array, start, end int) bool {
	for i := start; i < end; i++ {
		if values.IsNull(i) {
			return true
		}
	}
	return false
}

func widen[T int8 | int16 | int32 | int64](values []T) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = float64(v)
	}
	return out
}
