package parquet

import (
	"context"
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/format/parquet/encoding"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
)

// leaf collects the levels and values of chosen rows of one chunk, until they are made into an array.
// Values are collected side by side and in their physical type; conversion and NULLs come at the end.
type leaf struct {
	chunkReader
	plan   *leafPlan
	mem    memory.Allocator
	lookup bool // few rows are wanted, so the dictionary belongs in the cache
	most   int  // about the bytes of an array

	dictionary *dictionary
	keepable   verdict // whether the dictionary is fit to hand out
	spans      []span

	out     levels // with rep only if lists are nested
	count   int    // of values
	keep    bool   // data holds indices into the dictionary
	data    vec[byte]
	offsets vec[int32]
}

type verdict uint8

const (
	undecided verdict = iota
	yes
	no
)

// span is the values of a page from start up to end.
type span struct{ start, end int }

func (l *leaf) close() {
	l.chunkReader.close()
	l.out.free(l.mem)
	l.data.free(l.mem)
	l.offsets.free(l.mem)
	l.dictionary.release()
	l.dictionary = nil
}

// size returns about the bytes collected. Entries count even if they take none, so that offsets cannot overflow.
func (l *leaf) size() int {
	return max(len(l.data.s)+4*len(l.offsets.s)+len(l.out.def.s)+len(l.out.rep.s), l.out.entries)
}

// reach goes to the page of row, and returns the row up to which read may go at once: the end of the page, or less
// where its values could be too many for a batch. It returns row if the array must end here.
func (l *leaf) reach(ctx context.Context, row int64) (int64, error) {
	if err := l.seek(ctx, row); err != nil {
		return 0, err
	}
	p := &l.page
	if l.plan.levelsOnly || p.count == 0 || !p.encoding.IsDictionary() {
		if l.keep && p.count > 0 {
			return row, nil
		}
		if p.body.size <= l.most/2 {
			return p.endRow, nil
		}
		return min(p.endRow, row+1+int64(l.most/4/(1+p.body.size/p.rows()))), nil
	}
	if err := l.needDictionary(ctx); err != nil || l.keep {
		return p.endRow, err
	}
	rowBytes := 1 + l.dictionary.longest*p.count/p.rows()
	return min(p.endRow, row+1+int64(l.most/rowBytes)), nil
}

func (l *leaf) needDictionary(ctx context.Context) (err error) {
	switch {
	case l.dictionary != nil:
	case l.lookup:
		l.dictionary, err = l.cachedDictionary(ctx)
	default:
		l.dictionary, err = l.readDictionary()
	}
	return err
}

// begin prepares for an array of up to so many rows, the first of which is in the current page.
func (l *leaf) begin(rows int) {
	p := &l.page
	if l.plan.levelsOnly {
		return
	}
	entries := min(rows*p.entries/p.rows(), l.most) // a guess, if they repeat
	width := l.node.Width
	switch l.keep = l.shouldKeep(rows); {
	case l.keep:
		width = 4
	case width == 0:
		l.offsets.reserve(l.mem, entries+1)
		l.offsets.append(l.mem, 0)
		if !p.encoding.IsDictionary() {
			width = p.body.size / p.entries
		}
	}
	l.data.reserve(l.mem, min(entries*width, l.most+min(p.body.size, l.most/2)))
}

// shouldKeep asks for a dictionary that is small beside the batch, because the host may convert it anew for each.
// One of numbers must be smaller still: beyond a few hundred entries, the host's look-ups cost more than our copying.
func (l *leaf) shouldKeep(rows int) bool {
	const fewNumbers = 256
	d := l.dictionary
	if !l.plan.top || !l.page.encoding.IsDictionary() || d == nil || d.dataBuffer == nil || d.entries == 0 ||
		d.entries > rows/2 || d.width > 0 && d.entries > fewNumbers {
		return false
	}
	if l.keepable == undecided {
		if l.keepable = no; !l.plan.text || column.ValidText(d.data, d.offsets) {
			l.keepable = yes
		}
	}
	return l.keepable == yes
}

// read collects rows that lie within reach.
func (l *leaf) read(ctx context.Context, rows []rowset.Range) error {
	p := &l.page
	l.takeRows(rows)
	err := l.takeValues(ctx)
	for end := rows[len(rows)-1].End; err == nil && p.endRow == end && l.mayContinue(); {
		if l.out.entries > maxPageValues {
			return l.tooLong()
		}
		seen := l.entries
		if err = errors.Join(query.Checkpoint(ctx), l.step(end)); err == nil && l.entries > seen {
			l.takeEntries(0, p.leadIn())
			err = l.takeValues(ctx)
		}
	}
	return err
}

func (l *leaf) tooLong() error {
	return l.file.unsupported("column %s has a row of over %d values or 2 GiB", l.node.Path(), maxPageValues)
}

func (l *leaf) takeRows(rows []rowset.Range) {
	p := &l.page
	rowsAreValues := !p.repeated && len(p.def.s) == 0 && len(l.out.def.s) == 0 && !l.plan.levelsOnly
	for _, r := range rows {
		first, end := int(r.Start-p.firstRow), int(r.End-p.firstRow)
		if rowsAreValues {
			l.spans, l.out.entries = append(l.spans, span{first, end}), l.out.entries+end-first
			continue
		}
		if p.repeated {
			shift := int32(l.out.entries) - p.starts.s[first]
			starts := l.out.starts.extend(l.mem, end-first)
			for i, start := range p.starts.s[first:end] {
				starts[i] = start + shift
			}
		}
		l.takeEntries(p.entryOf(first), p.entryOf(end))
	}
}

// takeEntries collects levels, and notes their values in spans.
func (l *leaf) takeEntries(start, end int) {
	p, out, defined := &l.page, &l.out, l.node.Def
	if l.node.Rep > 1 {
		out.rep.append(l.mem, p.rep.s[start:end]...)
	}
	if len(p.def.s) > 0 {
		if missing := out.entries - len(out.def.s); missing > 0 {
			encoding.Fill(out.def.extend(l.mem, missing), defined)
		}
		out.def.append(l.mem, p.def.s[start:end]...)
	} else if len(out.def.s) > 0 {
		encoding.Fill(out.def.extend(l.mem, end-start), defined)
	}
	out.entries += end - start
	if l.plan.levelsOnly {
		return
	}
	if s := (span{p.valuesBefore(start, defined), p.valuesBefore(end, defined)}); s.start < s.end {
		l.spans = append(l.spans, s)
	}
}

// takeValues collects the values that spans name.
func (l *leaf) takeValues(ctx context.Context) error {
	p, spans := &l.page, l.spans
	if l.spans = spans[:0]; len(spans) == 0 {
		return nil
	}
	if err := l.decode(ctx); err != nil {
		return err
	}
	var err error
	switch width := l.node.Width; {
	case p.form == indexed:
		err = l.takeIndexed(spans)
	case p.form == plainStrings:
		err = l.takePlainStrings(spans)
	case p.form == plainFixed:
		if err = p.body.need(p.valuesAt + spans[len(spans)-1].end*width); err == nil {
			l.takeFixed(p.body.ready[p.valuesAt:], spans)
		}
	case width > 0:
		l.takeFixed(p.values.data, spans)
	default:
		l.takeStrings(p.values, spans)
	}
	switch {
	case errors.Is(err, errTooLong) || len(l.data.s) > math.MaxInt32:
		return l.tooLong()
	case err != nil:
		return l.corrupt(err)
	}
	l.count += countOf(spans)
	return nil
}

func countOf(spans []span) (n int) {
	for _, s := range spans {
		n += s.end - s.start
	}
	return n
}

func (l *leaf) decode(ctx context.Context) error {
	p, entries := &l.page, 0
	if p.form != undecoded {
		return nil
	}
	if p.encoding.IsDictionary() {
		if err := l.needDictionary(ctx); err != nil {
			return err
		}
		entries = l.dictionary.entries
	}
	if err := p.decodeValues(l.mem, l.node, entries); errors.Is(err, errEncoding) {
		return l.file.unsupported("column %s holds %v in the encoding %v", l.node.Path(), l.node.Physical, p.encoding)
	} else if err != nil {
		return l.corrupt(err)
	}
	return nil
}

func (l *leaf) takeFixed(src []byte, spans []span) {
	width := l.node.Width
	dst := l.data.extend(l.mem, countOf(spans)*width)
	for _, s := range spans {
		dst = dst[copy(dst, src[s.start*width:s.end*width]):]
	}
}

func (l *leaf) takeStrings(src values, spans []span) {
	for _, s := range spans {
		shift := int32(len(l.data.s)) - src.offsets[s.start]
		ends := l.offsets.extend(l.mem, s.end-s.start)
		for i, end := range src.offsets[s.start+1 : s.end+1] {
			ends[i] = end + shift
		}
		l.data.append(l.mem, src.data[src.offsets[s.start]:src.offsets[s.end]]...)
	}
}

var errTooLong = errors.New("too long")

func (l *leaf) takeIndexed(spans []span) error {
	first := spans[0].start
	if l.keep && len(spans) == 1 {
		return l.page.coded.Read(encoding.Cast[uint32](l.data.extend(l.mem, 4*(spans[0].end-first))), first)
	}
	all := l.page.indices.reset(l.mem, spans[len(spans)-1].end-first)
	if err := l.page.coded.Read(all, first); err != nil {
		return err
	}
	// Closing the holes first leaves one long loop in place of many short ones.
	indices := all[:spans[0].end-first]
	for _, s := range spans[1:] {
		indices = append(indices, all[s.start-first:s.end-first]...)
	}
	d := l.dictionary
	if l.keep {
		l.data.append(l.mem, encoding.Cast[byte](indices)...)
		return nil
	}
	size, end := len(indices)*d.width, len(l.data.s)
	if d.width == 0 {
		size = encoding.StringsSize(d.offsets, indices)
	}
	if end+size > math.MaxInt32 {
		return errTooLong
	}
	if dst := l.data.extend(l.mem, size); d.width > 0 {
		encoding.Gather(dst, d.data, d.width, indices)
	} else {
		encoding.GatherStrings(l.data.s, end, l.offsets.extend(l.mem, len(indices)), d.data, d.offsets, indices)
	}
	return nil
}

func (l *leaf) takePlainStrings(spans []span) error {
	p := &l.page
	ends := l.offsets.extend(l.mem, countOf(spans))
	for _, s := range spans {
		for p.nextString < s.end {
			var count, size int
			src := p.body.ready[p.valuesAt+p.nextLength:]
			if p.nextString < s.start {
				count, size = encoding.SkipStrings(src, s.start-p.nextString)
			} else {
				l.data.s, count, size = encoding.AppendStrings(l.data.s, ends[:s.end-p.nextString], src)
				ends = ends[count:]
			}
			p.nextString, p.nextLength = p.nextString+count, p.nextLength+size
			if count > 0 {
				continue
			}
			// The next value lacks either room in data, or its end in what has been decompressed.
			if whole, size := encoding.SkipStrings(src, 1); whole == 1 {
				l.data.reserve(l.mem, size)
			} else if err := p.body.need(len(p.body.ready) + 1); err != nil {
				return err
			}
		}
	}
	return nil
}
