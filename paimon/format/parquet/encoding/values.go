package encoding

import (
	"encoding/binary"
	"unsafe"
)

// A value this short is copied as one block, whatever its length: that costs a fraction of a call to memmove.
const shortValue = Slack

type block [shortValue / 16][16]byte

// copyShort copies shortValue bytes. One assignment would call memmove or go by the stack, since the two might overlap.
func copyShort(dst, src unsafe.Pointer) {
	to, from := (*block)(dst), (*block)(src)
	to[0] = from[0]
	to[1] = from[1]
	to[2] = from[2]
	to[3] = from[3]
}

// SkipStrings skips up to n PLAIN byte arrays, each a little-endian uint32 length and the bytes.
// It returns how many whole ones src has, and their size.
func SkipStrings(src []byte, n int) (count, size int) {
	for ; count < n && size+4 <= len(src); count++ {
		end := size + 4 + int(binary.LittleEndian.Uint32(src[size:]))
		if end > len(src) {
			break
		}
		size = end
	}
	return count, size
}

// AppendStrings appends a PLAIN byte array to data for each of ends, and stores where it ends. It stops early at a value
// that src does not hold whole, or that would not leave Slack in the capacity of data.
// It returns the longer data, the number of values and the bytes of src that they took.
func AppendStrings(data []byte, ends []int32, src []byte) (longer []byte, count, size int) {
	to, from := unsafe.Pointer(unsafe.SliceData(data)), unsafe.Pointer(unsafe.SliceData(src))
	end, room, lastShort := len(data), cap(data)-Slack, cap(src)-shortValue
	for ; count < len(ends) && size+4 <= len(src); count++ {
		start := size + 4
		length := int(binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(from, size))[:]))
		if start+length > len(src) || end+length > room {
			break
		}
		if length <= shortValue && start <= lastShort {
			copyShort(unsafe.Add(to, end), unsafe.Add(from, start))
		} else {
			copy(data[end:end+length], src[start:])
		}
		end, size = end+length, start+length
		ends[count] = int32(end)
	}
	return data[:end], count, size
}

// StringsSize returns the bytes that GatherStrings appends.
func StringsSize(offsets []int32, indices []uint32) (size int) {
	for _, i := range indices {
		size += int(offsets[i+1] - offsets[i])
	}
	return size
}

// GatherStrings writes the entries of a dictionary that indices name to data from end on, and stores where each ends.
// Both data and entries need Slack.
func GatherStrings(data []byte, end int, ends []int32, entries []byte, offsets []int32, indices []uint32) {
	ends = ends[:len(indices)]
	for n, i := range indices {
		start, length := int(offsets[i]), int(offsets[i+1]-offsets[i])
		if length <= shortValue {
			copyShort(unsafe.Pointer(&data[end:][:shortValue][0]), unsafe.Pointer(&entries[start:][:shortValue][0]))
		} else {
			copy(data[end:], entries[start:start+length])
		}
		end += length
		ends[n] = int32(end)
	}
}

// Gather writes the entries of a dictionary that indices name to dst. Entries have the given width.
func Gather(dst, entries []byte, width int, indices []uint32) {
	switch width {
	case 4:
		gather(Cast[uint32](dst), Cast[uint32](entries), indices)
	case 8:
		gather(Cast[uint64](dst), Cast[uint64](entries), indices)
	default:
		for n, i := range indices {
			copy(dst[n*width:], entries[int(i)*width:][:width])
		}
	}
}

// gather goes by arrays of eight, since the bounds of slices cost as much as the copying.
func gather[T any](dst, entries []T, indices []uint32) {
	dst = dst[:len(indices)]
	whole := len(indices) &^ 7
	for n := 0; n < whole; n += 8 {
		to, from := (*[8]T)(unsafe.Pointer(&dst[n])), (*[8]uint32)(unsafe.Pointer(&indices[n]))
		to[0], to[1], to[2], to[3] = entries[from[0]], entries[from[1]], entries[from[2]], entries[from[3]]
		to[4], to[5], to[6], to[7] = entries[from[4]], entries[from[5]], entries[from[6]], entries[from[7]]
	}
	for n := whole; n < len(indices); n++ {
		dst[n] = entries[indices[n]]
	}
}

// Cast returns the same memory as elements of another type.
func Cast[To, From any](s []From) []To {
	var to To
	var from From
	scale := func(n int) int { return n * int(unsafe.Sizeof(from)) / int(unsafe.Sizeof(to)) }
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), scale(cap(s)))[:scale(len(s))]
}
