package aggregate

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/rowset"
)

// The portable form of a Roaring bitmap, little-endian. It is written here because users see the bytes, and Go's
// library chooses other containers than Java's.
//
//	u32 12346, u32 containers  |  u16 12347, u16 containers-1, a bit for each that holds runs
//	for each: u16 the values' upper half, u16 their number-1
//	for each: u32 its offset; left out if there are runs and fewer than 4 containers
//	for each: u16 runs, then u16 start and u16 length-1 of each  |  up to 4096 u16 values  |  65536 bits
const (
	cookiePlain, cookieRuns = 12346, 12347
	containerSpan           = 1 << 16
	mostInArray             = 4096
	fewestWithOffsets       = 4
)

var le = binary.LittleEndian

func rbm32(f *folding) arrow.Array {
	values, _ := f.values().(*array.Binary)
	return build(f, fold(f, operations[optional[[]byte]]{
		load: func(version int) optional[[]byte] {
			return optional[[]byte]{values.Value(version), values.IsValid(version)}
		},
		add: skipNulls(func(a, b []byte) optional[[]byte] {
			var union rowset.Set
			hadRuns := map[int64]bool{}
			for _, data := range [][]byte{a, b} {
				set, _, err := rowset.FromRoaring(data)
				if err != nil {
					f.fail(fault.ErrInvalid, "met a value that is not a Roaring bitmap: %v", err)
					return some(a)
				}
				union = rowset.Union(union, set)
				markRuns(hadRuns, data)
			}
			return some(writeRoaring(union, hadRuns))
		}),
	}))
}

// markRuns marks the upper halves for which a valid bitmap has a container of runs.
func markRuns(marks map[int64]bool, data []byte) {
	if le.Uint16(data) != cookieRuns {
		return
	}
	n := int(le.Uint16(data[2:])) + 1
	flags, headers := data[4:], data[4+(n+7)/8:]
	for i := range n {
		if bitutil.BitIsSet(flags, i) {
			marks[int64(le.Uint16(headers[4*i:]))] = true
		}
	}
}

func writeRoaring(set rowset.Set, hadRuns map[int64]bool) []byte {
	var headers, flags, body []byte
	var offsets []int
	anyRuns := false
	for next := int64(0); next < set.Bounds().End; {
		upper := max(set[0].Start, next) / containerSpan
		next = (upper + 1) * containerSpan
		values := set.Clip(next-containerSpan, next)
		for len(set) > 0 && set[0].End <= next {
			set = set[1:]
		}
		count, runBytes := int(values.Count()), 2+4*len(values)
		// Java turns a container into runs if that is smaller, but turns it back only if that saves more than a word.
		asRuns := runBytes < 2*min(count, mostInArray) || hadRuns[upper] && runBytes <= min(2*count+2, 2*mostInArray)
		if len(offsets)%8 == 0 {
			flags = append(flags, 0)
		}
		bitutil.SetBitTo(flags, len(offsets), asRuns)
		headers = le.AppendUint16(le.AppendUint16(headers, uint16(upper)), uint16(count-1))
		offsets, anyRuns = append(offsets, len(body)), anyRuns || asRuns
		body = appendContainer(body, values, asRuns)
	}

	out := le.AppendUint32(le.AppendUint32(nil, cookiePlain), uint32(len(offsets)))
	if anyRuns {
		out = append(le.AppendUint16(le.AppendUint16(nil, cookieRuns), uint16(len(offsets)-1)), flags...)
	}
	out = append(out, headers...)
	if !anyRuns || len(offsets) >= fewestWithOffsets {
		start := len(out) + 4*len(offsets)
		for _, offset := range offsets {
			out = le.AppendUint32(out, uint32(start+offset))
		}
	}
	return append(out, body...)
}

func appendContainer(out []byte, values rowset.Set, asRuns bool) []byte {
	switch {
	case asRuns:
		out = le.AppendUint16(out, uint16(len(values)))
		for _, run := range values {
			out = le.AppendUint16(le.AppendUint16(out, uint16(run.Start)), uint16(run.Len()-1))
		}
	case values.Count() <= mostInArray:
		for v := range values.Rows() {
			out = le.AppendUint16(out, uint16(v))
		}
	default:
		bits := make([]byte, containerSpan/8)
		for _, run := range values {
			bitutil.SetBitsTo(bits, run.Start%containerSpan, run.Len(), true)
		}
		out = append(out, bits...)
	}
	return out
}
