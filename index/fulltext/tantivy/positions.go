package tantivy

import (
	"bytes"
	"errors"
	"math"

	"duckdb-paimon-go/paimon/binio"
)

var errPositions = errors.New("the positions of a term are malformed")

// positions stays packed, since a phrase looks at few of them. A term's part of .pos has the gaps between its positions,
// which start from 0 in each document.
//
//	vint number of full blocks, u8 width of each, the blocks, the gaps left over as vints
type positions struct {
	blocks []byte
	// starts[i] is the sum of the widths before block i. It has one more entry.
	starts []uint32
	rest   []uint32
}

func decodePositions(data []byte) (*positions, error) {
	in := binio.Cursor{Rest: data}
	widths := in.Take(int64(readVint(&in)))
	if len(widths) > math.MaxUint32/BlockSize {
		return nil, errPositions
	}
	p := &positions{starts: make([]uint32, len(widths)+1)}
	for i, width := range widths {
		if width > 32 {
			return nil, errPositions
		}
		p.starts[i+1] = p.starts[i] + uint32(width)
	}
	p.blocks = bytes.Clone(in.Take(int64(p.starts[len(widths)]) * bytesPerWidth))
	for in.Err == nil && in.Left() > 0 && len(p.rest) < BlockSize {
		p.rest = append(p.rest, uint32(readVint(&in)))
	}
	if in.Err != nil || len(p.rest) == BlockSize {
		return nil, errPositions
	}
	return p, nil
}

func (p *positions) count() int64 { return int64(len(p.starts)-1)*BlockSize + int64(len(p.rest)) }

func (p *positions) size() int64 { return int64(cap(p.blocks)+4*(len(p.starts)+cap(p.rest)))*9/8 + 96 }

func (p *positions) gap(i uint32) uint32 {
	block := int(i / BlockSize)
	if block+1 >= len(p.starts) {
		return p.rest[i%BlockSize]
	}
	return unpackOne(p.blocks[int(p.starts[block])*bytesPerWidth:int(p.starts[block+1])*bytesPerWidth], uint(i%BlockSize))
}
