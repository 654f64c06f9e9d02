// Package query holds what the host lends to one query, and the account of the work done for it.
package query

import (
	"context"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

// Env is shared by the goroutines of one query. Nothing that outlives the query may keep it.
type Env struct {
	FS    fileio.FS
	Cache *cache.Cache
	// Mem gives memory that counts against the host's limit and may be handed to the host: use it for every Arrow
	// buffer and for scratch space that grows with the data. It is not zeroed and must hold no Go pointers.
	// Freed blocks are reused cheaply. Past the limit it panics with fault.ErrMemory.
	Mem memory.Allocator
	// Threads is how many goroutines may compute at a time.
	Threads int
	Stats   *Stats

	ahead *cache.Cache // see Buffered
}

// NewEnv returns an environment whose Stats count the I/O through fsys.
func NewEnv(fsys fileio.FS, c *cache.Cache, mem memory.Allocator, threads int) *Env {
	stats := &Stats{}
	return &Env{FS: countingFS{fsys, stats}, Cache: c, Mem: mem, Threads: max(threads, 1), Stats: stats, ahead: cache.New(AheadBytes)}
}

// Parallel calls work for 0 to n-1 on up to Threads goroutines, the caller's among them, and returns the first error.
// A panic becomes an error. Code outside this package starts no goroutines of its own.
func (e *Env) Parallel(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	return parallel(ctx, n, e.Threads, work)
}

// Fetch is Parallel for work that mostly waits for the file system: a remote one gets many requests at once.
func (e *Env) Fetch(ctx context.Context, path string, n int, work func(ctx context.Context, i int) error) error {
	if fileio.IsRemote(path) {
		return parallel(ctx, n, max(e.Threads, RemoteRequests), work)
	}
	return e.Parallel(ctx, n, work)
}

func parallel(ctx context.Context, n, width int, work func(ctx context.Context, i int) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var next atomic.Int64
	drain := func() (err error) {
		defer func() {
			if err != nil {
				cancel(err)
			}
		}()
		defer fault.Recover(&err)
		for i := int(next.Add(1)) - 1; i < n && err == nil; i = int(next.Add(1)) - 1 {
			if err = ctx.Err(); err == nil {
				err = work(ctx, i)
			}
		}
		return err
	}
	var group errgroup.Group
	for range min(n, width) - 1 {
		group.Go(drain)
	}
	if mine, theirs := drain(), group.Wait(); mine != nil || theirs != nil {
		return context.Cause(ctx)
	}
	return nil
}
