package rotation

import "duckdb-paimon-go/vectorsearch/simd"

// Blocks rotates simd.BlockRows vectors at a time. Goroutines may share it.
//
// A transform of 64 components is two of eight, and each step reads its components from where the last one left them.
type Blocks struct {
	steps []step
	last  []int32 // where each component of the result lies after the steps
}

type step struct {
	from   []int32
	scales []float32
}

// Blocks returns the transform for many vectors.
func (r *Rotation) Blocks() *Blocks {
	b := &Blocks{last: make([]int32, r.Padded)}
	across := step{make([]int32, r.Padded), make([]float32, r.Padded)}
	for i := range int32(r.Padded) {
		b.last[i], across.from[i], across.scales[i] = i, i&^63|i&7<<3|i>>3&7, 1.0/8
	}
	for _, round := range r.rounds {
		within := step{b.last, make([]float32, r.Padded)}
		b.last = make([]int32, r.Padded)
		for i, place := range round.places {
			within.scales[i], b.last[place] = 1-2*float32(round.signs[i/8]>>(i%8)&1), across.from[i]
		}
		b.steps = append(b.steps, within, across)
	}
	return b
}

// Apply rotates a block of padded vectors, which it overwrites, into out. Both hold the first component of each row,
// then the second.
func (b *Blocks) Apply(block, out []float32) {
	for i := 0; i < len(b.steps); i += 2 {
		simd.Butterflies(block, b.steps[i].from, b.steps[i].scales, out)
		simd.Butterflies(out, b.steps[i+1].from, b.steps[i+1].scales, block)
	}
	for i, at := range b.last {
		copy(out[i*simd.BlockRows:][:simd.BlockRows], block[int(at)*simd.BlockRows:])
	}
}
