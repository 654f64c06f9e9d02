package rank

import (
	"cmp"
	"context"
	"math"
	"slices"

	"duckdb-paimon-go/index/fulltext/tantivy"
	"duckdb-paimon-go/paimon/query"
)

// Statistics is what one Search needs to know of all the rows that it ranks. The zero value is that of no rows.
type Statistics struct {
	Docs, Tokens int64
	// Frequencies has the number of documents that hold each term of the query.
	Frequencies map[string]int64

	expansions map[fuzzy][]string // sorted
}

// Add adds the statistics of other rows.
func (s *Statistics) Add(other *Statistics) {
	s.Docs += other.Docs
	s.Tokens += other.Tokens
	if s.Frequencies == nil {
		s.Frequencies = make(map[string]int64, len(other.Frequencies))
	}
	for term, docs := range other.Frequencies {
		s.Frequencies[term] += docs
	}
	if s.expansions == nil && len(other.expansions) > 0 {
		s.expansions = map[fuzzy][]string{}
	}
	for f, terms := range other.expansions {
		terms = slices.Concat(s.expansions[f], terms)
		slices.Sort(terms)
		terms = slices.Compact(terms)
		s.expansions[f] = terms[:min(len(terms), f.limit)]
	}
}

// BM25's k1 and b. Conversions to float32 keep the compiler from fusing steps, which would round differently.
const (
	k1           float32 = 1.2
	lengthWeight float32 = 0.75
)

func (s *Statistics) idf(term string) float32 {
	holding := s.Frequencies[term]
	odds := (float32(max(s.Docs-holding, 0)) + 0.5) / (float32(holding) + 0.5)
	return float32(math.Log(float64(1 + odds)))
}

func weightOf(idf float32) float32 { return float32(idf * (1 + k1)) }

// saturation has for each norm the frequency at which a term scores half its weight.
type saturation [256]float32

func (t *saturation) fill(s *Statistics) {
	average := float32(1)
	if s.Docs > 0 && s.Tokens > 0 {
		average = float32(s.Tokens) / float32(s.Docs)
	}
	for norm := range t {
		t[norm] = k1 * (1 - lengthWeight + lengthWeight*float32(tantivy.Length(uint8(norm)))/average)
	}
}

// share returns how much of its weight a term scores.
func (t *saturation) share(frequency uint32, norm uint8) float32 {
	return float32(frequency) / (float32(frequency) + t[norm])
}

// fileStatistics counts every document of a file, and expands nothing.
func fileStatistics(p *plan, x *tantivy.Index) (*Statistics, error) {
	s := &Statistics{Docs: x.Docs(), Tokens: x.Tokens(), Frequencies: map[string]int64{}}
	for _, segment := range x.Segments() {
		for _, term := range p.terms {
			t, err := segment.Lookup(term)
			if err != nil {
				return nil, err
			}
			s.Frequencies[term] += int64(t.Docs)
		}
	}
	return s, nil
}

// Survey returns the statistics of the rows of a part. Only the number of tokens can depend on the other rows of its file:
// see tantivy.Segment.Count.
func (s *Search) Survey(ctx context.Context, env *query.Env, part Part) (*Statistics, error) {
	x := part.Index
	p, err := s.planFor(x.Config(), x.ConfigKey())
	if err != nil {
		return nil, err
	}
	total := &Statistics{}
	for segments := range slices.Chunk(x.Segments(), tantivy.SegmentsAtOnce) {
		surveys := make([]survey, len(segments))
		err := env.Each(ctx, x.Path(), len(segments), func(ctx context.Context, i int) error {
			mask, some := segments[i].Mask(part.Rows)
			if !some {
				return nil
			}
			surveys[i] = survey{env: env, segment: segments[i], mask: mask}
			return surveys[i].take(ctx, p)
		})
		if err != nil {
			return nil, err
		}
		for i := range surveys {
			total.Add(&surveys[i].Statistics)
		}
	}
	return total, nil
}

// survey is that of one segment.
type survey struct {
	Statistics
	env     *query.Env
	segment *tantivy.Segment
	mask    tantivy.Mask
}

func (s *survey) take(ctx context.Context, p *plan) error {
	s.Docs, s.Tokens = s.segment.Count(s.mask)
	entries := make([]tantivy.Term, len(p.terms))
	for i, term := range p.terms {
		var err error
		if entries[i], err = s.segment.Lookup(term); err != nil {
			return err
		}
	}
	counts, err := s.count(ctx, entries)
	if err != nil {
		return err
	}
	s.Frequencies = make(map[string]int64, len(p.terms))
	for i, term := range p.terms {
		s.Frequencies[term] = counts[i]
	}
	return s.expand(ctx, p.fuzzy)
}

// count returns how many documents under the mask hold each term. It reads nothing unless the mask hides some.
func (s *survey) count(ctx context.Context, entries []tantivy.Term) ([]int64, error) {
	counts := make([]int64, len(entries))
	var lists []*tantivy.List
	for i, t := range entries {
		if counts[i] = int64(t.Docs); s.mask != nil && t.Docs > 0 {
			lists = append(lists, &tantivy.List{Term: t})
		}
	}
	if err := s.segment.Read(ctx, s.env, lists); err != nil {
		return nil, err
	}
	for i := 0; len(lists) > 0; i++ {
		if counts[i] > 0 {
			counts[i], lists = lists[0].Count(s.mask), lists[1:]
		}
	}
	return counts, nil
}

// expand finds the first terms of each pattern that a document under the mask holds. Each round reads the lists of all
// patterns at once, and looks twice as far as the last for those that are still short.
func (s *survey) expand(ctx context.Context, patterns []fuzzy) error {
	if len(patterns) == 0 {
		return nil
	}
	s.expansions = make(map[fuzzy][]string, len(patterns))
	expanded := 0
	for seen, reach := 0, 1; len(patterns) > 0; seen, reach = reach, 2*reach {
		var owners, unfinished []fuzzy
		var texts []string
		var entries []tantivy.Term
		for _, f := range patterns {
			n := 0
			err := s.segment.Near(ctx, f.Pattern, func(text string, t tantivy.Term) bool {
				if n++; n > seen*f.limit {
					owners, texts, entries = append(owners, f), append(texts, text), append(entries, t)
				}
				return n < reach*f.limit
			})
			if err = cmp.Or(err, checkExpanded(len(entries)/reach), query.Checkpoint(ctx)); err != nil {
				return err
			}
			if n == reach*f.limit {
				unfinished = append(unfinished, f)
			}
		}
		counts, err := s.count(ctx, entries)
		if err != nil {
			return err
		}
		for i, f := range owners {
			if counts[i] > 0 && len(s.expansions[f]) < f.limit {
				s.expansions[f] = append(s.expansions[f], texts[i])
				expanded++
			}
		}
		patterns = slices.DeleteFunc(unfinished, func(f fuzzy) bool { return len(s.expansions[f]) == f.limit })
	}
	return checkExpanded(expanded)
}
