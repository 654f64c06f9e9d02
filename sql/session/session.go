// Package session runs SQL functions for a host: databases with their cache, connections with their history, and runs
// whose units the host's threads share. It is plain Go; package bridge only translates it.
package session

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/external"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/sql/functions"
)

// interruptPoll is how often work in progress asks the host whether it is still wanted.
const interruptPoll = 20 * time.Millisecond

// Host is what is lent to one bind or one run. Goroutines may share it.
type Host struct {
	FS     fileio.FS
	Writer fileio.Writer
	Mem    memory.Allocator
	// Interrupted may know more on the thread that called Cursor.Next than on any other.
	Interrupted func() bool
	// Select evaluates a run's exact condition on a batch of StartRequest.ExactColumns, and returns the passing rows.
	Select func(batch column.Batch) ([]int32, error)
}

// watch returns a context that ends when the host is interrupted. Once stop returns, the host is not asked again.
func (h Host) watch() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var mu sync.Mutex
	var timer *time.Timer
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(interruptPoll, func() {
		mu.Lock()
		defer mu.Unlock()
		if ctx.Err() == nil && !h.Interrupted() {
			timer.Reset(interruptPoll)
		} else {
			cancel()
		}
	})
	return ctx, func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		cancel()
	}
}

// Database holds what its connections share.
type Database struct {
	cache atomic.Pointer[cache.Cache]

	mu          sync.Mutex
	accessRules string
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

// Shed evicts so many of those bytes.
func (d *Database) Shed(bytes int64) { d.cache.Load().Shed(bytes) }

// Close empties the cache.
func (d *Database) Close() { d.cacheUnder("", 0) }

// Connection remembers the scans of its last query that had any. Goroutines may share it.
type Connection struct {
	database *Database

	mu      sync.Mutex
	query   int64
	history []account
	// crew is shared by the runs of one query.
	crew      *query.Crew
	crewQuery int64
	// memo is the metadata that the last transaction to use an attached warehouse has seen.
	memo        *fileio.Memo
	transaction int64
	accessRules string // under which memo was filled
}

// Connect returns a new connection.
func (d *Database) Connect() *Connection { return &Connection{database: d} }

// BindRequest is a call as the query spells it, with the settings in force.
type BindRequest struct {
	functions.Input
	Function   string
	CacheBytes int64
	Threads    int
	// AccessRules differs whenever the files that the host may read do.
	AccessRules string
	// ExternalPaths is the prefixes of paimon_external_paths.
	ExternalPaths []string
}

// Call is a bound function.
type Call struct {
	*functions.Call
	connection *Connection
	cache      *cache.Cache
	threads    int
	binding    query.Report // the I/O that binding took
	root       string       // the directory that it reads, if any
}

var everyFunction = sync.OnceValue(func() []functions.Function { return append(functions.All(), functions.ForCatalog()...) })

// Bind checks a call's arguments and pins its snapshot. Calls with the same argument "transaction" see the same
// snapshot and schema of each table.
func (c *Connection) Bind(host Host, request BindRequest) (*Call, error) {
	all := everyFunction()
	i := slices.IndexFunc(all, func(f functions.Function) bool { return f.Name == request.Function })
	if i < 0 {
		return nil, fault.Invalid("there is no function %s", request.Function)
	}
	ctx, stop := host.watch()
	defer stop()
	shared := c.database.cacheUnder(request.AccessRules, request.CacheBytes)
	if transaction, ok := request.Args["transaction"].(int64); ok {
		host.FS = c.memoOf(transaction, request.AccessRules).Over(host.FS)
	}
	env := query.NewEnv(host.FS, shared, host.Mem, request.Threads)
	defer env.Close()
	env.External = external.NewRules(request.ExternalPaths, host.Writer)
	env.Crew = query.NewCrew(request.Threads)
	env.Crew.Enter(ctx, 0)
	request.History = c.scanned()
	bound, err := all[i].Bind(ctx, env, request.Input)
	if err != nil {
		return nil, err
	}
	start := bound.Start
	bound.Start = func(ctx context.Context, env *query.Env, needed functions.Request) (*functions.Source, error) {
		env.External = external.NewRules(request.ExternalPaths, needed.Writer) // each run has a host of its own
		return start(ctx, env, needed)
	}
	return &Call{bound, c, shared, request.Threads, env.Stats.Report(), rootOf(request.Args)}, nil
}

func (c *Connection) memoOf(transaction int64, accessRules string) *fileio.Memo {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.memo == nil || transaction != c.transaction || accessRules != c.accessRules {
		c.memo, c.transaction, c.accessRules = &fileio.Memo{}, transaction, accessRules
	}
	return c.memo
}

func (c *Connection) crewOf(number int64, threads int) *query.Crew {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.crew == nil || number != c.crewQuery {
		c.crew, c.crewQuery = query.NewCrew(threads), number
	}
	return c.crew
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
