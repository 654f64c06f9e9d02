package diskann

import (
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/metric"
)

const (
	headerSize   = 256
	pageSize     = 4096
	maxDimension = 1024
	maxDegree    = 1023
)

type section struct{ offset, length int64 }

func (s section) end() int64 { return s.offset + s.length }

// header is the start of the file.
//
//	 0  "DANN"            4  version u32      8  256 u32          12  flags u32
//	16  dimension u32    20  metric u32      24  nodes u64        32  entry node u32     36  degree u32
//	40  build settings   56  chunks u32      60  code bits u32    64  4096, 4, 3 u32
//	76  encoding u32, 1 for f32 and 2 for f16                     80  record bytes u32
//	84  7 u32            88  file bytes u64  96  the seven sections' offset u64, length u64
//	208 reserved
type header struct {
	dimension, nodes, entry, degree int64
	metric                          metric.Metric
	chunks, codeBits                int64
	half                            bool // whether vectors are float16
	interleaved                     bool // whether each vector precedes its node's neighbours in a page
	recordBytes                     int64

	codebook, ids, codes, order, locators, pages, vectors section
}

func readHeader(f fileio.File) (*header, error) {
	const separate, interleaved, required = 1 << 1, 1 << 5, 1 | 1<<2 | 1<<3 | 1<<4
	data, err := fileio.ReadRange(f, 0, headerSize)
	if err != nil {
		return nil, err
	}
	raw := ann.Header(data)
	if string(raw[:4]) != "DANN" {
		return nil, fault.Corrupt(f.Path(), "it starts with %q, which is not the magic number of a diskann index", raw[:4])
	}
	if err := ann.CheckVersion(f.Path(), raw); err != nil {
		return nil, err
	}
	flags, encoding := raw.U32(12), raw.U32(76)
	h := &header{
		dimension: raw.U32(16), metric: metric.Metric(raw.U32(20)), nodes: raw.I64(24), entry: raw.U32(32),
		degree: raw.U32(36), chunks: raw.U32(56), codeBits: raw.U32(60),
		half: encoding == 2, interleaved: flags&interleaved != 0, recordBytes: raw.U32(80),
	}
	upTo := func(v, most int64) bool { return v >= 1 && v <= most }
	known := raw.U32(8) == headerSize && (flags == required|separate || flags == required|interleaved) &&
		upTo(h.dimension, maxDimension) && h.metric.Valid() && upTo(h.nodes, ann.MaxOrdinals) &&
		h.entry < h.nodes && upTo(h.degree, maxDegree) && upTo(h.chunks, h.dimension) &&
		(h.codeBits == 4 || h.codeBits == 8) && raw.U32(64) == pageSize && raw.U32(68) == 4 && raw.U32(72) == 3 &&
		upTo(encoding, 2) && h.recordBytes == h.dimension*4/encoding && raw.U32(84) == 7 && raw.Reserved(208)
	if !known {
		return nil, fault.Corrupt(f.Path(), "its header has flags or parameters that diskann version 1 does not allow")
	}
	if size := raw.I64(88); size != f.Size() {
		return nil, fault.Corrupt(f.Path(), "it has %d bytes, but its header says %d", f.Size(), size)
	}
	return h, h.placeSections(f, raw[96:])
}

func (h *header) placeSections(f fileio.File, raw ann.Header) error {
	end := int64(pageSize)
	for i, s := range []*section{&h.codebook, &h.ids, &h.codes, &h.order, &h.locators, &h.pages, &h.vectors} {
		*s = section{raw.I64(16 * i), raw.I64(16*i + 8)}
		if err := fileio.CheckRange(f, s.offset, s.length); err != nil {
			return err
		}
		if s.offset < end {
			return fault.Corrupt(f.Path(), "its section %d overlaps the one before", i)
		}
		end = s.end()
	}
	vectorBytes := h.nodes * h.recordBytes
	if h.interleaved {
		vectorBytes = 0
	}
	if h.codebook.length != sectionHeaderSize+4*(h.chunks+1)+4*h.dimension<<h.codeBits ||
		h.ids.length < sectionHeaderSize || h.codes.length != h.nodes*((h.chunks*h.codeBits+7)/8) ||
		h.order.length != 4*h.nodes || h.locators.length != 8*h.blocks()+4*h.nodes ||
		h.pages.offset%pageSize != 0 || h.pages.length%pageSize != 0 || h.vectors.length != vectorBytes {
		return fault.Corrupt(f.Path(), "its sections' sizes do not suit %d vectors of dimension %d", h.nodes, h.dimension)
	}
	return nil
}
