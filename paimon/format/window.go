package format

import (
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// RequestSize returns how many bytes one request should bring of a file that is read in order.
func RequestSize(env *query.Env, f fileio.File) int64 {
	return min(max(1<<20, 2*f.Cost().ReadAhead), max(env.Share()/4, 64<<10))
}

// Window holds one stretch of a file.
type Window struct {
	File fileio.File
	Mem  memory.Allocator

	space      []byte
	start, end int64
}

// Holds reports whether Read would not ask the file for these bytes.
func (w *Window) Holds(start, end int64) bool { return w.start <= start && end <= w.end }

// Read returns the bytes from start up to end, which are valid until the next call. If it has to ask the file for them,
// it reads on to ahead.
func (w *Window) Read(start, end, ahead int64) ([]byte, error) {
	if !w.Holds(start, end) {
		size := max(end, min(ahead, w.File.Size())) - start
		if err := fileio.CheckRange(w.File, start, size); err != nil {
			return nil, err
		}
		if w.end = w.start; size > int64(len(w.space)) {
			w.Release()
			w.space = w.Mem.Allocate(int(size + size/8))
		}
		if err := fileio.ReadInto(w.File, w.space[:size], start); err != nil {
			return nil, err
		}
		w.start, w.end = start, start+size
	}
	return w.space[start-w.start : end-w.start], nil
}

// Release frees the space. The window may be used again.
func (w *Window) Release() {
	if w.space != nil {
		w.Mem.Free(w.space)
	}
	w.space, w.end = nil, w.start
}
