package ivf

import (
	"encoding/binary"

	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/rotation"
	"duckdb-paimon-go/vectorsearch/simd"
)

// rotated is ivf-rq (RaBitQ), which gives each component of a randomly rotated residual a level of 1 to 8 bits.
//
//	 8  dimension i32     12  padded i32    16  lists i32      20  metric u32     24  flags u32, 7
//	28  bits u32          32  vectors i64   40  seed u64       48  rounds u32, 4
//	52  plane bytes i32   56  rotation u32, 2                  60  factor layout u32, 3
//	64  centroids
//
// A list's data is all codes, then all factors, both in blocks of 32 rows or, at the end, fewer:
//
//	codes     [bit plane, highest first][byte][row]; component i is bit i%8 of byte i/8
//	factors   [field][row] f32: addend and scale, after three fields that we do not need if there are several planes
//
// In memory the planes are joined into a byte per component, and list.floats has 32 addends, then 32 scales, per block.
type rotated struct {
	*Index
	bits, fields int
	rotation     *rotation.Rotation
}

func openRotated(ix *Index, h ann.Header, s *ann.Sections) error {
	dimension, padded, lists, bits := h.U32(8), h.U32(12), h.U32(16), h.U32(28)
	known := padded == int64(rotation.Padded(int(dimension))) && h.U32(24) == 7 && bits >= 1 && bits <= 8 &&
		h.U32(48) == rotation.Rounds && h.U32(52) == padded/8 && h.U32(56) == 2 && h.U32(60) == 3
	if err := ix.describe(s.File.Path(), shape{"ivf-rq", dimension, lists, h.U32(20), h.I64(32), known}); err != nil {
		return err
	}
	if ix.centroids = s.Floats("centroids", lists, dimension); s.Err != nil {
		return s.Err
	}
	c := &rotated{Index: ix, bits: int(bits), fields: 5, rotation: rotation.New(int(dimension), uint64(h.I64(40)))}
	if bits == 1 {
		c.fields = 2
	}
	ix.info.Bytes = rotation.Rounds * (padded/8 + 4*padded)
	ix.coding, ix.info.Refine = c, ann.RefineFor(float64(bits))
	return nil
}

func (c *rotated) layout() layout {
	codeBytes := int64(c.bits * c.rotation.Padded / 8)
	return layout{rowBytes: codeBytes + 4*int64(c.fields), countedBytes: codeBytes}
}

func (c *rotated) decode(path string, _ int, data []byte, l *list) error {
	count, padded, codeBytes := len(l.ids), c.rotation.Padded, int(c.layout().countedBytes)
	factors, err := ann.Floats(path, "factors", data[count*codeBytes:])
	if err != nil {
		return err
	}
	l.codes, l.floats = make([]byte, paddedRows(count)*padded), make([]float32, 2*paddedRows(count))
	for first := 0; first < count; first += blockRows {
		width := min(blockRows, count-first)
		joinPlanes(l.codes[first*padded:][:blockRows*padded], data[first*codeBytes:][:width*codeBytes], width)
		last := factors[first*c.fields+(c.fields-2)*width:]
		copy(l.floats[2*first:], last[:width])
		copy(l.floats[2*first+blockRows:], last[width:2*width])
	}
	return nil
}

// joinPlanes shifts each plane of a block that is width rows wide into levels, eight rows at a time.
func joinPlanes(levels, planes []byte, width int) {
	const lowBits = 0x0101010101010101
	for at := 0; len(planes) > 0; at, planes = (at+8*blockRows)%len(levels), planes[width:] {
		var packed [blockRows]byte
		copy(packed[:], planes[:width])
		for row := 0; row < blockRows; row += 8 {
			eight := binary.LittleEndian.Uint64(packed[row:])
			for bit := range 8 {
				level := levels[at+bit*blockRows+row:]
				binary.LittleEndian.PutUint64(level, binary.LittleEndian.Uint64(level)<<1|eight>>bit&lowBits)
			}
		}
	}
}

func (c *rotated) prepare(q *metric.Query) ([]float32, scorer) {
	point := q.Indexed()
	turned := c.rotation.Apply(point)
	var centre float32 // levels count from their middle
	for _, v := range turned {
		centre += v
	}
	centre *= float32(int(1)<<c.bits-1) / 2
	return point, func(n int, l *list, rows []int32, s *scratch) []float32 {
		var base float32
		if q.Metric == metric.InnerProduct {
			base = -dot(point, c.centroid(n))
		} else {
			simd.SquaredRows(point, c.centroid(n), resize(&s.extra, 1))
			if base = s.extra[0]; q.Metric == metric.Cosine {
				base /= 2
			}
		}
		return scoreBlocks(l, rows, s, func(first int, out *blockSums) {
			simd.DotCodes(turned, l.codes[first*len(turned):], out)
			factors := l.floats[2*first:][:2*blockRows]
			for i, sum := range out {
				out[i] = base + factors[i] + factors[blockRows+i]*(sum-centre)
			}
		})
	}
}
