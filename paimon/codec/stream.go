package codec

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
)

// streams holds the stream decoders that can be reset, each made at its first use.
type streams struct {
	source  bytes.Reader
	deflate io.Reader
	gzip    gzip.Reader
	brotli  brotli.Reader
	probe   [1]byte
}

var streamPool = sync.Pool{New: func() any { return new(streams) }}

func decodeStream(dst, src []byte, open func(s *streams) (io.Reader, error)) (int, error) {
	s := streamPool.Get().(*streams)
	s.source.Reset(src)
	defer func() {
		s.source.Reset(nil)
		streamPool.Put(s)
	}()
	r, err := open(s)
	if err != nil {
		return 0, err
	}
	return drain(r, dst, s.probe[:])
}

// drain reads r to its end, where checksums are verified. The probe takes the first byte that dst has no room for.
func drain(r io.Reader, dst, probe []byte) (int, error) {
	for done := 0; ; {
		room := dst[done:]
		if len(room) == 0 {
			room = probe
		}
		n, err := r.Read(room)
		switch done += n; {
		case done > len(dst):
			return 0, ErrTooLarge
		case errors.Is(err, io.EOF):
			return done, nil
		case err != nil:
			return 0, err
		}
	}
}

func decodeDeflate(dst, src []byte) (int, error) {
	return decodeStream(dst, src, func(s *streams) (io.Reader, error) {
		if s.deflate == nil {
			s.deflate = flate.NewReader(&s.source)
		}
		return s.deflate, s.deflate.(flate.Resetter).Reset(&s.source, nil)
	})
}

func decodeGzip(dst, src []byte) (int, error) {
	return decodeStream(dst, src, func(s *streams) (io.Reader, error) { return &s.gzip, s.gzip.Reset(&s.source) })
}

func decodeBrotli(dst, src []byte) (int, error) {
	return decodeStream(dst, src, func(s *streams) (io.Reader, error) { return &s.brotli, s.brotli.Reset(&s.source) })
}

func decodeBzip2(dst, src []byte) (int, error) {
	return decodeStream(dst, src, func(s *streams) (io.Reader, error) { return bzip2.NewReader(&s.source), nil })
}
