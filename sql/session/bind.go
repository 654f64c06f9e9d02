package session

import (
	"context"
	"slices"
	"sync"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/external"
	"duckdb-paimon-go/paimon/fault"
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
}

// env returns an environment without a limiter.
func (s Statement) env(host Host, shared *cache.Cache) *query.Env {
	env := query.NewEnv(host.FS, shared, host.Mem, s.Threads)
	env.External, env.TimeZone = external.NewRules(s.ExternalPaths, host.Writer), s.TimeZone
	return env
}

// within does some work for a statement on the caller's goroutine.
func within[T any](c *Connection, host Host, s Statement, work func(context.Context, *query.Env, view) (T, error)) (T, error) {
	ctx, stop := host.watch()
	defer stop()
	env := s.env(host, c.database.cacheUnder(s.AccessRules, s.CacheBytes))
	defer env.Close()
	env.Limiter = query.NewLimiter(s.Threads)
	env.Limiter.Acquire(ctx, 0)
	return work(ctx, env, c.viewOf(s))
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
		call := &Call{connection: c, statement: s, cache: env.Cache}
		in := functions.Input{
			Settings: s.Settings, Args: request.Args, Lateral: request.Lateral, History: c.scanned(), Resources: request.Resources,
		}
		pin := v.pinForStatement
		if request.Attachment != nil {
			pin = v.pinForTransaction
			if in.Attached, err = (resolver{request.Attachment, env, v}).attached(ctx, request.Table); err != nil {
				return nil, err
			}
		}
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
