package merge

import (
	"context"
	"errors"
	"io"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

const (
	mostWinnerBytes = 256 << 20
	// A file is asked for whole stretches of so many words of winners, which bounds its ranges of rows.
	stretchWords = 16
)

// winnow narrows the runs to the versions that come out, by a merge of only the columns that order them. Many runs mostly
// overwrite one another, and then few are left. It reports false if that merge does not fit in memory either.
func (w *window) winnow(ctx context.Context) (bool, error) {
	order, words := w.orderOnly(), int64(0)
	for _, r := range w.runs {
		for _, f := range r.all {
			words += wordsFor(f)
		}
	}
	may := w.mayWinnow && len(order.inputs) < len(w.inputs) && len(w.runs) <= mostOpenRuns && 8*words <= min(w.env.Share()/4, mostWinnerBytes)
	if w.mayWinnow = false; !may {
		return false, nil
	}
	w.winners = w.env.Mem.Allocate(int(8 * words))
	clear(w.winners)
	s := newStream(w.env.Divided(4), order, nil, nil) // to order narrow rows takes more memory than they do
	s.lowKey, s.highKey, s.keepDeleted, s.isTrial = w.lowKey, w.highKey, true, true
	defer s.Close()
	rest := arrow.GetData[uint64](w.winners)
	for _, r := range w.runs {
		s.runs = append(s.runs, newRun(r.all))
		for _, f := range r.all {
			f.winners, rest = rest[:wordsFor(f)], rest[wordsFor(f):]
		}
	}
	if err := s.markWinners(ctx, order.input(types.Position)); errors.Is(err, errCrowded) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	runs := w.runs
	w.runs = nil
	for _, r := range runs {
		var files []*file
		for _, f := range r.all {
			if slices.ContainsFunc(f.winners, func(word uint64) bool { return word != 0 }) {
				narrowed := *f
				narrowed.open, files = f.openWinners, append(files, &narrowed)
			}
		}
		if files != nil {
			w.runs = append(w.runs, newRun(files))
		}
	}
	return true, nil
}

func wordsFor(f *file) int64 { return min(max(f.rows, 0)/64+1, mostWinnerBytes) }

// orderOnly returns the rules of a merge that chooses the same versions, and reads nothing else.
func (r *rules) orderOnly() *rules {
	order := *r
	order.inputs, order.outputs, order.keys, order.sequence = nil, nil, nil, nil
	for _, i := range r.keys {
		order.keys = append(order.keys, order.input(r.inputs[i]))
	}
	for _, i := range r.sequence {
		order.sequence = append(order.sequence, order.input(r.inputs[i]))
	}
	return &order
}

// markWinners runs the merge to its end. One of its inputs has the positions.
func (s *stream) markWinners(ctx context.Context, input int) error {
	var positions [][]int64
	for {
		if err := s.advance(ctx); err == io.EOF { //nolint:errorlint // An error that merely wraps io.EOF is a file cut short.
			return nil
		} else if err != nil {
			return err
		}
		positions = positions[:0]
		for _, c := range s.chunks {
			if positions = append(positions, nil); c.start < c.stop {
				positions[len(positions)-1] = column.Raw[int64](c.flat(s.env.Mem, input).Data())
			}
		}
		for len(s.entries) > 0 {
			if err := errors.Join(query.Checkpoint(ctx), s.decide()); err != nil {
				return err
			}
			for _, version := range s.rows.newest {
				position := uint64(positions[version.Source][version.Row])
				s.chunks[version.Source].winners[position/64] |= 1 << (position % 64)
			}
		}
	}
}

// openWinners is open for the rows that are marked.
func (f *file) openWinners(ctx context.Context, env *query.Env, fields []types.Field, _ rowset.Set) (column.Stream, error) {
	var rows rowset.Set
	for first := 0; first < len(f.winners); first += stretchWords {
		start, end := int64(-1), int64(0)
		for i, word := range f.winners[first:min(first+stretchWords, len(f.winners))] {
			if at := 64 * int64(first+i); word != 0 {
				if end = at + int64(bits.Len64(word)); start < 0 {
					start = at + int64(bits.TrailingZeros64(word))
				}
			}
		}
		rows = rows.Append(max(start, 0), end)
	}
	stream, err := f.open(ctx, env, append(slices.Clip(fields), types.Position), rows)
	if err != nil {
		return nil, err
	}
	return &winnerStream{Stream: stream, mem: env.Mem, winners: f.winners}, nil
}

// winnerStream keeps the marked rows of batches that end with their positions.
type winnerStream struct {
	column.Stream
	mem     memory.Allocator
	winners []uint64
	kept    []int32
}

func (s *winnerStream) Next(ctx context.Context) (column.Batch, error) {
	for {
		batch, err := s.Stream.Next(ctx)
		if err != nil {
			return batch, err
		}
		if kept := s.keep(batch); kept.Rows > 0 {
			return kept, nil
		}
	}
}

// keep releases the batch.
func (s *winnerStream) keep(batch column.Batch) column.Batch {
	defer batch.Release()
	last := len(batch.Columns) - 1
	positions := column.Flatten(s.mem, batch.Columns[last])
	defer positions.Release()
	s.kept = s.kept[:0]
	for row, position := range column.Raw[uint64](positions.Data())[:batch.Rows] {
		if s.winners[position/64]>>(position%64)&1 != 0 {
			s.kept = append(s.kept, int32(row))
		}
	}
	switch values := (column.Batch{Rows: batch.Rows, Columns: batch.Columns[:last]}); len(s.kept) {
	case 0:
		return column.Batch{}
	case batch.Rows:
		return values.Slice(0, batch.Rows)
	default:
		return values.Take(s.mem, s.kept)
	}
}
