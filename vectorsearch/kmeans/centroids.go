package kmeans

import (
	"math"

	"duckdb-paimon-go/vectorsearch/scratch"
	"duckdb-paimon-go/vectorsearch/simd"
)

const (
	// groupRows is how many points meet each panel while it is in the processor's cache.
	groupRows = 8 * simd.TileRows
	// cachedFloats is how much of the panels that cache is trusted to hold.
	cachedFloats = 32 << 10
)

// Points are Count vectors, of which the i-th begins in Values at Stride times Rows[i], or times i if Rows is nil.
type Points struct {
	Values                   []float32
	Dimension, Stride, Count int
	Rows                     []uint32
}

func (p *Points) start(i int) int {
	if p.Rows != nil {
		i = int(p.Rows[i])
	}
	return i * p.Stride
}

// At returns the i-th point.
func (p *Points) At(i int) []float32 { return p.Values[p.start(i):][:p.Dimension] }

// Prefetch starts to bring the front of the i-th point, if there is one, into the processor's cache.
func (p *Points) Prefetch(i int) {
	if p.Rows != nil && i < p.Count { // the processor foresees the others
		simd.Prefetch(p.At(i)[:min(p.Dimension, 128)])
	}
}

// Slice returns the points from first up to end, or up to the last.
func (p *Points) Slice(first, end int) *Points {
	part := *p
	if part.Count = min(end, p.Count) - first; p.Rows != nil {
		part.Rows = p.Rows[first:]
	} else {
		part.Values = p.Values[first*p.Stride:]
	}
	return &part
}

// Centroids finds the nearest of some vectors. Goroutines may share it.
type Centroids struct {
	// Values are the vectors, one after another.
	Values           []float32
	Count, Dimension int
	// A point's score is half its squared distance to a centroid, less half that to origin. Measuring from amid the
	// points keeps it precise however far they are from zero.
	origin []float32
	panels []float32
}

// newCentroids makes only the panels.
func newCentroids(space *scratch.Space, count int, origin []float32) *Centroids {
	c := &Centroids{Count: count, Dimension: len(origin), origin: origin}
	c.panels = scratch.Zeros[float32](space, c.width()*(c.Dimension+1))
	for n := count; n < c.width(); n++ {
		c.column(n)[0] = math.MaxFloat32
	}
	return c
}

// Clone returns a copy that lies in space.
func (c *Centroids) Clone(space *scratch.Space) *Centroids {
	clone := *c
	clone.Values, clone.panels = scratch.Make[float32](space, len(c.Values)), scratch.Make[float32](space, len(c.panels))
	copy(clone.Values, c.Values)
	copy(clone.panels, c.panels)
	return &clone
}

// At returns the n-th centroid.
func (c *Centroids) At(n int) []float32 { return c.Values[n*c.Dimension:][:c.Dimension] }

func (c *Centroids) width() int     { return ceilDiv(c.Count, simd.PanelColumns) * simd.PanelColumns }
func (c *Centroids) panelSize() int { return (c.Dimension + 1) * simd.PanelColumns }

func (c *Centroids) column(n int) []float32 {
	return c.panels[n/simd.PanelColumns*c.panelSize()+n%simd.PanelColumns:]
}

// pack brings the panels up to date with a centroid.
func (c *Centroids) pack(n int, vector []float32) {
	column := c.column(n)
	var addend float64
	for i, v := range vector {
		offset := v - c.origin[i]
		column[(i+1)*simd.PanelColumns] = -offset
		addend += float64(offset) * (float64(offset)/2 + float64(c.origin[i]))
	}
	column[0] = float32(addend)
}

// Scratch returns what a goroutine needs to call Assign.
func (c *Centroids) Scratch(space *scratch.Space) []float32 {
	return scratch.Make[float32](space, groupRows*c.width())
}

// Assign sets labels to the number of each point's nearest centroid.
func (c *Centroids) Assign(points *Points, labels []int32, scratch []float32) {
	c.assign(points, labels, scratch, nil)
}

// assign lets adjust, unless it is nil, change each point's scores first.
func (c *Centroids) assign(points *Points, labels []int32, scores []float32, adjust func(i int, scores []float32)) {
	width, step := c.width(), groupRows
	if len(c.panels) <= cachedFloats {
		step = 2 * simd.TileRows // the scores are then what is worth keeping near
	}
	for first := 0; first < points.Count; first += step {
		end := min(first+step, points.Count)
		c.score(points, first, end, scores)
		for i := first; adjust != nil && i < end; i++ {
			adjust(i, scores[(i-first)*width:][:width])
		}
		simd.Least(scores, width, labels[first:end])
		for i := first; i < end; i++ {
			labels[i] = min(labels[i], int32(c.Count-1)) // padding can win only against overflow
		}
	}
}

// score fills a row of scores for each of the points from first up to end, and then up to a whole tile.
func (c *Centroids) score(points *Points, first, end int, scores []float32) {
	width, size := c.width(), c.panelSize()
	step := max(cachedFloats/size, 1)
	for panel := 0; panel*size < len(c.panels); panel += step {
		panels := c.panels[panel*size : min((panel+step)*size, len(c.panels))]
		for row := first; row < end; row += simd.TileRows {
			var starts [simd.TileRows]int
			for i := range starts {
				if starts[i] = points.start(min(row+i, end-1)); panel == 0 {
					points.Prefetch(row + i + simd.TileRows)
				}
			}
			simd.ScoreTile(points.Values, starts, c.Dimension, panels, scores[(row-first)*width+panel*simd.PanelColumns:], width)
		}
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
