package rowdiff

import (
	"hash/maphash"
	"math/bits"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// digest stands for a row. Its seeds are random, so no table can be made to collide; by chance, two of a billion rows
// do so once in 10^20 diffs.
type digest [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func digestOf(spelling []byte) digest {
	return digest{maphash.Bytes(seeds[0], spelling), maphash.Bytes(seeds[1], spelling) | 1}
}

// slot is free while its digest is zero, which none is.
type slot struct {
	digest digest
	count  int64
}

// tally counts one share of the digests. It is not a Go map, whose memory would not count against the host's limit.
type tally struct {
	mem           memory.Allocator
	bytes         []byte
	slots         []slot
	share, shares uint64
	total         int64
}

// newTally returns a tally of about room bytes at most, and how many shares it needs for so many rows.
func newTally(mem memory.Allocator, rows, room int64) (t *tally, shares uint64) {
	const (
		slotSize = int64(unsafe.Sizeof(slot{}))
		// With so many rows to a share, chance never fills the third of the slots that is spare.
		leastRows = 1 << 14
	)
	perShare := min(rows, max(room/slotSize*2/3, leastRows))
	n := perShare*3/2 + 1
	t = &tally{mem: mem, bytes: mem.Allocate(int(n * slotSize)), shares: uint64((rows + perShare - 1) / perShare)}
	t.slots = unsafe.Slice((*slot)(unsafe.Pointer(unsafe.SliceData(t.bytes))), n)
	return t, t.shares
}

func (t *tally) release() { t.mem.Free(t.bytes) }

// reset empties the tally for another share.
func (t *tally) reset(share uint64) {
	clear(t.slots)
	t.share, t.total = share, 0
}

func (t *tally) covers(d digest) bool { return scale(d[1], t.shares) == t.share }

// scale maps a hash evenly to a number below n.
func scale(hash, n uint64) uint64 {
	high, _ := bits.Mul64(hash, n)
	return high
}

func (t *tally) find(d digest) *slot {
	for i := int(scale(d[0], uint64(len(t.slots)))); ; i++ {
		if i == len(t.slots) {
			i = 0
		}
		if s := &t.slots[i]; s.digest == d || s.digest == (digest{}) {
			return s
		}
	}
}

func (t *tally) add(d digest) {
	s := t.find(d)
	s.digest = d
	s.count++
	t.total++
}

// take removes one of a digest, if there is one.
func (t *tally) take(d digest) bool {
	s := t.find(d)
	if s.count == 0 {
		return false
	}
	s.count--
	t.total--
	return true
}
