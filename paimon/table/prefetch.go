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
	"duckdb-paimon-go/paimon/snapshot"
)

// Each step in opening a table depends on the one before, and on a remote file system each is a round trip. But the steps
// are nearly always those of last time, so all of those are made at once and the usual code then finds its answers
// waiting. Only the questions are kept between queries, never the answers.

const (
	maxTrailLength  = 16
	maxPrefetchSize = 1 << 20
)

type questionKind uint8

const (
	wholeFile questionKind = iota
	probe
	listing
)

type question struct {
	kind questionKind
	path string
}

type answer struct {
	exists  bool
	data    []byte
	entries []fileio.Entry
	err     error
}

// trail is the questions that opening a table last asked. Being only a guess, it may change while it is cached.
type trail = atomic.Pointer[[]question]

// prefetch returns the environment to open a table with, and a function to call if that succeeded.
// Whatever fails here is asked again in its turn, and reported then.
func prefetch(ctx context.Context, env *query.Env, r request) (_ *query.Env, remember func()) {
	if !fileio.IsRemote(r.root) || !fileio.IsName("branch-"+r.branch) {
		return env, func() {}
	}
	key := cache.Key{Path: fmt.Sprint(r.root, "\x00", r.options)}
	last, err := cache.Load(ctx, env.Cache, key, func() (*trail, int64, error) {
		return &trail{}, int64(maxTrailLength * (len(r.root) + 64)), nil
	})
	if err != nil {
		return env, func() {}
	}
	fsys := &prefetchedFS{FS: env.FS, answers: map[question]answer{}, scouting: true}
	ahead := *env
	ahead.FS = fsys
	if questions := last.Load(); questions == nil {
		scout(ctx, snapshot.History{Env: &ahead, Dir: snapshot.BranchDir(r.root, r.branch)}, len(selectorsIn(r.options)) == 0)
	} else {
		_ = env.Fetch(ctx, r.root, len(*questions), func(_ context.Context, i int) error {
			fsys.ask((*questions)[i])
			return nil
		})
	}
	fsys.scouting = false
	return &ahead, func() {
		asked := fsys.asked
		last.Store(&asked)
	}
}

// scout stands in for a trail the first time: it looks for the latest schema while the latest snapshot is being found.
func scout(ctx context.Context, h snapshot.History, wantsLatest bool) {
	const likelySchemas = 4
	_ = h.Env.Fetch(ctx, h.Dir, likelySchemas+1, func(ctx context.Context, i int) error {
		if i == likelySchemas {
			if wantsLatest {
				_, _ = h.Latest(ctx)
			}
		} else if s, _ := h.Schema(ctx, int64(i)); s != nil && i == likelySchemas-1 {
			if ids, _ := h.SchemaIDs(); len(ids) > 0 {
				_, _ = h.LatestSchema(ctx, ids[len(ids)-1])
			}
		}
		return nil
	})
}

// prefetchedFS collects answers while it is scouting, and then gives each out once, so that a retry sees the file system
// as it is now.
type prefetchedFS struct {
	fileio.FS
	scouting bool

	mu      sync.Mutex
	answers map[question]answer
	asked   []question
}

func (p *prefetchedFS) ask(q question) (a answer) {
	switch q.kind {
	case probe:
		a.exists, a.err = p.FS.Exists(q.path)
	case listing:
		a.entries, a.err = p.FS.List(q.path)
	case wholeFile:
		a.data, a.err = fileio.ReadAll(p.FS, q.path, fileio.UnknownSize, maxPrefetchSize)
	}
	if a.err == nil || errors.Is(a.err, fs.ErrNotExist) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.answers[q] = a; q.kind == wholeFile {
			p.answers[question{probe, q.path}] = answer{exists: a.err == nil}
		}
	}
	return a
}

func (p *prefetchedFS) take(q question) (answer, bool) {
	if p.scouting {
		return p.ask(q), true
	}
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
	if a, ok := p.take(question{probe, path}); ok {
		return a.exists, a.err
	}
	return p.FS.Exists(path)
}

func (p *prefetchedFS) List(dir string) ([]fileio.Entry, error) {
	if a, ok := p.take(question{listing, dir}); ok {
		return a.entries, a.err
	}
	return p.FS.List(dir)
}

func (p *prefetchedFS) Open(path string, size int64) (fileio.File, error) {
	a, ok := p.take(question{wholeFile, path})
	switch {
	case !ok:
		return p.FS.Open(path, size)
	case a.err != nil:
		return nil, a.err
	}
	return fileio.InMemory(path, a.data), nil
}
