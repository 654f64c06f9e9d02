package kmeans

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/vectorsearch/scratch"
)

// blobs returns points of which the i-th lies close to centre i % count. The centres are far apart, around offset.
func blobs(n, count, dimension int, offset float32) *Points {
	random := rand.New(rand.NewPCG(uint64(n), uint64(dimension)))
	p := &Points{Values: make([]float32, n*(dimension+1)), Dimension: dimension, Stride: dimension + 1, Count: n}
	for i := range n {
		for c := range dimension {
			p.At(i)[c] = offset + random.Float32()
		}
		p.At(i)[i%count%dimension] += float32(100 * (1 + i%count/dimension))
	}
	return p
}

func train(t *testing.T, points *Points, count, threads int) (*Centroids, []int32) {
	env := paimontest.Env(t)
	env.Threads = threads
	space := scratch.New(env.Mem)
	t.Cleanup(space.Free)
	c, err := Train(t.Context(), env, space, points, Options{Centroids: count, Rounds: []float64{0.5, 1, 1, 1}})
	if err != nil {
		t.Fatal(err)
	}
	labels := make([]int32, points.Count)
	c.Assign(points, labels, c.Scratch(space))
	return c, labels
}

func squared(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]-b[i]) * float64(a[i]-b[i])
	}
	return sum
}

func TestSeparateBlobsAreFoundHoweverFarFromZero(t *testing.T) {
	const count, size = 21, 50
	for _, dimension := range []int{3, 40} {
		for _, offset := range []float32{0, 1e5} {
			points := blobs(count*size, count, dimension, offset)
			c, labels := train(t, points, count, 2)
			if distinct := slices.Compact(slices.Sorted(slices.Values(labels[:count]))); len(distinct) != count {
				t.Fatalf("dimension %d at %v: the blobs are in clusters %v", dimension, offset, labels[:count])
			}
			for blob, label := range labels[:count] {
				for component, got := range c.At(int(label)) {
					var mean float64
					for i := blob; i < points.Count; i += count {
						mean += float64(points.At(i)[component]) / size
					}
					if math.Abs(float64(got)-mean) > 0.01 {
						t.Fatalf("dimension %d at %v: a centroid has %v where its blob's mean is %v", dimension, offset, got, mean)
					}
				}
			}
		}
	}
}

func TestPointsGoToTheNearestCentroidOnAnyThreads(t *testing.T) {
	for _, shape := range [][3]int{{1, 1, 1}, {5, 256, 4}, {3000, 17, 2}, {700, 40, 1100}, {4000, 100, 32}} {
		points := blobs(shape[0], 1, shape[2], 0)
		c, labels := train(t, points, shape[1], 1)
		if other, _ := train(t, points, shape[1], 5); !slices.Equal(c.Values, other.Values) {
			t.Errorf("%v: the centroids depend on the threads", shape)
		}
		for i, label := range labels {
			got := squared(points.At(i), c.At(int(label)))
			for n := range c.Count {
				if other := squared(points.At(i), c.At(n)); !(got <= other+1e-4*(1+other)) {
					t.Fatalf("%v: point %d is %v from its centroid, and %v from another", shape, i, got, other)
				}
			}
		}
	}
}

func TestNoClusterIsLeftWithItsSeedAlone(t *testing.T) {
	const count, size = 16, 100
	_, labels := train(t, blobs(count*size, 1, 256, 0), count, 1)
	sizes := make([]int, count)
	for _, label := range labels {
		sizes[label]++
	}
	if slices.Min(sizes) < size/4 {
		t.Errorf("uniform points make clusters of %v", sizes)
	}
}
