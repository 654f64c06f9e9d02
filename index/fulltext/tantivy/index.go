// Package tantivy reads Paimon's full-text index files, each an envelope around the files of a Tantivy index.
//
// Opening a file reads each segment's dictionary, norms and row ids. The lists of a term are read, decoded and cached when a
// query wants them. All of it is immutable, holds no open file, and may be shared by goroutines.
//
// Opening compares the checksums of all that a search can use, with one exception: large postings and positions in a remote
// file, of which only ranges are ever read. Those are checked only against what the format says twice.
package tantivy

import (
	"cmp"
	"context"
	"slices"

	"duckdb-paimon-go/index/fulltext/analyzer"
	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// Index is one file.
type Index struct {
	path     string
	fileSize int64
	// cached says that path names the content, so that lists may be cached under it.
	cached       bool
	config       analyzer.Config
	configKey    string
	segments     []*Segment
	docs, tokens int64
	memory       int64
}

// Open returns the index in the file at path, which has so many bytes.
func Open(ctx context.Context, env *query.Env, path string, size int64) (*Index, error) {
	return cache.Load(ctx, env.Cache, cache.Key{Path: path, Part: size}, func() (*Index, int64, error) {
		o := opener{source: source{file: fileio.Lazy(env.FS, path, size)}, env: env}
		defer o.file.Close()
		if err := o.readEnds(ctx); err != nil {
			return nil, 0, err
		}
		x, err := o.open(ctx)
		if err != nil {
			return nil, 0, err
		}
		return x, x.memory, nil
	})
}

// FromBytes returns the index in data, which it keeps. The name is for errors: nothing is cached under it.
func FromBytes(name string, data []byte) (*Index, error) {
	o := opener{source: source{file: fileio.InMemory(name, data), held: []piece{{0, data}}}, whole: true}
	return o.open(context.Background())
}

// Config returns the settings of the analyzer that made the terms.
func (x *Index) Config() analyzer.Config { return x.config }

// ConfigKey returns Config().Key(), without the work.
func (x *Index) ConfigKey() string { return x.configKey }

// Docs returns the number of documents. A NULL is none.
func (x *Index) Docs() int64 { return x.docs }

// Tokens returns the number of tokens in all documents.
func (x *Index) Tokens() int64 { return x.tokens }

// Segments returns the segments, in no order.
func (x *Index) Segments() []*Segment { return x.segments }

// Path returns the file's path or name.
func (x *Index) Path() string { return x.path }

// Size returns the bytes of memory that the index keeps alive.
func (x *Index) Size() int64 { return x.memory }

// opener reads a file for the first time.
type opener struct {
	source
	env   *query.Env // nil for FromBytes
	whole bool       // the source holds all of the file
}

// readEnds fetches a small file whole, and of a large one what is likely to hold the header and meta.json.
func (o *opener) readEnds(ctx context.Context) error {
	size := o.file.Size()
	ends := []span{{0, size}}
	if o.whole = size <= smallSize; !o.whole {
		ends = []span{{0, 4 * endSize}, {size - 2*endSize, size}}
	}
	held := make([]piece, len(ends))
	err := o.each(ctx, len(ends), func(_ context.Context, i int) (err error) {
		held[i].start = ends[i].start
		held[i].data, err = o.read(ends[i])
		return err
	})
	o.held = held
	return err
}

// each runs steps that read, at the same time if they wait.
func (o *opener) each(ctx context.Context, n int, step func(ctx context.Context, i int) error) error {
	if !o.whole {
		return o.env.Each(ctx, o.file.Path(), n, step)
	}
	for i := range n {
		if err := step(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

func (o *opener) open(ctx context.Context) (*Index, error) {
	c, err := readContents(o.file.Path(), o.file.Size(), o.read)
	if err != nil {
		return nil, err
	}
	x := &Index{
		path: o.file.Path(), fileSize: o.file.Size(), cached: o.env != nil, config: c.config, configKey: c.config.Key(),
		segments: make([]*Segment, len(c.segments)), memory: 1 << 10,
	}
	x.memory += 8 * int64(len(x.configKey)) // with the stop words themselves
	if o.whole {
		x.memory += int64(cap(o.held[0].data))
	}
	for first := 0; first < len(c.segments); first += SegmentsAtOnce {
		err := o.each(ctx, min(SegmentsAtOnce, len(c.segments)-first), func(ctx context.Context, i int) (err error) {
			x.segments[first+i], err = o.openSegment(ctx, x, &c.segments[first+i], c.field)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	for _, s := range x.segments {
		x.docs += int64(len(s.norms))
		x.tokens += s.tokens
		x.memory += s.memory
	}
	if repeatsRow(x.segments) {
		return nil, fault.Corrupt(x.path, "it has two documents for one row")
	}
	return x, nil
}

// SegmentsAtOnce is how many segments are worth reading at the same time.
const SegmentsAtOnce = 8

func repeatsRow(segments []*Segment) bool {
	segments = slices.SortedFunc(slices.Values(segments), func(a, b *Segment) int { return cmp.Compare(a.bounds.Start, b.bounds.Start) })
	apart := true
	for i, s := range segments {
		apart = apart && s.ascends && (i == 0 || segments[i-1].bounds.End <= s.bounds.Start)
	}
	if apart {
		return false
	}
	var rows []int64
	for _, s := range segments {
		for doc := range s.Docs() {
			rows = append(rows, s.Row(doc))
		}
	}
	slices.Sort(rows)
	return len(slices.Compact(rows)) != len(rows)
}
