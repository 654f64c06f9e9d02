package ivfwrite

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/index/kind"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/ann/anntest"
	"duckdb-paimon-go/vectorsearch/ivf"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/rotation"
	"duckdb-paimon-go/vectorsearch/topk"
)

var types = []string{"ivf-flat", "ivf-sq", "ivf-rq", "ivf-pq"}

// data is vectors by id, or nil.
type data [][]float32

// draw returns vectors around a few centres, with gaps among the ids.
func draw(random *rand.Rand, n, dimension int) (d data) {
	for i := range n {
		if random.IntN(10) == 0 {
			d = append(d, make(data, 1+random.IntN(2)*random.IntN(2)*random.IntN(2)*random.IntN(200))...)
		}
		vector := make([]float32, dimension)
		for c := range vector {
			vector[c] = float32(random.NormFloat64() + float64((i%7*c+i%5)%4))
		}
		d = append(d, vector)
	}
	return d
}

// source gives the vectors in batches of an order and size that depend on the threads.
func (d data) source(env *query.Env) Source {
	return Source{IDs: int64(len(d)), Read: func(ctx context.Context, visit func([]uint32, []float32) error) error {
		batches := slices.Collect(slices.Chunk(rand.New(rand.NewPCG(uint64(env.Threads), 0)).Perm(len(d)), 211*env.Threads))
		return env.Parallel(ctx, len(batches), func(_ context.Context, i int) error {
			var ids []uint32
			var vectors []float32
			for _, id := range batches[i] {
				if d[id] != nil {
					ids, vectors = append(ids, uint32(id)), append(vectors, d[id]...)
				}
			}
			return visit(ids, vectors)
		})
	}}
}

func roomOf(t *testing.T, memory int64) fileio.Room {
	return fileio.Room{Memory: memory, Disk: 1 << 30, Scratch: func() (*os.File, error) { return os.CreateTemp(t.TempDir(), "") }}
}

func (d data) write(t *testing.T, o Options, threads int, memory int64) []byte {
	t.Helper()
	env := paimontest.Env(t)
	env.Threads = threads
	var out bytes.Buffer
	var done float64
	n, err := Write(t.Context(), env, roomOf(t, memory), d.source(env), o, &out, func(share float64) {
		if share < done || share > 1 {
			t.Errorf("progress went from %v to %v", done, share)
		}
		done = share
	})
	if want := len(slices.DeleteFunc(slices.Clone(d), func(v []float32) bool { return v == nil })); err != nil || n != int64(want) {
		t.Fatalf("%+v: wrote %d of %d vectors: %v", o, n, want, err)
	}
	return out.Bytes()
}

func (d data) search(t *testing.T, file []byte, query []float32, k, lists int) []topk.Hit {
	t.Helper()
	ids := int64(len(d))
	hits, err := anntest.Search(t, ivf.Open, file, query, ann.Request{K: k, NProbe: lists, Mask: ann.NewMask(ids, rowset.Span(0, ids))})
	if err != nil {
		t.Fatal(err)
	}
	return hits
}

func distance(m metric.Metric, a, b []float32) float64 {
	var aa, ab, bb float64
	for i := range a {
		aa, ab, bb = aa+float64(a[i])*float64(a[i]), ab+float64(a[i])*float64(b[i]), bb+float64(b[i])*float64(b[i])
	}
	return [...]float64{metric.L2: aa - 2*ab + bb, metric.InnerProduct: -ab, metric.Cosine: 1 - ab/math.Sqrt(aa*bb)}[m]
}

func TestTheKindsThatHaveWriters(t *testing.T) {
	for _, k := range kind.All {
		if k.Family == kind.Vector && k.HasWriter != (codings[k.Name] != nil) {
			t.Errorf("%s is listed wrongly", k.Name)
		}
	}
}

func TestEstimatesAreNearTheTrueDistances(t *testing.T) {
	// The most that an estimate may be off on average, as a share of how far the true distances spread. A normal
	// component loses 60%, 11% and 0.9% to 1, 4 and 8 bits; a chunk of four has 2 bits for each, and of one has 8.
	for o, tolerance := range map[Options]float64{
		{Type: "ivf-flat"}: 1e-4, {Type: "ivf-sq"}: 0.01, {Type: "ivf-pq"}: 0.6, {Type: "ivf-pq", Chunks: 1}: 0.03,
		{Type: "ivf-rq", Bits: 1}: 1, {Type: "ivf-rq"}: 0.15, {Type: "ivf-rq", Bits: 8}: 0.015,
	} {
		for i, m := range []metric.Metric{metric.L2, metric.InnerProduct, metric.Cosine} {
			o := o
			o.Metric, o.Dimension = m, []int{72, 12, 20}[i]
			o.Chunks *= o.Dimension
			d := draw(rand.New(rand.NewPCG(uint64(i), 0)), 700, o.Dimension)
			query := draw(rand.New(rand.NewPCG(1, 2)), 1, o.Dimension)
			hits := d.search(t, d.write(t, o, 2, 1<<30), query[len(query)-1], len(d), MaxLists)
			var off, sum, squares float64
			for _, hit := range hits {
				want := distance(m, query[len(query)-1], d[hit.Row])
				off, sum, squares = off+math.Abs(float64(hit.Distance)-want)/700, sum+want/700, squares+want*want/700
			}
			if share := off / math.Sqrt(squares-sum*sum); len(hits) != 700 || !(share < tolerance) {
				t.Errorf("%+v: %d hits are off by %v of their spread", o, len(hits), share)
			}
		}
	}
}

func TestEveryVectorIsInTheListThatIsProbedFirst(t *testing.T) {
	d := draw(rand.New(rand.NewPCG(3, 4)), 1500, 9)
	for _, m := range []metric.Metric{metric.L2, metric.Cosine} {
		file := d.write(t, Options{Type: "ivf-flat", Metric: m, Dimension: 9, Lists: 40}, 2, 1<<30)
		for id, vector := range d[:300] {
			if vector != nil && d.search(t, file, vector, 1, 1)[0].Row != int64(id) {
				t.Errorf("%v: vector %d is not its own nearest", m, id)
			}
		}
	}
}

func TestBytesDependOnNeitherThreadsNorSpilling(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for round := range 24 {
		o := Options{Type: types[round%4], Metric: metric.Metric(round % 3), Dimension: 1 + random.IntN(20), Lists: random.IntN(2) * random.IntN(50)}
		d := draw(random, 1+random.IntN(1<<(round/2)), o.Dimension)
		// The smaller memory holds every vector as a sample, but has no place for each id.
		short := o.Memory(int64(len(d)))
		d = append(d, make(data, leastSample)...)
		want := d.write(t, o, 1, 1<<30)
		if !bytes.Equal(d.write(t, o, 5, 1<<30), want) || !bytes.Equal(d.write(t, o, 3, short), want) {
			t.Errorf("round %d, %+v: the files differ", round, o)
		}
	}
}

// meter records the most memory that was in use.
type meter struct {
	memory.Allocator
	mu         sync.Mutex
	used, most int
}

func (m *meter) Allocate(size int) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.used += size
	m.most = max(m.most, m.used)
	return m.Allocator.Allocate(size)
}

func (m *meter) Free(block []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.used -= len(block)
	m.Allocator.Free(block)
}

func TestMoreVectorsThanMemory(t *testing.T) {
	const budget = 600 << 10
	d := draw(rand.New(rand.NewPCG(7, 8)), 40_000, 16)
	copy(d, slices.Repeat(data{make([]float32, 16)}, 20_000)) // one list is larger than the budget
	for _, indexType := range types {
		o, env := Options{Type: indexType, Dimension: 16}, paimontest.Env(t)
		m := &meter{Allocator: env.Mem}
		env.Mem, env.Threads = m, 2
		var out bytes.Buffer
		if _, err := Write(t.Context(), env, roomOf(t, budget), d.source(env), o, &out, nil); err != nil {
			t.Fatal(err)
		}
		if labels, perThread := 2*len(d), 128<<10; m.most > budget+labels+env.Threads*perThread {
			t.Errorf("%s took %d bytes", indexType, m.most)
		}
		if !bytes.Equal(out.Bytes(), d.write(t, o, 3, budget)) || d.search(t, out.Bytes(), d[len(d)-1], 1, 1)[0].Row != int64(len(d)-1) {
			t.Errorf("%s depends on the threads, or lacks the last vector", indexType)
		}
	}
	for want, room := range map[string]fileio.Room{
		"raise memory_limit":      {Memory: budget},
		"max_temp_directory_size": {Memory: budget, Disk: 1 << 20, Scratch: roomOf(t, 0).Scratch},
	} {
		env := paimontest.Env(t)
		_, err := Write(t.Context(), env, room, d.source(env), Options{Type: "ivf-sq", Dimension: 16}, io.Discard, nil)
		if !errors.Is(err, fault.ErrMemory) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOddVectorsMakeReadableFiles(t *testing.T) {
	for name, d := range map[string]data{
		"one":     {nil, {1, 2}},
		"zeros":   slices.Repeat(data{{0, float32(math.Copysign(0, -1))}}, 300),
		"alike":   slices.Repeat(data{{3, 4}, {3, 4}, {5, 6}}, 100),
		"tiny":    slices.Repeat(data{{1e-44, 0}, {1e-30, 1e-38}, {0, 1e-20}}, 100),
		"extreme": slices.Repeat(data{{7e13, 7e13}, {-7e13, 7e13}, {1e-20, 0}, {1, 1}}, 100),
	} {
		for i := range 3 * len(types) {
			o := Options{Type: types[i/3], Metric: metric.Metric(i % 3), Dimension: 2, Lists: 3 * (i % 2)}
			hits := d.search(t, d.write(t, o, 2, 1<<30), []float32{1, 1}, len(d), MaxLists)
			if len(hits) < len(d)-1 || slices.ContainsFunc(hits, func(h topk.Hit) bool { return h.Distance-h.Distance != 0 }) {
				t.Errorf("%s, %+v: got %v", name, o, hits)
			}
		}
	}
	if file := (data{nil, nil}).write(t, Options{Type: "ivf-sq", Dimension: 2}, 1, 1<<30); len(file) > 0 {
		t.Errorf("no vectors made %d bytes", len(file))
	}
	huge := data{{3e38, 3e38}, {-3e38, 3e38}}
	if hits := huge.search(t, huge.write(t, Options{Type: "ivf-flat", Metric: metric.Cosine, Dimension: 2}, 1, 1<<30), []float32{-1, 1}, 1, 1); hits[0].Row != 1 {
		t.Errorf("got %v", hits)
	}
}

func TestBadVectorsAreNamed(t *testing.T) {
	for value, want := range map[float64]string{math.NaN(): "has NaN as element 2", math.Inf(-1): "has -Inf as element 2", 1e20: "is longer than"} {
		d, env := data{{1, 1}, nil, {1, float32(value)}}, paimontest.Env(t)
		_, err := Write(t.Context(), env, roomOf(t, 1<<20), d.source(env), Options{Type: "ivf-flat", Dimension: 2}, io.Discard, nil)
		if bad, ok := errors.AsType[*BadVector](err); !ok || bad.ID != 2 || !strings.HasPrefix(bad.Problem, want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, o := range []Options{
		{Type: "diskann", Dimension: 4}, {Type: "ivf-sq"}, {Type: "ivf-sq", Dimension: 4, Metric: 3}, {Type: "ivf-sq", Dimension: 4, Lists: 1 << 16},
		{Type: "ivf-pq", Dimension: 4, Chunks: 3}, {Type: "ivf-rq", Dimension: 4, Bits: 9},
	} {
		if _, err := Write(t.Context(), paimontest.Env(t), fileio.Room{}, Source{}, o, io.Discard, nil); err == nil {
			t.Errorf("%+v was taken", o)
		}
	}
}

func TestDefaults(t *testing.T) {
	for vectors, want := range map[int64]int{1: 1, 127: 1, 1000: 8, 20_000: 128, 50_000: 256, 100_000: 256, 300_000: 512, 1 << 31: 32768} {
		if got := (Options{}).listsFor(vectors); got != want {
			t.Errorf("%d vectors get %d lists, want %d", vectors, got, want)
		}
	}
	for dimension, want := range map[int]int{1: 1, 6: 2, 127: 127, 128: 32, 300: 75} {
		if got := ChunksFor(dimension, 1.0/16); got != want {
			t.Errorf("dimension %d gets %d chunks, want %d", dimension, got, want)
		}
	}
}

// failing is a writer that takes so many calls.
type failing struct{ left int }

func (f *failing) Write(data []byte) (int, error) {
	if f.left--; f.left < 0 {
		return 0, io.ErrShortWrite
	}
	return len(data), nil
}

// The environment fails the test if any of these leaves memory behind.
func TestABuildMayEndAnywhere(t *testing.T) {
	d := draw(rand.New(rand.NewPCG(9, 10)), 1000, 4)
	for i, indexType := range types {
		env, o := paimontest.Env(t), Options{Type: indexType, Dimension: 4}
		env.Threads = 1
		write := func(ctx context.Context, out io.Writer) error {
			_, err := Write(ctx, env, roomOf(t, []int64{1 << 30, 1 << 12}[i%2]), d.source(env), o, out, nil)
			return err
		}
		for calls := 0; ; calls++ {
			out := &failing{calls}
			if err := write(t.Context(), out); (out.left < 0) != errors.Is(err, io.ErrShortWrite) {
				t.Fatalf("%s, after %d writes: got %v", indexType, calls, err)
			} else if err == nil {
				break
			}
		}
		for polls, ended := 1, false; !ended; polls += 1 + polls/2 {
			ctx, cancel := context.WithCancel(t.Context())
			left := polls
			err := write(query.WithPoll(ctx, func() {
				if left--; left == 0 {
					cancel()
				}
			}), io.Discard)
			if ended = left > 0; !errors.Is(err, ctx.Err()) {
				t.Fatalf("%s, after %d checkpoints: got %v", indexType, polls, err)
			}
			cancel()
		}
	}
}

// Our reader skips the factors by which Paimon's prunes, so this one decodes a file of one list and one block itself.
func TestTheTopBitsOfRotatedCodesBoundTheDistance(t *testing.T) {
	const rows, dimension, bits = blockRows, 64, 3
	random := rand.New(rand.NewPCG(11, 12))
	d := slices.DeleteFunc(draw(random, rows, dimension), func(v []float32) bool { return v == nil })
	file := d.write(t, Options{Type: "ivf-rq", Dimension: dimension, Bits: bits}, 1, 1<<30)
	centroid := arrow.GetData[float32](file[headerSize:][:4*dimension])
	factors := arrow.GetData[float32](slices.Clone(file[len(file)-5*4*rows:]))
	topPlane := file[len(file)-5*4*rows-bits*rows*dimension/8:]
	for row, vector := range d {
		levels := make([]float32, dimension)
		for i := range levels {
			levels[i] = float32(topPlane[i/8*rows+row]>>(i%8)&1) - 0.5
		}
		// The worst query for a row lies along what its code misses, and meets the bound.
		addend, scale, bound := factors[row], factors[rows+row], float64(factors[2*rows+row])
		r := rotation.New(dimension, rotationSeed)
		turned, centre := r.Apply(vector), r.Apply(centroid)
		query := make([]float32, dimension)
		for i := range query {
			query[i] = turned[i] + scale/2*levels[i]
		}
		gap := distance(metric.L2, query, centre)
		estimate := gap + float64(addend) - float64(scale)*distance(metric.InnerProduct, query, levels)
		if off := estimate - distance(metric.L2, query, turned); math.Abs(off/(bound*math.Sqrt(gap))-1) > 1e-3 {
			t.Errorf("row %d is off by %v, and bound by %v", row, off, bound*math.Sqrt(gap))
		}
	}
}
