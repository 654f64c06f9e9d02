package session

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/query"
)

// ErrBusy says that there is no batch yet, and that the host should ask again after attending to its own affairs.
var ErrBusy = errors.New("no batch yet")

// Cursor gives batches to one thread at a time.
type Cursor struct {
	run    *Run
	ctx    context.Context
	since  atomic.Int64 // when Next was called, after epoch, or 0 outside it
	stream column.Stream
	unit   int
	// open returns the next stream, or io.EOF.
	open func() (column.Stream, error)
}

// Cursor returns a cursor that takes whichever units no other has taken, in ascending order.
func (r *Run) Cursor() *Cursor {
	c := r.newCursor()
	c.open = func() (column.Stream, error) {
		unit := int(r.taken.Add(1)) - 1
		if unit >= r.source.Units {
			return nil, io.EOF
		}
		c.unit = unit
		return r.source.Open(c.ctx, unit)
	}
	return c
}

// CursorFor returns a cursor over a lateral call's answer for one argument.
func (r *Run) CursorFor(argument any) *Cursor {
	c, opened := r.newCursor(), false
	c.open = func() (column.Stream, error) {
		if opened {
			return nil, io.EOF
		}
		opened = true
		return r.source.OpenFor(c.ctx, argument)
	}
	return c
}

func (r *Run) newCursor() *Cursor {
	c := &Cursor{run: r}
	c.ctx = query.WithPoll(r.ctx, c.poll)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cursors != nil {
		r.cursors[c] = struct{}{}
	}
	return c
}

// epoch lets an integer hold a monotonic time.
var epoch = time.Now()

// poll asks the host while a call of Next is overdue. So a long search, or a merge that gives no rows, need not return to
// be interrupted.
func (c *Cursor) poll() {
	if since := c.since.Load(); since != 0 && time.Since(epoch)-time.Duration(since) > interruptPoll && c.run.host.Interrupted() {
		c.run.stop()
	}
}

// Unit returns the unit of the last batch.
func (c *Cursor) Unit() int { return c.unit }

// Next returns a batch, ErrBusy, or at the end io.EOF itself.
func (c *Cursor) Next() (column.Batch, error) {
	batch, err := c.next()
	if err != nil {
		c.run.noteFailure(err)
	}
	return batch, err
}

func (c *Cursor) next() (column.Batch, error) {
	r := c.run
	if !r.isPlanned(laterWait) {
		return column.Batch{}, ErrBusy
	}
	if r.err != nil {
		return column.Batch{}, r.err
	}
	if !r.env.Limiter.Acquire(r.ctx, laterWait) {
		return column.Batch{}, cmp.Or(r.ctx.Err(), ErrBusy)
	}
	defer r.env.Limiter.Release()
	started := time.Now()
	c.since.Store(int64(started.Sub(epoch)))
	defer c.since.Store(0)
	for time.Since(started) < laterWait {
		if err := r.ctx.Err(); err != nil {
			return column.Batch{}, err
		}
		if c.stream == nil {
			stream, err := c.open()
			if err != nil {
				return column.Batch{}, err
			}
			c.stream = stream
		}
		switch batch, err := c.stream.Next(c.ctx); {
		case err == io.EOF: //nolint:errorlint // An error that merely wraps io.EOF is a file cut short, not the end.
			c.closeStream()
			r.finished.Add(1)
		case err != nil:
			return column.Batch{}, err
		case batch.Rows == 0:
			batch.Release()
		default:
			return r.widen(batch), nil
		}
	}
	return column.Batch{}, ErrBusy
}

func (c *Cursor) closeStream() {
	if stream := c.stream; stream != nil {
		c.stream = nil
		stream.Close()
	}
}

// Close frees what the cursor holds. It may be repeated.
func (c *Cursor) Close() {
	c.run.mu.Lock()
	delete(c.run.cursors, c)
	c.run.mu.Unlock()
	c.closeStream()
}
