package orc

import (
	"context"

	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// Blocks implements format.Blocked.
func (f *file) Blocks(ctx context.Context, field types.Field, fine rowset.Set) (blocks []format.Block, _ error) {
	fields := []types.Field{field}
	nodes, err := f.match(fields)
	if err != nil || nodes[0].id == absent {
		return nil, err
	}
	p, id := &pruner{f, nil, fields, nodes, make([]predicate.Stats, 1)}, nodes[0].id
	add := func(start, end int64, s footer.Statistics) {
		p.summarize(end-start, func(int) footer.Statistics { return s })
		blocks = append(blocks, format.Block{Range: rowset.Range{Start: start, End: end}, Stats: p.stats[0]})
	}
	source := f.newSource(ctx)
	defer source.Close()
	statistics, err := p.stripeStatistics(ctx, source)
	if err != nil {
		return nil, err
	}
	for i, stripe := range f.Stripes {
		start, end := stripe.FirstRow, stripe.FirstRow+stripe.Rows
		var strides footer.RowIndex
		if f.indexed(stripe) && fine.Overlaps(start, end) {
			layout, err := f.stripeFooter(ctx, source, stripe)
			if err != nil {
				return nil, err
			}
			indexes, err := f.rowIndexes(ctx, source, stripe, layout, []int{id})
			if err != nil {
				return nil, err
			}
			strides = indexes[0]
		}
		switch {
		case strides != nil:
			for stride := 0; start < end; stride, start = stride+1, start+f.Stride {
				add(start, min(start+f.Stride, end), strides[stride].Statistics)
			}
		case statistics != nil && id < len(statistics[i]):
			add(start, end, statistics[i][id])
		default:
			add(start, end, nil)
		}
	}
	return blocks, nil
}
