// Package blob reads .blob files, each of which holds one column of large values, and the descriptors that point to
// such values. Opening a file reads its index, which is cached; a record is read only when its row is wanted.
//
// Numbers are little-endian (BlobFormatWriter, version 1):
//
//	file:    records | lengths | u32 size of the lengths | u8 version
//	record:  u32 magic | payload | u64 size of the record | u32 CRC-32 of all that
//	lengths: per row, as a zigzag varint, its record's size less that of the row before
//
// A size of -1 is a NULL and -2 a placeholder; neither has a record. The column has no name in the file.
package blob

import (
	"context"
	"encoding/binary"
	"iter"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

const (
	fileVersion = 1
	footerSize  = 5
	recordMagic = 1481511375
	recordHead  = 4
	recordTail  = 12

	nullLength        = -1
	placeholderLength = -2

	// MaxIndexSize bounds a file's list of lengths, which takes one to three bytes a row.
	MaxIndexSize = 64 << 20
	// MaxValueSize bounds a value that is read, rather than described.
	MaxValueSize = 2<<30 - 16<<20
)

var le = binary.LittleEndian

// File is an open blob file. Its column serves any field that is a BLOB, an ARRAY of them or a MAP to them.
type File struct {
	*index
	env         *query.Env
	source      fileio.File
	descriptors bool
}

type index struct {
	offsets      []int64 // of each row's record, and then of the end; a row without a record takes no bytes
	placeholders rowset.Set
}

// Open is a format.Opener. It returns a *File.
func Open(ctx context.Context, env *query.Env, source fileio.File, options format.Options) (format.File, error) {
	return open(ctx, &File{env: env, source: source}, options)
}

// OpenDescriptors is Open, except that each BLOB reads as the serialized Descriptor of its bytes.
func OpenDescriptors(ctx context.Context, env *query.Env, source fileio.File, options format.Options) (format.File, error) {
	return open(ctx, &File{env: env, source: source, descriptors: true}, options)
}

func open(ctx context.Context, f *File, options format.Options) (_ format.File, err error) {
	f.index, err = cache.Load(ctx, f.env.Cache, cache.Key{Path: f.source.Path()}, func() (*index, int64, error) {
		ix, err := readIndex(f.source)
		if err != nil {
			return nil, 0, err
		}
		return ix, int64(8*cap(ix.offsets) + 16*cap(ix.placeholders)), nil
	})
	if err != nil {
		return nil, err
	}
	if options.Rows != format.UnknownRows && options.Rows != f.Rows() {
		return nil, fault.Corrupt(f.source.Path(), "it has %d rows, but the table's metadata says %d", f.Rows(), options.Rows)
	}
	return f, nil
}

func readIndex(f fileio.File) (*index, error) {
	footer, err := fileio.ReadRange(f, f.Size()-footerSize, footerSize)
	if err != nil {
		return nil, err
	}
	size := int64(le.Uint32(footer))
	start := f.Size() - footerSize - size
	switch {
	case start < 0:
		return nil, fault.Corrupt(f.Path(), "its index of %d bytes is larger than the file", size)
	case footer[4] != fileVersion:
		return nil, fault.Unsupported("%s is a blob file of version %d; only version %d is supported", f.Path(), footer[4], fileVersion)
	case size > MaxIndexSize:
		return nil, fault.Unsupported("%s has an index of %d bytes; the limit is %d", f.Path(), size, MaxIndexSize)
	}
	data, err := fileio.ReadRange(f, start, size)
	if err != nil {
		return nil, err
	}
	ix, offset := &index{offsets: []int64{0}}, int64(0)
	for length, ok := range lengths(data) {
		switch row := int64(len(ix.offsets) - 1); {
		case ok && length == placeholderLength:
			ix.placeholders = ix.placeholders.Append(row, row+1)
		case ok && length == nullLength:
		case !ok || length < recordHead+recordTail || length > start-offset:
			return nil, fault.Corrupt(f.Path(), "its index gives row %d an impossible length", row)
		default:
			offset += length
		}
		ix.offsets = append(ix.offsets, offset)
	}
	if offset != start {
		return nil, fault.Corrupt(f.Path(), "its index covers %d of its %d bytes of records", offset, start)
	}
	return ix, nil
}

// lengths yields the sums of a list of differences. It ends with false if one is malformed.
func lengths(data []byte) iter.Seq2[int64, bool] {
	return func(yield func(int64, bool) bool) {
		for rest, sum := data, int64(0); len(rest) > 0; {
			delta, n := binary.Varint(rest)
			if sum += delta; !yield(sum, n > 0) || n <= 0 {
				return
			}
			rest = rest[n:]
		}
	}
}

// Placeholders returns the rows whose value an older file holds. They read as NULL here.
func (f *File) Placeholders() rowset.Set { return f.placeholders }

// Rows returns the number of rows, placeholders included.
func (f *File) Rows() int64 { return int64(len(f.offsets) - 1) }

// Cut returns row, since reading can start anywhere.
func (f *File) Cut(_ context.Context, row int64) (int64, error) { return min(row, f.Rows()), nil }

// Prune returns rows, since the file has no statistics.
func (f *File) Prune(_ context.Context, _ []types.Field, _ *predicate.P, rows rowset.Set) (rowset.Set, error) {
	return rows, nil
}
