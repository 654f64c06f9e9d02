package fileio

import "bytes"

// InMemory returns data that was read from path as an open file.
func InMemory(path string, data []byte) File { return memoryFile{bytes.NewReader(data), path} }

type memoryFile struct {
	*bytes.Reader
	path string
}

func (f memoryFile) Path() string { return f.path }
func (memoryFile) Close() error   { return nil }
func (f memoryFile) Cost() Cost   { return CostOf(f.path) }
