package session

import (
	"context"
	"slices"
	"sync"
	"time"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/external"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/sql/functions"
)

// Statement says which of a connection's statements is asking, and under which settings.
type Statement struct {
	// Transaction and Number differ from one transaction, and one statement, to the next.
	Transaction, Number int64

	functions.Settings
	CacheBytes int64
	Threads    int
	// AccessRules differs whenever the files that the host may read do.
	AccessRules string
	// ExternalPaths is the prefixes of paimon_external_paths.
	ExternalPaths []string
	// TimeZone names the session's, or is empty.
	TimeZone string
	// IndexDirectory is paimon_index_directory, with any ~ expanded.
	IndexDirectory string
}

// env returns an environment without a limiter, and the host's writer. Both fetch the keys that a path needs within ctx.
func (s Statement) env(ctx context.Context, host Host, shared *cache.Cache, keys *query.Keyring) (*query.Env, fileio.Writer) {
	storage := &keyedStorage{ctx: ctx, host: host, keys: keys}
	env := query.NewEnv(storage, shared, host.Mem, s.Threads)
	env.External, env.TimeZone, env.Network, env.Keys = external.NewRules(s.ExternalPaths, host.Writer), s.TimeZone, host.Network, keys
	env.IndexDirectory, env.Resolve, env.HostPath = fileio.Normalize(s.IndexDirectory), storage.Resolve, storage.hostPath
	env.Budget = query.Budget{Room: s.Room(storage), Lent: host.Lent}
	return env, storage
}

// within does some work for a statement on the caller's goroutine.
func within[T any](c *Connection, host Host, s Statement, work func(context.Context, *query.Env, view) (T, error)) (T, error) {
	ctx, stop := host.watch()
	defer stop()
	start := time.Now()
	ctx = query.WithPoll(ctx, func() {
		if time.Since(start) > interruptPoll && host.Interrupted() {
			stop()
		}
	})
	v := c.viewOf(s)
	env, _ := s.env(ctx, host, c.database.cacheUnder(s.AccessRules, s.CacheBytes), &v.statement.keys)
	defer env.Close()
	env.Limiter = query.NewLimiter(s.Threads)
	env.Limiter.Acquire(ctx, 0)
	return work(ctx, env, v)
}

// BindRequest is a call as the query spells it.
type BindRequest struct {
	// Function is empty for an attached table that FROM names.
	Function string
	Args     functions.Args
	Lateral  bool
	// Attachment, unless nil, has the table of this name, which takes the place of the arguments that name one.
	Attachment *Attachment
	Table      TableName
	Resources  func() functions.Resources
}

// Call is a bound function.
type Call struct {
	*functions.Call
	connection *Connection
	statement  Statement
	cache      *cache.Cache
	keys       *query.Keyring
	binding    query.Report // the I/O that binding took
	root       string       // the directory that it reads, if any
}

var allFunctions = sync.OnceValue(functions.All)

// Bind checks a call's arguments and pins its snapshot.
func (c *Connection) Bind(host Host, s Statement, request BindRequest) (*Call, error) {
	bind := functions.BindAttached
	if all := allFunctions(); request.Function != "" || request.Attachment == nil {
		i := slices.IndexFunc(all, func(f functions.Function) bool { return f.Name == request.Function })
		if i < 0 {
			return nil, fault.Invalid("there is no function %s", request.Function)
		}
		bind = all[i].Bind
	}
	return within(c, host, s, func(ctx context.Context, env *query.Env, v view) (_ *Call, err error) {
		call := &Call{connection: c, statement: s, cache: env.Cache, keys: env.Keys}
		in := functions.Input{
			Settings: s.Settings, Args: request.Args, Lateral: request.Lateral, History: c.scanned(), Resources: request.Resources,
			Listed: request.Table.Listed,
		}
		pin := v.pinForStatement
		if request.Attachment != nil {
			pin = v.pinForTransaction
			var outline catalog.Outline
			if in.Attached, outline = (resolver{request.Attachment, env, v}).attached(ctx, request.Table); in.Attached == nil {
				call.Call, err = functions.BindOutline(outline, request.Attachment.defaults)
				return call, err
			}
		}
		in.Owner = func(dir catalog.Directory) (*functions.Attached, error) { return c.database.owner(ctx, env, v, dir) }
		in.Pin = func(t catalog.Table) catalog.Table {
			call.root = t.Path()
			return pin(t)
		}
		if call.Call, err = bind(ctx, env, in); err != nil {
			return nil, err
		}
		call.binding = env.Stats.Report()
		return call, nil
	})
}
