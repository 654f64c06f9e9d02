package textsearch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"duckdb-paimon-go/index/cover"
	"duckdb-paimon-go/index/fulltext/rank"
	"duckdb-paimon-go/index/fulltext/tantivy"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/vectorsearch/stored"
	"duckdb-paimon-go/vectorsearch/topk"
)

// run is one try at one query: a pass that sums the statistics, and one that ranks.
type run struct {
	*Searcher
	layouts *layouts
	search  *rank.Search
	k       int

	mu     sync.Mutex
	failed []string // the paths of index files
}

var errSkipped = errors.New("index files were passed over")

func (r *run) top(ctx context.Context, subset stored.Subset) ([]topk.Hit, error) {
	among, err := r.layouts.among(r.rows, subset)
	if err != nil || len(among.files)+len(among.stretches) == 0 {
		return nil, err
	}
	counted := r.layouts.all
	if r.options.ByFile {
		counted.files = nil
	}
	statistics, err := r.survey(ctx, counted)
	if err != nil {
		return nil, err
	}
	best := topk.New(r.k)
	err = r.each(ctx, among, func(ctx context.Context, p *part, index *tantivy.Index) error {
		if p.stretch != nil {
			return r.offer(ctx, best, p, index, statistics)
		}
		own := statistics
		if r.options.ByFile {
			own = nil
		}
		err := r.offer(ctx, best, p, index, own)
		if err == nil {
			r.env.Stats.UsedIndex(p.segment.Name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return best.Sorted(ctx)
}

func (r *run) survey(ctx context.Context, counted layout) (*rank.Statistics, error) {
	sum := &rank.Statistics{}
	return sum, r.each(ctx, counted, func(ctx context.Context, p *part, index *tantivy.Index) error {
		found, err := r.search.Survey(ctx, r.layouts.env, rank.Part{Index: index, Rows: p.ordinals})
		if err == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			sum.Add(found)
		}
		return err
	})
}

// offer adds a part's best rows.
func (r *run) offer(ctx context.Context, best *topk.Heap, p *part, index *tantivy.Index, statistics *rank.Statistics) error {
	floor := -best.Bound()
	if math.IsNaN(float64(floor)) {
		floor = 0
	}
	ranked := rank.Part{Index: index, Rows: p.ordinals}
	found, err := r.search.Top(ctx, r.layouts.env, ranked, statistics, r.k, floor)
	// An index breaks ties by its ordinals. If those are in another order than the rows, all that tie must compete.
	if err == nil && len(found) == r.k && !slices.IsSortedFunc(p.rows, func(a, b cover.Rows) int { return cmp.Compare(a.File, b.File) }) {
		found, err = r.search.Top(ctx, r.layouts.env, ranked, statistics, math.MaxInt, max(floor, found[r.k-1].Score))
	}
	hits := make([]topk.Hit, len(found))
	for i, hit := range found {
		hits[i].Distance = -hit.Score
		hits[i].File, hits[i].Row, _ = p.segment.Locate(hit.Row)
	}
	best.Add(hits...)
	return err
}

// each visits the indexes of a layout. If some files fail it goes on to find them all, and returns errSkipped.
func (r *run) each(ctx context.Context, l layout, visit func(context.Context, *part, *tantivy.Index) error) error {
	err := r.env.Fetch(ctx, r.table.Path, len(l.files), func(ctx context.Context, i int) error {
		p := &l.files[i]
		index, err := r.open(ctx, p.segment)
		if err == nil {
			err = visit(ctx, p, index)
		}
		if err == nil || fault.Fatal(err) || errors.Is(err, fault.ErrInvalid) {
			return err
		}
		cover.Skip(r.env, p.segment.Name, fault.Blame(p.segment.Entry.Path, err))
		r.mu.Lock()
		defer r.mu.Unlock()
		r.failed = append(r.failed, p.segment.Entry.Path)
		return nil
	})
	if err != nil {
		return err
	} else if len(r.failed) > 0 {
		return errSkipped
	}
	return r.env.Parallel(ctx, len(l.stretches), func(ctx context.Context, i int) error {
		p := &l.stretches[i]
		return p.stretch.each(ctx, func(index *tantivy.Index) error { return visit(ctx, p, index) })
	})
}

// open returns a segment's index, or says why it cannot serve. The table's own files may each have their own analyzer.
func (r *run) open(ctx context.Context, segment *cover.Segment) (*tantivy.Index, error) {
	entry, analysis := segment.Entry, r.options.Analysis
	index, err := tantivy.Open(ctx, r.layouts.env, entry.Path, entry.Size)
	switch {
	case err != nil:
		return nil, err
	case index.Docs() > segment.Ordinals:
		return nil, fault.Corrupt(entry.Path, "it holds %d documents for %d rows", index.Docs(), segment.Ordinals)
	case (segment.IsPrivate || analysis.IsGiven) && index.Config().Key() != analysis.Key():
		return nil, fmt.Errorf("its analyzer is %s, not %s", describe(index.Config()), describe(analysis.Config))
	}
	return index, nil
}
