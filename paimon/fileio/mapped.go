package fileio

import (
	"fmt"

	"golang.org/x/sys/unix"

	"duckdb-paimon-go/paimon/fault"
)

// Map returns zeros that are a temporary file's, and so take no memory that the system cannot reclaim. The room must
// have a Scratch. what names the content in errors.
func (r Room) Map(size int, what string) (block []byte, release func(), err error) {
	if int64(size) > r.Disk {
		return nil, nil, fault.Mark(fault.ErrMemory, fmt.Errorf("%s need more than max_temp_directory_size", what))
	}
	file, err := r.Scratch()
	if err != nil {
		return nil, nil, err
	}
	// A hole would make a full disk a signal instead of an error.
	for zeros, left := make([]byte, 1<<20), size; left > 0 && err == nil; left -= len(zeros) {
		_, err = file.Write(zeros)
	}
	if err == nil {
		block, err = unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if _ = file.Close(); err != nil { // it has no name, and lasts as long as the mapping
		return nil, nil, fault.Mark(fault.ErrIO, fmt.Errorf("cannot keep %s in temp_directory: %w", what, err))
	}
	return block, func() { _ = unix.Munmap(block) }, nil
}
