package topn

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/types"
)

// unit is the nth best of the parts of a split.
type unit struct {
	*candidate
	nth   int
	parts *parts
}

// parts are put in order when the first is opened, since that takes the file's footer.
type parts struct {
	once  sync.Once
	units []read.Unit
	err   error
}

// keepsOrder reports whether the order of rows shows: it decides which of 0.0 and -0.0 min and max give.
func (s *Scan) keepsOrder() bool {
	return s.Aggregated && slices.ContainsFunc(s.Keys, func(k Key) bool { return k.Field.Type.Kind.IsFloat() })
}

// ranked returns the positions of the candidates, the most promising for one key first.
func (s *Scan) ranked(candidates []*candidate, k int) []int {
	key, best := s.Keys[k], make([]predicate.Stats, len(candidates))
	for i, c := range candidates {
		best[i] = slices.MinFunc(c.stats[k], func(a, b predicate.Stats) int { return key.compare(key.first(a), key.first(b)) })
	}
	return key.rank(best)
}

// sorted lets the keys take turns at naming their most promising candidate.
func (s *Scan) sorted(candidates []*candidate) []*candidate {
	if s.keepsOrder() {
		return candidates
	}
	ranks := make([][]int, len(s.Keys))
	for k := range ranks {
		ranks[k] = s.ranked(candidates, k)
	}
	sorted, named := make([]*candidate, 0, len(candidates)), make([]bool, len(candidates))
	for turn := range candidates {
		for _, rank := range ranks {
			if i := rank[turn]; !named[i] {
				sorted, named[i] = append(sorted, candidates[i]), true
			}
		}
	}
	return sorted
}

// cut makes the units.
func (s *Scan) cut(candidates []*candidate) {
	splits := make([]plan.Split, len(candidates))
	for i, c := range candidates {
		splits[i] = *c.Split
	}
	units := s.reader.Units(splits)
	s.readAhead = s.reader.ReadAhead(units)
	for _, c := range candidates {
		p := &parts{units: slices.Clone(units[:units[0].Parts])}
		for nth := range p.units {
			s.units = append(s.units, unit{c, nth, p})
		}
		units = units[len(p.units):]
	}
}

func (s *Scan) partOf(ctx context.Context, u unit) (read.Unit, error) {
	u.parts.once.Do(func() {
		if len(u.parts.units) > 1 && len(s.Keys) == 1 && !s.keepsOrder() {
			u.parts.err = s.sortParts(ctx, u.parts.units, s.Keys[0])
		}
	})
	return u.parts.units[u.nth], u.parts.err
}

// sortParts goes by the best row group that each part of a split has, taking the parts to be of one size.
func (s *Scan) sortParts(ctx context.Context, units []read.Unit, key Key) error {
	if key.Descending {
		slices.Reverse(units)
	}
	split := units[0].Split
	if split.Kind == plan.Merge {
		return nil
	}
	blocks, err := read.New(s.env, []types.Field{key.Field}, nil).Blocks(ctx, split, nil)
	ranks, size := make([]int, len(units)), split.Files[0].Rows/int64(len(units))+1
	for rank, i := range slices.Backward(key.rank(statsOf(blocks))) {
		for part := max(blocks[i].Start/size, 0); part*size < blocks[i].End && part < int64(len(units)); part++ {
			ranks[part] = rank
		}
	}
	slices.SortStableFunc(units, func(a, b read.Unit) int { return cmp.Compare(ranks[a.Part], ranks[b.Part]) })
	return err
}
