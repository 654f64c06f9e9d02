package ann

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/simd"
)

// Header is the fixed-size start of a file or section, whose fields are read by offset.
type Header []byte

// U32 returns the 32-bit field at an offset. Read as unsigned, a negative count is too large for any check.
func (h Header) U32(offset int) int64 { return int64(binary.LittleEndian.Uint32(h[offset:])) }

// I64 returns the 64-bit field at an offset.
func (h Header) I64(offset int) int64 { return int64(binary.LittleEndian.Uint64(h[offset:])) }

// Reserved reports whether the bytes from an offset on are zero, as reserved bytes must be.
func (h Header) Reserved(offset int) bool {
	return !slices.ContainsFunc(h[offset:], func(b byte) bool { return b != 0 })
}

// CheckVersion refuses a file of a later format. Every header has the version after the magic number.
func CheckVersion(path string, h Header) error {
	if version := h.U32(4); version != 1 {
		return fault.Unsupported("%s has vector index format version %d; only version 1 is supported", path, version)
	}
	return nil
}

// ReadMetric returns the metric of an index file of any type, and checks no more of it.
func ReadMetric(f fileio.File) (metric.Metric, error) {
	h, err := fileio.ReadRange(f, 0, 32)
	if err != nil {
		return 0, err
	}
	offset, known := map[string]int{"LFVI": 16, "QSVI": 16, "QRVI": 20, "DANN": 20, "QPVI": 28}[string(h[:4])]
	if m := metric.Metric(Header(h).U32(offset)); known && m.Valid() {
		return m, nil
	}
	return 0, fault.Corrupt(f.Path(), "its header names no metric")
}

// Floats returns data as floats, without copying it, and fails unless all are finite. what names them for the error.
func Floats(path, what string, data []byte) ([]float32, error) {
	values := arrow.GetData[float32](data)
	if !simd.Finite(values) {
		return nil, fault.Corrupt(path, "its %s are not all finite", what)
	}
	return values, nil
}

// Sections reads the consecutive sections of a file, and remembers the first failure.
type Sections struct {
	File   fileio.File
	Offset int64
	Err    error
}

// Bytes returns the next section, whose size is the product of factors, or nil after a failure.
func (s *Sections) Bytes(factors ...int64) []byte {
	size := int64(1)
	for _, factor := range factors {
		if s.Err == nil && (factor < 0 || factor > 0 && size > s.File.Size()/factor) {
			s.Err = fault.Corrupt(s.File.Path(), "the section at offset %d is larger than the file", s.Offset)
		}
		size *= factor
	}
	if s.Err != nil {
		return nil
	}
	var data []byte
	data, s.Err = fileio.ReadRange(s.File, s.Offset, size)
	s.Offset += size
	return data
}

// Floats is Bytes for finite floats.
func (s *Sections) Floats(what string, factors ...int64) (values []float32) {
	if data := s.Bytes(append(factors, 4)...); s.Err == nil {
		values, s.Err = Floats(s.File.Path(), what, data)
	}
	return values
}
