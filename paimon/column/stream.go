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

// Drain lends each batch of a stream to visit, and closes the stream.
func Drain(ctx context.Context, s Stream, visit func(Batch) error) error {
	defer s.Close()
	for {
		b, err := s.Next(ctx)
		if err == io.EOF { //nolint:errorlint // An error that merely wraps io.EOF is a file cut short.
			return nil
		} else if err != nil {
			return err
		}
		err = visit(b)
		if b.Release(); err != nil {
			return err
		}
	}
}
