package read

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowfilter"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

const (
	// leastLateBytes is the bytes of a file below which a column has too few pages for any to be left out.
	leastLateBytes = 256 << 10
	fewRows        = 1000
)

// lateMaterializer reads the columns that the filter tests first, so that the others are read only where a row might pass.
// That makes a selective filter without an index five to nine times faster. Other filters it soon leaves alone.
type lateMaterializer struct {
	leastBytes int64
	// After n consecutive attempts that skipped too few rows, only every 2^n-th unit tries again.
	misses, units atomic.Int64
}

// narrow returns those of rows that might pass the filter by their values in a member's file.
func (s *lateMaterializer) narrow(ctx context.Context, m member, fields []types.Field, rows rowset.Set) (rowset.Set, error) {
	if m.filter == nil || m.data == nil || m.file.Size < s.leastBytes || isRowWise(m.file.Name) || !isDense(rows) {
		return rows, nil
	}
	filter, _ := m.mapping.Filter(m.filter, m.split.Bucket.Partition)
	if isRemote(m.split) && !picksValues(filter) { // an attempt costs waits
		return rows, nil
	}
	tests := rowfilter.New(filter, m.mapping.Stored)
	if tests == nil || 2*widthOf(tests.Fields) > widthOf(fields) || s.units.Add(1)%(1<<min(s.misses.Load(), 4)) != 0 {
		return rows, nil
	}
	// The tested columns are read twice. Only beside many others does that pay where no page is left out.
	rarity := 2000
	if 5*widthOf(tests.Fields) <= widthOf(fields) {
		rarity = 25
	}
	passing, rare, err := m.passing(ctx, tests, rows, rarity)
	if !rare {
		s.misses.Add(1)
		return rows, err
	}
	s.misses.Store(0)
	return passing, nil
}

// picksValues reports whether a filter asks for more than ranges. Few rows are in a range that statistics have not narrowed.
func picksValues(p *predicate.P) bool {
	if p == nil || !p.IsLeaf() {
		return p != nil && slices.ContainsFunc(p.Children, picksValues)
	}
	return !slices.Contains([]predicate.Op{predicate.Less, predicate.LessEq, predicate.Greater, predicate.GreaterEq, predicate.NotIn, predicate.NotNull}, p.Op)
}

// passing returns those of rows that pass a rowfilter. It gives up once more than half do, or more than one run in so many.
func (s *source) passing(ctx context.Context, tests *rowfilter.Filter, rows rowset.Set, rarity int) (passing rowset.Set, rare bool, err error) {
	const chance = 4 // runs that may come early
	stored, err := s.data.Read(ctx, tests.Fields, rows)
	if err != nil {
		return nil, false, explain(err)
	}
	defer stored.Close()
	stream := &fileStream{source: s, stored: stored, rest: cursor{ranges: rows}, left: rows.Count()}
	for seen, passed := 0, 0; stream.left > 0; {
		if passed > seen/2 || len(passing) > chance+seen/rarity {
			return nil, false, nil
		}
		batch, err := stream.nextStored(ctx)
		if err != nil {
			return nil, false, err
		}
		marks := marksOf(tests, batch)
		passing = appendMarked(passing, stream.rest, marks)
		stream.rest.skip(int64(batch.Rows))
		seen, passed, stream.left = seen+batch.Rows, passed+bytes.Count(marks, []byte{1}), stream.left-int64(batch.Rows)
	}
	return passing, true, nil
}

// isDense reports whether rows are more than an index's hits, whose pages would only be decompressed twice.
func isDense(rows rowset.Set) bool {
	selected, seeks := weigh(rows, rows.Bounds().End)
	return selected > max(seeks, fewRows)
}

// widthOf estimates the work of reading a row of fields.
func widthOf(fields []types.Field) (width int) {
	for _, f := range fields {
		if mayBeLarge(f) {
			width += 3
		} else if !f.IsSystem() {
			width++
		}
	}
	return width
}

func marksOf(tests *rowfilter.Filter, batch column.Batch) []byte {
	defer batch.Release()
	return tests.Mark(batch)
}

// appendMarked appends the rows from at on whose mark is 1.
func appendMarked(passing rowset.Set, at cursor, marks []byte) rowset.Set {
	for len(marks) > 0 {
		first := at.ranges[0].Start + at.passed
		part := marks[:min(int64(len(marks)), at.ranges[0].End-first)]
		marks, at = marks[len(part):], cursor{ranges: at.ranges[1:]}
		for end := 0; ; {
			skipped := bytes.IndexByte(part[end:], 1)
			if skipped < 0 {
				break
			}
			start := end + skipped
			for end = start; end < len(part) && part[end] == 1; {
				end++
			}
			passing = passing.Append(first+int64(start), first+int64(end))
		}
	}
	return passing
}
