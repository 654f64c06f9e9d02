package simd

import "encoding/binary"

// codeStep is how many codes of a row the kernels take at a time.
const codeStep = 32

// DotCodeRow is DotCodes for one row whose codes follow one another.
func DotCodeRow(weights []float32, codes []byte) float32 {
	whole := len(weights) &^ (codeStep - 1)
	return active.dotCodeRow(weights[:whole], codes[:whole]) + dotCodeRow(weights[whole:], codes[whole:])
}

// SquaredCodeRow is SquaredCodes for one row whose codes follow one another.
func SquaredCodeRow(offsets, steps []float32, codes []byte) float32 {
	whole := len(offsets) &^ (codeStep - 1)
	return active.squaredCodeRow(offsets[:whole], steps[:whole], codes[:whole]) + squaredCodeRow(offsets[whole:], steps[whole:], codes[whole:])
}

func dotCodeRow(weights []float32, codes []byte) (sum float32) {
	for c, code := range codes[:len(weights)] {
		sum += weights[c] * float32(code)
	}
	return sum
}

func squaredCodeRow(offsets, steps []float32, codes []byte) (sum float32) {
	for c, code := range codes[:len(offsets)] {
		v := offsets[c] + steps[c]*float32(code)
		sum += v * v
	}
	return sum
}

// RowsToBlock gathers some of the rows, which are at least 16 bytes wide, into a block.
func RowsToBlock(rows []byte, chosen *[BlockRows]int32, block []byte) {
	const step = 16
	width := len(block) / BlockRows
	for _, row := range chosen {
		_ = rows[int(row)*width:][width-1]
	}
	active.rowsToBlock(rows, width, chosen, block[:width&^(step-1)*BlockRows])
	if width%step != 0 { // once more, with some of the same bytes
		active.rowsToBlock(rows[width-step:], width, chosen, block[(width-step)*BlockRows:][:step*BlockRows])
	}
}

func rowsToBlock(rows []byte, width int, chosen *[BlockRows]int32, block []byte) {
	le := binary.LittleEndian
	for c := 0; c < len(block)/BlockRows; c += 8 {
		for row := 0; row < BlockRows; row += 8 {
			in, from := rows[c:], [8]int{}
			for i := range from {
				from[i] = int(chosen[row+i]) * width
			}
			w0, w4 := exchange(le.Uint64(in[from[0]:]), le.Uint64(in[from[4]:]), 32, 0x00000000ffffffff)
			w1, w5 := exchange(le.Uint64(in[from[1]:]), le.Uint64(in[from[5]:]), 32, 0x00000000ffffffff)
			w2, w6 := exchange(le.Uint64(in[from[2]:]), le.Uint64(in[from[6]:]), 32, 0x00000000ffffffff)
			w3, w7 := exchange(le.Uint64(in[from[3]:]), le.Uint64(in[from[7]:]), 32, 0x00000000ffffffff)
			storeFour(block[c*BlockRows+row:], BlockRows, w0, w1, w2, w3)
			storeFour(block[(c+4)*BlockRows+row:], BlockRows, w4, w5, w6, w7)
		}
	}
}

// BlockToRows writes the rows of a block of codes one after another.
func BlockToRows(block, rows []byte) {
	le, dimension := binary.LittleEndian, len(block)/BlockRows
	for c := 0; c+8 <= dimension; c += 8 {
		eight := (*[8 * BlockRows]byte)(block[c*BlockRows:])
		for row := 0; row < BlockRows; row += 8 {
			// Eight words are a square of bytes, whose quarters change places, then theirs, and so on.
			in := eight[row&24:]
			w0, w4 := exchange(le.Uint64(in), le.Uint64(in[4*BlockRows:]), 32, 0x00000000ffffffff)
			w1, w5 := exchange(le.Uint64(in[BlockRows:]), le.Uint64(in[5*BlockRows:]), 32, 0x00000000ffffffff)
			w2, w6 := exchange(le.Uint64(in[2*BlockRows:]), le.Uint64(in[6*BlockRows:]), 32, 0x00000000ffffffff)
			w3, w7 := exchange(le.Uint64(in[3*BlockRows:]), le.Uint64(in[7*BlockRows:]), 32, 0x00000000ffffffff)
			storeFour(rows[row*dimension+c:], dimension, w0, w1, w2, w3)
			storeFour(rows[(row+4)*dimension+c:], dimension, w4, w5, w6, w7)
		}
	}
	for c := dimension &^ 7; c < dimension; c++ {
		for row, code := range block[c*BlockRows:][:BlockRows] {
			rows[row*dimension+c] = code
		}
	}
}

func storeFour(out []byte, stride int, w0, w1, w2, w3 uint64) {
	w0, w2 = exchange(w0, w2, 16, 0x0000ffff0000ffff)
	w1, w3 = exchange(w1, w3, 16, 0x0000ffff0000ffff)
	w0, w1 = exchange(w0, w1, 8, 0x00ff00ff00ff00ff)
	w2, w3 = exchange(w2, w3, 8, 0x00ff00ff00ff00ff)
	binary.LittleEndian.PutUint64(out, w0)
	binary.LittleEndian.PutUint64(out[stride:], w1)
	binary.LittleEndian.PutUint64(out[2*stride:], w2)
	binary.LittleEndian.PutUint64(out[3*stride:], w3)
}

// exchange swaps the high parts of a with the low parts of b.
func exchange(a, b uint64, shift uint, low uint64) (_, _ uint64) {
	t := (a>>shift ^ b) & low
	return a ^ t<<shift, b ^ t
}
