package rowset

import (
	"encoding/binary"
	"math/bits"
	"sort"

	"duckdb-paimon-go/paimon/binio"
)

type containerKind uint8

const (
	ofRows containerKind = iota
	ofRuns
	ofBits
)

// Container is the place of the part of a Roaring bitmap that tells of 65,536 rows.
type Container struct {
	First      int64 // of those rows
	Start, End int64 // its bytes within the bitmap
	Ranges     int32 // that begin in it
	kind       containerKind
}

// Directory lets a Roaring bitmap be used as it is stored. Scattered rows take over 100 times as much room as a Set.
type Directory struct {
	Containers []Container // ascending
	Count      int64       // of rows
	End        int64       // the row after the last
}

// IndexRoaring checks a bitmap as FromRoaring does, or if it is wide as FromRoaring64 does, but leaves it compressed.
func IndexRoaring(data []byte, wide bool) (_ Directory, rest []byte, err error) {
	d := roaringDecoder{Cursor: binio.Cursor{Rest: data}, counting: true, directory: &Directory{}, size: len(data)}
	if d.bitmaps(wide); d.ranges > MaxRanges {
		return Directory{}, nil, errRanges
	}
	d.directory.End = d.end
	_, rest, err = d.result()
	return *d.directory, rest, err
}

// list adds the container that has just been checked, before which so many bytes were left and ranges seen.
func (d *roaringDecoder) list(first int64, kind containerKind, left, ranges int) {
	all := d.directory.Containers
	d.require(len(all) == 0 || all[len(all)-1].First < first)
	c := Container{first, int64(d.size - left), int64(d.size - len(d.Rest)), int32(d.ranges - ranges), kind}
	d.directory.Containers = append(d.directory.Containers, c)
	d.directory.Count += int64(d.rows)
}

// countWord is add for all runs in a word of bits, if ranges are only counted.
func (d *roaringDecoder) countWord(at int64, word uint64) {
	if word == 0 {
		return
	}
	start := at + int64(bits.TrailingZeros64(word))
	d.require(start >= d.end)
	if start == d.end && d.ranges > 0 {
		d.ranges--
	}
	d.ranges += bits.OnesCount64(word &^ (word << 1))
	d.end, d.rows = at+int64(bits.Len64(word)), d.rows+bits.OnesCount64(word)
	d.require(d.ranges <= MaxRanges)
}

// Meeting returns the positions of the containers that tell of some of rows.
func (d *Directory) Meeting(rows Set) (positions []int) {
	bounds := rows.Bounds()
	at := sort.Search(len(d.Containers), func(i int) bool { return d.Containers[i].First+containerRows > bounds.Start })
	for ; at < len(d.Containers) && d.Containers[at].First < bounds.End; at++ {
		if first := d.Containers[at].First; rows.Overlaps(first, first+containerRows) {
			positions = append(positions, at)
		}
	}
	return positions
}

// Subtract returns those of rows that the bitmap lacks. It takes the result of Meeting, and the bytes of each of those
// containers, which must be the ones that IndexRoaring checked.
func (d *Directory) Subtract(rows Set, meeting []int, stored [][]byte) Set {
	if len(meeting) == 0 {
		return rows
	}
	var cuts int64
	for _, at := range meeting {
		cuts += int64(d.Containers[at].Ranges)
	}
	out := make(Set, 0, int64(len(rows))+min(cuts, rows.Count()/2))
	for _, r := range rows {
		for r.Start < r.End && len(meeting) > 0 {
			c := &d.Containers[meeting[0]]
			if c.First >= r.End {
				break
			}
			if end := min(r.End, c.First+containerRows); r.Start < end {
				out = c.appendLacking(out.Append(r.Start, c.First), stored[0], max(r.Start, c.First), end)
				r.Start = end
			} else {
				meeting, stored = meeting[1:], stored[1:]
			}
		}
		out = out.Append(r.Start, r.End)
	}
	return out
}

// appendLacking appends the rows from start up to end, all within its reach, that the container does not have.
func (c *Container) appendLacking(out Set, data []byte, start, end int64) Set {
	if c.kind == ofBits {
		for ; start < end; start = (start | 63) + 1 {
			word := ^binary.LittleEndian.Uint64(data[(start-c.First)/64*8:]) >> (start % 64)
			for at, length := range RunsOfBits(word & (^uint64(0) >> (64 - min(end-start, 64)))) {
				out = out.Append(start+int64(at), start+int64(at+length))
			}
		}
		return out
	}
	n := len(data) / 2
	if c.kind == ofRuns {
		n /= 2
	}
	for i := sort.Search(n, func(i int) bool { return c.entry(data, i).End > start }); i < n && start < end; i++ {
		held := c.entry(data, i)
		out, start = out.Append(start, min(held.Start, end)), held.End
	}
	return out.Append(start, end)
}

// entry returns the ith row or run of a container that lists them.
func (c *Container) entry(data []byte, i int) Range {
	if c.kind == ofRows {
		row := c.First + uint16At(data, i)
		return Range{row, row + 1}
	}
	start := c.First + uint16At(data, 1+2*i)
	return Range{start, start + uint16At(data, 2+2*i) + 1}
}
