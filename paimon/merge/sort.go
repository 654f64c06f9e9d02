package merge

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"sort"
	"strings"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
)

// entry is one version in a word, so that comparing words orders versions by key and then by the age of their file:
//
//	head of the key | chunk | row
//
// An integer's head is its distance from the window's least key, and a spelling's is what follows the bytes that the
// whole window shares. Where that does not fit, the head is cut short and equal heads send us to the keys themselves.
// After sorting, two entries have the same head only if they have the same key.
type entry = uint64

// layout gives the widths of an entry's parts.
type layout struct{ rowBits, refBits uint8 }

func (l layout) ref(e entry) column.Ref {
	e &= 1<<(l.refBits&63) - 1
	return column.Ref{Source: int32(e >> (l.rowBits & 63)), Row: int32(e & (1<<(l.rowBits&63) - 1))}
}

func (l layout) sameHead(a, b entry) bool { return (a^b)>>(l.refBits&63) == 0 }

// sorter merges the sorted rows of chunks, two lists at a time.
type sorter struct {
	layout
	block []byte

	chunks  []*chunk
	lists   []int // the chunks that have rows in the window
	offsets []int // where each list begins among all entries, and their number

	spelled  bool
	cutShort bool  // heads do not tell all keys apart
	shared   int   // bytes that all spellings begin with
	least    int64 // of the integers
	lead     uint8 // zero bits that all their distances begin with
}

func (s *sorter) free(mem memory.Allocator) {
	if s.block != nil {
		mem.Free(s.block)
	}
	s.block = nil
}

// sort returns entries that are valid until the next call.
func (s *sorter) sort(mem memory.Allocator, rules *rules, chunks []*chunk) []entry {
	s.chunks, s.lists, s.offsets = chunks, s.lists[:0], append(s.offsets[:0], 0)
	n, rows := 0, 0
	for i, c := range chunks {
		if c.start < c.stop {
			n, rows = n+c.stop-c.start, max(rows, c.stop)
			s.lists, s.offsets = append(s.lists, i), append(s.offsets, n)
		}
	}
	if n == 0 {
		return nil
	}
	if size := 2 * n * arrow.Uint64SizeBytes; size > len(s.block) {
		s.free(mem)
		s.block = mem.Allocate(size + size/4)
	}
	both := arrow.GetData[entry](s.block)
	s.rowBits = uint8(bits.Len(uint(rows)))
	s.refBits = s.rowBits + uint8(bits.Len(uint(len(chunks))))
	switch {
	case rules.integerKey:
		s.measureIntegers()
	case len(rules.keys) > 0:
		s.measureSpellings()
	}
	s.sortLists(0, len(s.lists), both[:n], both[n:])
	if s.cutShort {
		s.rank(both[:n])
	}
	return both[:n]
}

func (s *sorter) measureIntegers() {
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	for _, source := range s.lists {
		c := s.chunks[source]
		least, greatest = min(least, c.integers[c.start]), max(greatest, c.integers[c.stop-1])
	}
	s.least, s.lead = least, uint8(bits.LeadingZeros64(uint64(greatest-least)|1))
	s.cutShort = s.lead < s.refBits
}

// measureSpellings goes by the ends of each list, since whatever lies between them shares what they do.
func (s *sorter) measureSpellings() {
	first := s.chunks[s.lists[0]]
	prefix := first.spellings.At(int32(first.start))
	for _, source := range s.lists {
		c := s.chunks[source]
		for _, row := range [...]int{c.start, c.stop - 1} {
			other, n := c.spellings.At(int32(row)), 0
			for n < min(len(prefix), len(other)) && prefix[n] == other[n] {
				n++
			}
			prefix = prefix[:n]
		}
	}
	s.spelled, s.cutShort, s.shared = true, true, len(prefix)
}

// sortLists sorts the lists from first up to end into their part of out. Halving by rows, not by lists, lets one large
// list pass through a single merge.
func (s *sorter) sortLists(first, end int, out, spare []entry) {
	from, to := s.offsets[first], s.offsets[end]
	if end-first == 1 {
		s.fill(s.lists[first], out[from:to])
		return
	}
	half, middle := (from+to)/2, first+1
	for middle+1 < end && s.offsets[middle+1]-half < half-s.offsets[middle] {
		middle++
	}
	s.sortLists(first, middle, spare, out)
	s.sortLists(middle, end, spare, out)
	a, b := spare[from:s.offsets[middle]], spare[s.offsets[middle]:to]
	const lopsided = 32
	switch {
	case len(a) > lopsided*len(b):
		s.insert(out[from:to], a, b)
	case len(b) > lopsided*len(a):
		s.insert(out[from:to], b, a)
	case s.cutShort:
		s.merge(out[from:to], a, b)
	default:
		s.merge(mergeWords(out[from:to], a, b))
	}
}

func (s *sorter) fill(source int, out []entry) {
	c := s.chunks[source]
	ref, headMask := entry(source)<<s.rowBits|entry(c.start), ^entry(0)<<s.refBits
	switch {
	case s.spelled:
		for i := range out {
			var head [8]byte
			copy(head[:], c.spellings.At(int32(c.start + i))[s.shared:])
			out[i] = binary.BigEndian.Uint64(head[:])&headMask | (ref + entry(i))
		}
	case c.integers != nil:
		least, lead := s.least, s.lead&63
		for i, key := range c.integers[c.start:][:len(out)] {
			out[i] = entry(key-least)<<lead&headMask | (ref + entry(i))
		}
	default:
		for i := range out {
			out[i] = entry(i)<<s.refBits | (ref + entry(i))
		}
	}
}

// mergeWords merges most of a and b, and returns what is left of the three.
//
// It has no branch on the keys, which no processor could predict, and works from both ends at once, since each step
// must wait for the one before it at the same end.
func mergeWords(out, a, b []entry) (_, _, _ []entry) {
	const worthwhile = 8
	for min(len(a), len(b)) >= worthwhile {
		// With no more steps at each end than the shorter list is long, none runs off a list or takes an entry twice.
		steps := min(len(a), len(b))
		front, back := takeEnds(out, a, b, steps)
		a, b, out = a[front:len(a)-back], b[steps-front:len(b)-(steps-back)], out[steps:len(out)-steps]
	}
	return out, a, b
}

// takeEnds fills so many places at each end of out, and returns how many of those entries came from a.
// It goes by pointer because with bounds the loop runs out of registers.
func takeEnds(out, a, b []entry, steps int) (front, back int) {
	at := func(list *entry, i int) *entry { return (*entry)(unsafe.Add(unsafe.Pointer(list), i*8)) }
	to, first, second := &out[0], &a[0], &b[0]
	i, j, k, l := 0, 0, len(a)-1, len(b)-1
	for i+j < steps {
		x, y := *at(first, i), *at(second, j)
		*at(to, i+j) = min(x, y)
		i, j = i+oneIf(x < y), j+oneIf(x >= y)

		x, y = *at(first, k), *at(second, l)
		*at(to, k+l+1) = max(x, y)
		k, l = k-oneIf(x > y), l-oneIf(x <= y)
	}
	return i, len(a) - 1 - k
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// compareKeys compares the keys of entries whose heads are cut short.
func (s *sorter) compareKeys(a, b entry) int {
	x, y := s.ref(a), s.ref(b)
	first, second := s.chunks[x.Source], s.chunks[y.Source]
	if s.spelled {
		return strings.Compare(first.spellings.At(x.Row), second.spellings.At(y.Row))
	}
	return cmp.Compare(first.integers[x.Row], second.integers[y.Row])
}

func (s *sorter) less(a, b entry) bool {
	if s.cutShort && s.sameHead(a, b) {
		if order := s.compareKeys(a, b); order != 0 {
			return order < 0
		}
	}
	return a < b
}

func (s *sorter) merge(out, a, b []entry) {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		x, y := a[i], b[j]
		second := oneIf(y < x)
		if s.sameHead(x, y) {
			second = oneIf(s.less(y, x))
		}
		out[i+j] = x ^ (x^y)&entry(-second)
		i, j = i+1-second, j+second
	}
	n := i + j + copy(out[i+j:], a[i:])
	copy(out[n:], b[j:])
}

// insert merges lists of very different lengths by searching the long one.
func (s *sorter) insert(out, long, short []entry) {
	for _, e := range short {
		n := sort.Search(len(long), func(i int) bool { return s.less(e, long[i]) })
		copy(out, long[:n])
		out[n] = e
		out, long = out[n+1:], long[n:]
	}
	copy(out, long)
}

// rank replaces heads that were cut short by numbers that are equal only for equal keys.
func (s *sorter) rank(entries []entry) {
	one := entry(1) << s.refBits
	previous, head := entries[0], entry(0)
	for i, e := range entries {
		if !s.sameHead(e, previous) || s.compareKeys(e, previous) != 0 {
			head += one
		}
		previous, entries[i] = e, head|e&(one-1)
	}
}
