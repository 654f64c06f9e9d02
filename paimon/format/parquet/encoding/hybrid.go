// Package encoding decodes the levels and values of Parquet pages, from slices into slices.
//
// Nothing here allocates, and errors do not name the file. A function fills all of its destination or
// fails. Sources may be read past their length, but never past their capacity; Slack spare bytes make that fast.
package encoding

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/parquet-go/bitpack"
)

// Slack is the spare capacity after a slice that lets a decoder work in whole words up to its end.
const Slack = 64

// ErrShort says that a page has fewer values than its header or its levels promise.
var ErrShort = errors.New("its data ends too early")

// run is a piece of the RLE/bit-packed hybrid:
//
//	repeated  varint count<<1,      the value in as many little-endian bytes as its width needs
//	packed    varint groups<<1 | 1, groups of 8 values, low bits first
type run struct {
	count  int
	value  uint32
	packed []byte // nil if the value is repeated
}

// nextRun returns the first run of src, cut to at most limit values, and what follows it.
func nextRun(src []byte, width uint, limit int) (r run, rest []byte, err error) {
	header, n := binary.Uvarint(src)
	if n <= 0 || header>>33 != 0 {
		return r, nil, ErrShort
	}
	src, r.count = src[n:], int(header>>1)
	if header&1 == 0 {
		size := int(width+7) / 8
		if size > len(src) {
			return r, nil, ErrShort
		}
		for i, b := range src[:size] {
			r.value |= uint32(b) << (8 * i)
		}
		r.count = min(r.count, limit)
		return r, src[size:], nil
	}
	// Some writers do not pad the last group.
	size := min(r.count*int(width), len(src))
	if r.count = min(r.count*8, limit); r.count*int(width) > size*8 {
		return r, nil, ErrShort
	}
	r.packed = src[:size]
	return r, src[size:], nil
}

// Repeats reports whether the hybrid src starts with a run of at least n times level.
func Repeats(src []byte, width uint, level byte, n int) bool {
	r, _, err := nextRun(src, width, n)
	return err == nil && r.packed == nil && r.count == n && r.value == uint32(level)
}

// Indices goes forward through a page of dictionary indices: a byte for their width, and then the hybrid.
type Indices struct {
	src     []byte // from the start of a run
	first   int    // the number of that run's first index
	width   uint
	entries int
}

// NewIndices returns the indices in src, which must be below entries.
func NewIndices(src []byte, entries int) (Indices, error) {
	if len(src) == 0 {
		return Indices{}, ErrShort
	} else if src[0] > 32 {
		return Indices{}, fmt.Errorf("its dictionary indices have %d bits", src[0])
	}
	return Indices{src: src[1:], width: uint(src[0]), entries: entries}, nil
}

// Read decodes and checks the indices from the one numbered from on, which is not before the end of the last Read.
func (x *Indices) Read(dst []uint32, from int) error {
	valid, width := true, x.width
	for rest := dst; len(rest) > 0 && valid; {
		if width <= 8 && from == x.first {
			from += len(rest)
			rest, x.src, valid = shortRuns(rest, x.src, width)
			from -= len(rest)
			if x.first = from; len(rest) == 0 {
				break
			}
		}
		skip := from - x.first
		r, after, err := nextRun(x.src, width, skip+len(rest))
		if err != nil {
			return err
		}
		out := rest[:max(r.count-skip, 0)]
		if r.packed == nil {
			Fill(out, r.value)
			valid = valid && r.value>>width == 0
		} else if len(out) > 0 {
			unpackFrom(out, r.packed, width, skip)
		}
		if rest, from = rest[len(out):], from+len(out); len(rest) > 0 { // otherwise the run may go on
			x.src, x.first = after, x.first+r.count
		}
	}
	if !valid || 1<<width > x.entries && !allBelow(dst, x.entries) {
		return fmt.Errorf("an index lies outside its dictionary of %d entries", x.entries)
	}
	return nil
}

// unpackFrom is unpack for the values after the first few.
func unpackFrom(dst []uint32, src []byte, width uint, skip int) {
	for ; skip%8 != 0 && len(dst) > 0; skip, dst = skip+1, dst[1:] {
		dst[0] = uint32(packedAt(src, width, skip))
	}
	if len(dst) > 0 {
		unpack(dst, src[skip/8*int(width):], width)
	}
}

// shortRuns decodes runs of a few narrow values while they last, and returns what is left of dst and src.
// Clustered columns have such a run for every ten rows or so, and the general way spends more on calls than on values.
func shortRuns(dst []uint32, src []byte, width uint) (_ []uint32, _ []byte, valid bool) {
	const most = 32 // values in a run
	done, at, repeated, mask := 0, 0, byte(0), uint32(1)<<width-1
	for width > 0 && done+most <= len(dst) && at+1+most <= len(src) {
		header := int(src[at])
		if count := header >> 1; header&1 == 0 && count <= most {
			v := uint64(src[at+1]) * (1<<32 + 1)
			out := (*[most / 2]uint64)(unsafe.Pointer(&dst[done]))
			for i := 0; i < most/2; i += 4 {
				out[i], out[i+1], out[i+2], out[i+3] = v, v, v, v
			}
			done, at, repeated = done+count, at+2, repeated|src[at+1]
		} else if header&1 == 1 && count <= most/8 {
			for at++; count > 0; count, done, at = count-1, done+8, at+int(width) {
				packed, out := binary.LittleEndian.Uint64(src[at:]), (*[8]uint32)(dst[done:])
				for i := 0; i < 8; i += 2 {
					out[i], out[i+1] = uint32(packed)&mask, uint32(packed>>(width&63))&mask
					packed >>= 2 * width & 63
				}
			}
		} else {
			break
		}
	}
	return dst[done:], src[at:], repeated>>width == 0
}

// allBelow compares two values at a time: adding 2^31 - limit carries into the top bit of just those that are too large.
func allBelow(values []uint32, limit int) bool {
	bias := (1<<31 - uint64(limit)) * (1<<32 + 1)
	var seen uint64
	for ; len(values) >= 8; values = values[8:] {
		w := (*[4]uint64)(unsafe.Pointer(&values[0]))
		seen |= (w[0] | (w[0] + bias)) | (w[1] | (w[1] + bias)) | (w[2] | (w[2] + bias)) | (w[3] | (w[3] + bias))
	}
	for _, v := range values {
		seen |= uint64(v) | (uint64(v) + bias&(1<<32-1))
	}
	return seen&(1<<63|1<<31) == 0
}

// Fill sets every element to v.
func Fill[T any](dst []T, v T) {
	head := min(len(dst), 16)
	for i := range dst[:head] {
		dst[i] = v
	}
	for done := head; done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}

// unpack fills dst from src, which must hold that many values of the width.
func unpack[T uint32 | int32 | int64](dst []T, src []byte, width uint) {
	const padding = bitpack.PaddingInt64
	if width == 0 {
		clear(dst)
		return
	}
	if bitpack.ByteCount(uint(len(dst))*width)+padding <= cap(src) {
		bitpack.Unpack(dst, src, width)
		return
	}
	for i := range dst {
		dst[i] = T(packedAt(src, width, i))
	}
}

func packedAt(src []byte, width uint, i int) (v uint64) {
	for bit := range width {
		at := uint(i)*width + bit
		v |= uint64(src[at/8]>>(at%8)&1) << bit
	}
	return v
}
