package paimontest

import (
	"bytes"

	"duckdb-paimon-go/paimon/fileio"
)

// MemFile returns data as an open file, for fuzz targets and tests of damage.
func MemFile(path string, data []byte) fileio.File { return memFile{bytes.NewReader(data), path} }

type memFile struct {
	*bytes.Reader
	path string
}

func (f memFile) Path() string { return f.path }
func (memFile) Close() error   { return nil }
