package plan

import (
	"math"
	"slices"

	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// hasConsecutiveIDs is false for files that store row ids, as those do that were rewritten from others.
func hasConsecutiveIDs(f *File) bool {
	return f.FirstRowID != manifest.Unknown && !slices.Contains(f.WriteCols, types.RowID.Name)
}

func allHaveConsecutiveIDs(files []*File) bool {
	return !slices.ContainsFunc(files, func(f *File) bool { return !hasConsecutiveIDs(f) })
}

func rowIDStats(f *File) predicate.Stats {
	return predicate.Stats{Min: types.IntValue(f.FirstRowID), Max: types.IntValue(f.FirstRowID + f.Rows - 1), NoNulls: true}
}

// RowIDs returns the row ids that pass p, which tests nothing else.
func RowIDs(p *predicate.P) rowset.Set {
	switch p.Op {
	case predicate.OpFalse:
		return nil
	case predicate.OpAnd, predicate.OpOr:
		return combineRowIDs(p.Op, p.Children)
	case predicate.In, predicate.NotIn:
		var listed rowset.Set
		for _, v := range p.Values {
			if v.Int() >= 0 {
				listed = listed.Append(v.Int(), successor(v.Int()))
			}
		}
		if p.Op == predicate.NotIn {
			return rowset.Subtract(rowset.Everything(), listed)
		}
		return listed
	case predicate.Less:
		return rowset.Span(0, p.Values[0].Int())
	case predicate.LessEq:
		return rowset.Span(0, successor(p.Values[0].Int()))
	case predicate.Greater:
		return rowset.Span(max(successor(p.Values[0].Int()), 0), math.MaxInt64)
	case predicate.GreaterEq:
		return rowset.Span(max(p.Values[0].Int(), 0), math.MaxInt64)
	default:
		return rowset.Everything()
	}
}

// combineRowIDs works by halves, so that a long list of ranges is not copied once for each.
func combineRowIDs(op predicate.Op, parts []*predicate.P) rowset.Set {
	if len(parts) == 1 {
		return RowIDs(parts[0])
	}
	left, right := combineRowIDs(op, parts[:len(parts)/2]), combineRowIDs(op, parts[len(parts)/2:])
	if op == predicate.OpAnd {
		return rowset.Intersect(left, right)
	}
	return rowset.Union(left, right)
}

func successor(id int64) int64 { return min(id, math.MaxInt64-1) + 1 }
