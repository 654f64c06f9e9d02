package codec

import (
	"encoding/binary"
	"errors"

	"github.com/anchore/go-lzo"
	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
)

// lzRatio holds for LZ4 and LZO, where one byte adds at most 255 to a length.
const lzRatio = 256

var errHadoopFraming = errors.New("its chunks do not add up")

func decodeSnappy(dst, src []byte) (int, error) {
	size, err := s2.DecodedLen(src)
	if err != nil {
		return 0, err
	}
	if size > len(dst) {
		return 0, ErrTooLarge
	}
	_, err = s2.Decode(dst, src)
	return size, err
}

func decodeLZ4(dst, src []byte) (int, error) {
	n, err := lz4.UncompressBlock(src, dst)
	if err != nil {
		return 0, ErrTooLarge // the library has one error for both
	}
	return n, nil
}

func decodeLZO(dst, src []byte) (int, error) {
	n, err := lzo.Decompress(src, dst)
	if errors.Is(err, lzo.ErrOutputOverrun) {
		return 0, ErrTooLarge
	}
	return n, err
}

// decodeLZ4Hadoop also takes a raw block, which some Parquet writers store under the same codec id.
func decodeLZ4Hadoop(dst, src []byte) (int, error) {
	if n, err := decodeHadoop(dst, src, decodeLZ4); err == nil {
		return n, nil
	}
	return decodeLZ4(dst, src)
}

func decodeLZOHadoop(dst, src []byte) (int, error) { return decodeHadoop(dst, src, decodeLZO) }

// decodeHadoop undoes Hadoop's BlockCompressorStream.
//
//	block: u32be decompressed size | chunks, until that many bytes are out
//	chunk: u32be stored size | a raw block
func decodeHadoop(dst, src []byte, decode func(dst, src []byte) (int, error)) (int, error) {
	done, blockEnd := 0, 0
	for len(src) >= 4 {
		size := int64(binary.BigEndian.Uint32(src))
		src = src[4:]
		if done == blockEnd {
			if size > int64(len(dst)-done) {
				return 0, ErrTooLarge
			}
			blockEnd += int(size)
			continue
		}
		if size > int64(len(src)) {
			return 0, errHadoopFraming
		}
		n, err := decode(dst[done:blockEnd:blockEnd], src[:size])
		if err != nil {
			return 0, errHadoopFraming
		}
		done, src = done+n, src[size:]
	}
	if len(src) > 0 || done != blockEnd {
		return 0, errHadoopFraming
	}
	return done, nil
}
