package datafile

import (
	"bufio"
	"bytes"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// scratch is what a writer needs only during a call.
type scratch struct {
	entries             []*entries // a stack, for the levels of a nested column
	present             []int32
	indices             []int32
	encoded, body, page []byte
	compressors         map[compression]compressor
	output              *bufio.Writer
	thriftBytes         bytes.Buffer
	thrift              *thrift.Encoder
}

var scratchPool = sync.Pool{New: func() any {
	s := &scratch{compressors: map[compression]compressor{}, output: bufio.NewWriterSize(nil, 256<<10)}
	s.thrift = thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(&s.thriftBytes))
	return s
}}

func borrowScratch() *scratch { return scratchPool.Get().(*scratch) }

// giveBack returns s to the pool, unless a huge row has made it large.
func (s *scratch) giveBack() {
	if cap(s.body)+4*cap(s.present) <= 8<<20 {
		scratchPool.Put(s)
	}
}

// marshal returns v in Thrift's compact form, which is valid until the next call.
func (s *scratch) marshal(v any) ([]byte, error) {
	s.thriftBytes.Reset()
	err := s.thrift.Encode(v)
	return s.thriftBytes.Bytes(), err
}

// extend lengthens a slice by n items of any content, and returns those.
func extend[T any](items *[]T, n int) []T {
	old := len(*items)
	*items = slices.Grow(*items, n)[:old+n]
	return (*items)[old:]
}

// resize makes a slice n items of any content.
func resize[T any](items *[]T, n int) []T {
	*items = (*items)[:0]
	return extend(items, n)
}
