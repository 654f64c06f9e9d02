// Package extsort sorts pairs of a key and a row within a memory budget.
//
// Keys compare as bytes, and none may be a prefix of another; rows decide among equal keys. Each goroutine fills a Chunk
// that is small enough to be sorted near the processor's cache, and which then becomes a compact run. Runs stay in memory
// as far as the budget goes, and the rest goes to one temporary file. Merge reads them all back in order.
package extsort

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
)

// Sorter is one sort. Goroutines may fill its chunks at the same time; Merge comes after all are closed.
type Sorter struct {
	env  *query.Env
	room fileio.Room

	scratch       func() (*os.File, error)
	kept, spilled atomic.Int64 // bytes
	pairs         atomic.Int64

	mu   sync.Mutex
	file *os.File
	runs []run
	all  [][]byte // the pages in memory
}

// New returns an empty sorter, to be filled by up to env.Threads chunks.
func New(env *query.Env, room fileio.Room) *Sorter {
	s := &Sorter{env: env, room: room}
	s.scratch = sync.OnceValues(func() (_ *os.File, err error) {
		s.file, err = room.Scratch()
		return s.file, err
	})
	return s
}

// Pairs returns how many pairs the closed chunks have had.
func (s *Sorter) Pairs() int64 { return s.pairs.Load() }

// Close frees the memory and the file.
func (s *Sorter) Close() {
	for _, data := range s.all {
		s.env.Mem.Free(data)
	}
	if s.file != nil {
		_ = s.file.Close() // what it holds is no longer needed
	}
	s.all, s.runs, s.file = nil, nil, nil
}

// store copies a page to memory or to the file.
func (s *Sorter) store(data []byte) (page, error) {
	size := int64(len(data))
	if s.kept.Add(size) <= s.room.Memory/2 {
		if kept, err := s.keep(data); err == nil {
			return page{data: kept}, nil
		}
		s.kept.Add(s.room.Memory) // others have taken the host's memory, so leave them what remains
	}
	file, err := s.scratch()
	if err != nil {
		return page{}, err
	}
	p := page{offset: s.spilled.Add(size) - size, size: len(data)}
	if p.offset+size > s.room.Disk {
		return p, fault.Mark(fault.ErrMemory,
			fmt.Errorf("sorting the keys needs more than the %d bytes of max_temp_directory_size; raise that or memory_limit", s.room.Disk))
	}
	if _, err := file.WriteAt(data, p.offset); err != nil {
		return p, fault.Mark(fault.ErrIO, fmt.Errorf("cannot spill sorted keys: %w", err))
	}
	return p, nil
}

func (s *Sorter) keep(data []byte) (kept []byte, err error) {
	defer fault.Recover(&err)
	kept = s.env.Mem.Allocate(len(data))
	copy(kept, data)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = append(s.all, kept)
	return kept, nil
}

// Visitor takes the pairs in order. isNew says that the key, which is valid only during the call, differs from the last.
type Visitor func(key []byte, row int64, isNew bool) error

// Merge visits all pairs in order, on one goroutine.
func (s *Sorter) Merge(ctx context.Context, visit Visitor) error {
	pages := int(min(s.room.Memory/2/pageSize, 1<<20))
	for len(s.runs) > max(pages, 2) {
		groups := slices.Collect(slices.Chunk(s.runs, max(pages/s.env.Threads, 2)))
		s.runs = nil
		err := s.env.Parallel(ctx, len(groups), func(ctx context.Context, i int) error {
			w := runWriter{sorter: s}
			if err := s.merge(ctx, groups[i], func(key []byte, row int64, _ bool) error { return w.add(key, row) }); err != nil {
				return err
			}
			return w.finish()
		})
		if err != nil {
			return err
		}
	}
	merge := func(ctx context.Context, visit Visitor) error { return s.merge(ctx, s.runs, visit) }
	r := newPipe()
	return s.env.Together(ctx,
		func(ctx context.Context) error {
			return r.send(ctx, func(visit Visitor) error { return merge(ctx, visit) })
		},
		func(ctx context.Context) error { return r.receive(ctx, visit) },
		func(ctx context.Context) error { return merge(ctx, visit) })
}
