package ivfwrite

import (
	"context"

	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/kmeans"
	"duckdb-paimon-go/vectorsearch/scratch"
)

// taskRows is how many vectors a thread assigns or codes before it looks for more work. Blocks of codes divide it.
const taskRows = 192

// store sorts the vectors into lists.
type store interface {
	// fill labels every vector, and shows it to the coding.
	fill(ctx context.Context) error
	// load returns the members of a list, which may lie in space. Goroutines call it at the same time.
	load(ctx context.Context, space *scratch.Space, list, count int) (members, error)
}

// members are the vectors of a list, by ascending id.
type members struct {
	*kmeans.Points
	ids []uint32
}

// label assigns vectors to their lists, and returns those.
func (b *build) label(space *scratch.Space, ids []uint32, points *kmeans.Points) []int32 {
	lists := scratch.Make[int32](space, len(ids))
	b.centroids.Assign(points, lists, b.centroids.Scratch(space))
	for i, list := range lists {
		b.labels[ids[i]] = uint16(list + 1)
		b.coding.observe(int(list), points.At(i))
	}
	b.progress.add(assigning, float64(len(ids))/float64(b.source.IDs))
	return lists
}

// memoryStore is the store of a sample that has every vector.
type memoryStore struct {
	*build
	sample *sample
	ids    []uint32 // by list
	ends   []int    // where each list's end
}

func (m *memoryStore) pointsOf(ids []uint32) *kmeans.Points {
	return &kmeans.Points{Values: m.sample.values, Dimension: m.Dimension, Stride: m.Dimension, Count: len(ids), Rows: ids}
}

func (m *memoryStore) fill(ctx context.Context) error {
	err := m.env.Parallel(ctx, ceilDiv(len(m.labels), taskRows), func(_ context.Context, task int) error {
		space := scratch.New(m.env.Mem)
		defer space.Free()
		ids := make([]uint32, 0, taskRows)
		for id := task * taskRows; id < min((task+1)*taskRows, len(m.labels)); id++ {
			if m.labels[id] != 0 {
				ids = append(ids, uint32(id))
			}
		}
		m.label(space, ids, m.pointsOf(ids))
		return nil
	})
	if err != nil {
		return err
	}
	m.ids, m.ends = scratch.Make[uint32](m.space, int(m.sample.seen)), make([]int, m.centroids.Count+1)
	for _, label := range m.labels {
		if label != 0 {
			m.ends[label]++
		}
	}
	for list := range m.centroids.Count {
		m.ends[list+1] += m.ends[list] // where each starts, until it is filled
	}
	for id, label := range m.labels {
		if label != 0 {
			m.ids[m.ends[label-1]] = uint32(id)
			m.ends[label-1]++
		}
	}
	return query.Checkpoint(ctx)
}

func (m *memoryStore) load(_ context.Context, _ *scratch.Space, list, count int) (members, error) {
	ids := m.ids[m.ends[list]-count : m.ends[list]]
	return members{m.pointsOf(ids), ids}, nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
