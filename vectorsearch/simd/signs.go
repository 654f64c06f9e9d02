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

// SumTables looks up each four bits of each row of some blocks of signs in their own table of 16 entries, and sums those.
func SumTables(tables, signs []byte, out []uint32) {
	const mostBytes = 256 * BlockRows // whose sum fits 16 bits
	size, blocks, quarter := len(tables)&^(BlockRows-1), len(out)/BlockRows, 0
	if signs = signs[:blocks*size]; active.sumFourTables != nil {
		quarter = blocks / 4 // memory gives four streams sooner than one
	}
	clear(out)
	for start := 0; start < size; start += mostBytes {
		part := tables[start:min(start+mostBytes, size)]
		for b := range quarter {
			active.sumFourTables(part, signs[b*size+start:], quarter*size, (*[BlockRows]uint32)(out[b*BlockRows:]), quarter*BlockRows)
		}
		for b := 4 * quarter; b < blocks; b++ {
			active.sumTables(part, signs[b*size+start:], (*[BlockRows]uint32)(out[b*BlockRows:]))
		}
	}
}

// Sieve sets a bit of out for each row {addend, scale, doubt}, unless with the test {least, unit, doubts, limit}
//
//	addend - scale (least + unit sum) - doubt doubts > limit
func Sieve(sums []uint32, rows [][3]float32, test *[4]float32, out []byte) {
	_, _ = sums[8*len(out)-1], rows[8*len(out)-1]
	active.sieve(sums, rows, test, out)
}

func sieve(sums []uint32, rows [][3]float32, test *[4]float32, out []byte) {
	least, unit, doubts, limit := test[0], test[1], test[2], test[3]
	clear(out)
	for i, r := range rows[:8*len(out)] {
		if !(r[0]-r[1]*(least+unit*float32(int32(sums[i])))-r[2]*doubts > limit) {
			out[i/8] |= 1 << (i % 8)
		}
	}
}

// Peak returns the greatest |a[c] - b[c]|. There are at least eight.
func Peak(a, b []float32) float32 {
	whole := len(a) &^ 7
	_ = b[whole-1]
	return max(active.peak(a[:whole], b), peak(a[whole:], b[whole:]))
}

// Subtract sets out to a - b.
func Subtract(out, a, b []float32) {
	whole := len(out) &^ 7
	subtract(out[whole:], a[whole:len(out)], b[whole:len(out)])
	active.subtract(out[:whole], a, b)
}

func subtract(out, a, b []float32) {
	for c := range out {
		out[c] = a[c] - b[c]
	}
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
