package query

import (
	"context"

	"duckdb-paimon-go/paimon/fileio"
)

// How many requests are made at once where they wait. Each takes a thread.
const (
	Requests      = 32
	SmallRequests = 256
)

// Fetch is Parallel for work on the files at or under path. Where requests wait, many are made at once.
func (e *Env) Fetch(ctx context.Context, path string, n int, work func(ctx context.Context, i int) error) error {
	return e.fetch(ctx, path, n, Requests, work)
}

// FetchSmall is Fetch for work that reads little, such as a schema or the footer of an index.
func (e *Env) FetchSmall(ctx context.Context, path string, n int, work func(ctx context.Context, i int) error) error {
	return e.fetch(ctx, path, n, SmallRequests, work)
}

func (e *Env) fetch(ctx context.Context, path string, n, width int, work func(ctx context.Context, i int) error) error {
	if fileio.CostOf(path).Waits {
		return parallel(ctx, nil, n, max(e.Threads, width), work)
	}
	return e.Parallel(ctx, n, work)
}

// Each is Fetch for work that takes less time than waking a thread, unless it waits.
func (e *Env) Each(ctx context.Context, path string, n int, work func(ctx context.Context, i int) error) error {
	if n > 1 && fileio.CostOf(path).Waits {
		return e.Fetch(ctx, path, n, work)
	}
	for i := range n {
		if err := work(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

// Overlap is Each for some steps that do not depend on one another.
func (e *Env) Overlap(ctx context.Context, path string, steps ...func(ctx context.Context) error) error {
	return e.Each(ctx, path, len(steps), func(ctx context.Context, i int) error { return steps[i](ctx) })
}

// Request is the bytes from Start up to End, which hold the wanted ranges from First up to Last.
type Request struct {
	Start, End  int64
	First, Last int
}

// Coalesce joins n wanted ranges, which ascend by their starts, into requests. One spans at most gap unwanted bytes at a
// time, and is no longer than longest unless a single range is.
func Coalesce(n int, wanted func(i int) (start, end int64), gap, longest int64) (requests []Request) {
	for i := range n {
		start, end := wanted(i)
		if at := len(requests) - 1; at >= 0 && start-requests[at].End <= gap && end-requests[at].Start <= longest {
			requests[at].End, requests[at].Last = max(requests[at].End, end), i+1
		} else {
			requests = append(requests, Request{start, end, i, i + 1})
		}
	}
	return requests
}
