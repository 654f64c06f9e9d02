package sharedmap

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fault"
)

// The notes on a column, from Paimon 2.1's MapSharedShreddingUtils. All but the first begin with "shared-shredding.".
//
//	storage-layout            shared-shredding
//	version                   1
//	field-dict                JSON {key: number}, compressed, each byte as the character of that code
//	field-dict-compression    none, zstd, or lz4: i32le compressed size | i32le size | one raw block
//	field-dict-original-size  of the JSON
//	field-columns             JSON {number: [the shared columns that have the key in some row]}
//	overflow-set              JSON [the numbers that overflow in some row]
//	num-columns               of shared columns
const (
	keyPrefix  = "paimon.map."
	longestKey = 64

	mostColumns    = 1 << 14
	mostDictionary = 64 << 20
)

// layout is how one file stores one map. It is immutable.
type layout struct {
	width    int // shared columns
	numbers  map[string]int32
	columns  map[int32][]int // by number
	overflow []int32         // ascending
}

// parseLayout returns nil if the notes are not those of a shredded map.
func parseLayout(notes map[string][]byte) (*layout, error) {
	if string(notes["storage-layout"]) != "shared-shredding" {
		return nil, nil
	}
	l, version, size := &layout{}, 0, 0
	note := func(name string) []byte { return notes["shared-shredding."+name] }
	decode := func(name string, into any) error {
		if err := json.Unmarshal(note(name), into); err != nil {
			return fmt.Errorf("its %s is malformed: %w", name, err)
		}
		return nil
	}
	if err := decode("version", &version); err != nil {
		return nil, err
	} else if version != 1 {
		return nil, fault.Unsupported("version %d of shared-shredding is not supported", version)
	}
	err := cmp.Or(decode("num-columns", &l.width), decode("field-dict-original-size", &size),
		decode("field-columns", &l.columns), decode("overflow-set", &l.overflow))
	switch {
	case err != nil:
		return nil, err
	case l.width > mostColumns:
		return nil, fault.Unsupported("it has %d shared columns; the limit is %d", l.width, mostColumns)
	case size > mostDictionary:
		return nil, fault.Unsupported("its keys take %d bytes; the limit is %d", size, mostDictionary)
	case l.width < 0 || size < 0:
		return nil, errors.New("it has a negative size")
	}
	dictionary, err := decompress(strings.ToLower(string(note("field-dict-compression"))), note("field-dict"), size)
	if err == nil {
		err = json.Unmarshal(dictionary, &l.numbers)
	}
	if err != nil {
		return nil, fmt.Errorf("its field-dict: %w", err)
	}
	slices.Sort(l.overflow)
	return l, l.check()
}

func decompress(name string, text []byte, size int) ([]byte, error) {
	stored := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r > 0xFF {
			return nil, errors.New("it has a character that stands for no byte")
		}
		stored = append(stored, byte(r))
	}
	kind := codec.Zstd
	switch name {
	case "none":
		return stored, nil
	case "lz4":
		const framing = 8
		kind, stored = codec.LZ4Block, stored[min(framing, len(stored)):]
	case "zstd", "":
	default:
		return nil, fault.Unsupported("the compression %.100q is not supported", name)
	}
	if err := codec.CheckSize(kind, int64(len(stored)), int64(size)); err != nil {
		return nil, err
	}
	plain := make([]byte, size)
	return plain, codec.Decompress(kind, plain, stored)
}

// check makes sure that keys are numbered from 0 without gaps, and that each has a place. A look-up relies on that.
func (l *layout) check() error {
	taken := make([]bool, len(l.numbers))
	for key, number := range l.numbers {
		if number < 0 || int(number) >= len(taken) || taken[number] {
			return fmt.Errorf("its key %.100q cannot have the number %d", key, number)
		}
		taken[number] = true
		columns := l.columns[number]
		if len(columns) == 0 && !l.overflows(number) || slices.ContainsFunc(columns, func(c int) bool { return c < 0 || c >= l.width }) {
			return fmt.Errorf("its key %.100q has no place among %d columns", key, l.width)
		}
	}
	return nil
}

func (l *layout) overflows(number int32) bool {
	_, found := slices.BinarySearch(l.overflow, number)
	return found
}

func (l *layout) size() int64 {
	const perEntry = 64
	if l == nil {
		return perEntry
	}
	size := 4 * len(l.overflow)
	for key := range l.numbers {
		size += perEntry + len(key)
	}
	for _, columns := range l.columns {
		size += perEntry + 8*cap(columns)
	}
	return int64(size)
}
