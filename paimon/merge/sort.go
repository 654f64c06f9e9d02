package merge

import (
	"encoding/binary"
	"sort"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
)

// entry is one version. After sorting, neighbours have the same key if and only if they are of the same row.
type entry struct {
	key int64
	ref column.Ref
}

// sorter merges the sorted rows of chunks, two lists at a time. It is stable.
//
// A key that is not one integer is stood in for by the first eight bytes at which the window's keys can differ, and is
// looked at only where those are equal.
type sorter struct {
	block []byte

	chunks  []*chunk
	lists   []int32 // the chunks that have rows in the window
	offsets []int   // where each list begins among all entries, and their number
	spelled bool
	shared  int // bytes that all spellings begin with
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
	n := 0
	for i, c := range chunks {
		if c.start < c.stop {
			n += c.stop - c.start
			s.lists, s.offsets = append(s.lists, int32(i)), append(s.offsets, n)
		}
	}
	if n == 0 {
		return nil
	}
	if size := 2 * n * int(unsafe.Sizeof(entry{})); size > len(s.block) {
		s.free(mem)
		s.block = mem.Allocate(size + size/4)
	}
	both := unsafe.Slice((*entry)(unsafe.Pointer(&s.block[0])), 2*n)
	if s.spelled = len(rules.keys) > 0 && !rules.integerKey; s.spelled {
		s.shared = s.sharedPrefix()
	}
	s.sortLists(0, len(s.lists), both[:n], both[n:])
	if s.spelled {
		s.rank(both[:n])
	}
	return both[:n]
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
	older, newer := spare[from:s.offsets[middle]], spare[s.offsets[middle]:to]
	const lopsided = 32
	switch {
	case len(older) > lopsided*len(newer) || len(newer) > lopsided*len(older):
		s.insert(out[from:to], older, newer)
	case s.spelled:
		s.mergeSpelled(out[from:to], older, newer)
	default:
		mergeIntegers(out[from:to], older, newer)
	}
}

func (s *sorter) fill(source int32, out []entry) {
	c := s.chunks[source]
	row := int32(c.start)
	switch {
	case s.spelled:
		for i := range out {
			var head [8]byte
			copy(head[:], c.spellings.At(row)[s.shared:])
			out[i] = entry{int64(binary.BigEndian.Uint64(head[:]) ^ 1<<63), column.Ref{Source: source, Row: row}}
			row++
		}
	case c.integers != nil:
		for i, key := range c.integers[c.start:][:len(out)] {
			out[i] = entry{key, column.Ref{Source: source, Row: row + int32(i)}}
		}
	default:
		for i := range out {
			out[i] = entry{int64(i), column.Ref{Source: source, Row: row + int32(i)}}
		}
	}
}

// mergeIntegers has no branch on the keys, which no processor could predict. It works from both ends at once, since
// each step must wait for the one before it at the same end.
func mergeIntegers(out, older, newer []entry) {
	for len(older) > 0 && len(newer) > 0 {
		// So many steps at each end neither run off a list nor take an entry twice.
		steps := min(len(older), len(newer))
		i, j, k, l := 0, 0, len(older)-1, len(newer)-1
		for range steps {
			low, other := older[i], newer[j]
			fromNewer := oneIf(other.key < low.key)
			out[i+j] = either(fromNewer, low, other)
			i, j = i+1-fromNewer, j+fromNewer

			high, other := newer[l], older[k]
			fromOlder := oneIf(other.key > high.key)
			out[k+l+1] = either(fromOlder, high, other)
			k, l = k-fromOlder, l-1+fromOlder
		}
		out, older, newer = out[i+j:k+l+2], older[i:k+1], newer[j:l+1]
		if steps < 8 {
			break
		}
	}
	n := 0
	for ; len(older) > 0 && len(newer) > 0; n++ {
		if newer[0].key < older[0].key {
			out[n], newer = newer[0], newer[1:]
		} else {
			out[n], older = older[0], older[1:]
		}
	}
	n += copy(out[n:], older)
	copy(out[n:], newer)
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// either returns a for 0 and b for 1.
func either(which int, a, b entry) entry {
	mask := int64(-which)
	refA, refB := *(*int64)(unsafe.Pointer(&a.ref)), *(*int64)(unsafe.Pointer(&b.ref))
	ref := refA ^ (refA^refB)&mask
	return entry{a.key ^ (a.key^b.key)&mask, *(*column.Ref)(unsafe.Pointer(&ref))}
}

func (s *sorter) spelling(e entry) string {
	return s.chunks[e.ref.Source].spellings.At(e.ref.Row)[s.shared:]
}

func (s *sorter) less(a, b entry) bool {
	return a.key < b.key || a.key == b.key && s.spelled && s.spelling(a) < s.spelling(b)
}

func (s *sorter) mergeSpelled(out, older, newer []entry) {
	i, j := 0, 0
	for i < len(older) && j < len(newer) {
		a, b := older[i], newer[j]
		fromNewer := oneIf(b.key < a.key)
		if a.key == b.key {
			fromNewer = oneIf(s.spelling(b) < s.spelling(a))
		}
		out[i+j] = either(fromNewer, a, b)
		i, j = i+1-fromNewer, j+fromNewer
	}
	n := i + j + copy(out[i+j:], older[i:])
	copy(out[n:], newer[j:])
}

// insert merges lists of very different lengths by searching the long one.
func (s *sorter) insert(out, older, newer []entry) {
	long, short, longIsOlder := older, newer, len(older) > len(newer)
	if !longIsOlder {
		long, short = newer, older
	}
	for _, e := range short {
		n := sort.Search(len(long), func(i int) bool {
			if longIsOlder {
				return s.less(e, long[i])
			}
			return !s.less(long[i], e)
		})
		copy(out, long[:n])
		out[n] = e
		out, long = out[n+1:], long[n:]
	}
	copy(out, long)
}

// sharedPrefix goes by the ends of each list, since whatever lies between them shares what they do.
func (s *sorter) sharedPrefix() int {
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
	return len(prefix)
}

// rank replaces the stand-ins by numbers that are equal only for equal keys.
func (s *sorter) rank(entries []entry) {
	previous, rank := entries[0], int64(0)
	entries[0].key = rank
	for i, e := range entries[1:] {
		if e.key != previous.key || s.spelling(e) != s.spelling(previous) {
			rank++
		}
		previous, entries[i+1].key = e, rank
	}
}
