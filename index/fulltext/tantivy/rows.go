package tantivy

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"duckdb-paimon-go/paimon/binio"
)

// A .fast member has one column, which gives each document's row id.
//
//	u8 0 (a value for each document), u8 codec, vints (min, gcd, range / gcd, count), values, u32le 1
//	a table of the columns, u64le its size, u32le count, u32le 2, 02 71 77 42
//
// The values of each codec, where a line is (vint slope, vint base, u8 width), and adds to what is bit-packed:
//
//	0  bit-packed (id - min) / gcd
//	1  a line, then bit-packed id
//	2  bit-packed (id - min) / gcd, then a line for each 512 documents, and u32le the size of the lines
const (
	columnarMagic   = 0x42777102
	columnarVersion = 2
	lineDocs        = 512
)

const (
	codecPacked = iota
	codecLinear
	codecBlockwise
)

var errRows = errors.New("its row ids are malformed")

type line struct {
	slope, base uint64
	width       uint8
}

func readLine(in *binio.Cursor) line { return line{readVint(in), readVint(in), in.Byte()} }

func (l line) at(i int) uint64 { return l.base + uint64(int32(uint64(i)*l.slope>>32)) }

// decodeRows returns the row id of each of so many documents.
func decodeRows(body []byte, docs int) ([]int64, error) {
	body, mark := cutNumber(body, 4)
	body, version := cutNumber(body, 4)
	body, _ = cutNumber(body, 4)
	body, _, ok := cutSized(body, 8)
	body, indexSize := cutNumber(body, 4)
	in := binio.Cursor{Rest: body}
	cardinality, codec := in.Byte(), in.Byte()
	least, gcd, steps, count := readVint(&in), readVint(&in), readVint(&in), readVint(&in)
	if !ok || in.Err != nil || mark != columnarMagic || version != columnarVersion || indexSize != 1 || cardinality != 0 ||
		count != uint64(docs) {
		return nil, errRows
	}

	var l line
	var values bitReader
	base, scale := least, gcd
	switch codec {
	case codecPacked:
		l.width, values.data = packedWidth(steps), in.Rest
	case codecLinear:
		l, base, scale = readLine(&in), 0, 1
		values.data = in.Rest
	case codecBlockwise:
		values.data, in.Rest, _ = cutSized(in.Rest, 4)
	default:
		return nil, fmt.Errorf("its row ids have the unknown codec %d", codec)
	}
	rows := make([]int64, docs)
	for doc, first := 0, 0; doc < docs; doc++ {
		if codec == codecBlockwise && doc%lineDocs == 0 {
			l, first = readLine(&in), doc
		}
		row := base + scale*(l.at(doc-first)+values.read(l.width))
		if row < least || row-least > steps*gcd || row >= math.MaxInt64 {
			return nil, errRows
		}
		rows[doc] = int64(row)
	}
	if in.Err != nil || values.bad {
		return nil, errRows
	}
	return rows, nil
}

func packedWidth(largest uint64) uint8 {
	if width := bits.Len64(largest); width <= 56 {
		return uint8(width)
	}
	return 64
}
