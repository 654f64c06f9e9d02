// Package query holds what the host lends to one query, and the account of the work done for it.
package query

import (
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/external"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/network"
)

// Env is shared by the goroutines of one query. Nothing that outlives the query may keep it.
type Env struct {
	FS    fileio.FS
	Cache *cache.Cache
	// NoPages keeps data pages out of the cache, for a reader that keeps what it decodes from them.
	NoPages bool
	// Mem gives memory that counts against the host's limit and may be handed to the host: use it for every Arrow
	// buffer and for scratch space that grows with the data. It is not zeroed and must hold no Go pointers.
	// Freed blocks are reused cheaply. Past the limit it panics with fault.ErrMemory.
	Mem    memory.Allocator
	Budget Budget
	// Threads is how many goroutines one step may use, and Limiter bounds those of all steps together.
	Threads int
	Limiter *Limiter
	Stats   *Stats
	// External is asked before a path that a table names is used, even if the cache has its content.
	External *external.Rules
	// IndexDirectory holds the private indexes, unless it is empty. Resolve is fileio.Writer's.
	IndexDirectory string
	Resolve        func(path string) (string, error)
	// HostPath returns the path under which the host's own readers may open a file.
	HostPath func(path string) (string, error)
	// TimeZone names the zone of the host's session, or is empty.
	TimeZone string
	// Network serves the calls of a catalog service, and Keys is told of the directories for which that hands out keys.
	Network network.Host
	Keys    *Keyring

	ahead   *cache.Cache // see Buffered
	quota   *cache.Quota
	streams int64 // see Divided
}

// NewEnv returns an environment whose Stats count the I/O through fsys.
func NewEnv(fsys fileio.FS, c *cache.Cache, mem memory.Allocator, threads int) *Env {
	stats := &Stats{}
	return &Env{
		FS: countingFS{fsys, stats}, Cache: c, Mem: mem, Threads: max(threads, 1), Stats: stats,
		External: external.NewRules(nil, fileio.Local{}), Resolve: fileio.Local{}.Resolve, HostPath: fileio.Local{}.Resolve,
		ahead: c.Child(AheadBytes), quota: &cache.Quota{}, Keys: &Keyring{},
	}
}

// ForData returns the environment for reading data files, and what else there is one of for each. However many a query
// reads, they do not flush the cache.
func (e *Env) ForData() *Env {
	data := *e
	data.Cache = e.Cache.WithQuota(e.quota)
	return &data
}

// Close drops what was read ahead.
func (e *Env) Close() { e.ahead.Resize(0) }
