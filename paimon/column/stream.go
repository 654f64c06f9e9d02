package column

import (
	"context"
	"io"
)

// StreamOf returns a stream of these batches, which it takes over. It skips those without rows.
func StreamOf(batches ...Batch) Stream { return &listStream{batches} }

type listStream struct{ rest []Batch }

func (s *listStream) Next(context.Context) (Batch, error) {
	for len(s.rest) > 0 {
		batch := s.rest[0]
		s.rest = s.rest[1:]
		if batch.Rows > 0 {
			return batch, nil
		}
		batch.Release()
	}
	return Batch{}, io.EOF
}

func (s *listStream) Close() {
	for _, batch := range s.rest {
		batch.Release()
	}
	s.rest = nil
}
