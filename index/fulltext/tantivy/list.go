package tantivy

import (
	"cmp"
	"context"
	"slices"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// List is what a query reads of a term. The caller sets Term and WithPositions, and Read fills in the rest.
type List struct {
	Term          Term
	WithPositions bool

	*Postings
	positions *positions
}

// AppendPositions appends the term's positions in Docs[i], each with offset added.
func (l *List) AppendPositions(out []uint32, i int, offset uint32) []uint32 {
	for at, end := l.starts[i], l.starts[i+1]; at < end; at++ {
		offset += l.positions.gap(at)
		out = append(out, offset)
	}
	return out
}

// want is the postings or the positions of a list, which the cache lacks.
type want struct {
	span
	list        *List
	isPositions bool
}

// Read fills in lists of this segment's terms, from the cache or by requests that are all made at once.
func (s *Segment) Read(ctx context.Context, env *query.Env, lists []*List) error {
	var wants []want
	for _, l := range lists {
		if l.Postings = peek[Postings](env, s.index, l.Term.postings); l.Postings == nil {
			wants = append(wants, want{l.Term.postings, l, false})
		}
		if !l.WithPositions {
			continue
		}
		if l.positions = peek[positions](env, s.index, l.Term.positions); l.positions == nil {
			wants = append(wants, want{l.Term.positions, l, true})
		}
	}
	if err := s.fetch(ctx, env, wants); err != nil {
		return err
	}
	for _, l := range lists {
		// A list from the cache may be that of another term, if the dictionary gives both the same place.
		if len(l.Docs) != int(l.Term.Docs) {
			return s.corrupt(errPostings)
		}
		if l.WithPositions && l.positions.count() != int64(l.starts[len(l.Docs)]) {
			return s.corrupt(errPositions)
		}
	}
	return nil
}

func (s *Segment) fetch(ctx context.Context, env *query.Env, wants []want) error {
	far := wants[:0]
	for _, w := range wants {
		held := s.postings.held
		if w.isPositions {
			held = s.positions.held
		}
		if !held.span().holds(w.span) {
			far = append(far, w)
		} else if err := s.decode(ctx, env, w, held.slice(w.span)); err != nil {
			return err
		}
	}
	if len(far) == 0 {
		return nil
	}
	file := fileio.Lazy(env.FS, s.index.path, s.index.fileSize)
	defer file.Close()
	slices.SortFunc(far, func(a, b want) int { return cmp.Compare(a.start, b.start) })
	cost := file.Cost()
	requests := query.Coalesce(len(far), func(i int) (int64, int64) { return far[i].start, far[i].end }, cost.Page, cost.ReadAhead)
	return env.Each(ctx, s.index.path, len(requests), func(ctx context.Context, i int) error {
		r := requests[i]
		data, err := fileio.ReadRange(file, r.Start, r.End-r.Start)
		for at := r.First; at < r.Last && err == nil; at++ {
			err = s.decode(ctx, env, far[at], piece{r.Start, data}.slice(far[at].span))
		}
		return err
	})
}

func (s *Segment) decode(ctx context.Context, env *query.Env, w want, data []byte) (err error) {
	if err := query.Checkpoint(ctx); err != nil {
		return err
	}
	if w.isPositions {
		w.list.positions, err = load(ctx, env, s, w.span, func() (*positions, error) { return decodePositions(data) })
		return err
	}
	w.list.Postings, err = load(ctx, env, s, w.span, func() (*Postings, error) {
		return decodePostings(data, int(w.list.Term.Docs), s.norms, s.index.config.HasPositions())
	})
	return err
}

func peek[T any](env *query.Env, x *Index, where span) (found *T) {
	if x.cached {
		found, _ = cache.Peek[*T](env.Cache, cache.Key{Path: x.path, Part: where.start})
	}
	return found
}

func load[T interface{ size() int64 }](ctx context.Context, env *query.Env, s *Segment, where span, decode func() (T, error)) (T, error) {
	if !s.index.cached {
		value, err := decode()
		return value, s.corrupt(err)
	}
	return cache.Load(ctx, env.Cache, cache.Key{Path: s.index.path, Part: where.start}, func() (T, int64, error) {
		value, err := decode()
		if err != nil {
			return value, 0, s.corrupt(err)
		}
		return value, value.size(), nil
	})
}
