// Package ivf reads the inverted-file indexes: ivf-flat, ivf-sq, ivf-pq and ivf-rq.
//
// Each sorts vectors into lists by their nearest centroid, and codes them in its own way. Open reads all but the lists;
// a search reads the lists that it probes, through the cache.
//
//	header      64 bytes: magic, version, then as drawn beside each coding
//	sections    the coding's own, around the centroids: lists x dimension f32
//	directory   for each list: offset i64, count i32, id bytes i32
//	lists       see list.go
package ivf

import (
	"sync/atomic"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/metric"
)

const (
	headerSize   = 64
	entrySize    = 16
	maxDimension = 1 << 16
)

// Index implements ann.Index.
type Index struct {
	info      ann.Info
	centroids []float32
	directory []entry
	coding    coding
	misses    []atomic.Uint32 // by list: how often it was not in the cache
}

type entry struct{ offset, count, idBytes int64 }

// coding is how one index type stores the vectors of a list.
type coding interface {
	layout() layout
	// decode fills l from the bytes of list number n, which it may keep.
	decode(path string, n int, data []byte, l *list) error
	// prepare returns the query as the centroids are stored, and its scorer.
	prepare(q *metric.Query) ([]float32, scorer)
}

// scorer estimates the distances to these rows of list number n, or to all if rows is nil. The result lies in s.
type scorer func(n int, l *list, rows []int32, s *scratch) []float32

// Open reads an index of any of the four types, which its magic number tells apart.
func Open(f fileio.File) (*Index, error) {
	s := &ann.Sections{File: f}
	h := ann.Header(s.Bytes(headerSize))
	if s.Err != nil {
		return nil, s.Err
	}
	var open func(*Index, ann.Header, *ann.Sections) error
	switch string(h[:4]) {
	case "LFVI":
		open = openFlat
	case "QSVI":
		open = openScalar
	case "QPVI":
		open = openProduct
	case "QRVI":
		open = openRotated
	default:
		return nil, fault.Corrupt(f.Path(), "it starts with %q, which is not the magic number of an IVF index", h[:4])
	}
	if err := ann.CheckVersion(f.Path(), h); err != nil {
		return nil, err
	}
	ix := &Index{}
	if err := open(ix, h, s); err != nil {
		return nil, err
	}
	if err := ix.readDirectory(s); err != nil {
		return nil, err
	}
	ix.info.Bytes += s.Offset + entrySize*int64(len(ix.directory)) // to what open derived from those bytes
	return ix, nil
}

// Info implements ann.Index.
func (ix *Index) Info() ann.Info { return ix.info }

// shape is the header fields that all types have, each at offsets of its own.
type shape struct {
	name                              string
	dimension, lists, metric, vectors int64
	// known says that the flags, the reserved bytes and the other fields are as version 1 requires.
	known bool
}

func (ix *Index) describe(path string, s shape) error {
	m := metric.Metric(s.metric)
	if s.dimension < 1 || s.dimension > maxDimension || s.lists < 1 || !m.Valid() || s.vectors < 0 || s.vectors > ann.MaxOrdinals {
		return fault.Corrupt(path, "its header gives %d vectors of dimension %d in %d lists under metric %d",
			s.vectors, s.dimension, s.lists, s.metric)
	}
	if !s.known {
		return fault.Corrupt(path, "its header has flags or parameters that %s version 1 does not allow", s.name)
	}
	ix.info = ann.Info{Type: s.name, Metric: m, Dimension: int(s.dimension), Vectors: s.vectors}
	return nil
}

func (ix *Index) centroid(n int) []float32 {
	return ix.centroids[n*ix.info.Dimension:][:ix.info.Dimension]
}

func (ix *Index) readDirectory(s *ann.Sections) error {
	lists := len(ix.centroids) / ix.info.Dimension
	table := ann.Header(s.Bytes(int64(lists), entrySize))
	if s.Err != nil {
		return s.Err
	}
	ix.directory, ix.misses = make([]entry, lists), make([]atomic.Uint32, lists)
	end, vectors := s.Offset, int64(0)
	for n := range ix.directory {
		e := entry{table.I64(n * entrySize), table.U32(n*entrySize + 8), table.U32(n*entrySize + 12)}
		if e.count == 0 {
			continue
		}
		size := ix.coding.layout().size(e)
		if e.offset < end || size > s.File.Size()-e.offset || e.idBytes < e.count {
			return fault.Corrupt(s.File.Path(), "list %d, of %d vectors at offset %d, does not fit there", n, e.count, e.offset)
		}
		ix.directory[n], end, vectors = e, e.offset+size, vectors+e.count
	}
	if vectors != ix.info.Vectors {
		return fault.Corrupt(s.File.Path(), "its lists hold %d vectors, but its header says %d", vectors, ix.info.Vectors)
	}
	return nil
}
