package codec

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/crc64"

	"github.com/ulikunitz/xz/lzma"
)

const (
	xzMagic = "\xfd7zXZ\x00"
	// maxXZDictionary is that of the highest preset.
	maxXZDictionary = 64 << 20
)

var (
	errXZFraming  = errors.New("its framing is broken")
	errXZChecksum = errors.New("its checksum is wrong")
)

// decodeXZ reads the framing itself, because the library's reader allocates whatever dictionary a block asks for:
// usually 8 MiB for a block of 64 KiB, and up to 4 GiB. No dictionary need exceed the output.
//
//	header: magic | 0 | check type | CRC-32
//	block:  u8 (header size/4 - 1) | flags | sizes, if flagged | filters | CRC-32 | LZMA2 chunks | padding | check
//	index:  0 | uvarint blocks | their sizes | padding | CRC-32
//	footer: CRC-32 | u32le (index size/4 - 1) | 0 | check type | "YZ"
func decodeXZ(dst, src []byte) (int, error) {
	const headerSize, footerSize = 12, 12
	if len(src) < headerSize+footerSize || string(src[:6]) != xzMagic || !endsInCRC(src[6:headerSize]) {
		return 0, errXZFraming
	}
	checkType, rest, footer := src[7], src[headerSize:len(src)-footerSize], src[len(src)-footerSize:]
	done, blocks := 0, uint64(0)
	for ; len(rest) > 0 && rest[0] != 0; blocks++ {
		n, used, err := decodeXZBlock(dst[done:], rest)
		if err != nil {
			return 0, err
		}
		check, err := xzCheck(checkType, dst[done:done+n])
		if err != nil {
			return 0, err
		}
		var matches bool
		if rest, matches = bytes.CutPrefix(rest[min((used+3)&^3, len(rest)):], check); !matches {
			return 0, errXZChecksum
		}
		done += n
	}
	indexSize := (int64(binary.LittleEndian.Uint32(footer[4:])) + 1) * 4
	if int64(len(rest)) != indexSize || !endsInCRC(rest) || string(footer[10:]) != "YZ" {
		return 0, errXZFraming
	}
	if listed, _ := binary.Uvarint(rest[1:]); listed != blocks {
		return 0, errXZFraming
	}
	return done, nil
}

func decodeXZBlock(dst, src []byte) (n, used int, err error) {
	headerSize := (int(src[0]) + 1) * 4
	if headerSize > len(src) || !endsInCRC(src[:headerSize]) {
		return 0, 0, errXZFraming
	}
	if filters := src[1]&3 + 1; filters > 1 {
		return 0, 0, fmt.Errorf("it has %d filters, and only LZMA2 alone is read", filters)
	}
	size, err := measureLZMA2(src[headerSize:])
	if err != nil {
		return 0, 0, err
	} else if size > len(dst) {
		return 0, 0, ErrTooLarge
	}
	chunks := bytes.NewReader(src[headerSize:])
	r, err := lzma.Reader2Config{DictCap: min(max(size, lzma.MinDictCap), maxXZDictionary)}.NewReader2(chunks)
	if err != nil {
		return 0, 0, err
	}
	n, err = drain(r, dst, make([]byte, 1))
	return n, len(src) - chunks.Len(), err
}

// measureLZMA2 returns what the chunks at the start of src say that they decompress to.
//
//	end:        0
//	stored:     1 or 2 | u16be size-1 | bytes
//	compressed: u24be 1<<23 | reset<<21 | size-1, then u16be stored size-1 | u8 properties, if reset is 2 or 3 | bytes
func measureLZMA2(src []byte) (size int, err error) {
	const longestHeader = 6 // the end and the stream's index follow even the shortest chunk
	for len(src) >= longestHeader && src[0] != 0 {
		control, length := src[0], int(binary.BigEndian.Uint16(src[1:]))+1
		header, stored := 3, length
		if control >= 0x80 {
			length += int(control&0x1f) << 16
			header, stored = 5, int(binary.BigEndian.Uint16(src[3:]))+1
		}
		if control >= 0xc0 {
			// LZMA2 allows four bits of context and position. The library would build tables for twelve.
			if header++; src[5]%9+src[5]/9%5 > 4 {
				return 0, errXZFraming
			}
		}
		size, src = size+length, src[min(header+stored, len(src)):]
	}
	if len(src) == 0 || src[0] != 0 {
		return 0, errXZFraming
	}
	return size, nil
}

func xzCheck(checkType byte, data []byte) ([]byte, error) {
	switch checkType {
	case 0:
		return nil, nil
	case 1:
		return binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)), nil
	case 4:
		return binary.LittleEndian.AppendUint64(nil, crc64.Checksum(data, crc64.MakeTable(crc64.ECMA))), nil
	case 10:
		sum := sha256.Sum256(data)
		return sum[:], nil
	}
	return nil, fmt.Errorf("its check type %d is unknown", checkType)
}

func endsInCRC(data []byte) bool {
	n := len(data) - 4
	return n > 0 && crc32.ChecksumIEEE(data[:n]) == binary.LittleEndian.Uint32(data[n:])
}
