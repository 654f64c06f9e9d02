// Package ivfwrite makes the files that package ivf reads and draws: ivf-flat, ivf-sq, ivf-pq and ivf-rq.
//
// A first pass checks the vectors and keeps a sample, on which the centroids are trained. A second sorts the vectors into
// lists, and these are then coded and written in turn. If all vectors fit in half the memory, the source is read only
// once; otherwise it is read twice, and the lists go through a temporary file.
//
// The bytes depend on the vectors, their ids and the options. They do not depend on the threads or the order of reading,
// nor on the memory unless that cannot hold the sample.
package ivfwrite

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/bits"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/kmeans"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/scratch"
)

// The limits of Options.
const (
	MaxDimension = 1 << 16
	MaxLists     = math.MaxUint16
)

// Options shape a file. Those that are 0 are chosen as Paimon would.
type Options struct {
	// Type is Paimon's name.
	Type      string
	Metric    metric.Metric
	Dimension int
	// Lists is lowered to the number of vectors in the sample.
	Lists int
	// Chunks is the bytes of an ivf-pq code, and divides Dimension.
	Chunks int
	// Bits is those of a component in ivf-rq, up to 8.
	Bits int
}

// Source is the vectors of one file.
type Source struct {
	// IDs is above every id.
	IDs int64
	// Read calls visit for all vectors, in any order and on any of env's threads, and stops at its error. Each call gives
	// the same vectors, and no id twice. A visit borrows the ids, and their vectors one after another.
	Read func(ctx context.Context, visit func(ids []uint32, vectors []float32) error) error
}

// BadVector is the error for a vector that no index can hold.
type BadVector struct {
	ID uint32
	// Problem completes "the vector".
	Problem string
}

func (e *BadVector) Error() string { return fmt.Sprintf("vector %d %s", e.ID, e.Problem) }

// build is one call of Write.
type build struct {
	Options
	env      *query.Env
	room     fileio.Room
	source   Source
	space    *scratch.Space
	progress *progress

	centroids *kmeans.Centroids
	coding    coding
	// labels has for each id one more than the number of its list, or 0 if it has no vector.
	labels []uint16
}

// Write makes one file, and returns the number of its vectors. If there are none it writes nothing.
// progress, unless nil, takes the share of the work that is done, from one goroutine at a time.
func Write(ctx context.Context, env *query.Env, room fileio.Room, source Source, o Options, out io.Writer, progress func(share float64)) (vectors int64, err error) {
	defer fault.Recover(&err)
	if err := o.Check(); err != nil {
		return 0, err
	}
	if source.IDs < 0 || source.IDs > ann.MaxOrdinals {
		return 0, fault.Unsupported("one file of a vector index cannot be over %d rows; the most is %d", source.IDs, int64(ann.MaxOrdinals))
	}
	b := &build{Options: o, env: env, room: room, source: source, space: scratch.New(env.Mem), progress: newProgress(progress, o.Type)}
	defer b.space.Free()
	b.labels = scratch.Zeros[uint16](b.space, int(source.IDs))
	s := b.newSample()
	defer s.space.Free()
	if err := s.fill(ctx); err != nil || s.seen == 0 {
		return 0, err
	}
	if b.centroids, err = b.trainCentroids(ctx, s); err != nil {
		return 0, err
	}
	b.coding = codings[o.Type](b)
	var lists store = &memoryStore{build: b, sample: s}
	if !s.isWhole {
		spill := &spillStore{build: b}
		defer spill.close()
		lists = spill
	}
	if err := lists.fill(ctx); err != nil {
		return 0, err
	}
	directory := b.directory()
	if directory.vectors != s.seen {
		return 0, fault.Mark(fault.ErrInternal, fmt.Errorf("a source gave %d vectors, and then %d ids", s.seen, directory.vectors))
	}
	if err := b.coding.train(ctx, s); err != nil {
		return 0, err
	}
	if !s.isWhole {
		s.space.Free()
	}
	return s.seen, b.writeFile(ctx, out, directory, lists)
}

// Check refuses options that no file can have.
func (o Options) Check() error {
	switch {
	case codings[o.Type] == nil || !o.Metric.Valid():
		return fault.Unsupported("a vector index of type '%s' and metric %d cannot be built", o.Type, o.Metric)
	case o.Dimension < 1 || o.Dimension > MaxDimension:
		return fault.Unsupported("vectors of %d elements cannot be indexed; they must have from 1 to %d", o.Dimension, MaxDimension)
	case o.Lists < 0 || o.Lists > MaxLists || o.Bits < 0 || o.Bits > 8:
		return fault.Invalid("a vector index cannot have %d lists and %d bits a component", o.Lists, o.Bits)
	case o.Chunks < 0 || o.Chunks > 0 && o.Dimension%o.Chunks != 0:
		return fault.Invalid("pq.m must divide the vectors' %d elements, and %d does not", o.Dimension, o.Chunks)
	}
	return nil
}

// Memory returns the budget with which Write reads a source of so many ids once, and spills nothing.
func (o Options) Memory(ids int64) int64 { return 2 * ids * o.rowBytes() }

func (o Options) rowBytes() int64 { return 4 * int64(o.Dimension) }

// A list should have at least leastPerList vectors on average, and is trained on that many, up to mostPerList.
const leastPerList, mostPerList = 64, 256

// listsFor returns the power of two nearest to the root of the number of vectors, or fewer if they would be short.
func (o Options) listsFor(vectors int64) int {
	if o.Lists > 0 {
		return o.Lists
	}
	root := math.Sqrt(float64(vectors))
	lists := powerOfTwoUpTo(int64(root))
	if root > 1.5*float64(lists) {
		lists *= 2
	}
	return min(lists, powerOfTwoUpTo(vectors/leastPerList))
}

func powerOfTwoUpTo(n int64) int { return 1 << (bits.Len64(uint64(max(n, 1))) - 1) }

func (b *build) trainCentroids(ctx context.Context, s *sample) (*kmeans.Centroids, error) {
	lists := min(b.listsFor(s.seen), s.points.Count)
	if b.Lists == 0 {
		lists = min(lists, powerOfTwoUpTo(int64(s.points.Count)/(leastPerList/2))) // memory may have cut the sample short
	}
	return kmeans.Train(ctx, b.env, b.space, s.points.Slice(0, mostPerList*lists), kmeans.Options{
		Centroids: lists, Rounds: []float64{0.25, 0.25, 0.25, 0.5, 0.5, 1, 1, 1, 1},
		Progress: func(share float64) { b.progress.add(clustering, share) },
	})
}
