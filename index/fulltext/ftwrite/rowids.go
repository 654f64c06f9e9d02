package ftwrite

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// writeRowIDs writes a .fast file, whose one column maps documents to rows (tantivy-columnar 0.7):
//
//	column     u8 0, u8 codec, vint least, vint divisor, vint range, vint rows, bit-packed distances from a line for each 512 rows,
//	           the lines (vint slope, vint base, u8 width), u32 their size, u32 1
//	directory  an SSTable that names the column, u64 its size, u32 rows, u32 version, magic
func writeRowIDs(out *encoder, first int64, rows []uint32) {
	const (
		alwaysPresent, linearBlocks = 0, 2
		rowsPerLine, unitSlope      = 512, 1 << 32
	)
	out.add(alwaysPresent, linearBlocks)
	for _, n := range []uint64{uint64(first), 1, uint64(rows[len(rows)-1]), uint64(len(rows))} {
		out.vint(n)
	}
	// Rows ascend, so the last is farthest from the line, and without NULLs none takes a bit.
	widthOf := func(line []uint32) int { return bits.Len32(line[len(line)-1] - line[0] - uint32(len(line)-1)) }
	for line := range slices.Chunk(rows, rowsPerLine) {
		width := widthOf(line)
		for i, row := range line {
			out.bits(uint64(row-line[0]-uint32(i)), width)
		}
	}
	out.endBits()
	lines := out.size()
	for line := range slices.Chunk(rows, rowsPerLine) {
		out.vint(unitSlope)
		out.vint(uint64(line[0]))
		out.add(byte(widthOf(line)))
	}
	out.u32(uint32(out.size() - lines))
	out.u32(1) // the size of alwaysPresent
	writeColumnDirectory(out, len(rows))
}

func writeColumnDirectory(out *encoder, rows int) {
	const (
		key                           = rowIDField + "\x00\x01" // and its type, u64
		tableVersion, columnarVersion = 3, 2
		magic                         = "\x02qwB"
	)
	start := out.size()
	// The one block is not compressed, and has two bounds: 0 and the column's size.
	entry := append(binary.AppendUvarint([]byte{0, 2, 0}, start), byte(len(key)<<4))
	entry = append(entry, key...)
	out.u32(uint32(len(entry)))
	out.add(entry...)
	out.u32(0)
	blocks := out.size() - start
	out.u64(0) // one block needs no index
	out.u64(blocks)
	out.u64(1)
	out.u32(tableVersion)
	out.u64(out.size() - start)
	out.u32(uint32(rows))
	out.u32(columnarVersion)
	out.add([]byte(magic)...)
}
