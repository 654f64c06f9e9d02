package ivfwrite

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/ann/anntest"
	"duckdb-paimon-go/vectorsearch/ivf"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/topk"
)

// spread returns vectors that vary in so many directions, and then by shape.
func spread(n, dimension, directions int, shape func(c int, v float32) float32) (d data) {
	random := rand.New(rand.NewPCG(uint64(dimension), uint64(directions)))
	axes := make([]float32, directions*dimension)
	for i := range axes {
		axes[i] = float32(random.NormFloat64())
	}
	for range n {
		vector := make([]float32, dimension)
		for axis := range slices.Chunk(axes, dimension) {
			weight := float32(random.NormFloat64())
			for c := range vector {
				vector[c] += weight * axis[c]
			}
		}
		for c, v := range vector {
			vector[c] = shape(c, v)
		}
		d = append(d, vector)
	}
	return d
}

func plainly(_ int, v float32) float32 { return v }

// A search for all rows rules out none, so its first are what the codes give.
func TestASketchRulesOutNoneOfTheNearest(t *testing.T) {
	const rows, queries, dimension, k = 2000, 8, 515, 10
	repeated := spread(rows+queries, 5, 5, plainly)
	for i, vector := range repeated {
		repeated[i] = slices.Repeat(vector, dimension/5)
	}
	for name, d := range map[string]data{
		"even":     spread(rows+queries, dimension, 12, plainly),
		"far away": spread(rows+queries, dimension, 12, func(_ int, v float32) float32 { return v + 30 }),
		"sparse":   spread(rows+queries, dimension, 12, func(_ int, v float32) float32 { return max(v-5, 0) }),
		"lopsided": spread(rows+queries, dimension, 12, func(c int, v float32) float32 { return v * float32(1+30*(c/511)) }),
		"repeated": repeated,
	} {
		for _, m := range []metric.Metric{metric.L2, metric.InnerProduct, metric.Cosine} {
			file := d[:rows].write(t, Options{Type: "ivf-sq", Metric: m, Dimension: dimension, Lists: 16}, 2, 1<<30)
			for _, query := range d[rows:] {
				got, want := d[:rows].search(t, file, query, 2*k, 16)[:k], d[:rows].search(t, file, query, rows, 16)[:k]
				if !slices.EqualFunc(got, want, func(a, b topk.Hit) bool { return topk.Compare(a, b) == 0 }) {
					t.Errorf("%s, %v: got %v, want %v", name, m, got, want)
				}
			}
		}
	}
}

// A query shares one large component with one row. That puts it at about 2048, and all others at 2048 + 28² or more.
func TestASketchKeepsTheRowThatSharesARareFeature(t *testing.T) {
	const rows, queries, dimension, lists = 4000, 30, 1024, 64
	random := rand.New(rand.NewPCG(1, 2))
	d := make(data, rows+queries)
	for i := range d {
		d[i] = make([]float32, dimension)
		for c := range d[i] {
			d[i][c] = float32(random.NormFloat64())
		}
		if feature := i % rows; feature < dimension {
			d[i][feature] += 28
		}
	}
	file := d[:rows].write(t, Options{Type: "ivf-sq", Dimension: dimension, Lists: lists}, 2, 1<<30)
	for i, query := range d[rows:] {
		if got := d[:rows].search(t, file, query, 1, lists)[0]; got.Row != int64(i) {
			t.Errorf("query %d found row %d", i, got.Row)
		}
	}
}

func TestADefaultProbeWidensWhereNeighboursAreScattered(t *testing.T) {
	const rows, queries, dimension, k, lists, least = 8000, 30, 48, 10, 100, 20
	d := spread(rows+queries, dimension, 4*dimension, plainly)
	file := d[:rows].write(t, Options{Type: "ivf-flat", Dimension: dimension, Lists: lists}, 2, 1<<30)
	recall := func(probe int) (found float64) {
		for _, query := range d[rows:] {
			distances := make([]float64, rows)
			for i := range distances {
				distances[i] = distance(metric.L2, query, d[i])
			}
			kth := slices.SortedFunc(slices.Values(distances), cmp.Compare)[k-1]
			for _, hit := range d[:rows].search(t, file, query, k, probe) {
				if distances[hit.Row] <= kth {
					found++
				}
			}
		}
		return found / (k * queries)
	}
	if fixed, widened := recall(least), recall(0); fixed > 0.85 || widened < 0.97 {
		t.Errorf("%d lists recall %.2f, and the default %.2f", least, fixed, widened)
	}
}

// A sketch is read in one way for few rows, and in another for many.
func TestASketchUnderAMaskRulesOutNoneOfTheNearest(t *testing.T) {
	const rows, queries, dimension, k, lists = 6000, 6, 300, 10, 12
	d := spread(rows+queries, dimension, 12, plainly)
	for _, m := range []metric.Metric{metric.L2, metric.Cosine} {
		file := d[:rows].write(t, Options{Type: "ivf-sq", Metric: m, Dimension: dimension, Lists: lists}, 2, 1<<30)
		for _, step := range []int64{2, 7} {
			var allowed rowset.Set
			for row := int64(1); row < rows; row += step {
				allowed = allowed.Append(row, row+1)
			}
			for _, query := range d[rows:] {
				want := slices.DeleteFunc(d[:rows].search(t, file, query, rows, lists), func(h topk.Hit) bool { return !allowed.Contains(h.Row) })
				got, err := anntest.Search(t, ivf.Open, file, query, ann.Request{K: 2 * k, NProbe: lists, Mask: ann.NewMask(rows, allowed)})
				if err != nil || !slices.EqualFunc(got[:k], want[:k], func(a, b topk.Hit) bool { return topk.Compare(a, b) == 0 }) {
					t.Errorf("%v, one row in %d: got %v, want %v: %v", m, step, got[:k], want[:k], err)
				}
			}
		}
	}
}
