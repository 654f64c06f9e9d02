package read

import (
	"context"
	"io"
	"sync"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
)

// The most units, and about the most bytes, that a Primer holds beyond those that the host's threads are reading.
const mostPrimed, mostPrimedBytes = 16, 256 << 20

// Primer opens units, which are to be taken roughly in order. On a remote file system it reads the first batch of the next
// ones in the background, which fetches most of their bytes. It begins once a reader has come back for a second batch, so a
// small LIMIT fetches nothing in vain. Goroutines may share it.
type Primer struct {
	reader *Reader
	units  []Unit
	open   func(ctx context.Context, i int) (column.Stream, error)
	room   int64

	mu     sync.Mutex
	next   int // no earlier unit is primed any more
	primed map[int]*primed
	bytes  int64
}

// primed is a unit and its first batch. It has no stream if that failed: the unit is then opened again, and meets its error
// in its turn.
type primed struct {
	ready  chan struct{}
	cancel func()
	stream column.Stream
	first  *column.Batch
}

// Primer returns the opener of units. It must be closed after their streams.
func (r *Reader) Primer(units []Unit) *Primer {
	p := &Primer{reader: r, units: units, open: r.Opener(units), primed: map[int]*primed{}}
	if len(units) > 1 && isRemote(units[0].Split) {
		p.room = mostPrimedBytes
	}
	if limit := r.env.Budget.Memory; limit > 0 {
		p.room = min(p.room, limit/4)
	}
	return p
}

// Open streams the rows of the ith unit.
func (p *Primer) Open(ctx context.Context, i int) (column.Stream, error) {
	if p.room == 0 {
		return p.open(ctx, i)
	}
	unit, err := p.take(ctx, i)
	if err != nil {
		return nil, err
	}
	if unit.stream == nil {
		if unit.stream, err = p.open(ctx, i); err != nil {
			return nil, err
		}
	}
	return &primedStream{primed: unit, primer: p}, nil
}

func (p *Primer) take(ctx context.Context, i int) (*primed, error) {
	p.mu.Lock()
	unit := p.primed[i]
	p.next = max(p.next, i+1)
	p.mu.Unlock()
	if unit == nil {
		return &primed{}, nil
	}
	if _, err := query.Await(ctx, unit.ready); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.primed, i)
	p.bytes -= primedBytes(p.units[i])
	return unit, nil
}

// primedBytes guesses what a unit holds after its first batch: bytes read ahead, pages and the batch.
func primedBytes(u Unit) (bytes int64) {
	for _, f := range u.Split.Files {
		size := min(max(f.Size, 0)/int64(max(u.Parts, 1)), 64<<20)
		bytes += size + min(8*size, 4<<20)
	}
	return bytes
}

// fill primes the next units while there is room.
func (p *Primer) fill(ctx context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for ; p.next < len(p.units) && len(p.primed) < mostPrimed && !p.reader.env.Budget.Exceeds(0.25); p.next++ {
		i, bytes := p.next, primedBytes(p.units[p.next])
		if p.bytes+bytes > p.room {
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		unit := &primed{ready: make(chan struct{}), cancel: cancel}
		p.primed[i], p.bytes = unit, p.bytes+bytes
		go func() {
			defer close(unit.ready)
			if p.prime(ctx, i, unit) != nil {
				unit.release()
			}
		}()
	}
}

func (p *Primer) prime(ctx context.Context, i int, unit *primed) (err error) {
	defer fault.Recover(&err)
	stream, err := p.open(ctx, i)
	if err != nil {
		return err
	}
	unit.stream = stream
	batch, err := stream.Next(ctx)
	if err == io.EOF { //nolint:errorlint // An error that merely wraps io.EOF is a file cut short, not the end.
		stream.Close()
		unit.stream = column.StreamOf()
		return nil
	}
	if err == nil {
		unit.first = &batch
	}
	return err
}

func (u *primed) release() {
	if u.first != nil {
		u.first.Release()
	}
	if u.stream != nil {
		u.stream.Close()
	}
	u.first, u.stream = nil, nil
}

// Close ends what is still being read, and frees what nobody took.
func (p *Primer) Close() {
	for _, unit := range p.primed {
		unit.cancel()
	}
	for _, unit := range p.primed {
		<-unit.ready
		unit.release()
	}
	clear(p.primed)
}

type primedStream struct {
	*primed
	primer *Primer
	calls  int
}

func (s *primedStream) Next(ctx context.Context) (column.Batch, error) {
	if s.calls++; s.calls == 2 || s.calls == 1 && s.ready != nil {
		s.primer.fill(ctx)
	}
	if first := s.first; first != nil {
		s.first = nil
		return *first, nil
	}
	return s.stream.Next(ctx)
}

func (s *primedStream) Close() {
	if s.release(); s.cancel != nil {
		s.cancel()
	}
}
