package query

import (
	"math"

	"duckdb-paimon-go/paimon/fileio"
)

const (
	leastBatchBytes = 64 << 10
	mostBatchBytes  = 64 << 20
)

// Budget is what reading may use. Readers fit their buffers to it, but only Env.Mem refuses. The zero Budget is unlimited.
type Budget struct {
	fileio.Room
	// Lent returns how many bytes all queries of the database have from their Env.Mem.
	Lent func() int64
}

// Exceeds reports whether more than a fraction of the budget's memory is in use.
func (b *Budget) Exceeds(fraction float64) bool {
	return b.Memory > 0 && b.Lent != nil && float64(b.Lent()) > fraction*float64(b.Memory)
}

// Share returns the bytes of the budget that fall to one stream of rows.
func (e *Env) Share() int64 {
	if e.Budget.Memory <= 0 {
		return math.MaxInt64
	}
	return e.Budget.Memory / int64(e.Threads) / max(e.streams, 1)
}

// Divided returns the environment for each of n streams that one thread has open together.
func (e *Env) Divided(n int) *Env {
	if n <= 1 {
		return e
	}
	part := *e
	part.streams = max(e.streams, 1) * int64(n)
	return &part
}

// BatchBytes returns about how large a batch may be, all its columns together.
func (e *Env) BatchBytes() int { return int(min(max(e.Share()/2, leastBatchBytes), mostBatchBytes)) }
