package orc

import (
	"context"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/format/orc/convert"
	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/format/orc/stream"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/types"
)

// The writer versions that repaired statistics.
const (
	versionStringBounds    = 1 // before it, strings were ordered as UTF-16, and maxima were merged wrongly
	versionTimestampBounds = 6 // before it, they were in the writer's zone
	versionDecimalBounds   = 7 // in Java's version 6, those of up to 18 digits were wrong
)

// pruner tests a filter against statistics.
type pruner struct {
	*file
	filter *predicate.P
	fields []types.Field // those that the filter tests
	nodes  []*node       // one for each
	stats  []predicate.Stats
}

func (f *file) Prune(ctx context.Context, fields []types.Field, filter *predicate.P, rows rowset.Set) (rowset.Set, error) {
	if rows = rows.Clip(0, f.Rows()); filter == nil || len(rows) == 0 {
		return rows, nil
	}
	tested := filter.Fields()
	fields = slices.DeleteFunc(slices.Clone(fields), func(field types.Field) bool { return !slices.Contains(tested, field.ID) })
	nodes, err := f.match(fields)
	if err != nil {
		return nil, err
	}
	p := &pruner{f, filter, fields, nodes, make([]predicate.Stats, len(nodes))}
	if !p.mightMatchColumns(f.Rows(), f.Statistics) {
		return nil, nil
	}
	source := f.newSource(ctx)
	defer source.Close()
	statistics, err := p.stripeStatistics(ctx, source)
	if err != nil {
		return nil, err
	}
	var kept rowset.Set
	for i, stripe := range f.Stripes {
		if !rows.Overlaps(stripe.FirstRow, stripe.FirstRow+stripe.Rows) ||
			statistics != nil && !p.mightMatchColumns(stripe.Rows, statistics[i]) {
			continue
		}
		if kept, err = p.appendStrides(ctx, source, stripe, kept); err != nil {
			return nil, err
		}
	}
	return rowset.Intersect(rows, kept), nil
}

func (p *pruner) stripeStatistics(ctx context.Context, source *stream.Source) ([][]footer.Statistics, error) {
	extent := p.tail.stripeStatistics
	if len(p.Stripes) < 2 || extent.Len() == 0 {
		return nil, nil
	}
	return load(ctx, p.file, source, "stripe statistics", extent, func(data []byte) ([][]footer.Statistics, int64, error) {
		stripes, err := footer.ParseStripeStatistics(data, p.Footer)
		size := sizeOf(data)
		for _, columns := range stripes {
			size += sizeOf(columns)
		}
		return stripes, size, err
	})
}

// appendStrides adds to kept those strides of a stripe that might match.
func (p *pruner) appendStrides(ctx context.Context, source *stream.Source, stripe footer.Stripe, kept rowset.Set) (rowset.Set, error) {
	var columns []int
	for _, n := range p.nodes {
		if n.id != absent {
			columns = append(columns, n.id)
		}
	}
	end := stripe.FirstRow + stripe.Rows
	if !p.indexed(stripe) || len(columns) == 0 {
		return kept.Append(stripe.FirstRow, end), nil
	}
	layout, err := p.stripeFooter(ctx, source, stripe)
	if err != nil {
		return nil, err
	}
	indexes, err := p.rowIndexes(ctx, source, stripe, layout, columns)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(indexes, func(index footer.RowIndex) bool { return index != nil }) {
		return kept.Append(stripe.FirstRow, end), nil
	}
	for stride, start := 0, stripe.FirstRow; start < end; stride, start = stride+1, start+p.Stride {
		rows := min(p.Stride, end-start)
		if p.mightMatch(rows, func(id int) footer.Statistics {
			if index := indexes[slices.Index(columns, id)]; index != nil {
				return index[stride].Statistics
			}
			return nil
		}) {
			kept = kept.Append(start, start+rows)
		}
	}
	return kept, query.Checkpoint(ctx)
}

func (p *pruner) mightMatchColumns(rows int64, columns []footer.Statistics) bool {
	return p.mightMatch(rows, func(id int) footer.Statistics {
		if id >= len(columns) {
			return nil
		}
		return columns[id]
	})
}

// mightMatch tests so many rows, given the statistics of each column.
func (p *pruner) mightMatch(rows int64, of func(id int) footer.Statistics) bool {
	p.summarize(rows, of)
	return p.filter.MightMatch(func(field int) predicate.Stats {
		if i := types.IndexOf(p.fields, field); i >= 0 {
			return p.stats[i]
		}
		return predicate.Stats{}
	})
}

// summarize fills p.stats.
func (p *pruner) summarize(rows int64, of func(id int) footer.Statistics) {
	for i, n := range p.nodes {
		if n.id == absent {
			p.stats[i] = predicate.Stats{AllNulls: true}
			continue
		}
		s := of(n.id).Summarize(n.stored.Kind)
		p.stats[i] = predicate.Stats{NoNulls: s.Values == rows && !s.HasNull, AllNulls: s.Values == 0 && s.HasNull}
		if n.convert != nil {
			// A value may become NULL, and most conversions change the order.
			if p.stats[i].NoNulls = p.stats[i].NoNulls && cast.Keeps(n.wanted, n.declared); !convert.KeepsValues(n.wanted.Kind, n.declared.Kind) {
				continue
			}
		}
		if s.Values > 0 && !s.Min.IsNull() && !s.Max.IsNull() {
			p.stats[i].Min, p.stats[i].Max = p.bounds(n, s.Min, s.Max)
		}
	}
}

// bounds turns the bounds that a writer claims into bounds of the values that are read, or into NULLs.
func (f *file) bounds(n *node, low, high types.Value) (_, _ types.Value) {
	var unknown types.Value
	if f.WriterVersion < versionStringBounds {
		return unknown, unknown
	}
	switch n.stored.Kind {
	case footer.String, footer.Varchar, footer.Char:
		// The bounds are those of the stored values: padded, and not cut to the declared length.
		uncut := n.wanted.Length == types.Unbounded || n.stored.Kind == footer.Varchar && n.stored.Length <= n.wanted.Length
		if n.stored.Kind == footer.Char || n.wanted.Kind != types.Varchar || !uncut {
			return unknown, unknown
		}
	case footer.Decimal:
		if f.ByJava && f.WriterVersion == versionDecimalBounds-1 && n.stored.Precision <= types.MaxCompactDecimal {
			return unknown, unknown
		}
		return decimalBound(low.Bytes(), n.wanted.Scale), decimalBound(high.Bytes(), n.wanted.Scale)
	case footer.Timestamp, footer.Instant:
		const farthest = 1 << 60
		if f.WriterVersion < versionTimestampBounds || low.Int() < -farthest || high.Int() > farthest {
			return unknown, unknown
		}
		return types.TimestampValue(low.Int()-f.timeMargin(n, low.Int()), 0),
			types.TimestampValue(high.Int()+f.timeMargin(n, high.Int()), 999_999)
	}
	return low, high
}

// timeMargin returns by how many milliseconds a timestamp that is read may differ from its bound. Writers and zone
// databases disagree about the time before 1970, and the bounds know nothing of Options.Zone.
func (f *file) timeMargin(n *node, millis int64) int64 {
	const twoDays = 2 * 24 * 3600 * 1000 // more than any two zones differ
	shifted := (n.stored.Kind == footer.Instant) == f.wantsWallClock(n) && f.options.Zone != time.UTC
	if shifted || !f.ByJava || millis < twoDays {
		return twoDays
	}
	return 0
}

// decimalBound returns the value that text spells, or NULL if it has no exact one at that scale.
func decimalBound(text string, scale int) types.Value {
	const longest = 100
	whole, fraction, _ := strings.Cut(text, ".")
	if fraction = strings.TrimRight(fraction, "0"); len(fraction) > scale || text == "" || len(text) > longest {
		return types.Value{}
	}
	digits, ok := new(big.Int).SetString(whole+fraction+strings.Repeat("0", scale-len(fraction)), 10)
	if !ok || digits.BitLen() > 127 {
		return types.Value{}
	}
	return types.DecimalValue(decimal128.FromBigInt(digits))
}
