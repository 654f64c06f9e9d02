// Package rotation is ivf-rq's orthogonal transform, of which a file holds only the seed.
package rotation

import (
	"math/bits"
	"slices"
)

// Rounds is how often signs are flipped, components mixed and then moved.
const Rounds = 4

const hadamardSize = 64

// Rotation is the transform of one dimension and seed. Goroutines may share it.
type Rotation struct {
	// Padded is the dimension of the result.
	Padded int
	rounds [Rounds]struct {
		signs  []byte  // a set bit negates a component
		places []int32 // where each component then moves
	}
}

// Padded returns the dimension that a vector has once it is rotated.
func Padded(dimension int) int {
	return (dimension + hadamardSize - 1) / hadamardSize * hadamardSize
}

// New derives a transform as the paimon-vindex library does.
func New(dimension int, seed uint64) *Rotation {
	r := &Rotation{Padded: Padded(dimension)}
	random := splitMix64(seed ^ bits.RotateLeft64(uint64(dimension), 17))
	for i := range r.rounds {
		signs, places := make([]byte, r.Padded/8), make([]int32, r.Padded)
		for j := range signs {
			signs[j] = byte(random.next())
		}
		for j := range places {
			places[j] = int32(j)
		}
		for j := r.Padded - 1; j > 0; j-- {
			other := random.next() % uint64(j+1)
			places[j], places[other] = places[other], places[j]
		}
		r.rounds[i].signs, r.rounds[i].places = signs, places
	}
	return r
}

// Apply pads a vector with zeros and rotates it.
func (r *Rotation) Apply(vector []float32) []float32 {
	values, moved := make([]float32, r.Padded), make([]float32, r.Padded)
	copy(values, vector)
	for _, round := range r.rounds {
		for i := range values {
			if round.signs[i/8]>>(i%8)&1 != 0 {
				values[i] = -values[i]
			}
		}
		for block := range slices.Chunk(values, hadamardSize) {
			hadamard(block)
		}
		for i, place := range round.places {
			moved[place] = values[i] / 8 // the root of hadamardSize
		}
		values, moved = moved, values
	}
	return values
}

func hadamard(v []float32) {
	for width := 1; width < len(v); width *= 2 {
		for start := 0; start < len(v); start += 2 * width {
			for i := start; i < start+width; i++ {
				v[i], v[i+width] = v[i]+v[i+width], v[i]-v[i+width]
			}
		}
	}
}

type splitMix64 uint64

func (s *splitMix64) next() uint64 {
	*s += 0x9E3779B97F4A7C15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}
