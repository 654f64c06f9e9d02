package row

import (
	"encoding/binary"
	"errors"
	"sort"

	"duckdb-paimon-go/paimon/binio"
	"duckdb-paimon-go/paimon/codec"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

// The layout, from Paimon 2.1's RowFormatWriter. Integers are little-endian, and nothing has a checksum.
//
//	file:   blocks | index | footer
//	block:  a zstd frame of: rows | i32 offset of each | i32 rows
//	index:  three lists, of the blocks' stored sizes, decompressed sizes and first rows
//	list:   uvarint bytes | each number less the one before, as a zigzag varint
//	footer: i64 rows | i32 blocks | i64 index's offset | i32 index's size | u8 version | 3 bytes | "SWOR"
const (
	footerSize = 32
	magic      = "SWOR"
	version    = 1
	maxBlocks  = 1 << 22
	// maxEntrySize is the most that a block takes in the index, and more than the sizes of its lists take.
	maxEntrySize = 3 * binary.MaxVarintLen64
)

type block struct {
	start, end       int64
	size             int64 // decompressed
	firstRow, endRow int64
}

type index struct {
	blocks []block
	rows   int64
}

// from returns the blocks from the one that holds the row.
func (x *index) from(row int64) []block {
	return x.blocks[sort.Search(len(x.blocks), func(i int) bool { return x.blocks[i].endRow > row }):]
}

func readIndex(f fileio.File) (*index, error) {
	footerStart := f.Size() - footerSize
	if footerStart < 0 {
		return nil, fault.Corrupt(f.Path(), "it is too short for a row file")
	}
	footer, err := fileio.ReadRange(f, footerStart, footerSize)
	if err != nil {
		return nil, err
	}
	c := binio.Cursor{Rest: footer}
	rows, count, start, size := int64(c.LittleEndian(8)), int64(c.LittleEndian(4)), int64(c.LittleEndian(8)), int64(c.LittleEndian(4))
	switch found := c.Byte(); {
	case string(footer[footerSize-len(magic):]) != magic:
		return nil, fault.Corrupt(f.Path(), "it does not end as a row file does")
	case found != version:
		return nil, fault.Unsupported("%s: version %d of the row format is not supported", f.Path(), found)
	case start < 0 || start != footerStart-size || 3*count > size || size > (count+1)*maxEntrySize:
		return nil, fault.Corrupt(f.Path(), "its footer misplaces its index")
	case count > maxBlocks:
		return nil, fault.Unsupported("%s: it has %d blocks, and at most %d are supported", f.Path(), count, maxBlocks)
	}
	data, err := fileio.ReadRange(f, start, size)
	if err != nil {
		return nil, err
	}
	x := &index{blocks: make([]block, count), rows: rows}
	if !x.decode(data, start) {
		return nil, fault.Corrupt(f.Path(), "its index does not fit its blocks")
	}
	return x, nil
}

// decode fills in the blocks, and reports whether they cover all rows and all bytes up to end.
func (x *index) decode(data []byte, end int64) bool {
	c := binio.Cursor{Rest: data}
	var lists [3]deltas
	for i := range lists {
		lists[i].Rest = c.Take(int64(c.Uvarint()))
	}
	var offset int64
	for i := range x.blocks {
		stored, size, firstRow := lists[0].next(), lists[1].next(), lists[2].next()
		if stored <= 0 || stored > end-offset || size <= 0 || codec.CheckSize(codec.Zstd, stored, size) != nil || firstRow < 0 {
			return false
		}
		x.blocks[i] = block{start: offset, end: offset + stored, size: size, firstRow: firstRow}
		offset += stored
	}
	endRow := x.rows
	for i := len(x.blocks) - 1; i >= 0; i-- {
		b := &x.blocks[i]
		if endRow <= b.firstRow || endRow-b.firstRow > b.size/4-1 {
			return false
		}
		b.endRow, endRow = endRow, b.firstRow
	}
	return endRow == 0 && offset == end && errors.Join(c.Err, lists[0].Err, lists[1].Err, lists[2].Err) == nil
}

type deltas struct {
	binio.Cursor
	last int64
}

func (d *deltas) next() int64 {
	zigzag := d.Uvarint()
	d.last += int64(zigzag>>1) ^ -int64(zigzag&1)
	return d.last
}
