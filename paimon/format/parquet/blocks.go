package parquet

import (
	"context"

	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// Blocks implements format.Blocked.
func (f *file) Blocks(ctx context.Context, field types.Field, fine rowset.Set) (blocks []format.Block, _ error) {
	p := pruner{file: f, columns: map[int]*bounded{}}
	if err := p.add(field); err != nil {
		return nil, err
	}
	c := p.columns[field.ID]
	for group := range f.groupsOf(rowset.Span(0, f.Rows())) {
		if c == nil || !fine.Overlaps(group.FirstRow, group.EndRow) || !hasPageStats(&group.Chunks[c.node.Column]) {
			blocks = append(blocks, format.Block{Range: rowset.Range{Start: group.FirstRow, End: group.EndRow}, Stats: p.groupStats(group, field.ID)})
			continue
		}
		pages, index, err := f.pageStats(ctx, group, c.node)
		if err != nil {
			return nil, err
		}
		for i, page := range pages {
			rows := rowset.Range{Start: page.FirstRow, End: page.EndRow}
			blocks = append(blocks, format.Block{Range: rows, Stats: c.stats(index.Page(i), rows.Len())})
		}
	}
	return blocks, nil
}
