package simd

import (
	"encoding/binary"
	"math"
)

// A block of signs has a byte for each row and each eight components, in the order of a block of codes.
// Its low bit belongs to the first of the eight.

// MostInTable is the greatest entry of a table for SumTables.
const MostInTable = 127

// Signs sets the bits of those codes of a block that exceed their component's threshold. There are a multiple of 8, and some.
func Signs(thresholds, codes, out []byte) {
	groups := len(thresholds) / 8
	_, _ = codes[groups*8*BlockRows-1], out[groups*BlockRows-1]
	active.signs(thresholds[:groups*8], codes, out)
}

// AbsCodes gives each row of a block the sum of |offsets[c] + steps[c] * code[c]|.
func AbsCodes(offsets, steps []float32, codes []byte, out *[BlockRows]float32) {
	_ = codes[len(offsets)*BlockRows-1]
	active.absCodes(offsets, steps[:len(offsets)], codes, out)
}

// SumTables looks up each four bits of each row of a block of signs in their own table of 16 entries, and sums those.
func SumTables(tables, signs []byte, out *[BlockRows]uint32) {
	const mostBytes = 256 * BlockRows // whose sum fits 16 bits
	clear(out[:])
	for start := 0; start+BlockRows <= len(tables); start += mostBytes {
		end := min(start+mostBytes, len(tables)&^(BlockRows-1))
		active.sumTables(tables[start:end], signs[start:end], out)
	}
}

// Peak returns the greatest |a[c] - b[c]|. There are at least eight.
func Peak(a, b []float32) float32 {
	whole := len(a) &^ 7
	_ = b[whole-1]
	return max(active.peak(a[:whole], b), peak(a[whole:], b[whole:]))
}

func peak(a, b []float32) float32 {
	var most uint32
	for c, v := range a {
		most = max(most, math.Float32bits(v-b[c])&^(1<<31))
	}
	return math.Float32frombits(most)
}

func signs(thresholds, codes, out []byte) {
	const low, high = 0x0101010101010101, 0x8080808080808080
	for group := range len(thresholds) / 8 {
		for row := 0; row < BlockRows; row += 8 {
			var bits uint64
			for bit, threshold := range thresholds[8*group:][:8] {
				// The carry out of each byte of code + (255 - threshold).
				x, y := binary.LittleEndian.Uint64(codes[(8*group+bit)*BlockRows+row:]), uint64(^threshold)*low
				bits |= (x&y | (x|y)&(x&^high+y&^high)) & high >> (7 - bit)
			}
			binary.LittleEndian.PutUint64(out[group*BlockRows+row:], bits)
		}
	}
}

func absCodes(offsets, steps []float32, codes []byte, out *[BlockRows]float32) {
	clear(out[:])
	for c, offset := range offsets {
		for i, code := range codes[c*BlockRows:][:BlockRows] {
			v := offset + steps[c]*float32(code)
			out[i] += max(v, -v)
		}
	}
}

// sumTables adds to out.
func sumTables(tables, signs []byte, out *[BlockRows]uint32) {
	for ; len(tables) > 0; tables, signs = tables[BlockRows:], signs[BlockRows:] {
		pair := (*[32]byte)(tables)
		for i, bits := range (*[BlockRows]byte)(signs) {
			out[i] += uint32(pair[bits&15] + pair[16+bits>>4])
		}
	}
}
