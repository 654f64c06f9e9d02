// Package ann says what the reader of a vector index file must do, and holds what the formats share.
//
// The files are those of the paimon-vindex library, format version 1. They are little-endian and have no checksum, so
// readers verify every size, order and range that the format fixes.
package ann

import (
	"context"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/topk"
)

// MaxOrdinals bounds the ids in one index file.
const MaxOrdinals = 1 << 31

// Index is the part of an index file that every search needs. Goroutines may share it. It holds no open file.
type Index interface {
	Info() Info
	// Begin prepares a search whose rounds each give up to kept hits, which is at least r.K.
	Begin(r Request, kept int) Search
}

// Search goes through an index in rounds, the most promising part first.
type Search interface {
	// Next returns the nearest allowed vectors that it finds in the next part, with ordinals for rows. It may leave out those
	// beyond bound, which may be NaN. f is the file that the index came from.
	Next(ctx context.Context, env *query.Env, f fileio.File, bound float32) ([]topk.Hit, Rest, error)
}

// Rest says whether a search has further rounds.
type Rest uint8

// The answers.
const (
	Nothing  Rest = iota
	Optional      // worth searching if neighbours are still turning up
	Required
)

// Info describes an index.
type Info struct {
	Type      string // Paimon's name, such as "ivf-flat"
	Metric    metric.Metric
	Dimension int
	Vectors   int64
	// Exact says that hits have their true distance and stored vector. Otherwise distances are estimates, on the
	// metric's own scale.
	Exact bool
	// Refine is how many hits to re-rank for each that is wanted. It is 1 if estimates are off only by rounding.
	Refine int
	// Bytes is the memory that the Index takes.
	Bytes int64
}

// Request is one search of one index.
type Request struct {
	// Query has the index's metric and dimension.
	Query *metric.Query
	K     int
	Mask  *Mask
	// NProbe and LSearch are the least widths of a search without a mask; 0 leaves them to the index.
	NProbe, LSearch int
	// Budget is how many bytes of the cache the search may fill.
	Budget int64
}

// RefineFor returns Info.Refine for codes of so many bits per component.
func RefineFor(bits float64) int {
	switch {
	case bits >= 4:
		return 2
	case bits >= 2:
		return 4
	case bits >= 1:
		return 10
	}
	return 20
}
