package private

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"sync"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
)

// Every file is cut into blocks, each followed by a checksum, since Paimon's vector formats have none. A read then checks
// only what it needs.
const (
	blockBytes  = 4096
	sumBytes    = 4
	storedBlock = blockBytes + sumBytes
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// seedOf ties a checksum to a file's name, and sumOf to a place in it.
func seedOf(path string) uint32 { return crc32.Checksum([]byte(filepath.Base(path)), castagnoli) }

func sumOf(seed uint32, number int64, block []byte) uint32 {
	return crc32.Update(seed+uint32(number), castagnoli, block)
}

func storedSize(size int64) int64 { return size + (size+blockBytes-1)/blockBytes*sumBytes }

// checkedFS shows the content of the files in a folder, without their checksums.
type checkedFS struct {
	fileio.FS
	folder string
}

func (c checkedFS) Open(path string, size int64) (fileio.File, error) {
	if filepath.Dir(path) != c.folder {
		return c.FS.Open(path, size)
	}
	f, err := c.FS.Open(path, fileio.UnknownSize)
	if err != nil {
		return nil, err
	}
	found := f.Size() - (f.Size()+storedBlock-1)/storedBlock*sumBytes
	if storedSize(found) != f.Size() || size != fileio.UnknownSize && found != size {
		return nil, errors.Join(fault.Corrupt(path, "it is cut short or too long"), f.Close())
	}
	return checkedFile{f, found, seedOf(path)}, nil
}

type checkedFile struct {
	fileio.File
	size int64
	seed uint32
}

func (f checkedFile) Size() int64 { return f.size }

var buffers = sync.Pool{New: func() any { return new([64 * storedBlock]byte) }}

func (f checkedFile) ReadAt(into []byte, offset int64) (n int, err error) {
	buffer := buffers.Get().(*[64 * storedBlock]byte)
	defer buffers.Put(buffer)
	for end := min(offset+int64(len(into)), f.size); offset >= 0 && offset < end; {
		number := offset / blockBytes
		stop := min((end+blockBytes-1)/blockBytes*storedBlock, f.File.Size())
		stored := buffer[:min(stop-number*storedBlock, int64(len(buffer)))]
		if err := fileio.ReadInto(f.File, stored, number*storedBlock); err != nil {
			return n, err
		}
		for ; len(stored) > 0; number++ {
			block := stored[:min(storedBlock, len(stored))-sumBytes]
			if binary.LittleEndian.Uint32(stored[len(block):]) != sumOf(f.seed, number, block) {
				return n, fault.Corrupt(f.Path(), "the checksum of its block %d is wrong", number)
			}
			copied := copy(into[n:], block[offset%blockBytes:])
			n, offset, stored = n+copied, offset+int64(copied), stored[len(block)+sumBytes:]
		}
	}
	if n < len(into) {
		return n, io.EOF
	}
	return n, nil
}

// blockWriter is a fileio.Output. It syncs nothing, since the checksums show what a crash has lost.
type blockWriter struct {
	file   *os.File
	out    *bufio.Writer // keeps the first failure
	seed   uint32
	number int64
	block  []byte
}

// createBlocks starts a file at path that is to be read under a name.
func createBlocks(path, name string) (*blockWriter, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, fault.Mark(fault.ErrIO, err)
	}
	return &blockWriter{file: file, out: bufio.NewWriterSize(file, 64*storedBlock), seed: seedOf(name), block: make([]byte, 0, storedBlock)}, nil
}

func (w *blockWriter) Write(data []byte) (n int, err error) {
	for n < len(data) && err == nil {
		taken := min(blockBytes-len(w.block), len(data)-n)
		if w.block, n = append(w.block, data[n:n+taken]...), n+taken; len(w.block) == blockBytes {
			err = w.endBlock()
		}
	}
	return n, asIO(err)
}

func (w *blockWriter) endBlock() (err error) {
	if len(w.block) > 0 {
		_, err = w.out.Write(binary.LittleEndian.AppendUint32(w.block, sumOf(w.seed, w.number, w.block)))
		w.block, w.number = w.block[:0], w.number+1
	}
	return err
}

func (w *blockWriter) Finish() error {
	_ = w.endBlock() // Flush repeats its failure
	return asIO(errors.Join(w.out.Flush(), w.file.Close()))
}

func (w *blockWriter) Abandon() { _ = w.file.Close() }

func asIO(err error) error {
	if err == nil {
		return nil
	}
	return fault.Mark(fault.ErrIO, err)
}
