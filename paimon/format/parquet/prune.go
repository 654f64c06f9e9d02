package parquet

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/format/parquet/encoding"
	"duckdb-paimon-go/paimon/format/parquet/meta"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// Prune implements format.File.
func (f *file) Prune(ctx context.Context, fields []types.Field, filter *predicate.P, rows rowset.Set) (rowset.Set, error) {
	if filter == nil {
		return rows.Clip(0, f.Rows()), nil
	}
	p := pruner{file: f, columns: map[int]*bounded{}}
	for _, id := range filter.Fields() {
		if i := types.IndexOf(fields, id); i >= 0 {
			if err := p.add(fields[i]); err != nil {
				return nil, err
			}
		}
	}
	var kept rowset.Set
	for group, within := range f.groupsOf(rows) {
		within, err := p.pages(ctx, group, filter, within)
		if err != nil {
			return nil, err
		}
		for _, r := range within {
			kept = kept.Append(r.Start, r.End)
		}
	}
	return kept, query.Checkpoint(ctx)
}

type pruner struct {
	file    *file
	columns map[int]*bounded // by field id; nil for a field that the file lacks
}

// bounded is a column whose statistics we understand.
type bounded struct {
	node    *meta.Node
	typ     *types.Type
	convert converter
}

func (p *pruner) add(field types.Field) error {
	node, err := p.file.child(p.file.footer.Root, field.Name)
	if node == nil {
		p.columns[field.ID] = nil
		return err
	}
	if convert, ok := converterFor(node, field.Type); ok && field.Type.Kind.IsScalar() && !node.Repeated {
		p.columns[field.ID] = &bounded{node, field.Type, convert}
	}
	return nil
}

func (p *pruner) groupStats(group *meta.RowGroup, id int) predicate.Stats {
	c, known := p.columns[id]
	if c == nil {
		return predicate.Stats{AllNulls: known}
	}
	return c.stats(group.Chunks[c.node.Column].Stats, group.Rows())
}

// pages returns those of rows that might pass filter by the statistics of the row group, and then of its pages.
func (p *pruner) pages(ctx context.Context, group *meta.RowGroup, filter *predicate.P, rows rowset.Set) (rowset.Set, error) {
	if len(rows) == 0 || !filter.MightMatch(func(id int) predicate.Stats { return p.groupStats(group, id) }) {
		return nil, nil
	}
	if filter.IsLeaf() {
		return p.leafPages(ctx, group, filter, rows)
	}
	var union rowset.Set
	for _, child := range filter.Children {
		kept, err := p.pages(ctx, group, child, rows)
		if err != nil {
			return nil, err
		}
		if filter.Op == predicate.OpAnd {
			rows, union = kept, kept
		} else {
			union = rowset.Union(union, kept)
		}
	}
	return union, nil
}

func (p *pruner) leafPages(ctx context.Context, group *meta.RowGroup, leaf *predicate.P, rows rowset.Set) (rowset.Set, error) {
	c := p.columns[leaf.Field]
	if c == nil || !hasPageStats(&group.Chunks[c.node.Column]) {
		return rows, nil
	}
	pages, index, err := p.file.pageStats(ctx, group, c.node)
	if err != nil {
		return nil, err
	}
	var passing rowset.Set
	for i := len(pages) - len(pages.From(rows[0].Start)); i < len(pages) && pages[i].FirstRow < rows.Bounds().End; i++ {
		page := pages[i]
		stats := func(int) predicate.Stats { return c.stats(index.Page(i), page.EndRow-page.FirstRow) }
		if rows.Overlaps(page.FirstRow, page.EndRow) && leaf.MightMatch(stats) {
			passing = passing.Append(page.FirstRow, page.EndRow)
		}
	}
	return rowset.Intersect(rows, passing), query.Checkpoint(ctx)
}

func hasPageStats(chunk *meta.Chunk) bool {
	return hasOffsetIndex(chunk) && chunk.ColumnIndex.Length != 0
}

func (f *file) pageStats(ctx context.Context, group *meta.RowGroup, node *meta.Node) (meta.OffsetIndex, *meta.ColumnIndex, error) {
	pages, err := f.offsetIndex(ctx, group, node)
	if err != nil {
		return nil, nil, err
	}
	index, err := f.columnIndex(ctx, group, node, len(pages))
	return pages, index, err
}

func (f *file) columnIndex(ctx context.Context, group *meta.RowGroup, node *meta.Node, pages int) (*meta.ColumnIndex, error) {
	return cache.Load(ctx, f.env.Cache, f.chunkKey(group, node), func() (*meta.ColumnIndex, int64, error) {
		data, err := f.readMetadata(group.Chunks[node.Column].ColumnIndex)
		if err != nil {
			return nil, 0, err
		}
		index, err := meta.ParseColumnIndex(data, pages)
		if err != nil {
			return nil, 0, f.corrupt("column index of column %s: %w", node.Path(), err)
		}
		const perPage = 64
		return index, int64(len(data) + perPage*pages), nil
	})
}

func (c *bounded) stats(s meta.Stats, rows int64) predicate.Stats {
	out := predicate.Stats{NoNulls: s.Nulls == 0 || c.node.Def == 0, AllNulls: s.Nulls == rows && c.node.Def > 0}
	if c.ordered(s) && !c.mayWrap(s) {
		if low, high := c.value(s.Min), c.value(s.Max); types.Compare(low, high) <= 0 {
			out.Min, out.Max = low, high
		}
	}
	return out
}

// ordered reports whether the writer compared values as we do. Bounds of text may be truncated, but stay bounds.
func (c *bounded) ordered(s meta.Stats) bool {
	switch node := c.node; {
	case node.Physical == meta.Int96 || node.Logical == meta.Unsigned || node.Logical == meta.Other:
		return false
	case node.Physical == meta.ByteArray || node.Physical == meta.FixedLenByteArray:
		return node.TypeOrder && !s.Signed && (node.Logical == meta.Decimal) == (c.typ.Kind == types.Decimal)
	}
	return true
}

// mayWrap reports whether a stored integer may be too large for a TINYINT or SMALLINT, and so read as any other.
func (c *bounded) mayWrap(s meta.Stats) bool {
	if c.typ.Kind != types.TinyInt && c.typ.Kind != types.SmallInt {
		return false
	}
	wide := bounded{node: c.node, typ: types.Of(types.BigInt)}
	wide.convert, _ = integers[int64](c.node)
	same := func(bound []byte) bool { return !c.value(bound).IsNull() && c.value(bound) == wide.value(bound) }
	return !same(s.Min) || !same(s.Max)
}

// value converts a bound as a value of the column would be. It is NULL if that fails.
func (c *bounded) value(bound []byte) types.Value {
	kind := c.typ.Kind
	switch {
	case bound == nil:
		return types.Value{}
	case kind.IsString() || kind.IsBinary():
		return types.BytesValue(string(bound))
	case c.node.Width > 0 && len(bound) != c.node.Width:
		return types.Value{}
	case kind == types.Boolean:
		return types.BoolValue(bound[0]&1 != 0)
	}
	var words [2]uint64
	width := byteWidth(c.typ.Arrow())
	raw := encoding.Cast[byte](words[:])[:width]
	if c.convert == nil {
		copy(raw, bound)
	} else if c.convert(raw, values{append([]byte(nil), bound...), c.node.Width, []int32{0, int32(len(bound))}}) != nil {
		return types.Value{}
	}
	unused := 64 - 8*min(width, 8)
	switch n := int64(words[0]) << unused >> unused; {
	case kind == types.Float:
		return types.FloatValue(float64(encoding.Cast[float32](raw)[0]))
	case kind == types.Double:
		return types.FloatValue(encoding.Cast[float64](raw)[0])
	case kind == types.Decimal && width == 16:
		return types.DecimalValue(decimal128.New(int64(words[1]), words[0]))
	case kind == types.Decimal:
		return types.DecimalValue(decimal128.FromI64(n))
	case kind.IsTimestamp() && arrowUnit(c.typ) == meta.Nanos:
		return types.TimestampFromNanos(n)
	case kind.IsTimestamp():
		return types.TimestampFromMicros(n)
	default:
		return types.IntValue(n)
	}
}
