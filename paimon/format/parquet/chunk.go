package parquet

import (
	"context"
	"errors"
	"fmt"
	"sort"

	"duckdb-paimon-go/paimon/binio"
	"duckdb-paimon-go/paimon/format/parquet/meta"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

// maxPageValues bounds what a few bytes of run lengths can make us allocate. Writers end a page long before.
const maxPageValues = 1 << 26

// chunkReader moves forward through the data pages of one chunk, by its offset index or else from header to header.
type chunkReader struct {
	file   *file
	io     *ioPlan
	node   *meta.Node
	group  *meta.RowGroup
	chunk  *meta.Chunk
	wanted rowset.Set // every row that will be asked for
	in     input
	front  input // the dictionary page, if that was fetched ahead
	page   page

	started bool
	index   meta.OffsetIndex
	at      int64 // the offset of the current page
	next    int64 // and of the one after it
	entries int64 // in the pages up to here, if there is no index

	dictionaryLength int64 // with its header, if the index tells
}

func (r *chunkReader) corrupt(err error) error {
	return r.file.corrupt("column %s, page at offset %d: %w", r.node.Path(), r.at, err)
}

func (r *chunkReader) start(ctx context.Context) (err error) {
	r.started, r.next, r.page.endRow = true, r.chunk.Offset, r.group.FirstRow
	// The headers of a chunk in memory, or of one that is wanted whole, tell as much as its index, which costs a request.
	skipping := !r.wanted.Covers(r.group.FirstRow, r.group.EndRow) && (r.node.Rep > 0 || !r.in.holds(r.chunk.Extent))
	if hasOffsetIndex(r.chunk) && (skipping || r.chunk.Length > 4*r.io.readAhead) {
		if r.index, err = r.file.offsetIndex(ctx, r.group, r.node); err == nil {
			r.dictionaryLength = r.index[0].Offset - r.chunk.Offset
		}
	}
	return err
}

// seek makes the page in which row starts the current one.
func (r *chunkReader) seek(ctx context.Context, row int64) (err error) {
	if !r.started {
		err = r.start(ctx)
	}
	for err == nil && row >= r.page.endRow {
		if r.index != nil {
			return r.jump(ctx, row)
		}
		if err = query.Checkpoint(ctx); err == nil {
			err = r.step(row)
		}
	}
	return err
}

// mayContinue reports whether the last row of the current page might go on in the next.
func (r *chunkReader) mayContinue() bool {
	return r.node.Rep > 0 && r.index == nil && r.entries < r.chunk.Values
}

func (r *chunkReader) jump(ctx context.Context, row int64) error {
	r.index = r.index.From(row)
	location := r.index[0]
	r.at = location.Offset
	p, err := r.pageAt(ctx, location.Extent)
	if err != nil {
		return err
	}
	if !p.Kind.IsData() || int64(p.Length+p.Stored) != location.Length {
		return r.corrupt(errors.New("it is not the page that the offset index describes"))
	}
	if err := r.load(&p, location.FirstRow, location.EndRow); err != nil {
		return err
	}
	if r.page.endRow != location.EndRow || r.page.leadIn() > 0 {
		return r.corrupt(errors.New("it has other rows than the offset index says"))
	}
	return nil
}

// pageAt returns the first page of the index.
func (r *chunkReader) pageAt(ctx context.Context, location meta.Extent) (p storedPage, _ error) {
	if p, ok := r.kept(location.Offset); ok {
		return p, nil
	}
	if err := r.fetchWithDictionary(ctx, location); err != nil {
		return p, err
	}
	data, err := r.in.get(location, r.wantedUpTo())
	if err != nil {
		return p, err
	}
	if p.PageHeader, err = meta.ParsePageHeader(data); err != nil {
		return p, r.corrupt(fmt.Errorf("header: %w", err))
	}
	p.data = data[p.Length:]
	return p, nil
}

// fetchWithDictionary asks for the first remote page, and for the dictionary that it is likely to need, at once.
// A scan spares a large one, since the pages of such a column tend to give it up.
func (r *chunkReader) fetchWithDictionary(ctx context.Context, page meta.Extent) error {
	if !r.file.io.waits || r.dictionaryLength == 0 || r.in.held != nil || !r.io.lookup && r.dictionaryLength > r.io.gap {
		return nil
	}
	beside := *r
	return r.file.env.Overlap(ctx, r.file.source.Path(), func(context.Context) error {
		_, err := r.in.get(page, r.wantedUpTo())
		return err
	}, func(ctx context.Context) error { // a failure counts only if the page does need it
		if r.io.lookup {
			d, _ := beside.cachedDictionary(ctx)
			d.release()
		} else if _, kept := beside.kept(r.chunk.Offset); !kept {
			_, _ = r.front.get(meta.Extent{Offset: r.chunk.Offset, Length: r.dictionaryLength}, 0)
		}
		return nil
	})
}

// wantedUpTo returns the end of the wanted pages that are near enough to the first of the index to be read with it.
func (r *chunkReader) wantedUpTo() int64 {
	start, end := r.index[0].Offset, r.index[0].End()
	for _, p := range r.index[1:] {
		if p.End()-start > r.io.readAhead || p.Offset-end > r.io.gap {
			break
		}
		if r.wanted.Overlaps(p.FirstRow, p.EndRow) {
			end = p.End()
		}
	}
	return end
}

// step goes to the next page, and loads it unless its header shows that it ends before row.
func (r *chunkReader) step(row int64) (err error) {
	r.at = r.next
	h, kept := r.kept(r.at)
	if !kept {
		if h.PageHeader, err = r.header(&r.in, r.at); err != nil {
			return err
		}
	}
	stored := meta.Extent{Offset: r.at + int64(h.Length), Length: int64(h.Stored)}
	if r.next = stored.End(); !h.Kind.IsData() {
		return nil
	}
	r.entries += int64(h.Values)
	first, end := r.page.endRow, int64(0)
	if r.node.Rep == 0 {
		if end = first + int64(h.Values); end <= row {
			r.page.endRow = end
			return nil
		}
	}
	if !kept {
		if h.data, err = r.in.get(stored, r.ahead(stored)); err != nil {
			return err
		}
	}
	if err := r.load(&h, first, end); err != nil {
		return err
	}
	if r.page.endRow > r.group.EndRow || first == r.group.FirstRow && r.page.leadIn() > 0 {
		return r.corrupt(errors.New("it has rows outside its row group"))
	}
	return nil
}

// ahead returns how far to read along with e, so that the next header at least comes with it.
func (r *chunkReader) ahead(e meta.Extent) int64 {
	return r.upTo(max(e.Offset+r.io.readAhead, e.End()+r.io.gap))
}

// upTo returns where a read should end instead of at an offset. A short rest is not worth waiting for again.
func (r *chunkReader) upTo(offset int64) int64 {
	if rest := r.chunk.End() - offset; rest < 0 || r.file.io.waits && !r.io.lookup && rest < r.io.readAhead/2 {
		return r.chunk.End()
	}
	return offset
}

// header reads the header of a page that lies within the chunk. Its length is not known, and statistics can make it long.
func (r *chunkReader) header(in *input, offset int64) (meta.PageHeader, error) {
	left, ahead := r.chunk.End()-offset, min(r.chunk.End(), offset+r.io.gap)
	if in == &r.in && r.file.io.waits && r.wanted.Covers(r.group.FirstRow, r.group.EndRow) { // the page will be wanted too
		ahead = r.upTo(offset + r.io.readAhead)
	}
	for size := int64(32); ; size *= 8 {
		e := meta.Extent{Offset: offset, Length: min(size, left)}
		data, err := in.get(e, ahead)
		if err != nil {
			return meta.PageHeader{}, err
		}
		h, err := meta.ParsePageHeader(data)
		switch {
		case errors.Is(err, binio.ErrShort) && size < min(left, maxMetadataSize/8):
			continue
		case left == 0 || err == nil && int64(h.Length+h.Stored) > left:
			return h, r.corrupt(errors.New("the column ends before its last row"))
		case err != nil:
			return h, r.corrupt(fmt.Errorf("header: %w", err))
		}
		return h, nil
	}
}

// load decodes a page whose rows start at first. end is where they end, or 0 if only its levels can tell.
func (r *chunkReader) load(h *storedPage, first, end int64) error {
	if int64(h.Values) > r.chunk.Values || r.node.Rep == 0 && int64(h.Values) > r.group.EndRow-first {
		return r.corrupt(errors.New("it has more values than its column"))
	}
	if h.Values > maxPageValues {
		return r.file.unsupported("column %s has a page of %d values; the limit is %d", r.node.Path(), h.Values, maxPageValues)
	}
	share, keep := 1.0, r.worthKeeping(r.at, h)
	if after := sort.Search(len(r.wanted), func(i int) bool { return r.wanted[i].Start >= end }); after > 0 && end > first && !keep {
		share = float64(r.wanted[after-1].End-first) / float64(end-first)
	}
	if err := r.page.load(r.file, r.node, r.codecOf(h), &h.PageHeader, h.data, share); err != nil {
		return r.corrupt(err)
	}
	if keep {
		r.keep(r.at, h, r.page.body.ready)
	}
	r.page.firstRow, r.page.endRow = first, first+int64(r.page.rows())
	return nil
}

func (r *chunkReader) close() {
	r.in.close()
	r.front.close()
	r.page.free(r.file.env.Mem)
}
