// Package topn reads what ORDER BY ... LIMIT, min and max need of a plan: some of its rows, among which the host decides.
//
// A row is left out only if enough rows that are no worse are returned. That bound always comes from rows that pass the
// query's own condition, or from statistics that are known to be values. All other statistics only choose what is read
// first, and prune as they would for a WHERE.
//
// The bound is first found from the keys of the most promising pages, and tightens with the batches that are returned.
package topn

import (
	"context"
	"slices"
	"sync/atomic"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/format/sharedmap"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/types"
)

// Past these, keeping bounds takes more memory and time than it is likely to save.
const (
	mostRows = 10_000
	mostKeys = 64
)

// Request says which rows a query keeps: for each of Keys, the first Limit of those that pass the condition.
type Request struct {
	// Fields are the columns to return.
	Fields  []types.Field
	MapKeys sharedmap.Keys // see read.Reader
	Keys    []Key
	Limit   int64
	// Ties also keeps the rows that are equal to the last.
	Ties bool
	// Aggregated says that the query takes only min and max, one for each key, and Counted that it takes count(*) too.
	// The rows that are returned may then be made up of the table's values.
	Aggregated, Counted bool
	// Select, unless nil, returns the rows of a batch of Tested that pass the condition. Goroutines call it at once.
	Select func(ctx context.Context, batch column.Batch) ([]int32, error)
	Tested []types.Field
}

// IsBounded reports whether bounds can serve the request.
func (r Request) IsBounded() bool {
	isMissing := func(f types.Field) bool {
		i := types.IndexOf(r.Fields, f.ID)
		return i < 0 || r.Fields[i].Type != f.Type // a ROW may lack members
	}
	isUnbounded := func(k Key) bool {
		// Any page might hold a NaN, which is the greatest value.
		return !k.hasBounds() || isMissing(k.Field) || r.Aggregated && k.Descending && k.Field.Type.Kind.IsFloat()
	}
	return r.Limit > 0 && r.Limit <= mostRows && len(r.Keys) > 0 && len(r.Keys) <= mostKeys && (!r.Counted || r.Select == nil) &&
		!slices.ContainsFunc(r.Tested, isMissing) && !slices.ContainsFunc(r.Keys, isUnbounded)
}

// Scan is a planned read. Goroutines may open its units at once, and should take them in order.
type Scan struct {
	Request
	env    *query.Env
	filter *predicate.P
	reader *read.Reader
	bounds []*bound // by key

	summary   summary
	units     []unit
	readAhead func(ctx context.Context, unit int)
	// seen is the rows that have been read, of which sifted were tested against the bounds.
	seen, sifted atomic.Int64
	// Where rows are counted, owed is how many have been left out so far, and the last of the pending units makes up for them.
	owed, pending atomic.Int64
}

// candidate is a split that may have to be read.
type candidate struct {
	*plan.Split
	stats [][]predicate.Stats // by key, as from plan.Bounds
	// isWhole says that every row must be read, since only that counts them.
	isWhole bool
}

// New plans a request that IsBounded.
func New(ctx context.Context, env *query.Env, p *plan.Plan, request Request) (*Scan, error) {
	s := &Scan{Request: request, env: env, filter: p.Filter, reader: read.New(env, request.Fields, p.Filter)}
	s.reader.MapKeys = request.MapKeys
	if err := s.reader.Check(ctx, p.Splits); err != nil {
		return nil, err
	}
	for _, key := range s.Keys {
		s.bounds = append(s.bounds, s.newBound(key, s.Limit))
	}
	candidates, err := s.candidates(ctx, p.Splits)
	if err != nil {
		return nil, err
	}
	s.summary.take(s.bounds)
	s.owed.Add(-s.summary.rows)
	if err := s.seed(ctx, candidates); err != nil {
		return nil, err
	}
	filters := s.filters(true)
	s.cut(s.sorted(slices.DeleteFunc(candidates, func(c *candidate) bool { return !c.isWhole && !c.mightHold(filters) })))
	s.pending.Store(int64(s.Units()))
	return s, nil
}

// candidates returns the splits for which statistics do not stand in, and gives the bounds the values of the others.
func (s *Scan) candidates(ctx context.Context, splits []plan.Split) (candidates []*candidate, err error) {
	known := make([]*plan.Bounds, len(s.Keys))
	for k, key := range s.Keys {
		known[k] = plan.NewBounds(s.env, key.Field)
	}
	for i := range splits {
		if err := query.Checkpoint(ctx); err != nil {
			return nil, err
		}
		c := &candidate{Split: &splits[i], stats: make([][]predicate.Stats, len(s.Keys))}
		exact := s.Aggregated && s.Select == nil
		for k, key := range s.Keys {
			if c.stats[k], err = known[k].Of(ctx, c.Split); err != nil {
				return nil, err
			}
			exact = exact && known[k].AreExact(c.Split, c.stats[k]) && key.fits(c.stats[k][0])
		}
		rows, counted := c.ExactRows()
		s.owed.Add(rows)
		if c.isWhole = s.Counted && !counted; !exact {
			candidates = append(candidates, c)
			continue
		}
		s.summary.rows = min(s.summary.rows+rows, summaryRows)
		for k, b := range s.bounds {
			b.add(b.first(c.stats[k][0]))
		}
	}
	return candidates, nil
}

// filters returns for each key what a row must pass to matter. See bound.filter.
func (s *Scan) filters(strict bool) []*predicate.P {
	filters := make([]*predicate.P, len(s.bounds))
	for k, b := range s.bounds {
		filters[k] = b.filter(strict && !s.Ties && !s.keepsOrder())
	}
	return filters
}

// mightHold reports whether some row might pass one of the keys' filters.
func (c *candidate) mightHold(filters []*predicate.P) bool {
	for k, filter := range filters {
		if mightMatch(filter, c.stats[k]) {
			return true
		}
	}
	return false
}

func mightMatch(filter *predicate.P, stats []predicate.Stats) bool {
	return slices.ContainsFunc(stats, func(s predicate.Stats) bool {
		return filter.MightMatch(func(int) predicate.Stats { return s })
	})
}

// Units returns how many parts the result has. For min and max, the last is made from statistics.
func (s *Scan) Units() int {
	if s.Aggregated {
		return len(s.units) + 1
	}
	return len(s.units)
}

// Open streams a unit.
func (s *Scan) Open(ctx context.Context, i int) (column.Stream, error) {
	if i == len(s.units) {
		return s.padded(column.StreamOf(s.summary.batch(s.env.Mem, s.Fields)), false), nil
	}
	u := s.units[i]
	if !u.isWhole && !u.mightHold(s.filters(true)) {
		return s.padded(column.StreamOf(), false), nil
	}
	s.readAhead(ctx, i)
	part, err := s.partOf(ctx, u)
	if err != nil {
		return nil, err
	}
	reader := s.reader
	if !u.isWhole {
		// Where a filter fails, a merge may give a version that was replaced. Such a row must lose, and not merely tie.
		reader = reader.Where(predicate.Or(s.filters(u.Kind != plan.Merge)...))
	}
	stream, err := reader.Open(ctx, part)
	if err != nil {
		return nil, err
	}
	if !u.isWhole {
		stream = &siftedStream{Stream: stream, scan: s, candidate: u.candidate}
	}
	return s.padded(stream, !u.isWhole), nil
}
