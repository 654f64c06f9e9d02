// Package kmeans clusters vectors by squared distance, and assigns vectors to the clusters.
//
// The result depends on the points and their order, and not on the number of threads. The points should come in no
// particular order, since the first few stand for all at the start.
package kmeans

import (
	"context"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/scratch"
	"duckdb-paimon-go/vectorsearch/simd"
)

const (
	// batchPerCentroid times the centroids is how many points are assigned between updates. Updating more often than
	// once a round about halves the rounds that are needed.
	batchPerCentroid = 16
	// taskFloats is about how much one thread reads before it looks for more work.
	taskFloats = 128 << 10
	// taskProducts is about how often one multiplies meanwhile.
	taskProducts = 4 << 20
	// manyDimensions is those from which Hartigan's rule is worth its cost.
	manyDimensions = 8
	// firstHeat falls to 0 by the last round. Unsettling the clusters at first finds better ones than more rounds do.
	firstHeat = 0.08
	// settled is the share of the points that may change clusters in a round that is the last.
	settled = 0.002
)

// Options says how much work to do.
type Options struct {
	// Centroids is how many there are to be. Some are alike if there are too few distinct points.
	Centroids int
	// Rounds has for each round the share of the points that it visits, in ascending order.
	Rounds []float64
	// Progress, unless nil, takes the share of the work that was done since its last call.
	Progress func(share float64)
}

type training struct {
	*Centroids
	points *Points
	radii  []float32 // by point: half its squared distance from origin
	labels []int32   // by point: its cluster, or -1
	next   []int32   // by point of a batch: its cluster from now on
	counts []int32
	// heat is the share by which a point may be farther from another centroid than from its own, and yet go there.
	heat    float32
	sums    []float64
	weights []float32 // by cluster: the share of a squared distance that a newcomer adds to its sum of squares
}

// Train returns centroids, which lie in space, for at least one point.
func Train(ctx context.Context, env *query.Env, space *scratch.Space, points *Points, o Options) (*Centroids, error) {
	own := scratch.New(env.Mem)
	defer own.Free()
	pool := points.Slice(0, batchPerCentroid*o.Centroids) // the first batch, among which the seeds are chosen
	t := training{
		Centroids: newCentroids(space, o.Centroids, mean(pool)), points: points,
		radii: scratch.Make[float32](own, points.Count), labels: scratch.Make[int32](own, points.Count), next: scratch.Make[int32](own, pool.Count),
	}
	t.Values = scratch.Make[float32](space, t.Count*t.Dimension)
	err := inTasks(ctx, env, points.Count, taskFloats/points.Dimension+1, func(first, end int) {
		for i := first; i < end; i++ {
			points.Prefetch(i + 4)
			simd.SquaredRows(t.origin, points.At(i), t.radii[i:i+1])
			t.radii[i], t.labels[i] = t.radii[i]/2, -1
		}
	})
	if err == nil {
		err = t.seed(ctx, env, pool)
	}
	if err != nil {
		return nil, err
	}
	t.counts, t.sums = scratch.Zeros[int32](own, t.Count), scratch.Zeros[float64](own, len(t.Values))
	t.weights = scratch.Make[float32](own, t.width())
	return t.Centroids, t.refine(ctx, env, o)
}

func mean(points *Points) []float32 {
	sums, mean := make([]float64, points.Dimension), make([]float32, points.Dimension)
	for i := range points.Count {
		simd.Accumulate(sums, points.At(i), 1)
	}
	for i, sum := range sums {
		mean[i] = float32(sum / float64(points.Count))
	}
	return mean
}

func inTasks(ctx context.Context, env *query.Env, n, step int, work func(first, end int)) error {
	return env.Parallel(ctx, ceilDiv(n, step), func(_ context.Context, i int) error {
		work(i*step, min((i+1)*step, n))
		return nil
	})
}

func (t *training) refine(ctx context.Context, env *query.Env, o Options) error {
	var total float64
	for _, share := range o.Rounds {
		total += share
	}
	for round, share := range o.Rounds {
		t.heat = firstHeat * float32(len(o.Rounds)-1-round) / float32(len(o.Rounds))
		visited, moved := max(int(share*float64(t.points.Count)), len(t.next)), 0
		for first := 0; first < visited; first += len(t.next) {
			end := min(first+len(t.next), visited)
			if err := t.reassign(ctx, env, first, end); err != nil {
				return err
			}
			n, err := t.move(ctx, env, first, end)
			if moved += n; err != nil {
				return err
			}
			if o.Progress != nil {
				o.Progress(share / total * float64(end-first) / float64(visited))
			}
		}
		if visited == t.points.Count && float64(moved) <= settled*float64(visited) {
			break
		}
	}
	return nil
}

// reassign fills next for the points from first up to end.
//
// A point has pulled its own centroid towards itself, and a small cluster's centroid is noisy. In many dimensions that
// would outweigh all else, so points go where the sum of squares is least once the centroids have followed them, which
// is Hartigan's rule.
func (t *training) reassign(ctx context.Context, env *query.Env, first, end int) error {
	for n := range t.weights {
		if t.weights[n] = 1; n < t.Count {
			t.weights[n] -= 1 / float32(max(t.counts[n], 1)+1)
		}
	}
	step := groupRows * ceilDiv(taskProducts/groupRows, len(t.panels))
	return inTasks(ctx, env, end-first, step, func(from, to int) {
		space := scratch.New(env.Mem)
		defer space.Free()
		labels, radii := t.labels[first+from:], t.radii[first+from:]
		adjust := func(i int, scores []float32) {
			simd.Weigh(scores, radii[i], t.weights)
			if own := labels[i]; own >= 0 && t.counts[own] > 1 {
				scores[own] *= 1 + 2/float32(t.counts[own]-1) + t.heat
			}
		}
		if t.Dimension < manyDimensions {
			adjust = nil
		}
		t.assign(t.points.Slice(first+from, first+to), t.next[from:to], t.Scratch(space), adjust)
	})
}

// move takes the points from first up to end to their next clusters, and returns how many left another.
// Each task has one panel's clusters, so their sums are added up in the same order on any number of threads.
func (t *training) move(ctx context.Context, env *query.Env, first, end int) (int, error) {
	var movers []int32
	for i := first; i < end; i++ {
		if t.labels[i] != t.next[i-first] {
			movers = append(movers, int32(i))
		}
	}
	step := simd.PanelColumns * ceilDiv(t.Count, simd.PanelColumns*min(max(t.Dimension/16, 1), 32))
	err := inTasks(ctx, env, t.Count, step, func(low, high int) {
		changed := make([]bool, high-low)
		shift := func(i, cluster, sign int32) {
			if n := int(cluster); n >= low && n < high {
				simd.Accumulate(t.sums[n*t.Dimension:][:t.Dimension], t.points.At(int(i)), float64(sign))
				t.counts[n], changed[n-low] = t.counts[n]+sign, true
			}
		}
		for _, i := range movers {
			shift(i, t.labels[i], -1)
			shift(i, t.next[int(i)-first], 1)
		}
		for n := low; n < high; n++ {
			if changed[n-low] && t.counts[n] > 0 {
				centroid, share := t.At(n), 1/float64(t.counts[n])
				for i, sum := range t.sums[n*t.Dimension:][:t.Dimension] {
					centroid[i] = float32(sum * share)
				}
				t.pack(n, centroid)
			}
		}
	})
	copy(t.labels[first:end], t.next)
	return len(movers), err
}
