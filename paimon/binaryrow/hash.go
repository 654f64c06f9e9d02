package binaryrow

import (
	"encoding/binary"
	"math/bits"
)

// Hash is 32-bit Murmur3 as Paimon has it for rows and keys: each byte after the last whole word is sign-extended and mixed like a word.
func Hash(data []byte) uint32 {
	h, length := uint32(42), uint32(len(data))
	mix := func(word uint32) {
		h = bits.RotateLeft32(h^bits.RotateLeft32(word*0xcc9e2d51, 15)*0x1b873593, 13)*5 + 0xe6546b64
	}
	for ; len(data) >= 4; data = data[4:] {
		mix(binary.LittleEndian.Uint32(data))
	}
	for _, b := range data {
		mix(uint32(int8(b)))
	}
	h ^= length
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return h ^ h>>16
}
