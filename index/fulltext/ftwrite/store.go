package ftwrite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// copySize is the bytes that are written between two checkpoints.
const copySize = 1 << 20

// store keeps finished segments until the header, which needs their sizes, is written.
type store struct {
	room fileio.Room

	mu            sync.Mutex
	held, spilled int64
	file          *os.File
}

// keep leaves a segment in memory, or moves it to the temporary file.
func (st *store) keep(s *segment) (err error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	held := st.held
	for i := range s.files {
		held += int64(len(s.files[i].block))
	}
	switch {
	case held <= st.room.Memory/3:
		st.held = held
		return nil
	case st.room.Scratch == nil:
		return fault.Mark(fault.ErrMemory, errors.New("the words of the text do not fit in memory; raise memory_limit"))
	case st.file == nil:
		if st.file, err = st.room.Scratch(); err != nil {
			return err
		}
	}
	if st.spilled+s.size() > st.room.Disk {
		return fault.Mark(fault.ErrMemory,
			fmt.Errorf("indexing the text needs more than the %d bytes of max_temp_directory_size; raise that or memory_limit", st.room.Disk))
	}
	s.isSpilled, s.offset = true, st.spilled
	for i := range s.files {
		if _, err := st.file.WriteAt(s.files[i].items, st.spilled); err != nil {
			return fault.Mark(fault.ErrIO, fmt.Errorf("cannot spill a full-text index: %w", err))
		}
		st.spilled += s.sizes[i]
	}
	s.free()
	return nil
}

// copyTo writes a segment's files, and frees them.
func (st *store) copyTo(ctx context.Context, out io.Writer, s *segment) error {
	defer s.free()
	if !s.isSpilled {
		for i := range s.files {
			if err := write(ctx, out, s.files[i].items); err != nil {
				return err
			}
		}
		return nil
	}
	piece := make([]byte, min(s.size(), copySize))
	for at, end := s.offset, s.offset+s.size(); at < end; at += int64(len(piece)) {
		piece = piece[:min(int64(len(piece)), end-at)]
		if _, err := st.file.ReadAt(piece, at); err != nil {
			return fault.Mark(fault.ErrIO, fmt.Errorf("cannot read a spilled full-text index: %w", err))
		}
		if err := write(ctx, out, piece); err != nil {
			return err
		}
	}
	return nil
}

func write(ctx context.Context, out io.Writer, data []byte) error {
	for piece := range slices.Chunk(data, copySize) {
		if err := query.Checkpoint(ctx); err != nil {
			return err
		}
		if _, err := out.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

func (st *store) close() {
	if st.file != nil {
		_ = st.file.Close() // what it holds is no longer needed
		st.file = nil
	}
}
