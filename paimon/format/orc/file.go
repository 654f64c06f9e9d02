// Package orc reads ORC files, as Java Paimon does, straight into Arrow buffers.
//
// Open reads the file's tail. Stripe footers, statistics and row indexes are read on demand, the last per column, and
// all are cached. A scan holds about one chunk of each stream that it reads, and the current stripe's dictionaries.
// ORC has no checksums, so damage that leaves a stream well-formed goes unnoticed.
package orc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"unsafe"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/format/orc/footer"
	"duckdb-paimon-go/paimon/format/orc/stream"
	"duckdb-paimon-go/paimon/query"
)

// tail is what the end of a file says.
type tail struct {
	footer.Postscript
	*footer.Footer
	stripeStatistics stream.Extent
}

type file struct {
	*tail
	env     *query.Env
	in      fileio.File
	options format.Options
}

// Open is the format.Opener of ORC.
func Open(ctx context.Context, env *query.Env, in fileio.File, options format.Options) (format.File, error) {
	f := &file{env: env, in: in, options: options}
	var err error
	f.tail, err = cache.Load(ctx, env.Cache, f.key(in.Size()), func() (*tail, int64, error) { return f.readTail(ctx) })
	if err != nil {
		return nil, err
	}
	if options.Rows != format.UnknownRows && options.Rows != f.Rows() {
		return nil, f.corrupt("it has %d rows, but the table's metadata says %d", f.Rows(), options.Rows)
	}
	return f, nil
}

func (f *file) key(offset int64) cache.Key { return cache.Key{Path: f.in.Path(), Part: offset} }

func (f *file) corrupt(format string, args ...any) error {
	return fault.Corrupt(f.in.Path(), format, args...)
}

func (f *file) unsupported(format string, args ...any) error {
	return fault.Unsupported("%s: %s", f.in.Path(), fmt.Sprintf(format, args...))
}

// blame names the file, and the part of it, in an error from package footer.
func (f *file) blame(part string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fault.ErrUnsupported):
		return f.unsupported("%v", err)
	}
	return f.corrupt("its ORC %s: %w", part, err)
}

// endCached is a file whose last bytes are in memory. They are all of a small file.
type endCached struct {
	fileio.File
	end []byte
}

func (f endCached) ReadAt(buf []byte, offset int64) (int, error) {
	if at := offset - (f.Size() - int64(len(f.end))); at >= 0 && at+int64(len(buf)) <= int64(len(f.end)) {
		return copy(buf, f.end[at:]), nil
	}
	return f.File.ReadAt(buf, offset)
}

func (f *file) readTail(ctx context.Context) (*tail, int64, error) {
	size, guess := f.in.Size(), 4*f.in.Cost().Page
	end, err := fileio.ReadRange(f.in, max(size-guess, 0), min(size, guess))
	if err != nil {
		return nil, 0, err
	}
	last := len(end) - 1
	if last < 0 || int(end[last])+len(footer.Magic) > last {
		return nil, 0, f.corrupt("its %d bytes are too few for an ORC file with such an end", size)
	}
	f.in = endCached{f.in, end}
	t := &tail{}
	if t.Postscript, err = footer.ParsePostscript(end[last-int(end[last]) : last]); err != nil {
		return nil, 0, f.blame("postscript", err)
	}
	footerEnd := size - 1 - int64(end[last])
	footerStart := footerEnd - t.FooterLength
	t.stripeStatistics = stream.Extent{Start: footerStart - t.StatisticsLength, End: footerStart}
	if t.stripeStatistics.Start < 0 {
		return nil, 0, f.corrupt("its ORC footer is longer than its %d bytes", size)
	}
	source := stream.NewSource(ctx, f.env, f.in, t.Compression)
	defer source.Close()
	data, err := source.ReadAll(stream.Extent{Start: footerStart, End: footerEnd})
	if err != nil {
		return nil, 0, err
	}
	if t.Footer, err = footer.Parse(data, t.stripeStatistics.Start); err != nil {
		return nil, 0, f.blame("footer", err)
	}
	return t, 2*sizeOf(data) + 2*sizeOf(t.Types) + sizeOf(t.Stripes) + sizeOf(t.Statistics), nil
}

func sizeOf[T any](slice []T) int64 {
	var item T
	return int64(cap(slice)) * int64(unsafe.Sizeof(item))
}

func (f *file) Rows() int64 { return f.Footer.Rows }

// ArrowSchema implements sharedmap.Described.
func (f *file) ArrowSchema() []byte { return f.Footer.ArrowSchema }

// stripeOf returns the stripe that holds a row.
func (f *file) stripeOf(row int64) footer.Stripe {
	return f.Stripes[sort.Search(len(f.Stripes), func(i int) bool { return f.Stripes[i].FirstRow > row })-1]
}

func (f *file) indexed(stripe footer.Stripe) bool {
	return f.Stride > 0 && stripe.Rows > f.Stride && stripe.Index.Len() > 0
}

func (f *file) Cut(_ context.Context, row int64) (int64, error) {
	if row <= 0 || row >= f.Rows() {
		return min(max(row, 0), f.Rows()), nil
	}
	stripe := f.stripeOf(row)
	if !f.indexed(stripe) {
		return stripe.FirstRow, nil
	}
	return row - (row-stripe.FirstRow)%f.Stride, nil
}

func (f *file) newSource(ctx context.Context) *stream.Source {
	return stream.NewSource(ctx, f.env, f.in, f.Compression)
}

// load returns what parse makes of the metadata in an extent, from the cache if it can.
func load[T any](
	ctx context.Context, f *file, source *stream.Source, part string, extent stream.Extent, parse func([]byte) (T, int64, error),
) (T, error) {
	return cache.Load(ctx, f.env.Cache, f.key(extent.Start), func() (value T, size int64, err error) {
		data, err := source.ReadAll(extent)
		if err != nil {
			return value, 0, err
		}
		value, size, err = parse(data)
		return value, size, f.blame(part, err)
	})
}

func (f *file) stripeFooter(ctx context.Context, source *stream.Source, stripe footer.Stripe) (*footer.StripeFooter, error) {
	return load(ctx, f, source, "stripe footer", stripe.Footer, func(data []byte) (*footer.StripeFooter, int64, error) {
		layout, err := footer.ParseStripe(data, stripe, len(f.Types))
		if err != nil {
			return nil, 0, err
		}
		return layout, sizeOf(layout.Columns), nil
	})
}

// maxIndexBytes bounds the memory of the row indexes of one stripe.
const maxIndexBytes = 128 << 20

// rowIndexes returns the row index of each of some columns, or nil for one that has none or for which there is no room.
func (f *file) rowIndexes(
	ctx context.Context, source *stream.Source, stripe footer.Stripe, layout *footer.StripeFooter, columns []int,
) ([]footer.RowIndex, error) {
	extents := make([]stream.Extent, len(columns))
	for i, id := range columns {
		extents[i] = layout.Columns[id].Streams[footer.RowIndexStream]
	}
	err := source.Prefetch(slices.DeleteFunc(slices.Clone(extents), func(e stream.Extent) bool {
		_, cached := cache.Peek[footer.RowIndex](f.env.Cache, f.key(e.Start))
		return cached
	}))
	room := int64(maxIndexBytes)
	parse := func(data []byte) (footer.RowIndex, int64, error) {
		index, err := footer.ParseRowIndex(data, (stripe.Rows+f.Stride-1)/f.Stride)
		size := sizeOf(data) + sizeOf(index)
		for _, entry := range index {
			size += 16 * int64(len(entry.Positions)) // the arrays that appending left behind double it
		}
		room -= size
		return index, size, err
	}
	indexes := make([]footer.RowIndex, len(columns))
	for i, extent := range extents {
		if err == nil && extent.Len() > 0 && room > 0 {
			indexes[i], err = load(ctx, f, source, "row index", extent, parse)
		}
	}
	return indexes, err
}
