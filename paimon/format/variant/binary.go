// Package variant checks VARIANT values, and puts shredded ones back together.
//
//	metadata   header:1 (version:4, sorted:1, 0:1, width-1:2), count, count+1 offsets, the keys' UTF-8
//	value      header:1 (basic type:2, details:6), and then by basic type:
//	 0 scalar  details name the type; its bytes, after a uint32 length if it is text or binary
//	 1 text    details are the length; UTF-8
//	 2 object  details: offset width-1:2, id width-1:2, large:1; count, key ids, count+1 offsets, values
//	 3 array   details: offset width-1:2, large:1; count, count+1 offsets, values
//
// Bits are listed from the lowest and numbers are little-endian. A count takes 4 bytes if large, else 1.
// An object's members are in the order of their keys, though their values need not be.
package variant

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"duckdb-paimon-go/paimon/fault"
)

// MaxDepth bounds the nesting of a value, since the host decodes it recursively.
const MaxDepth = 256

// The basic types.
const (
	basicScalar = iota
	basicText
	basicObject
	basicArray
)

// The scalar types.
const (
	typeNull = iota
	typeTrue
	typeFalse
	typeInt8
	typeInt16
	typeInt32
	typeInt64
	typeDouble
	typeDecimal4
	typeDecimal8
	typeDecimal16
	typeDate
	typeInstant
	typeTimestamp
	typeFloat
	typeBinary
	typeText
	typeTime
	typeInstantNanos
	typeTimestampNanos
	typeUUID
)

// scalarSizes are the bytes after the header, up to any of variable length.
var scalarSizes = [...]int{
	typeInt8: 1, typeInt16: 2, typeInt32: 4, typeInt64: 8, typeDouble: 8, typeDecimal4: 5, typeDecimal8: 9,
	typeDecimal16: 17, typeDate: 4, typeInstant: 8, typeTimestamp: 8, typeFloat: 4, typeBinary: 4, typeText: 4,
	typeTime: 8, typeInstantNanos: 8, typeTimestampNanos: 8, typeUUID: 16,
}

const (
	version      = 1
	maxShortText = 63
	maxScale     = 38
)

var (
	errShort    = errors.New("a VARIANT ends too early")
	errText     = errors.New("a VARIANT has text that is not UTF-8")
	errMetadata = errors.New("a VARIANT has damaged metadata")
)

// numbers is a row of unsigned integers of one width.
type numbers struct {
	data  []byte
	width int
}

func (n numbers) at(i int) (v int) {
	for j, b := range n.data[i*n.width:][:n.width] {
		v |= int(b) << (8 * j)
	}
	return v
}

// cutNumbers takes count numbers off the front of data.
func cutNumbers(data *[]byte, count, width int) (n numbers, ok bool) {
	if count*width > len(*data) {
		return n, false
	}
	n, *data = numbers{(*data)[:count*width], width}, (*data)[count*width:]
	return n, true
}

func appendNumber(dst []byte, v uint64, width int) []byte {
	for range width {
		dst, v = append(dst, byte(v)), v>>8
	}
	return dst
}

func widthOf(v int) int {
	width := 1
	for v>>(8*width) != 0 {
		width++
	}
	return width
}

// parseKeys appends the keys of metadata to keys.
func parseKeys(keys [][]byte, metadata []byte) ([][]byte, error) {
	if len(metadata) == 0 {
		return nil, errMetadata
	} else if metadata[0]&15 != version {
		return nil, fault.Unsupported("a VARIANT has version %d", metadata[0]&15)
	}
	width, rest := int(metadata[0]>>6)+1, metadata[1:]
	count, ok := cutNumbers(&rest, 1, width)
	if !ok {
		return nil, errMetadata
	}
	offsets, ok := cutNumbers(&rest, count.at(0)+1, width)
	if !ok {
		return nil, errMetadata
	}
	for i := range count.at(0) {
		start, end := offsets.at(i), offsets.at(i+1)
		if start > end || end > len(rest) || !utf8.Valid(rest[start:end]) {
			return nil, errMetadata
		}
		keys = append(keys, rest[start:end])
	}
	return keys, nil
}

func appendMetadata(dst []byte, keys [][]byte) []byte {
	size := 0
	for _, key := range keys {
		size += len(key)
	}
	width := widthOf(max(size, len(keys)))
	dst = appendNumber(append(dst, byte(version|(width-1)<<6)), uint64(len(keys)), width)
	dst, size = appendNumber(dst, 0, width), 0
	for _, key := range keys {
		size += len(key)
		dst = appendNumber(dst, uint64(size), width)
	}
	for _, key := range keys {
		dst = append(dst, key...)
	}
	return dst
}

// container is an object or an array.
type container struct {
	count        int
	ids, offsets numbers
	values       []byte
	size         int
}

func parseContainer(value []byte) (c container, ok bool) {
	details, rest := int(value[0]>>2), value[1:]
	idWidth, large := 0, details>>2&1
	if value[0]&3 == basicObject {
		idWidth, large = details>>2&3+1, details>>4&1
	}
	count, ok := cutNumbers(&rest, 1, 1+3*large)
	if !ok {
		return c, false
	}
	c.count = count.at(0)
	if c.ids, ok = cutNumbers(&rest, c.count, idWidth); !ok {
		return c, false
	}
	if c.offsets, ok = cutNumbers(&rest, c.count+1, details&3+1); !ok || c.offsets.at(c.count) > len(rest) {
		return c, false
	}
	c.values = rest[:c.offsets.at(c.count)]
	c.size = len(value) - len(rest) + len(c.values)
	return c, true
}

// element returns the bytes from the start of value i to the end of the container.
func (c *container) element(i int) []byte { return c.values[min(c.offsets.at(i), len(c.values)):] }

// check returns the size of the value at the start of value, whose metadata has so many keys.
func check(value []byte, keys, depth int) (size int, err error) {
	if len(value) == 0 {
		return 0, errShort
	} else if basic := value[0] & 3; basic == basicScalar || basic == basicText {
		return checkScalar(value)
	} else if depth >= MaxDepth {
		return 0, fault.Unsupported("a VARIANT is nested more than %d deep", MaxDepth)
	}
	c, ok := parseContainer(value)
	if !ok {
		return 0, errShort
	}
	room := len(c.values)
	for i := range c.count {
		if c.ids.width > 0 && c.ids.at(i) >= keys {
			return 0, errors.New("a VARIANT has a key that its metadata lacks")
		}
		size, err := check(c.element(i), keys, depth+1)
		if err != nil {
			return 0, err
		}
		if room -= size; room < 0 { // else a few bytes could stand for exponentially many values
			return 0, errors.New("the parts of a VARIANT overlap")
		}
	}
	return c.size, nil
}

func checkScalar(value []byte) (size int, err error) {
	kind, start, length := int(value[0]>>2), 1, 0
	if value[0]&3 == basicText {
		kind, length = typeText, kind
	} else if kind >= len(scalarSizes) {
		return 0, fault.Unsupported("a VARIANT has a value of type %d", kind)
	} else if start += scalarSizes[kind]; start <= len(value) && (kind == typeText || kind == typeBinary) {
		length = numbers{value[1:], 4}.at(0)
	}
	switch size = start + length; {
	case size > len(value):
		return 0, errShort
	case kind == typeText && !utf8.Valid(value[start:size]):
		return 0, errText
	case kind >= typeDecimal4 && kind <= typeDecimal16 && value[1] > maxScale:
		return 0, fmt.Errorf("a VARIANT has a decimal of scale %d", value[1])
	}
	return size, nil
}
