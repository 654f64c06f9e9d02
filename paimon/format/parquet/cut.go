package parquet

import (
	"cmp"
	"context"
	"slices"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/format/parquet/meta"
)

// cutColumns is how many columns, the largest, have a say in where a row group is cut.
const cutColumns = 16

// cuts are the ascending rows at which a row group is best cut. The first is the group's own.
type cuts []int64

// Cut implements format.File.
func (f *file) Cut(ctx context.Context, row int64) (int64, error) {
	if row <= 0 || row >= f.Rows() {
		return max(0, min(row, f.Rows())), nil
	}
	group := &f.groupsFrom(row)[0]
	if row == group.FirstRow {
		return row, nil
	}
	rows, err := cache.Load(ctx, f.env.Cache, f.key(group.FirstRow), func() (cuts, int64, error) {
		rows, err := f.findCuts(ctx, group)
		return rows, 8 * int64(cap(rows)), err
	})
	if err != nil {
		return 0, err
	}
	after, _ := slices.BinarySearch(rows, row+1)
	return rows[after-1], nil
}

// findCuts picks the page boundaries that columns with most of the bytes share, or those of the largest column if the
// shared ones are too rare.
func (f *file) findCuts(ctx context.Context, group *meta.RowGroup) (cuts, error) {
	size := func(n *meta.Node) int64 { return group.Chunks[n.Column].Length }
	nodes := slices.DeleteFunc(slices.Clone(f.footer.Columns), func(n *meta.Node) bool {
		return !hasOffsetIndex(&group.Chunks[n.Column])
	})
	slices.SortStableFunc(nodes, func(a, b *meta.Node) int { return cmp.Compare(size(b), size(a)) })
	nodes = nodes[:min(len(nodes), cutColumns)]
	indexes := make([]meta.OffsetIndex, len(nodes))
	err := f.env.Each(ctx, f.source.Path(), len(nodes), func(ctx context.Context, i int) (err error) {
		indexes[i], err = f.offsetIndex(ctx, group, nodes[i])
		return err
	})
	rows := cuts{group.FirstRow}
	if err != nil || len(nodes) == 0 {
		return rows, err
	}
	votes, total := map[int64]int64{}, int64(0)
	for i, index := range indexes {
		total += size(nodes[i])
		for _, page := range index[1:] {
			votes[page.FirstRow] += size(nodes[i])
		}
	}
	for row, bytes := range votes {
		if bytes > total/2 {
			rows = append(rows, row)
		}
	}
	if len(rows) < len(indexes[0])/4 || len(rows) == 1 {
		for _, page := range indexes[0][1:] {
			rows = append(rows, page.FirstRow)
		}
	}
	slices.Sort(rows)
	return rows, nil
}
