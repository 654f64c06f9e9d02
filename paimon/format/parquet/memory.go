package parquet

import "duckdb-paimon-go/paimon/column"

// shareBatch divides the bytes of a batch among the leaves whose rows have no fixed size. Each gets an equal part, or more if
// its chunk is larger than the others.
func shareBatch(leaves []*leaf, bytes int) {
	varies := func(l *leaf) bool { return l.node.Width == 0 || l.node.Rep > 0 }
	var count, stored float64
	for _, l := range leaves {
		if varies(l) {
			count, stored = count+1, stored+float64(l.chunk.Length)
		}
	}
	for _, l := range leaves {
		if l.most = column.BatchBytes; varies(l) {
			l.most = min(l.most, 1+int(float64(bytes)*max(1/count, float64(l.chunk.Length)/stored)))
		}
	}
}

// relieve gives up a column's pages and dictionaries while memory is short. They are then decoded again for each batch,
// which is slow, but the pages of very many columns or files need not fit at once.
func (s *stream) relieve(c *columnReader) {
	env := s.file.env
	if !env.Budget.Exceeds(1) {
		return
	}
	var held int64
	for _, l := range c.leaves {
		held += int64(l.held())
	}
	// A huge page would be decoded very often, and must fit each time all the same.
	if held > env.Share()/2/int64(len(s.bindings)) && held/int64(len(c.leaves)) < env.Budget.Memory/8 {
		for _, l := range c.leaves {
			l.rewind(c.next)
			l.close()
		}
	}
}

// held returns the bytes that a leaf keeps from one array to the next.
func (l *leaf) held() int {
	p := &l.page
	bytes := len(l.in.buffer.block) + len(p.body.buffer.block) + len(p.def.block) + len(p.rep.block) + len(p.starts.block) +
		len(p.indices.block) + len(p.offsets.block) + len(p.scratch.block)
	if d := l.dictionary; d != nil && d.dataBuffer != nil {
		bytes += len(d.data) + 4*len(d.offsets)
	}
	return bytes
}

// rewind has the next seek load the current page again, unless all its rows lie before row.
func (r *chunkReader) rewind(row int64) {
	if p := &r.page; row < p.endRow {
		r.next, r.entries, p.endRow = r.at, r.entries-int64(p.entries), p.firstRow
	}
}
