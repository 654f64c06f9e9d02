package ivfwrite

import (
	"cmp"
	"encoding/binary"
	"math"

	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/rotation"
	"duckdb-paimon-go/vectorsearch/scratch"
	"duckdb-paimon-go/vectorsearch/simd"
)

const (
	blockRows    = simd.BlockRows
	rotationSeed = 0x9E3779B97F4A7C15
)

// normalSteps has, by bits, the distance between levels that suits a normal distribution best. A rotated residual's
// components are near to one, so a few multiples of it are all that is tried.
var (
	normalSteps = [...]float64{1: 1.596, 2: 0.996, 3: 0.586, 4: 0.335, 5: 0.188, 6: 0.104, 7: 0.057, 8: 0.031}
	multiples   = [...]float64{0.7, 0.8, 0.9, 0.95, 1, 1.05, 1.1, 1.25}
)

// rotated is ivf-rq.
type rotated struct {
	*build
	untrained
	bits     int
	rotation *rotation.Rotation
	blocks   *rotation.Blocks
}

func newRotated(b *build) coding {
	r := rotation.New(b.Dimension, rotationSeed)
	return &rotated{build: b, bits: cmp.Or(b.Bits, 4), rotation: r, blocks: r.Blocks()}
}

func (c *rotated) front(vectors int64) (header, [][]float32) {
	const flags, rotationType, factorLayout = 7, 2, 3
	h := newHeader("QRVI").u32(c.Dimension, c.rotation.Padded, c.centroids.Count, int(c.Metric), flags, c.bits).u64(uint64(vectors))
	return h.u64(rotationSeed).u32(rotation.Rounds, c.rotation.Padded/8, rotationType, factorLayout), [][]float32{c.centroids.Values}
}

func (c *rotated) fields() int {
	if c.bits == 1 {
		return 2
	}
	return 5
}

func (c *rotated) layout() layout {
	codeBytes := c.bits * c.rotation.Padded / 8
	return layout{rowBytes: codeBytes + 4*c.fields(), countedBytes: codeBytes}
}

func (c *rotated) encode(space *scratch.Space, list int, m members, first, end int, data []byte) {
	size, codeBytes := c.rotation.Padded*blockRows, c.layout().countedBytes
	residuals, block, levels := scratch.Make[float32](space, size), scratch.Make[float32](space, size), scratch.Make[byte](space, size)
	centroid := c.centroids.At(list)
	centre := c.rotation.Apply(centroid)
	for ; first < end; first += blockRows {
		width := min(blockRows, end-first)
		clear(residuals)
		for from := 0; from < c.Dimension; from += 64 { // a part that stays in the cache while its rows are filled
			part := centroid[from:min(from+64, c.Dimension)]
			for row := range width {
				to := residuals[from*blockRows+row:]
				for i, v := range m.At(first + row)[from:][:len(part)] {
					to[i*blockRows] = v - part[i]
				}
			}
		}
		c.blocks.Apply(residuals, block)
		coarse, full := c.quantize(block, centre, levels)
		splitPlanes(data[first*codeBytes:][:width*codeBytes], levels, c.bits, width)
		factors := data[m.Count*codeBytes+4*first*c.fields():]
		for row := range width {
			rough, fine := c.factors(&coarse, row), c.factors(&full, row)
			for field, v := range []float64{rough[0], rough[1], rough[2], fine[0], fine[1]}[:c.fields()] {
				binary.LittleEndian.PutUint32(factors[4*(field*width+row):], math.Float32bits(float32(v)))
			}
		}
	}
}

// quantize gives each row the levels that point most nearly its way. It returns the fit of their top bits, and of all.
func (c *rotated) quantize(block, centre []float32, levels []byte) (coarse, full simd.Fit) {
	var scales, best [blockRows]float32
	simd.Quantize(block, centre, &scales, 1, levels, &coarse) // for the rows' lengths
	var bestFit [blockRows]float64
	for _, multiple := range multiples {
		for row, squared := range coarse[simd.RR] {
			scales[row] = float32(1 / (multiple * normalSteps[c.bits] * math.Sqrt(max(float64(squared), 1e-36)/float64(len(centre)))))
		}
		if c.bits == 1 {
			best = scales
			break
		}
		simd.Quantize(block, centre, &scales, c.bits, levels, &full)
		for row, product := range full[simd.RU] {
			if fit := float64(product) * float64(product) / float64(full[simd.UU][row]); fit >= bestFit[row] {
				best[row], bestFit[row] = scales[row], fit
			}
		}
	}
	simd.Quantize(block, centre, &best, 1, levels, &coarse)
	simd.Quantize(block, centre, &best, c.bits, levels, &full)
	return coarse, full
}

// factors returns a row's addend, its scale, and the bound on its error by which Paimon's reader prunes.
func (c *rotated) factors(fit *simd.Fit, row int) [3]float64 {
	rr, ru, uu := float64(fit[simd.RR][row]), float64(fit[simd.RU][row]), float64(fit[simd.UU][row])
	// The levels, stretched by t, stand for the residual.
	t, missed := 0.0, rr
	if ru > 0 {
		t = rr / ru
		missed = max(t*t*uu-rr, 0) + 1e-6*rr // rounding must not make the bound too small
	}
	along, bound := t*float64(fit[simd.CU][row]), math.Sqrt(missed)
	switch c.Metric {
	case metric.L2:
		return [3]float64{rr + 2*along, -2 * t, 2 * bound}
	case metric.Cosine:
		return [3]float64{rr/2 + along, -t, bound}
	default:
		return [3]float64{along - float64(fit[simd.CR][row]), -t, bound}
	}
}

// splitPlanes writes a block of levels as bit planes that are width rows wide, eight rows at a time.
func splitPlanes(planes, levels []byte, bits, width int) {
	const lowBits = 0x0101010101010101
	planeSize := len(planes) / bits
	for at := range planeSize / width {
		var packed [8][blockRows]byte
		for row := 0; row < width; row += 8 {
			var eight [8]uint64
			for i := range eight {
				eight[i] = binary.LittleEndian.Uint64(levels[(8*at+i)*blockRows+row:])
			}
			for bit := range bits {
				var plane uint64
				for i, components := range &eight {
					plane |= components >> (bit & 7) & lowBits << i
				}
				binary.LittleEndian.PutUint64(packed[bit][row:], plane)
			}
		}
		for bit := range bits {
			copy(planes[(bits-1-bit)*planeSize+at*width:], packed[bit][:width])
		}
	}
}
