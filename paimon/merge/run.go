package merge

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/merge/sortkey"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// file is a source of sorted rows.
type file struct {
	path     string
	rows     int64
	level    int
	age      int64 // lower for older versions
	hasKinds bool  // its ValueKind is to be read; otherwise no row is a retraction
	open     func(ctx context.Context, env *query.Env, fields []types.Field, rows rowset.Set) (column.Stream, error)
	winners  []uint64 // a bit for each row: see window.winnow

	// origins are the files whose rows this one has after a spill, and origin is a file's position among those.
	origins []*file
	origin  int32
}

func isChain(runs [][]*plan.File) bool {
	return len(runs) > 0 && len(runs[0]) > 0 && runs[0][0].Link > 0
}

// ageOf lets the later partition of a chain win where all else is equal.
func ageOf(f *plan.File) int64 {
	if f.Link > 0 {
		return int64(f.Link)
	}
	return f.MinSequence
}

// needsNumbers reports whether sequence numbers must be read. Mostly each file that may share keys with another has
// a range of numbers apart from the other's, and then the manifest tells which version is newer.
func needsNumbers(s *schema.Schema, runs [][]*plan.File) (bool, error) {
	type placed struct {
		*plan.File
		run int
	}
	var files []placed
	for i, run := range runs {
		for _, f := range run {
			files = append(files, placed{f, i})
		}
	}
	if s.Config.SnapshotOrdering {
		if i := slices.IndexFunc(files, func(f placed) bool { return f.Source == manifest.SourceUnknown }); i >= 0 {
			return false, fault.Unsupported("sequence.snapshot-ordering is not supported for %s, which an older release wrote", files[i].Path)
		}
		return true, nil
	}
	slices.SortFunc(files, func(a, b placed) int { return cmp.Compare(a.MinSequence, b.MinSequence) })
	for i, f := range files {
		if f.MinSequence > f.MaxSequence {
			return true, nil
		}
		for _, later := range files[i+1:] {
			if later.MinSequence > f.MaxSequence {
				break
			}
			if later.run != f.run && (later.Level != f.Level || f.Level == 0) {
				return true, nil
			}
		}
	}
	return false, nil
}

// key is one row's key. Only one of its parts is in use.
type key struct {
	integer  int64
	spelling string
}

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.integer, other.integer), strings.Compare(k.spelling, other.spelling))
}

// run reads a chain of files.
type run struct {
	all    []*file
	files  []*file // those that are left; the first is being read
	stream column.Stream
	last   *key     // the greatest so far
	spare  []*chunk // their memory is used again
	// inserts are the kinds of a file that has no others. They spare each look-up a branch that is hard to predict.
	inserts []int8
}

func newRun(files []*file) *run { return &run{all: files, files: files} }

func (r *run) done() bool { return len(r.files) == 0 }

func (r *run) close() {
	if r.stream != nil {
		r.stream.Close()
	}
	r.files, r.stream = nil, nil
}

// chunk is one batch of a run. The window has its rows from start up to stop; those up to end are still to come.
type chunk struct {
	*file
	run              *run
	batch            column.Batch
	start, stop, end int
	widest, rowBytes int // the bytes of a row in its widest column, and in all

	integers  []int64 // the keys, under rules.integerKey
	spellings sortkey.Rows
	widened   []int64

	numbers    []int64
	kinds      []int8
	rowOrigins []int32
	sequence   sortkey.Rows
	groups     []sortkey.Rows
	compared   []sortkey.Encoder
}

func (c *chunk) key(row int) key {
	if c.integers != nil {
		return key{integer: c.integers[row]}
	}
	return key{spelling: c.spellings.At(int32(row))}
}

// search returns the first row from start on whose key is not below k.
func (c *chunk) search(k key) int {
	return c.start + sort.Search(c.end-c.start, func(i int) bool { return c.key(c.start+i).compare(k) >= 0 })
}

func (c *chunk) release() {
	c.batch.Release()
	c.batch = column.Batch{}
	c.run.spare = append(c.run.spare, c)
}

// next fills c with the run's next batch, or leaves it empty at the run's end.
func (r *run) next(ctx context.Context, env *query.Env, rules *rules, c *chunk) error {
	for ; !r.done(); r.files = r.files[1:] {
		c.file = r.files[0]
		if r.stream == nil {
			stream, err := c.open(ctx, env, rules.fieldsOf(c.file), rowset.Everything())
			if err != nil {
				return err
			}
			r.stream = stream
		}
		batch, err := r.stream.Next(ctx)
		if err == nil {
			c.batch, c.end = batch, batch.Rows
		}
		if !errors.Is(err, io.EOF) {
			return err
		}
		r.stream.Close()
		r.stream = nil
	}
	return nil
}

func (r *run) newChunk() *chunk {
	if n := len(r.spare); n > 0 {
		c := r.spare[n-1]
		r.spare, c.start, c.stop, c.end = r.spare[:n-1], 0, 0, 0
		return c
	}
	return &chunk{run: r}
}

func (r *rules) fieldsOf(f *file) []types.Field {
	fields := slices.Clone(r.inputs)
	if r.numbered {
		fields = append(fields, types.SequenceNumber)
	}
	if f.hasKinds {
		fields = append(fields, types.ValueKind)
	}
	return fields
}

// flat undoes a column's dictionary.
func (c *chunk) flat(mem memory.Allocator, i int) arrow.Array {
	coded := c.batch.Columns[i]
	c.batch.Columns[i] = column.Flatten(mem, coded)
	coded.Release()
	return c.batch.Columns[i]
}

func (c *chunk) columns(positions []int) []arrow.Array {
	columns := make([]arrow.Array, len(positions))
	for i, position := range positions {
		columns[i] = c.batch.Columns[position]
	}
	return columns
}

// readKeys takes the keys out of these columns.
func (c *chunk) readKeys(mem memory.Allocator, positions []int, integer bool) error {
	if !integer {
		c.spellings.Encode(sortkey.Of(c.columns(positions)...), c.batch.Rows)
		return nil
	}
	values := c.flat(mem, positions[0])
	if values.NullN() > 0 {
		return fault.Corrupt(c.path, "a primary key is NULL")
	}
	switch data := values.Data(); values.DataType().ID() {
	case arrow.INT8:
		c.widened = widen(c.widened, column.Raw[int8](data))
	case arrow.INT16:
		c.widened = widen(c.widened, column.Raw[int16](data))
	case arrow.INT32, arrow.DATE32, arrow.TIME32:
		c.widened = widen(c.widened, column.Raw[int32](data))
	default:
		c.integers = column.Raw[int64](data)
		return nil
	}
	c.integers = c.widened
	return nil
}

func widen[T int8 | int16 | int32](out []int64, values []T) []int64 {
	out = slices.Grow(out[:0], len(values))[:len(values)]
	for i, v := range values {
		out[i] = int64(v)
	}
	return out
}

// checkOrder makes sure that keys never fall, and remembers the last.
func (r *run) checkOrder(c *chunk) error {
	sorted := (r.last == nil || r.last.compare(c.key(0)) <= 0) && ascend(c.integers)
	for row := int32(1); c.integers == nil && sorted && int(row) < c.end; row++ {
		sorted = c.spellings.At(row-1) <= c.spellings.At(row)
	}
	if !sorted {
		return fault.Corrupt(c.path, "its rows are not in the order of the primary key")
	}
	last := c.key(c.end - 1)
	r.last = &key{last.integer, strings.Clone(last.spelling)}
	return nil
}

func ascend(values []int64) bool {
	previous := int64(math.MinInt64)
	for _, v := range values {
		if v < previous {
			return false
		}
		previous = v
	}
	return true
}

// prepare derives what the engine looks at.
func (c *chunk) prepare(mem memory.Allocator, rules *rules) {
	c.widest, c.rowBytes = 0, 0
	for _, out := range rules.outputs {
		if out.from == fromKind {
			continue
		}
		values := c.batch.Columns[out.input]
		bytes := column.FlatSize(values) / c.batch.Rows
		c.widest, c.rowBytes = max(c.widest, bytes), c.rowBytes+bytes
		if coded, ok := values.(*array.Dictionary); ok && out.function != nil && coded.Data().Dictionary().NullN() != 0 {
			c.flat(mem, out.input)
		}
	}
	if rules.numbered {
		c.numbers = column.Raw[int64](c.flat(mem, len(rules.inputs)).Data())
	}
	kindsAt := len(rules.inputs) + oneIf(rules.numbered)
	if c.origins != nil {
		c.rowOrigins = column.Raw[int32](c.batch.Columns[kindsAt+oneIf(c.hasKinds)].Data())
	}
	if c.hasKinds {
		c.kinds = column.Raw[int8](c.flat(mem, kindsAt).Data())
	} else {
		if len(c.run.inserts) < c.end {
			c.run.inserts = make([]int8, c.end)
		}
		c.kinds = c.run.inserts
	}
	if len(rules.sequence) > 0 {
		encoder := sortkey.Of
		if rules.descending {
			encoder = sortkey.Descending
		}
		c.sequence.Encode(encoder(c.columns(rules.sequence)...), c.end)
	}
	if c.groups == nil {
		c.groups = make([]sortkey.Rows, len(rules.groups))
	}
	for i, g := range rules.groups {
		c.groups[i].Encode(sortkey.Of(c.columns(g.order)...), c.end)
	}
	c.compared = c.compared[:0]
	for _, compared := range rules.compared {
		c.compared = append(c.compared, c.encoderOf(mem, compared))
	}
}
