package topn

import (
	"bytes"
	"container/heap"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowfilter"
	"duckdb-paimon-go/paimon/types"
)

// longestValue limits a bound's memory. To ignore a value only leaves it looser.
const longestValue = 1 << 10

// bound keeps the best values of one key among some rows. Goroutines may share it.
type bound struct {
	Key
	limit int
	// seed passes at least limit rows, and every row that is no worse than those.
	seed *predicate.P

	mu   sync.Mutex
	best worstFirst
}

func (s *Scan) newBound(key Key, limit int64) *bound {
	b := &bound{Key: key, limit: int(limit), best: worstFirst{Key: key}}
	if s.Aggregated {
		b.add(types.Value{}) // the result if no row has a value
	}
	return b
}

// last returns the worst of the best values, and whether there are enough of them.
func (b *bound) last() (v types.Value, full bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.best.values) > 0 {
		v = b.best.values[0]
	}
	return v, len(b.best.values) == b.limit
}

// isOpen reports whether the rows so far rule out no value.
func (b *bound) isOpen() bool {
	last, full := b.last()
	return !full || last.IsNull() && !b.NullsFirst
}

// filter passes the rows that may be among the best. If it is strict, those that tie with the last need not be.
func (b *bound) filter(strict bool) *predicate.P {
	if last, full := b.last(); full {
		return predicate.And(b.seed, b.before(last, strict))
	}
	return b.seed
}

func (b *bound) add(values ...types.Value) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, v := range values {
		switch {
		case len(b.best.values) < b.limit:
			heap.Push(&b.best, v)
		case b.compare(v, b.best.values[0]) < 0:
			b.best.values[0] = v
			heap.Fix(&b.best, 0)
		}
	}
}

// offer adds the values of a column. It takes samples, each of which rules out most of the rest, so that rows in the
// opposite order do not all go through the heap.
func (b *bound) offer(values arrow.Array) {
	fields, batch := []types.Field{b.Field}, column.Batch{Rows: values.Len(), Columns: []arrow.Array{values}}
	for rows := marked(marksOf(b.filter(true), fields, batch)); len(rows) > 0; {
		step := max(len(rows)/(4*b.limit+32), 1)
		var sample []types.Value
		for i := 0; i < len(rows); i += step {
			if v := column.ValueAt(values, int(rows[i])); len(v.Bytes()) <= longestValue {
				sample = append(sample, v)
			}
			rows[i] = -1
		}
		if b.add(sample...); step == 1 {
			return
		}
		marks, before := marksOf(b.filter(true), fields, batch), len(rows)
		if rows = slices.DeleteFunc(rows, func(row int32) bool { return row < 0 || marks[row] == 0 }); len(rows) > before/2 {
			return // the values are too long, or the filter cannot tell them apart
		}
	}
}

// marksOf returns 1 for each row that might pass a filter, and 0 for the others.
func marksOf(filter *predicate.P, fields []types.Field, batch column.Batch) []byte {
	tests := rowfilter.New(filter, fields)
	if tests == nil {
		return bytes.Repeat([]byte{1}, batch.Rows)
	}
	return tests.Mark(project(batch, fields, tests.Fields))
}

func marked(marks []byte) []int32 {
	rows := make([]int32, 0, bytes.Count(marks, []byte{1}))
	for row := 0; len(rows) < cap(rows); row++ {
		if marks[row] == 0 {
			row += bytes.IndexByte(marks[row:], 1)
		}
		rows = append(rows, int32(row))
	}
	return rows
}

// project borrows some columns of a batch of fields.
func project(batch column.Batch, fields, wanted []types.Field) column.Batch {
	columns := make([]arrow.Array, len(wanted))
	for i, f := range wanted {
		columns[i] = batch.Columns[types.IndexOf(fields, f.ID)]
	}
	return column.Batch{Rows: batch.Rows, Columns: columns}
}

// worstFirst is a heap.
type worstFirst struct {
	Key
	values []types.Value
}

func (h *worstFirst) Len() int           { return len(h.values) }
func (h *worstFirst) Less(i, j int) bool { return h.compare(h.values[i], h.values[j]) > 0 }
func (h *worstFirst) Swap(i, j int)      { h.values[i], h.values[j] = h.values[j], h.values[i] }
func (h *worstFirst) Push(v any)         { h.values = append(h.values, v.(types.Value)) }

func (h *worstFirst) Pop() any {
	last := h.values[len(h.values)-1]
	h.values = h.values[:len(h.values)-1]
	return last
}
