package ivfwrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/vectorsearch/kmeans"
	"duckdb-paimon-go/vectorsearch/scratch"
)

// spillStore reads the source again, and keeps each list as pages of a temporary file. A page is records, each of which
// is a vector and then its id.
type spillStore struct {
	*build
	file      *os.File
	size      atomic.Int64
	pageWords int
	lists     []spilledList
}

type spilledList struct {
	mu    sync.Mutex
	open  []float32 // the page that is being filled
	pages []int64   // offsets; all but the last are full
}

func (s *spillStore) recordWords() int { return s.Dimension + 1 }

func (s *spillStore) close() {
	if s.file != nil {
		_ = s.file.Close() // what it holds is no longer needed
	}
}

func (s *spillStore) fill(ctx context.Context) (err error) {
	if s.room.Scratch == nil {
		return fault.Mark(fault.ErrMemory, errors.New("the vectors do not fit in memory; raise memory_limit"))
	}
	if s.file, err = s.room.Scratch(); err != nil {
		return err
	}
	const largestPage = 1 << 20
	space := scratch.New(s.env.Mem)
	defer space.Free()
	s.lists = make([]spilledList, s.centroids.Count)
	s.pageWords = max(int(min(s.room.Memory/4/int64(len(s.lists)), largestPage))/4/s.recordWords(), 1) * s.recordWords()
	pages := scratch.Make[float32](space, len(s.lists)*s.pageWords)
	for n := range s.lists {
		s.lists[n].open = pages[n*s.pageWords:][:0:s.pageWords]
	}
	err = s.source.Read(ctx, func(ids []uint32, vectors []float32) error {
		if err := s.checkShape(ids, vectors); err != nil {
			return err
		}
		// A source may have fewer parts than there are threads.
		return s.env.Parallel(ctx, ceilDiv(len(ids), taskRows), func(_ context.Context, task int) error {
			return s.add(ids[task*taskRows:min((task+1)*taskRows, len(ids))], vectors[task*taskRows*s.Dimension:])
		})
	})
	for n := 0; err == nil && n < len(s.lists); n++ {
		err = s.flush(&s.lists[n])
	}
	return err
}

func (s *spillStore) add(ids []uint32, vectors []float32) error {
	space := scratch.New(s.env.Mem)
	defer space.Free()
	points := &kmeans.Points{Values: scratch.Make[float32](space, len(ids)*s.Dimension), Dimension: s.Dimension, Stride: s.Dimension, Count: len(ids)}
	for i := range ids {
		s.prepare(points.At(i), vectors[i*s.Dimension:][:s.Dimension])
	}
	for i, list := range s.label(space, ids, points) {
		if err := s.put(&s.lists[list], ids[i], points.At(i)); err != nil {
			return err
		}
	}
	return nil
}

// words views values as whole numbers.
func words(values []float32) []uint32 { return arrow.GetData[uint32](arrow.GetBytes(values)) }

func (s *spillStore) put(l *spilledList, id uint32, vector []float32) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open = append(append(l.open, vector...), 0)
	if words(l.open)[len(l.open)-1] = id; len(l.open) < s.pageWords {
		return nil
	}
	return s.flush(l)
}

func (s *spillStore) flush(l *spilledList) error {
	if len(l.open) == 0 {
		return nil
	}
	page := arrow.GetBytes(l.open)
	end := s.size.Add(int64(len(page)))
	l.open, l.pages = l.open[:0], append(l.pages, end-int64(len(page)))
	if end > s.room.Disk {
		return fault.Mark(fault.ErrMemory,
			fmt.Errorf("sorting the vectors needs more than the %d bytes of max_temp_directory_size; raise that or memory_limit", s.room.Disk))
	}
	if _, err := s.file.WriteAt(page, end-int64(len(page))); err != nil {
		return fault.Mark(fault.ErrIO, fmt.Errorf("cannot spill vectors: %w", err))
	}
	return nil
}

func (s *spillStore) load(ctx context.Context, space *scratch.Space, list, count int) (members, error) {
	stride := s.recordWords()
	records := scratch.Make[float32](space, count*stride)
	for i, offset := range s.lists[list].pages {
		if err := query.Checkpoint(ctx); err != nil {
			return members{}, err
		}
		page := records[i*s.pageWords : min((i+1)*s.pageWords, len(records))]
		if _, err := s.file.ReadAt(arrow.GetBytes(page), offset); err != nil {
			return members{}, fault.Mark(fault.ErrIO, fmt.Errorf("cannot read spilled vectors: %w", err))
		}
	}
	order := scratch.Make[uint64](space, count)
	for row := range order {
		order[row] = uint64(words(records)[row*stride+s.Dimension])<<32 | uint64(row)
	}
	if err := query.Sort(ctx, order, cmp.Compare); err != nil {
		return members{}, err
	}
	rows, ids := scratch.Make[uint32](space, count), scratch.Make[uint32](space, count)
	for i, pair := range order {
		ids[i], rows[i] = uint32(pair>>32), uint32(pair)
	}
	return members{&kmeans.Points{Values: records, Dimension: s.Dimension, Stride: stride, Count: count, Rows: rows}, ids}, nil
}
