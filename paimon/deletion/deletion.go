// Package deletion reads deletion vectors: the positions in a data file of the rows that no longer count.
//
// An index file holds a version byte and then vectors, as written by Java's DeletionFileWriter:
//
//	size    int32, big-endian: the bytes of magic and bitmap
//	magic   5e 43 f2 d0 before a portable 32-bit Roaring bitmap, d1 d3 39 64 before a portable 64-bit one
//	bitmap
//	crc     CRC-32 (IEEE) of magic and bitmap, big-endian
//
// The length in the manifest is size for a 32-bit vector, and size + 8 for a 64-bit one.
package deletion

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/rowset"
)

const (
	magic32 = 0x5e43f2d0
	magic64 = 0xd1d33964

	wordSize = 4
	framing  = 2 * wordSize
)

var errChecksum = errors.New("its checksum is wrong")

// find reads a vector under either of its paths.
func find(fsys fileio.FS, d *plan.Deletion) (*Vector, error) {
	v, err := read(fsys, d)
	if errors.Is(err, fs.ErrNotExist) && d.OtherPath != "" {
		moved := *d
		moved.Path = d.OtherPath
		if other, otherErr := read(fsys, &moved); !errors.Is(otherErr, fs.ErrNotExist) {
			return other, otherErr
		}
	}
	return v, err
}

func read(fsys fileio.FS, d *plan.Deletion) (*Vector, error) {
	f, err := fileio.OpenSized(fsys, d.Path, d.Size)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if err := fileio.CheckRange(f, d.Offset, d.Length); err != nil {
		return nil, err
	}
	// Whether the length includes the framing shows only in the magic, so read enough for either.
	data, err := fileio.ReadRange(f, d.Offset, min(d.Length+framing, f.Size()-d.Offset))
	if err != nil {
		return nil, err
	}
	v, err := decode(data, d)
	if err != nil {
		return nil, corrupt(d, err)
	}
	v.place.Size = f.Size()
	return v, nil
}

func corrupt(d *plan.Deletion, err error) error {
	return fault.Corrupt(d.Path, "the deletion vector of %s at offset %d: %w", d.DataFile, d.Offset, err)
}

func decode(data []byte, d *plan.Deletion) (*Vector, error) {
	if len(data) < framing+wordSize {
		return nil, errors.New("it is cut short")
	}
	size := int64(binary.BigEndian.Uint32(data))
	length, wide := size, false
	switch magic := binary.BigEndian.Uint32(data[wordSize:]); magic {
	case magic32:
	case magic64:
		length, wide = size+framing, true
	default:
		return nil, fmt.Errorf("it has the unknown magic number %08x", magic)
	}
	if length != d.Length || size < wordSize || size+framing > int64(len(data)) {
		return nil, fmt.Errorf("its size of %d bytes does not fit the manifest's length of %d", size, d.Length)
	}
	body := data[wordSize:][:size]
	if crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(data[wordSize+size:]) {
		return nil, errChecksum
	}
	rows, rest, err := rowset.IndexRoaring(body[wordSize:], wide)
	switch {
	case err != nil:
		return nil, err
	case len(rest) > 0:
		return nil, fmt.Errorf("%d bytes follow its bitmap", len(rest))
	case d.Cardinality != manifest.Unknown && rows.Count != d.Cardinality:
		return nil, fmt.Errorf("it deletes %d rows, but the manifest says %d", rows.Count, d.Cardinality)
	}
	return &Vector{Directory: rows, place: *d, bitmap: body[wordSize:]}, nil
}
