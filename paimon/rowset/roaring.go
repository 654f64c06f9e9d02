package rowset

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"duckdb-paimon-go/paimon/binio"
)

// We decode Roaring bitmaps straight into ranges. The library takes quadratic time to validate runs: in BenchmarkRoaring
// it ties on scattered rows, but needs 9 times as long for long runs and 130 times for short ones. The portable format is little-endian:
//
//	with runs:    u16 12347 | u16 containers-1 | a bit per container: is it runs?
//	without:      u32 12346 | u32 containers
//	then:         per container, u16 high half of its rows and u16 rows-1
//	              per container, a u32 offset (left out with runs and under four containers)
//	a container:  u16 count, then u16 first and u16 length-1 per run | up to 4096 u16 rows | 65536 bits
const (
	cookieWithRuns    = 12347
	cookieWithoutRuns = 12346
	containerRows     = 1 << 16
	mostListedRows    = 4096
)

// MaxRanges bounds a set that is decoded from a file, at 1 GiB.
const MaxRanges = 1 << 26

var (
	errRoaring = errors.New("a Roaring bitmap is malformed")
	errRanges  = fmt.Errorf("a Roaring bitmap has more than the limit of %d runs of rows", MaxRanges)
)

// FromRoaring decodes the 32-bit Roaring bitmap at the start of data, and returns the bytes after it.
// Errors name no file; the caller knows which it is.
func FromRoaring(data []byte) (s Set, rest []byte, err error) {
	return decodeRanges(data, false)
}

// FromRoaring64 is FromRoaring for the portable 64-bit form: i64le count, then per bitmap the u32le high half of its
// rows and the bitmap.
func FromRoaring64(data []byte) (s Set, rest []byte, err error) {
	return decodeRanges(data, true)
}

// decodeRanges counts the ranges first if they might be too many: a byte can hold four, which take 64.
func decodeRanges(data []byte, wide bool) (Set, []byte, error) {
	d := roaringDecoder{Cursor: binio.Cursor{Rest: data}}
	if 4*len(data) > MaxRanges {
		counter := roaringDecoder{Cursor: binio.Cursor{Rest: data}, counting: true}
		if counter.bitmaps(wide); counter.ranges > MaxRanges {
			return nil, nil, errRanges
		}
		d.set = slices.Grow(d.set, counter.ranges)
	}
	d.bitmaps(wide)
	return d.result()
}

func (d *roaringDecoder) bitmaps(wide bool) {
	if !wide {
		d.bitmap(0)
		return
	}
	low, high := d.uint32(), d.uint32()
	d.require(high == 0)
	for i := int64(0); i < low && d.Err == nil; i++ {
		upper := d.uint32()
		d.require(upper < math.MaxInt32)
		d.bitmap(upper << 32)
	}
}

// RoaringBits is FromRoaring for a bitmap of noise, which makes too many ranges: it sets the bit of each row in out,
// the lowest bit of a word first. A row from limit up is an error, and out must have a bit for every row below.
func RoaringBits(out []uint64, limit int64, data []byte) (rest []byte, err error) {
	d := roaringDecoder{Cursor: binio.Cursor{Rest: data}, dense: true, out: out, limit: limit}
	d.bitmap(0)
	_, rest, err = d.result()
	return rest, err
}

// SetBits sets the bit of each row of r, the lowest bit of a word first.
func (r Range) SetBits(words []uint64) {
	for row := r.Start; row < r.End; row = (row | 63) + 1 {
		words[row/64] |= ^uint64(0) >> (64 - min(r.End-row, 64)) << (row % 64)
	}
}

type roaringDecoder struct {
	dense bool // whether rows go to out instead of set
	out   []uint64
	limit int64

	counting bool // whether ranges are only counted
	ranges   int

	directory *Directory // if the containers are to be listed
	size      int        // of the data

	binio.Cursor
	set  Set
	end  int64 // of the last range
	rows int   // in the current container
}

func (d *roaringDecoder) result() (Set, []byte, error) {
	if d.Err != nil {
		return nil, nil, errRoaring
	}
	return d.set, d.Rest, nil
}

func (d *roaringDecoder) require(ok bool) {
	if !ok {
		d.Fail(errRoaring)
	}
}

func (d *roaringDecoder) uint32() int64 { return int64(d.LittleEndian(4)) }

func uint16At(b []byte, i int) int64 { return int64(binary.LittleEndian.Uint16(b[2*i:])) }

func (d *roaringDecoder) add(start, length int64) {
	d.require(start >= d.end)
	apart := start > d.end || d.ranges == 0
	d.end, d.rows = start+length, d.rows+int(length)
	switch {
	case d.dense:
		if d.require(d.end <= d.limit); d.Err == nil {
			Range{start, d.end}.SetBits(d.out)
		}
	case !d.counting:
		d.set = d.set.Append(start, d.end)
	case apart:
		d.ranges++
		d.require(d.ranges <= MaxRanges)
	}
}

func (d *roaringDecoder) bitmap(base int64) {
	var count int64
	var isRuns []byte
	if cookie := d.uint32(); cookie&0xffff == cookieWithRuns {
		count = cookie>>16 + 1
		isRuns = d.Take((count + 7) / 8)
	} else {
		d.require(cookie == cookieWithoutRuns)
		count = d.uint32()
	}
	header := d.Take(4 * count)
	if isRuns == nil || count >= 4 {
		d.Take(4 * count)
	}
	for i := 0; i < int(count) && d.Err == nil; i++ {
		first, rows := base+uint16At(header, 2*i)<<16, uint16At(header, 2*i+1)+1
		kind, left, ranges := ofRows, len(d.Rest), d.ranges
		d.rows = 0
		switch {
		case isRuns != nil && isRuns[i/8]>>(i%8)&1 != 0:
			kind = ofRuns
			d.runs(first)
		case rows > mostListedRows:
			kind = ofBits
			d.bits(first)
		default:
			list := d.Take(2 * rows)
			for j := range len(list) / 2 {
				d.add(first+uint16At(list, j), 1)
			}
		}
		if d.require(d.rows == int(rows)); d.directory != nil {
			d.list(first, kind, left, ranges)
		}
	}
}

func (d *roaringDecoder) runs(first int64) {
	count := d.Take(2)
	if d.Err != nil {
		return
	}
	runs := d.Take(4 * uint16At(count, 0))
	for j := range len(runs) / 4 {
		start, length := uint16At(runs, 2*j), uint16At(runs, 2*j+1)+1
		d.require(start+length <= containerRows)
		d.add(first+start, length)
	}
}

func (d *roaringDecoder) bits(first int64) {
	words := d.Take(containerRows / 8)
	for j := range len(words) / 8 {
		word, at := binary.LittleEndian.Uint64(words[8*j:]), first+int64(64*j)
		if d.counting {
			d.countWord(at, word)
			continue
		}
		if d.dense && d.end <= at && at+64 <= d.limit {
			d.out[at/64] |= word
			d.end, d.rows = at+64, d.rows+bits.OnesCount64(word)
			continue
		}
		for start, length := range RunsOfBits(word) {
			d.add(at+int64(start), int64(length))
		}
	}
}

// RunsOfBits yields the position and length of each run of ones in word, from the lowest bit up.
func RunsOfBits(word uint64) func(yield func(start, length int) bool) {
	return func(yield func(start, length int) bool) {
		for rest := word; rest != 0; rest &= rest + rest&-rest {
			start := bits.TrailingZeros64(rest)
			if !yield(start, bits.TrailingZeros64(^(rest >> start))) {
				return
			}
		}
	}
}
