package stored

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/index/cover"
	"duckdb-paimon-go/index/scan"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// Eligible is the rows that a search of any kind chooses among. It never changes, and holds nothing of a query's.
//
// Its rows are numbered through all splits, so that a host can read them, test what a Condition cannot, and name those
// that pass. The numbers mean nothing to another Eligible.
type Eligible struct {
	// Splits are in the order that breaks ties.
	Splits []plan.Split
	// Order gives each split's place in a scan, and Live its rows.
	Order []int
	Live  []rowset.Set
	// starts has the number of each split's first position, and then the end of the last.
	starts []int64
}

// FindEligible plans a scan and keeps the rows that pass the condition, if there is one. It must imply the scan's filter.
func FindEligible(ctx context.Context, env *query.Env, t *table.Table, o scan.Options, condition *Condition) (*Eligible, error) {
	p, err := scan.Plan(ctx, env, t, o)
	if err != nil {
		return nil, err
	}
	e := &Eligible{Order: make([]int, len(p.Splits)), starts: []int64{0}}
	for i := range e.Order {
		e.Order[i] = i
	}
	slices.SortStableFunc(e.Order, func(i, j int) int { return cover.CompareSplits(p.Splits[i], p.Splits[j]) })
	e.Splits = make([]plan.Split, len(p.Splits))
	for i, at := range e.Order {
		e.Splits[i] = p.Splits[at]
		rows := Rows(&e.Splits[i])
		if rows > math.MaxInt64-e.starts[i] {
			return nil, fault.Corrupt(t.Path, "its manifests claim more than %d rows", int64(math.MaxInt64))
		}
		e.starts = append(e.starts, e.starts[i]+rows)
	}
	e.Live, err = e.In(env).Live(ctx, condition, p.Filter)
	return e, err
}

// In returns the splits for a query to read.
func (e *Eligible) In(env *query.Env) *Splits { return &Splits{Env: env.ForData(), List: e.Splits} }

// Number returns the number of a split's row.
func (e *Eligible) Number(split int32, position int64) int64 { return e.starts[split] + position }

// Positions returns, for each split, its rows among numbers.
func (e *Eligible) Positions(numbers rowset.Set) []rowset.Set {
	positions := make([]rowset.Set, len(e.Splits))
	for _, r := range numbers {
		i := sort.Search(len(positions), func(i int) bool { return e.starts[i+1] > r.Start })
		for ; i < len(positions) && e.starts[i] < r.End; i++ {
			start := e.starts[i]
			positions[i] = positions[i].Append(max(r.Start, start)-start, min(r.End, e.starts[i+1])-start)
		}
	}
	return positions
}

// Scan divides the rows into units. A unit's stream has the fields, and at the index numberAt the row's number.
func (e *Eligible) Scan(env *query.Env, fields []types.Field, numberAt int) (int, func(context.Context, int) (column.Stream, error)) {
	splits, starts := make([]plan.Split, 0, len(e.Splits)), map[*plan.Split]int64{}
	for i, rows := range e.Live {
		if len(rows) > 0 {
			splits = append(splits, narrow(e.Splits[i], rows))
			starts[&splits[len(splits)-1]] = e.starts[i]
		}
	}
	reader := newReader(env.ForData(), fields, nil)
	units := reader.Units(splits)
	open := reader.Opener(units)
	return len(units), func(ctx context.Context, i int) (column.Stream, error) {
		stream, err := open(ctx, i)
		if err != nil {
			return nil, err
		}
		return &numbered{stream, env.Mem, starts[units[i].Split], numberAt}, nil
	}
}

// numbered turns the positions that end a stream's batches into numbers.
type numbered struct {
	column.Stream
	mem   memory.Allocator
	start int64
	at    int
}

func (n *numbered) Next(ctx context.Context) (column.Batch, error) {
	batch, err := n.Stream.Next(ctx)
	if err != nil {
		return batch, err
	}
	defer batch.Release()
	last := len(batch.Columns) - 1
	positions := column.Flatten(n.mem, batch.Columns[last])
	defer positions.Release()
	builder := array.NewInt64Builder(n.mem)
	defer builder.Release()
	builder.Reserve(batch.Rows)
	for _, position := range column.Raw[int64](positions.Data())[:batch.Rows] {
		builder.UnsafeAppend(n.start + position)
	}
	numbers := builder.NewArray()
	defer numbers.Release()
	out := column.Batch{Rows: batch.Rows, Columns: slices.Clone(batch.Columns[:last])}
	out.Columns = slices.Insert(out.Columns, n.at, numbers)
	return out.Slice(0, out.Rows), nil
}
