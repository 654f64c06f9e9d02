package ivf

import (
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/vectorsearch/ann"
	"duckdb-paimon-go/vectorsearch/metric"
	"duckdb-paimon-go/vectorsearch/simd"
)

// flat is ivf-flat, whose lists hold the vectors themselves, one after another, in list.floats. Under cosine they were
// normalised.
//
//	 8  dimension i32     12  lists i32     16  metric u32     20  vectors i64
//	28  flags u32, 1      32  reserved
//	64  centroids
type flat struct{ dimension int }

func openFlat(ix *Index, h ann.Header, s *ann.Sections) error {
	dimension, lists := h.U32(8), h.U32(12)
	err := ix.describe(s.File.Path(), shape{"ivf-flat", dimension, lists, h.U32(16), h.I64(20), h.U32(28) == 1 && h.Reserved(32)})
	if err != nil {
		return err
	}
	ix.info.Exact, ix.info.Refine = ix.info.Metric != metric.Cosine, 1
	ix.centroids, ix.coding = s.Floats("centroids", lists, dimension), flat{int(dimension)}
	return s.Err
}

func (c flat) layout() layout { return layout{rowBytes: 4 * int64(c.dimension)} }

func (flat) decode(path string, _ int, data []byte, l *list) (err error) {
	l.floats, err = ann.Floats(path, "vectors", data)
	return err
}

func (c flat) prepare(q *metric.Query) ([]float32, scorer) {
	return q.Indexed(), func(_ int, l *list, rows []int32, s *scratch) []float32 {
		extra := resize(&s.extra, len(l.ids))
		if rows == nil {
			q.Distances(l.floats, resize(&s.distances, len(l.ids)), extra)
			return s.distances
		}
		out := resize(&s.distances, len(rows))
		// Scattered rows would each wait for memory in turn.
		const ahead = 8
		requested := 0
		for start, end := 0, 1; start < len(rows); start, end = end, end+1 {
			for end < len(rows) && rows[end] == rows[end-1]+1 {
				end++
			}
			for requested = max(requested, end); requested < min(end+ahead, len(rows)); requested++ {
				simd.Prefetch(l.floats[int(rows[requested])*c.dimension:][:c.dimension])
			}
			q.Distances(l.floats[int(rows[start])*c.dimension:], out[start:end], extra)
		}
		return out
	}
}

// readAllowed reads the allowed vectors of an ivf-flat list one by one. It spares a narrow filter from reading the whole
// of an index that is not in the cache.
func (p *probe) readAllowed(n int) (*list, error) {
	e, y := p.directory[n], p.coding.layout()
	head, err := fileio.ReadRange(p.file, e.offset, y.idsSize(e))
	if err != nil {
		return nil, err
	}
	ids, err := y.decodeIDs(p.file.Path(), e, head)
	if err != nil {
		return nil, err
	}
	if err := p.checkID(ids[len(ids)-1]); err != nil {
		return nil, err
	}
	rows := p.mask.Select(nil, ids)
	l, data := &list{ids: make([]uint32, len(rows))}, make([]byte, int64(len(rows))*y.rowBytes)
	for i, row := range rows {
		l.ids[i] = ids[row]
		vector := data[int64(i)*y.rowBytes:][:y.rowBytes]
		if err := fileio.ReadInto(p.file, vector, e.offset+y.idsSize(e)+int64(row)*y.rowBytes); err != nil {
			return nil, err
		}
	}
	return l, p.coding.decode(p.file.Path(), n, data, l)
}
