// Package posting gathers the row ids that an index names, in any order, into one row set, within a limit on the work.
package posting

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"duckdb-paimon-go/paimon/rowset"
)

// ErrTooMany says that a look-up names more rows than it was allowed to.
var ErrTooMany = errors.New("it names too many rows to be faster than a scan")

// List is the ids gathered so far. It belongs to one goroutine, which can Fork it for others.
type List struct {
	*account
	ids    []int64
	filled [][]int64 // earlier ids, set aside so that a long list is never copied
	runs   []rowset.Range
}

const chunkIDs = 4096

type account struct {
	end  int64
	left atomic.Int64
	mu   sync.Mutex // for Join
}

// NewList returns a list of ids from 0 up to end that takes at most limit entries. A run of ids is one entry.
func NewList(end, limit int64) *List {
	l := &List{account: &account{end: end}}
	l.left.Store(min(limit, rowset.MaxRanges)) // a limit may derive from a row count that a manifest only claims
	return l
}

// Fork returns an empty list that shares l's limit.
func (l *List) Fork() *List { return &List{account: l.account} }

// Join takes over what a fork gathered. Goroutines may call it at the same time.
func (l *List) Join(fork *List) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.filled, l.runs = append(append(l.filled, fork.filled...), fork.ids), append(l.runs, fork.runs...)
}

// Reserve counts n entries against the limit, before they are decoded.
func (l *List) Reserve(n int64) error {
	if l.left.Add(-n) < 0 {
		return ErrTooMany
	}
	return nil
}

// ExpectBitmap fails if a Roaring bitmap of so many bytes would not fit, which spares reading it.
func (l *List) ExpectBitmap(size int64) error {
	const bytesPerEntry = 2
	if size/bytesPerEntry > l.left.Load() {
		return ErrTooMany
	}
	return nil
}

// Add adds an id that was reserved.
func (l *List) Add(id uint64) error {
	if id >= uint64(l.end) {
		return l.outside(id)
	}
	if len(l.ids) == chunkIDs {
		l.filled, l.ids = append(l.filled, l.ids), make([]int64, 0, chunkIDs)
	}
	l.ids = append(l.ids, int64(id))
	return nil
}

// AddSet reserves and adds a set of ids.
func (l *List) AddSet(ids rowset.Set) error {
	if end := ids.Bounds().End; end > l.end {
		return l.outside(uint64(end - 1))
	}
	if err := l.Reserve(int64(len(ids))); err != nil {
		return err
	}
	l.runs = append(l.runs, ids...)
	return nil
}

func (l *List) outside(id uint64) error {
	return fmt.Errorf("it names row %d, but covers only %d rows", id, l.end)
}

// Set returns the ids, and uses the list up.
func (l *List) Set() rowset.Set {
	l.filled = append(l.filled, l.ids)
	entries := len(l.runs)
	for _, ids := range l.filled {
		entries += len(ids)
	}
	// Marking bits costs a word per 64 possible ids; sorting costs some tens of comparisons per actual one.
	if entries > 64 && int64(entries) > l.end/1024 {
		return l.throughBits(entries)
	}
	singles := rowset.Of(slices.Concat(l.filled...)...)
	if len(l.runs) == 0 {
		return singles
	}
	return rowset.Union(singles, Normalize(l.runs))
}

func (l *List) throughBits(entries int) rowset.Set {
	words := make([]uint64, l.end/64+1)
	for _, ids := range l.filled {
		for _, id := range ids {
			words[id>>6] |= 1 << (id & 63)
		}
	}
	// Long runs are few, and a damaged file could repeat them; they are cheaper to sort than to mark.
	var long []rowset.Range
	for _, run := range l.runs {
		if run.Len() > 64 {
			long = append(long, run)
			continue
		}
		for id := run.Start; id < run.End; id++ {
			words[id>>6] |= 1 << (id & 63)
		}
	}
	set := make(rowset.Set, 0, entries)
	for i, word := range words {
		for start, length := range rowset.RunsOfBits(word) {
			first := int64(i)*64 + int64(start)
			set = set.Append(first, first+int64(length))
		}
	}
	if len(long) == 0 {
		return set
	}
	return rowset.Union(set, Normalize(long))
}

// Normalize turns ranges in any order, which may overlap, into a set. It reuses their memory.
func Normalize(ranges []rowset.Range) rowset.Set {
	slices.SortFunc(ranges, func(a, b rowset.Range) int { return cmp.Compare(a.Start, b.Start) })
	set := rowset.Set(ranges[:0])
	for _, r := range ranges {
		set = set.Append(r.Start, r.End)
	}
	return set
}

// DecodeBitmap reads a Roaring64 bitmap that fills data.
func DecodeBitmap(data []byte) (rowset.Set, error) {
	ids, rest, err := rowset.FromRoaring64(data)
	if err == nil && len(rest) > 0 {
		return nil, fmt.Errorf("%d bytes follow a bitmap", len(rest))
	}
	return ids, err
}

// SizeOf returns the bytes that a cached set occupies.
func SizeOf(s rowset.Set) int64 { return 16 * int64(cap(s)) }
