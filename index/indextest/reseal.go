package indextest

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// Resealer returns a function that repairs the checksums in a changed copy of a small file, wherever the original has the
// CRC-32 of some bytes right after them. Without that, a fuzzer gets no further than the checksums.
func Resealer(original []byte) func(changed []byte) []byte {
	var sealed [][2]int
	for start := 0; start < len(original); start++ {
		for sum, end := uint32(0), start+1; end+4 <= len(original); end++ {
			if sum = crc32.Update(sum, crc32.IEEETable, original[end-1:end]); sum == binary.LittleEndian.Uint32(original[end:]) {
				sealed, start = append(sealed, [2]int{start, end}), end+3
				break
			}
		}
	}
	return func(changed []byte) []byte {
		changed = bytes.Clone(changed)
		for _, s := range sealed {
			if start, end := s[0], s[1]; end+4 <= len(changed) {
				binary.LittleEndian.PutUint32(changed[end:], crc32.ChecksumIEEE(changed[start:end]))
			}
		}
		return changed
	}
}
