package session

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format/sharedmap"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/sql/expr"
	"duckdb-paimon-go/sql/functions"
	"duckdb-paimon-go/vectorsearch"
)

// StartRequest is what the optimized query needs of a call. Columns are positions in the call's.
type StartRequest struct {
	// Query differs from one query of the connection to the next.
	Query      int64
	Columns    []Projection
	Conditions []expr.Expr
	// ExactColumns are those that Host.Select takes. Without any there is no exact condition.
	ExactColumns []Projection
	// PerInput says that the run's cursors will come from CursorFor.
	PerInput bool
	Top      *functions.Top
	Extremes *functions.Extremes
}

// Run is one execution of a call. Goroutines may share it.
type Run struct {
	ctx     context.Context
	stop    func()
	host    Host
	env     *query.Env
	account *account
	root    string // see Call
	waits   bool   // its table is remote
	// declared is the columns that the host expects, and fields the same without the members that it will not look at.
	declared, fields []types.Field

	planned chan struct{} // closed once source or err is set
	source  *functions.Source
	err     error

	starting        atomic.Uint64 // the bits of the progress that Start has reported
	taken, finished atomic.Int64  // units

	mu      sync.Mutex
	cursors map[*Cursor]struct{} // nil once closed
}

// Start begins to plan a run. Its errors come from its cursors.
func (c *Call) Start(host Host, request StartRequest) *Run {
	r := &Run{planned: make(chan struct{}), cursors: map[*Cursor]struct{}{}, root: c.root, host: host}
	r.ctx, r.stop = host.watch()
	var writer fileio.Writer
	r.env, writer = c.statement.env(r.ctx, host, c.cache, c.keys)
	if r.waits = c.Table != nil && fileio.CostOf(c.Table.Path).Waits; r.waits {
		r.env.Limiter = query.NewLimiter(c.statement.Threads) // it mostly waits, and should not hold up the query's other tables
	} else {
		r.env.Limiter = c.connection.limiterOf(request.Query, c.statement.Threads)
	}
	all := make([]types.Field, len(c.Columns))
	for i, col := range c.Columns {
		all[i] = col.Field
	}
	for _, p := range slices.Concat(request.Columns, request.ExactColumns) {
		if p.Clamped {
			all[p.Index].Type = all[p.Index].Type.Clamping()
		}
	}
	keys := sharedmap.Keys{}
	for _, p := range request.Columns {
		field := all[p.Index]
		if p.Micros {
			field.Type = field.Type.InMicros()
		}
		if p.Keys != nil {
			keys[field.ID] = p.Keys
		}
		r.declared, r.fields = append(r.declared, field), append(r.fields, p.narrow(field))
	}
	needed := functions.Request{Fields: r.fields, MapKeys: keys, Filter: expr.Weaken(request.Conditions, all), PerInput: request.PerInput}
	needed.Top, needed.Extremes = request.Top, request.Extremes
	needed.Writer, needed.Progress = writer, func(share float64) { r.starting.Store(math.Float64bits(share)) }
	if len(request.ExactColumns) > 0 {
		needed.Exact = &vectorsearch.Condition{
			Select: func(_ context.Context, batch column.Batch) ([]int32, error) { return host.Select(batch) },
		}
		for _, p := range request.ExactColumns {
			needed.Exact.Fields = append(needed.Exact.Fields, all[p.Index])
		}
	}
	if c.Table != nil {
		r.account = &account{functions.Scanned{Path: c.Table.Path, Snapshot: c.Table.Snapshot, Report: c.binding}, r.env.Stats}
		c.connection.record(request.Query, *r.account)
	}
	r.plan(c, needed)
	return r
}

// Units returns how many parts threads can share, or -1 if planning takes longer than a moment.
func (r *Run) Units() int {
	switch {
	case !r.isPlanned(firstWait):
		return -1
	case r.err != nil:
		return 1
	}
	return r.source.Units
}

// Progress returns the share of the work that is done, from 0 to 1.
func (r *Run) Progress() float64 {
	starting := math.Float64frombits(r.starting.Load())
	switch {
	case !r.isPlanned(0) || r.err != nil || starting > 0:
		return starting
	case r.source.Units == 0:
		return 1
	}
	return float64(r.finished.Load()) / float64(r.source.Units)
}

// Facts returns the work done so far, for EXPLAIN ANALYZE.
func (r *Run) Facts() []functions.Fact {
	if r.account == nil {
		return nil
	}
	return r.account.scanned().Facts()
}

// Close ends the run and its cursors, none of which may be in use. It may be repeated.
func (r *Run) Close() {
	defer r.env.Close()
	r.stop()
	<-r.planned
	r.mu.Lock()
	cursors := r.cursors
	r.cursors = nil
	r.mu.Unlock()
	for c := range cursors {
		c.Close()
	}
	if cursors != nil {
		if r.err == nil && r.source.Close != nil {
			r.source.Close()
		}
		r.env.Cache.Forget(r.env.Stats.Suspects()...)
	}
}
