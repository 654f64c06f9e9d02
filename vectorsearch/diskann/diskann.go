// Package diskann reads DiskANN indexes: a graph of near neighbours, which a search walks by quantised distances before
// it re-ranks the best nodes on the index's own copies of the vectors.
//
// Open reads the codes, the ids and where each node's neighbours lie. A search reads the pages of the nodes that it
// visits and the vectors that it re-ranks, through the cache.
package diskann

import (
	"encoding/binary"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/pq"
)

const sectionHeaderSize = 32

// Index implements ann.Index.
type Index struct {
	*header
	quantiser *pq.Codebook
	nodeCodes []byte   // one code after another
	ordinals  []uint32 // by node
	highest   uint32   // of ordinals
	locator   ann.Header
}

// Open reads and checks what every search needs.
func Open(f fileio.File) (*Index, error) {
	h, err := readHeader(f)
	if err != nil {
		return nil, err
	}
	s := &ann.Sections{File: f}
	read := func(at section) []byte {
		s.Offset = at.offset
		return s.Bytes(at.length)
	}
	codebook, ids := read(h.codebook), read(h.ids)
	ix := &Index{header: h, nodeCodes: read(h.codes), locator: read(h.locators)}
	if s.Err != nil {
		return nil, s.Err
	}
	if err := ix.decodeCodebook(f.Path(), codebook); err != nil {
		return nil, err
	}
	if !ix.decodeIDs(ids) {
		return nil, fault.Corrupt(f.Path(), "its row ids are malformed")
	}
	return ix, nil
}

// Info implements ann.Index.
func (ix *Index) Info() ann.Info {
	return ann.Info{
		Type: "diskann", Metric: ix.metric, Dimension: int(ix.dimension), Vectors: ix.nodes,
		Exact: ix.exact(), Refine: 1,
		Bytes: 2*ix.codebook.length + ix.codes.length + ix.locators.length + 4*ix.nodes, // the codebook is kept in two orders
	}
}

// exact reports whether the index holds vectors unchanged. Under cosine they were normalised.
func (ix *Index) exact() bool { return !ix.half && ix.metric != metric.Cosine }

// decodeCodebook reads:
//
//	"DPQ1" | 1, dimension, chunks, code bits, centroids, chunks + 1, 0: u32 each
//	the components at which chunks start and end: (chunks + 1) u32 | [chunk][centroid][component] f32
func (ix *Index) decodeCodebook(path string, raw ann.Header) error {
	ok := string(raw[:4]) == "DPQ1"
	for i, want := range []int64{1, ix.dimension, ix.chunks, ix.codeBits, 1 << ix.codeBits, ix.chunks + 1, 0} {
		ok = ok && raw.U32(4+4*i) == want
	}
	bounds := make([]int, ix.chunks+1)
	for i := range bounds {
		bounds[i] = int(raw.U32(sectionHeaderSize + 4*i))
		ok = ok && (i == 0 || bounds[i] > bounds[i-1])
	}
	if !ok || bounds[0] != 0 || bounds[ix.chunks] != int(ix.dimension) {
		return fault.Corrupt(path, "its codebook does not match its header")
	}
	values, err := ann.Floats(path, "code centroids", raw[sectionHeaderSize+4*len(bounds):])
	if err == nil {
		ix.quantiser = pq.NewCodebook(bounds, 1<<ix.codeBits, values)
	}
	return err
}

// decodeIDs reads:
//
//	encoding u32 | bits u32 | nodes u64 | base i64 | 8 reserved | each id less base in so many bits, the lowest first
//
// Encoding 0 has 64 bits and base 0; encoding 1 has fewer bits.
func (ix *Index) decodeIDs(raw ann.Header) bool {
	encoding, bits, base, packed := raw.U32(0), raw.U32(4), uint64(raw.I64(16)), raw[sectionHeaderSize:]
	plain, narrow := encoding == 0 && bits == 64 && base == 0, encoding == 1 && bits < 64 && base < ann.MaxOrdinals
	if !plain && !narrow || raw.I64(8) != ix.nodes || !raw[:sectionHeaderSize].Reserved(24) ||
		int64(len(packed)) != (ix.nodes*bits+7)/8 {
		return false
	}
	ix.ordinals = make([]uint32, ix.nodes)
	for node := range ix.ordinals {
		var window [16]byte
		at := int64(node) * bits
		copy(window[:], packed[at/8:])
		delta := binary.LittleEndian.Uint64(window[:])>>(at%8) | uint64(window[8])<<(64-at%8)
		if delta &= 1<<bits - 1; delta >= ann.MaxOrdinals-base {
			return false
		}
		ix.ordinals[node] = uint32(base + delta)
		ix.highest = max(ix.highest, ix.ordinals[node])
	}
	return true
}
