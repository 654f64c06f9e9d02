// Package session runs SQL functions for a host: databases with their cache, connections with their history, and runs
// whose units the host's threads share. It is plain Go; package bridge only translates it.
package session

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/network"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/sql/functions"
)

// Host is what is lent to one bind or one run. Goroutines may share it.
type Host struct {
	FS     fileio.FS
	Writer fileio.Writer
	Mem    memory.Allocator
	// Lent is query.Budget's, and may be nil.
	Lent func() int64
	// Network is needed only for a catalog service.
	Network network.Host
	// Interrupted may know more on the thread that called Cursor.Next than on any other.
	Interrupted func() bool
	// Select evaluates a run's exact condition on a batch of StartRequest.ExactColumns, and returns the passing rows.
	Select func(batch column.Batch) ([]int32, error)
}

// Database holds what its connections share.
type Database struct {
	cache atomic.Pointer[cache.Cache]

	mu          sync.Mutex
	accessRules string
	services    []*Attachment // that are attached
}

// NewDatabase returns a database whose cache gets its size from each query.
func NewDatabase() *Database {
	d := &Database{}
	d.cache.Store(cache.New(0))
	return d
}

// cacheUnder returns the cache, which is a new one if the rules have changed: what was read before may be forbidden now.
// Queries that are still running keep the old one, so they put nothing into the new.
func (d *Database) cacheUnder(accessRules string, capacity int64) *cache.Cache {
	d.mu.Lock()
	defer d.mu.Unlock()
	if accessRules != d.accessRules {
		d.cache.Swap(cache.New(0)).Resize(0)
		d.accessRules = accessRules
	}
	c := d.cache.Load()
	c.Resize(capacity)
	return c
}

// Used returns the bytes in the cache, with what running queries have read ahead.
func (d *Database) Used() int64 { return d.cache.Load().Used() }

// Evict evicts so many of those bytes.
func (d *Database) Evict(bytes int64) { d.cache.Load().Evict(bytes) }

// Close empties the cache.
func (d *Database) Close() { d.cacheUnder("", 0) }

// Connection remembers the scans of its last query that had any. Goroutines may share it.
type Connection struct {
	database *Database
	// plansQuickly is true after a plan that was.
	plansQuickly atomic.Bool

	mu      sync.Mutex
	query   int64
	history []account
	// limiter is shared by the runs of one query.
	limiter      *query.Limiter
	limiterQuery int64
	view         view     // of the last statement
	changes      *changes // of the transaction, or nil
}

// Connect returns a new connection.
func (d *Database) Connect() *Connection { return &Connection{database: d} }

func (c *Connection) limiterOf(number int64, threads int) *query.Limiter {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.limiter == nil || number != c.limiterQuery {
		c.limiter, c.limiterQuery = query.NewLimiter(threads), number
	}
	return c.limiter
}

// account is a run's entry in the history. It goes on counting while the run lasts.
type account struct {
	binding functions.Scanned
	stats   *query.Stats
}

func (a account) scanned() functions.Scanned {
	s := a.binding
	s.Report = a.stats.Report()
	s.BytesRead += a.binding.BytesRead
	s.Requests += a.binding.Requests
	s.Notes = slices.Concat(a.binding.Notes, s.Notes)
	return s
}

func (c *Connection) record(query int64, a account) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if query != c.query {
		c.query, c.history = query, nil
	}
	c.history = append(c.history, a)
}

func (c *Connection) scanned() []functions.Scanned {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := make([]functions.Scanned, len(c.history))
	for i, a := range c.history {
		all[i] = a.scanned()
	}
	return all
}
