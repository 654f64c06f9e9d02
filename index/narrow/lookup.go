package narrow

import (
	"context"
	"math"
	"slices"

	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/index/posting"
	"duckdb-paimon-go/index/probe"
	"duckdb-paimon-go/index/sst"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

// lookup is a probe of one index.
type lookup struct {
	*probe.Probe
	index *index
}

// answer is what an index said: of the rows that it served, only the hits can match.
type answer struct {
	served, hits rowset.Set
	// complete says that no group that was asked failed to answer.
	complete bool
}

// narrow returns the rows that were not served, or are hits.
func (a answer) narrow(rows rowset.Set) rowset.Set {
	unserved, bounds := rowset.Subtract(rows, a.served), a.hits.Bounds()
	if !rows.Covers(bounds.Start, bounds.End) {
		a.hits = rowset.Intersect(rows, a.hits)
	}
	if len(unserved) == 0 {
		return a.hits
	}
	return rowset.Union(unserved, a.hits)
}

// ask runs a look-up in every group that covers some of the rows. A group that cannot answer serves no rows.
func (s *space) ask(ctx context.Context, l lookup, rows rowset.Set, branches int) (answer, error) {
	groups, complete := s.usable(l.index, rows)
	limit := budget{bytes: math.MaxInt64}
	if l.Scans {
		var invalid error
		if limit, invalid = s.budgetOf(l.index); invalid != nil {
			s.skipIndex(l.index, invalid)
			groups, complete = nil, false
		}
	}
	env := *s.env
	env.Threads = max(env.Threads/max(len(groups), 1), 1)
	found, failures := make([]rowset.Set, len(groups)), make([]error, len(groups))
	err := s.env.FetchSmall(ctx, s.table.Path, len(groups), func(ctx context.Context, i int) error {
		g := groups[i]
		found[i], failures[i] = l.search(ctx, &env, g, s.allow(g, rows, len(groups), branches), limit)
		if fault.Fatal(failures[i]) {
			return failures[i]
		}
		return nil
	})
	if err != nil {
		return answer{}, err
	}
	var served []rowset.Range
	for i, g := range groups {
		if failures[i] == nil {
			failures[i] = s.verify(ctx, l.index, g)
		}
		if fault.Fatal(failures[i]) {
			return answer{}, failures[i]
		} else if failures[i] != nil {
			s.skipIndex(l.index, failures[i])
			found[i], complete = nil, false
			continue
		}
		served = append(served, g.covers...)
	}
	if len(found) != 1 {
		found = []rowset.Set{posting.Normalize(slices.Concat(found...))}
	}
	return answer{posting.Normalize(served), found[0], complete}, nil
}

// search returns the rows that a group names. It prices the look-up from the index blocks before reading any other.
func (l lookup) search(ctx context.Context, env *query.Env, g group, allowed allowance, limit budget) (rowset.Set, error) {
	type visit struct {
		reader kind.Reader
		route  sst.Route
		nulls  bool
	}
	var visits []visit
	var probes, bytes, rows int64
	for _, file := range g.Files {
		intervals, nulls := file.Keys.Select(l.Intervals)
		if len(intervals) == 0 && !nulls {
			continue
		}
		if probes += int64(len(intervals)); probes > allowed.probes {
			return nil, errTooLong
		}
		data := file.Lazy(env)
		defer data.Close()
		reader, err := l.index.Open(ctx, env, file, data)
		if err != nil {
			return nil, err
		}
		route, err := reader.Locate(ctx, intervals)
		if err != nil {
			return nil, err
		}
		visits, bytes, rows = append(visits, visit{reader, route, nulls}), bytes+route.Bytes, rows+route.Rows(file.Rows)
	}
	switch {
	case limit.check(bytes) != nil:
		return nil, limit.check(bytes)
	case l.Filter == nil && rows > allowed.hits:
		return nil, posting.ErrTooMany
	case bytes > allowed.bytes || rows/2 > allowed.hits: // testing a key costs half as much as a hit
		return nil, errTooLong
	}
	// The estimate errs low. Giving up just beyond it would waste all the work, so the hard limit is further off.
	ids := posting.NewList(g.IDs, 2*min(allowed.hits, math.MaxInt64/2))
	for _, v := range visits {
		if v.nulls {
			if err := v.reader.CollectNulls(ctx, ids); err != nil {
				return nil, err
			}
		}
		if err := v.reader.Collect(ctx, v.route, l.KeyFilter(), ids); err != nil {
			return nil, err
		}
	}
	return g.Localize(ids.Set(), g.base), nil
}
