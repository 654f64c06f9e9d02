package simd

import "math"

// The shape of ScoreTile's work.
const (
	TileRows     = 6
	PanelColumns = 16
)

// ScoreTile scores TileRows rows, which begin in values at starts, against every column of some panels.
// A panel is PanelColumns addends, then the columns' first components, then their second.
// out[row*stride+column] becomes the column's addend plus its inner product with the row.
func ScoreTile(values []float32, starts [TileRows]int, dimension int, panels, out []float32, stride int) {
	size := (dimension + 1) * PanelColumns
	if dimension < 1 || len(panels) == 0 || len(panels)%size != 0 || stride < 0 {
		panic("simd: panels of an unsupported shape")
	}
	for _, start := range starts {
		_ = values[start:][dimension-1]
	}
	_ = out[(TileRows-1)*stride+len(panels)/size*PanelColumns-1]
	active.scoreTile(values, starts, dimension, panels, out, stride)
}

// Least sets out[i] to the place of the first least value in the i-th row of scores, or to any place if it has a NaN.
// Their width is a positive multiple of PanelColumns.
func Least(scores []float32, width int, out []int32) {
	if width < 1 || width%PanelColumns != 0 {
		panic("simd: scores of an unsupported shape")
	}
	_ = scores[len(out)*width-1]
	active.least(scores, width, out)
}

// SumOfLesser adds up the lesser of values[i] + addend and limits[i].
func SumOfLesser(values []float32, addend float32, limits []float32) float32 {
	whole := len(values) &^ 7
	return active.sumOfLesser(values[:whole], addend, limits[:whole]) + sumOfLesser(values[whole:], addend, limits[whole:])
}

// Weigh adds addend to values[i], and multiplies that by weights[i]. There is a multiple of PanelColumns of them.
func Weigh(values []float32, addend float32, weights []float32) {
	if len(values)%PanelColumns != 0 {
		panic("simd: scores of an unsupported shape")
	}
	active.weigh(values, addend, weights[:len(values)])
}

// Widen lowers minima and raises maxima until they bound values, which have no NaN.
func Widen(minima, maxima, values []float32) {
	whole := len(values) &^ 7
	active.widen(minima[:whole], maxima[:whole], values[:whole])
	widen(minima[whole:], maxima[whole:], values[whole:])
}

// Accumulate adds values, times a factor, to sums.
func Accumulate(sums []float64, values []float32, factor float64) {
	whole := len(values) &^ 7
	active.accumulate(sums[:whole], values[:whole], factor)
	accumulate(sums[whole:], values[whole:], factor)
}

// ToBytes sets out[i] to the byte nearest to (values[i] - origin[i]) * scales[i], which must fit in an int32.
func ToBytes(values, origin, scales []float32, out []byte) {
	whole := len(values) &^ 7
	active.toBytes(values[:whole], origin[:whole], scales[:whole], out[:whole])
	toBytes(values[whole:], origin[whole:], scales[whole:], out[whole:])
}

// Butterflies applies the Walsh-Hadamard transform to each eight components of a block of floats. The i-th to go in is
// component from[i] of in, times scales[i]. The two blocks must not overlap.
func Butterflies(in []float32, from []int32, scales, out []float32) {
	if len(from)%8 != 0 {
		panic("simd: butterflies of an unsupported shape")
	}
	for _, c := range from {
		_ = in[int(c)*BlockRows+BlockRows-1]
	}
	_, _ = scales[len(from)-1], out[len(from)*BlockRows-1]
	active.butterflies(in, from, scales, out)
}

// Fit has, for each row r of a block, inner products among it, the centre c, and its levels u counted from their middle.
type Fit [5][BlockRows]float32

// The inner products of a Fit.
const (
	RR = iota
	RU
	UU
	CR
	CU
)

// Quantize gives each component of a block of floats a level of so many bits: the floor of it times its row's scale,
// counted from the middle level and clamped. The block has as many components as centre.
func Quantize(block, centre []float32, scales *[BlockRows]float32, bits int, levels []byte, fit *Fit) {
	_, _ = block[len(centre)*BlockRows-1], levels[len(centre)*BlockRows-1]
	middle := float32(int(1) << (bits - 1))
	active.quantize(block, centre, scales, &[3]float32{-middle, middle - 1, 0.5}, levels, (*[5][BlockRows]float32)(fit))
}

func scoreTile(values []float32, starts [TileRows]int, dimension int, panels, out []float32, stride int) {
	const width = 8 // sums that a compiler keeps in registers
	size := (dimension + 1) * PanelColumns
	for column := 0; column < len(panels)/size*PanelColumns; column += width {
		panel := panels[column/PanelColumns*size+column%PanelColumns:]
		for row, start := range starts {
			a, b, c, d, e, f, g, h := panel[0], panel[1], panel[2], panel[3], panel[4], panel[5], panel[6], panel[7]
			for i, v := range values[start:][:dimension] {
				p := (*[width]float32)(panel[(i+1)*PanelColumns:])
				a, b, c, d, e, f, g, h = a+v*p[0], b+v*p[1], c+v*p[2], d+v*p[3], e+v*p[4], f+v*p[5], g+v*p[6], h+v*p[7]
			}
			*(*[width]float32)(out[row*stride+column:]) = [width]float32{a, b, c, d, e, f, g, h}
		}
	}
}

func least(scores []float32, width int, out []int32) {
	for i := range out {
		best, at := scores[i*width], 0
		for j, v := range scores[i*width:][:width] {
			if v < best {
				best, at = v, j
			}
		}
		out[i] = int32(at)
	}
}

func sumOfLesser(values []float32, addend float32, limits []float32) (sum float32) {
	for i, v := range values {
		sum += min(v+addend, limits[i])
	}
	return sum
}

func weigh(values []float32, addend float32, weights []float32) {
	for i, v := range values {
		values[i] = (v + addend) * weights[i]
	}
}

func widen(minima, maxima, values []float32) {
	for i, v := range values {
		minima[i], maxima[i] = min(minima[i], v), max(maxima[i], v)
	}
}

func accumulate(sums []float64, values []float32, factor float64) {
	for i, v := range values {
		sums[i] += factor * float64(v)
	}
}

func toBytes(values, origin, scales []float32, out []byte) {
	for i, v := range values {
		out[i] = byte(min(max(int32(math.RoundToEven(float64((v-origin[i])*scales[i]))), 0), math.MaxUint8))
	}
}

func butterflies(in []float32, from []int32, scales, out []float32) {
	row := func(block []float32, c int) *[BlockRows]float32 { return (*[BlockRows]float32)(block[c*BlockRows:]) }
	for i, c := range from {
		to := row(out, i)
		for lane, v := range row(in, int(c)) {
			to[lane] = v * scales[i]
		}
		if i%8 < 7 {
			continue
		}
		for width := 1; width < 8; width *= 2 {
			for j := i - 7; j < i; j++ {
				if j&width == 0 {
					a, b := row(out, j), row(out, j+width)
					for lane := range a {
						a[lane], b[lane] = a[lane]+b[lane], a[lane]-b[lane]
					}
				}
			}
		}
	}
}

// quantize takes the lowest and highest floors, and what centres them, in grid.
func quantize(block, centre []float32, scales *[BlockRows]float32, grid *[3]float32, levels []byte, sums *[5][BlockRows]float32) {
	clear(sums[:])
	for i, c := range centre {
		for row, r := range (*[BlockRows]float32)(block[i*BlockRows:]) {
			u := min(max(float32(math.Floor(float64(r*scales[row]))), grid[0]), grid[1])
			levels[i*BlockRows+row] = byte(u - grid[0])
			u += grid[2]
			sums[RR][row] += r * r
			sums[RU][row] += r * u
			sums[UU][row] += u * u
			sums[CR][row] += c * r
			sums[CU][row] += c * u
		}
	}
}
