package table

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// Each step in opening a table depends on the one before, and on a remote file system each is a round trip. But the steps
// are nearly always those of last time, so all of those are made at once and the usual code then finds its answers
// waiting. Only the questions are kept between queries, never the answers.

const (
	maxTrailLength  = 16
	maxPrefetchSize = 1 << 20
)

// question is a read of a whole file, or a probe for one.
type question struct {
	path  string
	probe bool
}

type answer struct {
	exists bool
	data   []byte
	err    error // of a missing file
}

// trail is the questions that opening a table last asked. Being only a guess, it may change while it is cached.
type trail = atomic.Pointer[[]question]

// prefetch returns the environment to open a table with, and a function to call if that succeeded.
func prefetch(ctx context.Context, env *query.Env, r request) (_ *query.Env, remember func()) {
	if !fileio.IsRemote(r.root) {
		return env, func() {}
	}
	key := cache.Key{Path: fmt.Sprint(r.root, "\x00", r.options)}
	last, err := cache.Load(ctx, env.Cache, key, func() (*trail, int64, error) {
		return &trail{}, int64(maxTrailLength * (len(r.root) + 64)), nil
	})
	if err != nil {
		return env, func() {}
	}
	fsys := &prefetchedFS{FS: env.FS, answers: map[question]answer{}}
	if questions := last.Load(); questions != nil {
		// Whatever fails here is asked again in its turn, and reported then.
		_ = env.Fetch(ctx, r.root, len(*questions), func(_ context.Context, i int) error {
			fsys.ask((*questions)[i])
			return nil
		})
	}
	ahead := *env
	ahead.FS = fsys
	return &ahead, func() {
		asked := fsys.asked
		last.Store(&asked)
	}
}

type prefetchedFS struct {
	fileio.FS
	mu      sync.Mutex
	answers map[question]answer
	asked   []question
}

func (p *prefetchedFS) ask(q question) {
	var a answer
	if q.probe {
		a.exists, a.err = p.FS.Exists(q.path)
	} else {
		a.data, a.err = fileio.ReadAll(p.FS, q.path, fileio.UnknownSize, maxPrefetchSize)
	}
	if a.err == nil || errors.Is(a.err, fs.ErrNotExist) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.answers[q] = a
	}
}

// take gives out each answer once, so that a retry sees the file system as it is now.
func (p *prefetchedFS) take(q question) (answer, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.asked) < maxTrailLength && !slices.Contains(p.asked, q) {
		p.asked = append(p.asked, q)
	}
	a, ok := p.answers[q]
	delete(p.answers, q)
	return a, ok
}

func (p *prefetchedFS) Exists(path string) (bool, error) {
	if a, ok := p.take(question{path, true}); ok {
		return a.exists, a.err
	}
	return p.FS.Exists(path)
}

func (p *prefetchedFS) Open(path string, size int64) (fileio.File, error) {
	a, ok := p.take(question{path, false})
	switch {
	case !ok:
		return p.FS.Open(path, size)
	case a.err != nil:
		return nil, a.err
	}
	return fileio.InMemory(path, a.data), nil
}
