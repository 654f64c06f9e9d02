package query

import (
	"context"
	"time"
)

type pollKey struct{}

// WithPoll returns a context in which Checkpoint calls poll, on the caller's goroutine. poll may cancel the context.
func WithPoll(ctx context.Context, poll func()) context.Context {
	return context.WithValue(ctx, pollKey{}, poll)
}

// Checkpoint returns the context's error, after giving the host a chance to interrupt. Long work calls it now and then,
// since Python learns of Ctrl-C only on the thread that called us.
func Checkpoint(ctx context.Context) error {
	if poll, ok := ctx.Value(pollKey{}).(func()); ok {
		poll()
	}
	return ctx.Err()
}

// Await returns what arrives, and passes checkpoints meanwhile.
func Await[T any](ctx context.Context, arrival <-chan T) (none T, _ error) {
	poll := time.NewTicker(20 * time.Millisecond)
	defer poll.Stop()
	for {
		select {
		case value := <-arrival:
			return value, nil
		case <-ctx.Done():
			return none, ctx.Err()
		case <-poll.C:
			_ = Checkpoint(ctx) // it ends ctx
		}
	}
}
