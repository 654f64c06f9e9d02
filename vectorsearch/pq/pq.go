// Package pq estimates distances from product-quantised codes, for ivf-pq and diskann.
//
// A vector is cut into chunks, and each chunk is coded as one of 16 or 256 centroids. A byte holds one 8-bit code, or two
// 4-bit codes with the earlier in the low half.
package pq

import (
	"slices"

	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/simd"
)

// Codebook is the centroids of every chunk. It is immutable.
type Codebook struct {
	bounds    []int
	centroids int
	values    []float32 // [chunk][centroid][component]
	columns   []float32 // [component][centroid]
}

// NewCodebook keeps values, which are in the order [chunk][centroid][component]. Chunk i is the components from
// bounds[i] up to bounds[i+1], and is not empty. There are 16 or 256 centroids.
func NewCodebook(bounds []int, centroids int, values []float32) *Codebook {
	b := &Codebook{bounds: bounds, centroids: centroids, values: values, columns: make([]float32, len(values))}
	for chunk := range b.chunks() {
		start, width := bounds[chunk]*centroids, bounds[chunk+1]-bounds[chunk]
		for code := range centroids {
			for c := range width {
				b.columns[start+c*centroids+code] = values[start+code*width+c]
			}
		}
	}
	return b
}

func (b *Codebook) chunks() int { return len(b.bounds) - 1 }

// CodeBytes returns the size of one vector's code.
func (b *Codebook) CodeBytes() int {
	if b.centroids == 16 {
		return (b.chunks() + 1) / 2
	}
	return b.chunks()
}

// BitsPerComponent says how fine the codes are.
func (b *Codebook) BitsPerComponent() float64 {
	return float64(8*b.CodeBytes()) / float64(b.bounds[b.chunks()])
}

// Table gives, for each byte of a code, what each of its values adds to the sum for a query.
type Table [][256]float32

// Scale returns the factor that turns a Table's sum into a distance. Between unit vectors the squared distance is twice
// the cosine distance.
func Scale(m metric.Metric) float32 {
	return [...]float32{metric.L2: 1, metric.InnerProduct: -1, metric.Cosine: 0.5}[m]
}

// Table returns the inner products or, under the other metrics, squared distances from query. It reuses t's memory.
func (b *Codebook) Table(t Table, m metric.Metric, query []float32) Table {
	kernel := simd.SquaredColumns
	if m == metric.InnerProduct {
		kernel = simd.DotColumns
	}
	fill := func(chunk int, out []float32) {
		start, end := b.bounds[chunk], b.bounds[chunk+1]
		kernel(query[start:end], b.columns[start*b.centroids:], out)
	}
	t = slices.Grow(t[:0], b.CodeBytes())[:b.CodeBytes()]
	for i := range t {
		if b.centroids == 256 {
			fill(i, t[i][:])
			continue
		}
		clear(t[i][:32])
		for half := range min(2, b.chunks()-2*i) {
			fill(2*i+half, t[i][16*half:][:16])
		}
		low, high := [16]float32(t[i][:]), [16]float32(t[i][16:])
		for code := range t[i] {
			t[i][code] = low[code%16] + high[code/16]
		}
	}
	return t
}

// WorthATable reports whether so many codes are summed sooner through a Table than by Squared.
func (b *Codebook) WorthATable(codes int) bool { return codes > b.centroids/16 }

// Squared returns the squared distance from query to what a code stands for.
func (b *Codebook) Squared(query []float32, code []byte) (sum float32) {
	for chunk := range b.chunks() {
		var centroid int
		if b.centroids == 256 {
			centroid = int(code[chunk])
		} else {
			centroid = int(code[chunk/2]>>(chunk%2*4)) % 16
		}
		start, part := b.bounds[chunk], query[b.bounds[chunk]:b.bounds[chunk+1]]
		var squares float32
		for c, v := range b.values[start*b.centroids+centroid*len(part):][:len(part)] {
			squares += (part[c] - v) * (part[c] - v)
		}
		sum += squares
	}
	return sum
}

// Sum returns the sum for one code whose bytes lie stride apart.
func (t Table) Sum(code []byte, stride int) float32 {
	var even, odd float32
	i := 0
	for ; i+1 < len(t); i += 2 {
		even += t[i][code[i*stride]]
		odd += t[i+1][code[(i+1)*stride]]
	}
	if i < len(t) {
		even += t[i][code[i*stride]]
	}
	return even + odd
}

// SumColumns sets sums for codes in the order [byte][row]. AVX2's gather measures no faster than this loop.
func (t Table) SumColumns(codes []byte, sums []float32) {
	n := len(sums)
	clear(sums)
	for ; len(t) >= 4; t, codes = t[4:], codes[4*n:] {
		four := (*[4][256]float32)(t)
		a, b, c, d := codes[:n], codes[n:][:n], codes[2*n:][:n], codes[3*n:][:n]
		for i := range sums {
			sums[i] += (four[0][a[i]] + four[1][b[i]]) + (four[2][c[i]] + four[3][d[i]])
		}
	}
	for j := range t {
		for i, code := range codes[j*n:][:n] {
			sums[i] += t[j][code]
		}
	}
}
