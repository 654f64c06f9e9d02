package bucket

import (
	"context"
	"slices"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/topk"
)

// locate turns the ordinals of a segment's hits into files and positions.
func (b *bound) locate(ctx context.Context, hits []topk.Hit) error {
	if err := query.Sort(ctx, hits, topk.CompareRows); err != nil {
		return err
	}
	previous := int64(-1)
	for i, hit := range hits {
		ordinal := hit.Row
		file, row, found := b.Locate(ordinal)
		switch {
		case ordinal < 0 || ordinal >= b.Ordinals:
			return b.errorf("%s gave id %d, but covers only %d rows", b.Entry.Path, ordinal, b.Ordinals)
		case ordinal == previous:
			return b.errorf("%s gave id %d twice", b.Entry.Path, ordinal)
		case !found:
			return b.errorf("%s gave id %d, whose file is not being searched", b.Entry.Path, ordinal)
		case !b.mask.Allows(uint32(ordinal)):
			return b.errorf("%s gave id %d, which is deleted or filtered out", b.Entry.Path, ordinal)
		}
		hits[i].File, hits[i].Row = file, row
		previous = ordinal
	}
	return nil
}

func (b *bound) covers(file int32, row int64) bool {
	return slices.ContainsFunc(b.covered, func(r Rows) bool { return r.File == file && r.Rows.Contains(row) })
}
