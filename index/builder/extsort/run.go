package extsort

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
)

// A run is pairs in order, in pages that each hold whole pairs. A key is stored as its difference from the last:
//
//	varint bytes shared | varint bytes that follow | those | varint row
type run []page

// page is in memory, or else in the file.
type page struct {
	data   []byte
	offset int64
	size   int
}

// pageSize is exceeded only by a page of one long key.
const pageSize = 64 << 10

type runWriter struct {
	sorter     *Sorter
	pages      run
	page, last []byte
}

func (w *runWriter) add(key []byte, row int64) error {
	shared := sharedPrefix(key, w.last)
	if len(w.page)+len(key)-shared+3*binary.MaxVarintLen64 > pageSize {
		if err := w.closePage(); err != nil {
			return err
		}
	}
	w.page = binary.AppendUvarint(binary.AppendUvarint(w.page, uint64(shared)), uint64(len(key)-shared))
	w.page = binary.AppendUvarint(append(w.page, key[shared:]...), uint64(row))
	w.last = append(w.last[:shared], key[shared:]...)
	return nil
}

func sharedPrefix(a, b []byte) (n int) {
	most := min(len(a), len(b))
	for ; n+8 <= most; n += 8 {
		if differing := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differing != 0 {
			return n + bits.TrailingZeros64(differing)/8
		}
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return n
}

func (w *runWriter) closePage() error {
	if len(w.page) == 0 {
		return nil
	}
	p, err := w.sorter.store(w.page)
	w.pages, w.page = append(w.pages, p), w.page[:0]
	return err
}

// finish hands the run to the sorter, and makes the writer ready for another.
func (w *runWriter) finish() error {
	if err := w.closePage(); err != nil {
		return err
	}
	w.sorter.mu.Lock()
	defer w.sorter.mu.Unlock()
	w.sorter.runs, w.pages, w.last = append(w.sorter.runs, w.pages), nil, w.last[:0]
	return nil
}

// cursor is at one pair of a run.
type cursor struct {
	// head is the key's first 16 bytes, which settle most comparisons.
	head [2]uint64
	row  int64
	key  []byte
	done bool

	pages        run
	rest, buffer []byte
}

func (c *cursor) before(o *cursor) bool {
	switch {
	case c.head[0] != o.head[0]:
		return c.head[0] < o.head[0]
	case c.head[1] != o.head[1]:
		return c.head[1] < o.head[1]
	case c.done || o.done:
		return o.done
	case len(c.key) > 16:
		if order := bytes.Compare(c.key[16:], o.key[16:]); order != 0 {
			return order < 0
		}
	}
	return c.row < o.row
}

func (c *cursor) uvarint() int {
	if b := c.rest[0]; b < 0x80 {
		c.rest = c.rest[1:]
		return int(b)
	}
	v, n := binary.Uvarint(c.rest)
	c.rest = c.rest[n:]
	return int(v)
}

func (s *Sorter) advance(ctx context.Context, c *cursor) error {
	if len(c.rest) == 0 {
		if len(c.pages) == 0 {
			c.head, c.done = [2]uint64{math.MaxUint64, math.MaxUint64}, true
			return nil
		}
		if err := s.turnPage(ctx, c); err != nil {
			return err
		}
	}
	if shared, own := c.uvarint(), c.uvarint(); own > 0 {
		c.key, c.rest = append(c.key[:shared], c.rest[:own]...), c.rest[own:]
		var padded [16]byte
		copy(padded[:], c.key)
		c.head = [2]uint64{binary.BigEndian.Uint64(padded[:]), binary.BigEndian.Uint64(padded[8:])}
	}
	c.row = int64(c.uvarint())
	return nil
}

func (s *Sorter) turnPage(ctx context.Context, c *cursor) error {
	p := c.pages[0]
	if c.rest, c.pages = p.data, c.pages[1:]; p.data != nil {
		return query.Checkpoint(ctx)
	}
	if len(c.buffer) < p.size {
		larger := s.env.Mem.Allocate(max(p.size, pageSize))
		s.env.Mem.Free(c.buffer)
		c.buffer = larger
	}
	c.rest = c.buffer[:p.size]
	if _, err := s.file.ReadAt(c.rest, p.offset); err != nil {
		return fault.Mark(fault.ErrIO, fmt.Errorf("cannot read spilled keys: %w", err))
	}
	return query.Checkpoint(ctx)
}

// merge plays a tournament among the runs. Each node of the tree remembers the loser of its match.
func (s *Sorter) merge(ctx context.Context, runs []run, visit Visitor) error {
	n := len(runs)
	if n == 0 {
		return nil
	}
	cursors := make([]cursor, n)
	defer func() {
		for i := range cursors {
			s.env.Mem.Free(cursors[i].buffer)
		}
	}()
	winners, losers := make([]int, 2*n), make([]int, n)
	for i := range cursors {
		cursors[i].pages, winners[n+i] = runs[i], i
		if err := s.advance(ctx, &cursors[i]); err != nil {
			return err
		}
	}
	for node := n - 1; node > 0; node-- {
		a, b := winners[2*node], winners[2*node+1]
		if cursors[b].before(&cursors[a]) {
			a, b = b, a
		}
		winners[node], losers[node] = a, b
	}
	var last []byte
	for winner := winners[1]; !cursors[winner].done; {
		c := &cursors[winner]
		isNew := !bytes.Equal(c.key, last)
		if isNew {
			last = append(last[:0], c.key...)
		}
		if err := visit(c.key, c.row, isNew); err != nil {
			return err
		}
		if err := s.advance(ctx, c); err != nil {
			return err
		}
		for node := (n + winner) / 2; node > 0; node /= 2 {
			if rival := losers[node]; cursors[rival].before(&cursors[winner]) {
				winner, losers[node] = rival, winner
			}
		}
	}
	return nil
}
