package metric

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestNames(t *testing.T) {
	for name, want := range map[string]Metric{"Dot": InnerProduct, "L2": L2, "Cosine": Cosine, "inner-product": InnerProduct, "INNER_PRODUCT": InnerProduct} {
		if got, err := Parse(name); got != want || err != nil {
			t.Errorf("%q: got %v, %v", name, got, err)
		}
	}
	for _, name := range []string{"", " l2", "cosine ", "dots"} {
		if _, err := Parse(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestDistancesAndScores(t *testing.T) {
	for _, c := range []struct {
		metric          Metric
		query, row      []float32
		distance, score float32
	}{
		{L2, []float32{1, 2, 3}, []float32{2, 3, 4}, 3, 0.25},
		{InnerProduct, []float32{1, 2}, []float32{3, 4}, -11, 11},
		{InnerProduct, []float32{1, 0}, []float32{0, 1}, 0, 0},
		{Cosine, []float32{3, 4}, []float32{-6, -8}, 2, -1},
		{Cosine, []float32{3, 4}, []float32{0, 0}, 1, 0},
		{Cosine, []float32{0, 0}, []float32{3, 4}, 1, 0},
		{Cosine, []float32{1, 0}, []float32{1e30, 0}, 0, 1},      // the squared norm overflows
		{Cosine, []float32{1e-30, 0}, []float32{1e-30, 0}, 0, 1}, // and underflows
	} {
		var out, wide, scratch [1]float32
		doubles := make([]float64, len(c.row))
		for i, v := range c.row {
			doubles[i] = float64(v)
		}
		c.metric.From(c.query).Distances(c.row, out[:], scratch[:])
		c.metric.From(c.query).WideDistances(doubles, wide[:])
		if math.Float32bits(out[0]) != math.Float32bits(c.distance) || wide != out || c.metric.Score(out[0]) != c.score {
			t.Errorf("%+v: got %v and %v, score %v", c, out, wide, c.metric.Score(out[0]))
		}
	}
}

func TestWideRowsAreNotRounded(t *testing.T) {
	var out [1]float32
	if L2.From([]float32{1 << 30}).WideDistances([]float64{1<<30 + 3}, out[:]); out[0] != 9 {
		t.Errorf("got %v", out)
	}
}

// sequential computes a distance as a plain loop in T would, with the root under L2.
func sequential[T float32 | float64](m Metric, query, row []float64) float64 {
	var squared, dot, qq, vv T
	for i := range query {
		q, v := T(query[i]), T(row[i])
		squared, dot, qq, vv = squared+(q-v)*(q-v), dot+q*v, qq+q*q, vv+v*v
	}
	return [...]float64{
		L2:           float64(T(math.Sqrt(float64(squared)))),
		InnerProduct: float64(-dot),
		Cosine:       float64(1 - T(float64(dot)/math.Sqrt(float64(qq)*float64(vv)))),
	}[m]
}

func TestBracketsHoldOtherComputations(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, n := Metric(rapid.IntRange(0, 2).Draw(t, "metric")), rapid.IntRange(1, 60).Draw(t, "n")
		draw := func(name string) ([]float64, []float32) {
			scale := rapid.SampledFrom([]float64{1, 1, 1e-40, 1e-20, 1e10, 1e30}).Draw(t, "scale")
			wide, narrow := rapid.SliceOfN(rapid.Float64Range(-9, 9), n, n).Draw(t, name), make([]float32, n)
			for i := range wide {
				wide[i] *= scale
				narrow[i] = float32(wide[i])
			}
			return wide, narrow
		}
		wideQuery, query := draw("query")
		wideRow, row := draw("row")
		var low, high [1]float32
		m.From(query).Brackets(row, low[:], high[:])
		unbounded := math.IsInf(float64(low[0]), -1) && math.IsInf(float64(high[0]), 1)
		for _, d := range []float64{sequential[float32](m, wideQuery, wideRow), sequential[float64](m, wideQuery, wideRow)} {
			if inside := float64(low[0]) <= d && d <= float64(high[0]); !inside && !unbounded {
				t.Fatalf("%v is outside %v to %v", d, low, high)
			}
		}
	})
}
