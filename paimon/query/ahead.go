package query

import (
	"context"
	"io"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/fileio"
)

const (
	// AheadBytes is the room that a query has for the tails which the database's cache does not take.
	AheadBytes = 32 << 20

	blockSize = 16 << 10
)

// TailSize returns how much of a remote file's end is fetched in one piece: all of a small file, and of a large one
// what is likely to hold its footer and its page or block indexes.
func TailSize(size int64) int64 { return min(size, max(size/128, 256<<10), 2<<20) }

// Buffered returns an immutable file, to be opened when a read needs it. If it is remote, its tail is fetched whole and
// kept. So is whatever else is read if keep is set, which is for look-ups: repeating one then costs no request.
func (e *Env) Buffered(path string, size int64, keep bool) fileio.File {
	f := fileio.Lazy(e.FS, path, size)
	if !f.Cost().Waits || size <= 0 {
		return f
	}
	return &bufferedFile{File: f, env: e, keep: keep, tailStart: size - TailSize(size)}
}

// CostsRequest reports whether reading a Buffered file at an offset, once its tail has been read, means another wait.
func CostsRequest(f fileio.File, offset int64) bool {
	return f.Cost().Waits && offset < f.Size()-TailSize(f.Size())
}

// FetchTail readies the tail of a remote file for Buffered. A failure is left for the file's reader to meet.
func (e *Env) FetchTail(path string, size int64) {
	f := e.Buffered(path, size, false)
	defer f.Close()
	if buffered, ok := f.(*bufferedFile); ok {
		_, _ = buffered.tail()
	}
}

// mayKeep stops one query from filling the database's cache with bytes.
func (e *Env) mayKeep(n int64) bool { return e.Stats.bytes.Load()+n <= e.Cache.Capacity()/8 }

type (
	tail  []byte
	block []byte
)

type bufferedFile struct {
	fileio.File
	env       *Env
	keep      bool
	tailStart int64
}

func (f *bufferedFile) key(part int64) cache.Key { return cache.Key{Path: f.Path(), Part: part} }

func (f *bufferedFile) heldTail() (tail, bool) {
	if held, ok := cache.Peek[tail](f.env.Cache, f.key(f.Size())); ok {
		return held, true
	}
	return cache.Peek[tail](f.env.ahead, f.key(f.Size()))
}

func (f *bufferedFile) tail() (tail, error) {
	if held, ok := f.heldTail(); ok {
		return held, nil
	}
	home, length := f.env.ahead, f.Size()-f.tailStart
	if f.env.mayKeep(length) {
		home = f.env.Cache
	}
	return cache.Load(context.Background(), home, f.key(f.Size()), func() (tail, int64, error) {
		data, err := fileio.ReadRange(f.File, f.tailStart, length)
		return data, length, err
	})
}

func (f *bufferedFile) ReadAt(buf []byte, offset int64) (int, error) {
	if offset < 0 || int64(len(buf)) > f.Size()-offset {
		return 0, io.EOF
	}
	var err error
	switch {
	case offset >= f.tailStart:
		var held tail
		if held, err = f.tail(); err == nil {
			copy(buf, held[offset-f.tailStart:])
		}
	case f.keep:
		err = f.readBlocks(buf, offset)
	default:
		return f.File.ReadAt(buf, offset)
	}
	if err != nil {
		return 0, err
	}
	return len(buf), nil
}

// readBlocks makes one request, from the first block that is not cached to the end of buf's last.
func (f *bufferedFile) readBlocks(buf []byte, offset int64) error {
	for len(buf) > 0 {
		held, ok := cache.Peek[block](f.env.Cache, f.key(offset/blockSize))
		if !ok || int64(len(held)) <= offset%blockSize {
			break
		}
		n := copy(buf, held[offset%blockSize:])
		buf, offset = buf[n:], offset+int64(n)
	}
	if len(buf) == 0 || !f.env.mayKeep(int64(len(buf))) {
		return fileio.ReadInto(f.File, buf, offset)
	}
	start, end := offset-offset%blockSize, min((offset+int64(len(buf))+blockSize-1)/blockSize*blockSize, f.Size())
	data, err := fileio.ReadRange(f.File, start, end-start)
	if err != nil {
		return err
	}
	copy(buf, data[offset-start:])
	for at := start; at < end && err == nil; at += blockSize {
		_, err = cache.Load(context.Background(), f.env.Cache, f.key(at/blockSize), func() (block, int64, error) {
			return append(block(nil), data[at-start:min(at+blockSize, end)-start]...), blockSize, nil
		})
	}
	return err
}
