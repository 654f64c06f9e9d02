// Package simd holds the inner loops of vector search and of building its indexes, in AVX2, NEON or plain Go.
//
// The Rows kernels give true distances: a row's result has the same bits in any batch and on any processor.
// The others make codes or estimate distances from them, and may differ in rounding. All panic if a slice is too short.
package simd

//go:generate go run -C gen . -out ../avx2_amd64.s -stubs ../avx2_amd64.go -pkg simd

// BlockRows is the number of rows in a block of codes, which holds the first component of each row, then the second.
const BlockRows = 32

type kernels struct {
	squaredRows, dotRows       func(query, rows, out []float32)
	dotNormRows                func(query, rows, out, norms []float32)
	squaredColumns, dotColumns func(query, columns, out []float32)
	dotCodes                   func(weights []float32, codes []byte, out *[BlockRows]float32)
	squaredCodes               func(offsets, steps []float32, codes []byte, out *[BlockRows]float32)

	absCodes       func(offsets, steps []float32, codes []byte, out *[BlockRows]float32)
	dotCodeRow     func(weights []float32, codes []byte) float32
	squaredCodeRow func(offsets, steps []float32, codes []byte) float32
	peak           func(a, b []float32) float32
	subtract       func(out, a, b []float32)
	signs          func(thresholds, codes, out []byte)
	sieve          func(sums []uint32, rows [][3]float32, test *[4]float32, out []byte)
	rowsToBlock    func(rows []byte, width int, chosen *[BlockRows]int32, block []byte)
	sumTables      func(tables, signs []byte, out *[BlockRows]uint32)
	// sumFourTables, unless nil, is sumTables for four blocks that lie a stride apart.
	sumFourTables func(tables, signs []byte, signStride int, out *[BlockRows]uint32, outStride int)

	scoreTile   func(values []float32, starts [TileRows]int, dimension int, panels, out []float32, stride int)
	least       func(scores []float32, width int, out []int32)
	sumOfLesser func(values []float32, addend float32, limits []float32) float32
	widen       func(minima, maxima, values []float32)
	weigh       func(values []float32, addend float32, weights []float32)
	accumulate  func(sums []float64, values []float32, factor float64)
	toBytes     func(values, origin, scales []float32, out []byte)
	butterflies func(in []float32, from []int32, scales, out []float32)
	quantize    func(block, centre []float32, scales *[BlockRows]float32, grid *[3]float32, levels []byte, sums *[5][BlockRows]float32)
}

var active = fastest()

// SquaredRows sets out[i] to the squared distance from query to the i-th of rows, which are as long as query.
func SquaredRows(query, rows, out []float32) {
	active.squaredRows(query, rows[:len(query)*len(out)], out)
}

// DotRows is SquaredRows for the inner product.
func DotRows(query, rows, out []float32) {
	active.dotRows(query, rows[:len(query)*len(out)], out)
}

// DotNormRows is DotRows that also gives each row's squared norm.
func DotNormRows(query, rows, out, norms []float32) {
	active.dotNormRows(query, rows[:len(query)*len(out)], out, norms[:len(out)])
}

// SquaredColumns is SquaredRows where component c of vector i is columns[c*len(out)+i].
// The query is not empty, and len(out) is a positive multiple of 16.
func SquaredColumns(query, columns, out []float32) {
	active.squaredColumns(query, checkColumns(query, columns, out), out)
}

// DotColumns is SquaredColumns for the inner product.
func DotColumns(query, columns, out []float32) {
	active.dotColumns(query, checkColumns(query, columns, out), out)
}

func checkColumns(query, columns, out []float32) []float32 {
	if len(query) == 0 || len(out) == 0 || len(out)%16 != 0 {
		panic("simd: columns of an unsupported shape")
	}
	return columns[:len(query)*len(out)]
}

// DotCodes gives each row of a block the sum of weights[c] * code[c].
func DotCodes(weights []float32, codes []byte, out *[BlockRows]float32) {
	_ = codes[len(weights)*BlockRows-1]
	active.dotCodes(weights, codes, out)
}

// SquaredCodes gives each row of a block the sum of (offsets[c] + steps[c] * code[c])².
func SquaredCodes(offsets, steps []float32, codes []byte, out *[BlockRows]float32) {
	_ = codes[len(offsets)*BlockRows-1]
	active.squaredCodes(offsets, steps[:len(offsets)], codes, out)
}

// Prefetch starts to bring values into the processor's cache.
func Prefetch(values []float32) { prefetch(values) }

// Finite reports whether values has neither NaN nor infinity.
func Finite(values []float32) bool {
	// Zero times anything else is zero.
	var zeros [64]float32
	var sums [256]float32
	for len(values) > 0 {
		width := min(len(values), len(zeros))
		n := min(len(values)/width, len(sums))
		DotRows(zeros[:width], values, sums[:n])
		for _, sum := range sums[:n] {
			if sum != 0 {
				return false
			}
		}
		values = values[n*width:]
	}
	return true
}
