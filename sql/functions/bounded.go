package functions

import (
	"duckdb-paimon-go/paimon/topn"
	"duckdb-paimon-go/sql/expr"
)

// bounded describes an ORDER BY ... LIMIT, or a min and max, for which the bounds of columns can spare reading.
func (s *scanCall) bounded(request Request) (_ topn.Request, ok bool) {
	bounded := topn.Request{Fields: request.Fields, MapKeys: request.MapKeys}
	var keys []Top
	if top := request.Top; top != nil {
		keys, bounded.Limit, bounded.Ties = []Top{*top}, top.Limit, top.Ties
	} else if extremes := request.Extremes; extremes != nil {
		keys, bounded.Limit, bounded.Aggregated, bounded.Counted = extremes.Keys, 1, true, extremes.Counted
	}
	for _, key := range keys {
		position, isColumn := key.Key.(expr.Column)
		if !isColumn {
			return bounded, false
		}
		bounded.Keys = append(bounded.Keys, topn.Key{Field: request.asRead(s.columns[position].Field), Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	if exact := request.Exact; exact != nil {
		bounded.Select, bounded.Tested = exact.Select, exact.Fields
	} else if request.Filter != nil {
		return bounded, false
	}
	return bounded, bounded.IsBounded()
}
