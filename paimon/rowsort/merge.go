package rowsort

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sort"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/query"
)

// Part is the keys from Low up to High. An empty High is no bound.
type Part struct{ Low, High string }

// Parts cuts the rows, once all buffers are flushed, into parts of about so many bytes or more. Keys for which start gives
// the same prefix stay together.
func (s *Sorter) Parts(ctx context.Context, start func(key string) string, leastBytes int) ([]Part, error) {
	if err := s.reduce(ctx); err != nil {
		return nil, err
	}
	blocks, total := slices.Concat(s.runs...), 0
	slices.SortFunc(blocks, func(a, b *block) int { return cmp.Compare(a.first, b.first) })
	for _, b := range blocks {
		total += b.bytes
	}
	var parts []Part
	bytes, each := 0, max(leastBytes, total/(2*s.env.Threads))
	for _, b := range blocks {
		if low := start(b.first); parts == nil {
			parts = []Part{{Low: low}}
		} else if last := &parts[len(parts)-1]; bytes >= each && low > last.Low {
			last.High, bytes = low, 0
			parts = append(parts, Part{Low: low})
		}
		bytes += b.bytes
	}
	return parts, nil
}

// reduce merges runs until a block of each fits in memory.
func (s *Sorter) reduce(ctx context.Context) error {
	for s.store.file != nil && len(s.runs) > s.fanIn {
		groups := slices.Collect(slices.Chunk(s.runs, s.fanIn))
		merged := make([]run, len(groups))
		err := s.env.Parallel(ctx, len(groups), func(ctx context.Context, i int) error {
			return column.Drain(ctx, s.merge(groups[i], Part{}), func(rows column.Batch) (err error) {
				merged[i], err = s.extend(merged[i], rows)
				return err
			})
		})
		if s.runs = merged; err != nil {
			return err
		}
	}
	return nil
}

// Read returns the rows of a part in order, with their keys as a further column.
func (s *Sorter) Read(p Part) column.Stream { return s.merge(s.runs, p) }

// merger has a cursor and a batch for each run.
type merger struct {
	*Sorter
	part    Part
	cursors []cursor
	batches []column.Batch
	heap    []int32 // of the cursors that have rows, the least key first
	due     []int32 // the cursors that need their next block
	refs    []column.Ref
}

type cursor struct {
	rest     run
	row, end int
	key      string
}

func (s *Sorter) merge(runs []run, p Part) *merger {
	m := &merger{Sorter: s, part: p, batches: make([]column.Batch, len(runs))}
	for i, r := range runs {
		from := sort.Search(len(r), func(at int) bool { return r[at].last >= p.Low })
		m.cursors, m.due = append(m.cursors, cursor{rest: r[from:]}), append(m.due, int32(i))
	}
	return m
}

func (m *merger) load(i int32) (err error) {
	c := &m.cursors[i]
	m.batches[i].Release()
	if m.batches[i] = (column.Batch{}); len(c.rest) == 0 || m.part.High != "" && c.rest[0].first >= m.part.High {
		return nil
	}
	if m.batches[i], err = m.store.get(c.rest[0]); err != nil {
		return err
	}
	keys := Keys(m.batches[i])
	search := func(key string) int {
		return sort.Search(keys.Len(), func(row int) bool { return keys.ValueString(row) >= key })
	}
	if c.rest, c.row, c.end = c.rest[1:], search(m.part.Low), keys.Len(); m.part.High != "" {
		c.end = search(m.part.High)
	}
	if c.row < c.end {
		c.key = keys.ValueString(c.row)
		at, _ := slices.BinarySearchFunc(m.heap, c.key, func(other int32, key string) int { return cmp.Compare(m.cursors[other].key, key) })
		m.heap = slices.Insert(m.heap, at, i)
	}
	return nil
}

// sift moves the first cursor to its place.
func (m *merger) sift() {
	for at := 0; ; {
		child := 2*at + 1
		if child+1 < len(m.heap) && m.cursors[m.heap[child+1]].key < m.cursors[m.heap[child]].key {
			child++
		}
		if child >= len(m.heap) || m.cursors[m.heap[at]].key <= m.cursors[m.heap[child]].key {
			return
		}
		m.heap[at], m.heap[child], at = m.heap[child], m.heap[at], child
	}
}

// Next goes on until a block is used up, so it gives about a block's worth of rows.
func (m *merger) Next(ctx context.Context) (column.Batch, error) {
	// A sorted list is a heap too, and easier to add to.
	slices.SortFunc(m.heap, func(a, b int32) int { return cmp.Compare(m.cursors[a].key, m.cursors[b].key) })
	err := query.Checkpoint(ctx)
	for ; len(m.due) > 0 && err == nil; m.due = m.due[1:] {
		err = m.load(m.due[0])
	}
	if err != nil || len(m.heap) == 0 {
		return column.Batch{}, cmp.Or(err, io.EOF)
	}
	first := m.heap[0]
	if c := &m.cursors[first]; len(m.heap) == 1 || Keys(m.batches[first]).ValueString(c.end-1) <= m.cursors[m.heap[1]].key {
		m.heap, m.due = m.heap[1:], append(m.due, first)
		return m.batches[first].Slice(c.row, c.end), nil
	}
	for m.refs = m.refs[:0]; len(m.due) == 0 && len(m.refs) < m.batches[first].Rows; m.sift() {
		i := m.heap[0]
		c := &m.cursors[i]
		m.refs = append(m.refs, column.Ref{Source: i, Row: int32(c.row)})
		if c.row++; c.row < c.end {
			c.key = Keys(m.batches[i]).ValueString(c.row)
		} else {
			m.heap[0] = m.heap[len(m.heap)-1]
			m.heap, m.due = m.heap[:len(m.heap)-1], append(m.due, i)
		}
	}
	return m.gather(m.batches, m.refs), nil
}

func (m *merger) Close() {
	for _, b := range m.batches {
		b.Release()
	}
	m.batches = nil
}
