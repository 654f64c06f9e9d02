package rowdiff

import (
	"context"
	"io"
	"math"
	"slices"
	"sync"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/merge/sortkey"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// side is the removed or the added splits of a partition.
type side struct {
	env    *query.Env
	reader *read.Reader
	units  []read.Unit
	rows   int64 // at most

	mu   sync.Mutex
	kept map[*plan.Split][]uint64 // a bit for each position
}

// newSide passes the filter on. Equal rows pass or fail it alike, and the caller drops those that fail and are kept.
func newSide(env *query.Env, p *plan.Plan, splits []plan.Split) *side {
	s := &side{env: env, kept: map[*plan.Split][]uint64{}}
	s.reader = read.New(env, slices.Concat([]types.Field{types.Position}, p.Table.Schema.Fields), p.Filter)
	s.units = slices.DeleteFunc(s.reader.Units(splits), func(u read.Unit) bool { return len(u.Split.Rows) == 0 })
	for i := range splits {
		s.rows += min(splits[i].Rows.Count(), math.MaxInt64/2-s.rows)
	}
	return s
}

// each calls keep, one call at a time, with the digest of each row in the tally's share, and marks the rows that it accepts.
func (s *side) each(ctx context.Context, t *tally, keep func(digest) bool) error {
	open := s.reader.Opener(s.units)
	return s.env.Parallel(ctx, len(s.units), func(ctx context.Context, i int) error {
		stream, err := open(ctx, i)
		if err != nil {
			return err
		}
		defer stream.Close()
		var rows digester
		for {
			batch, err := stream.Next(ctx)
			if err == io.EOF { //nolint:errorlint // An error that merely wraps io.EOF is a file cut short, not the end.
				return nil
			} else if err != nil {
				return err
			}
			rows.load(s.env, batch, t)
			s.mark(s.units[i].Split, rows.rows, keep)
		}
	})
}

func (s *side) mark(split *plan.Split, rows []digestedRow, keep func(digest) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	words := s.kept[split]
	for _, row := range rows {
		if keep(row.digest) {
			if missing := int(row.position/64) + 1 - len(words); missing > 0 {
				words = append(words, make([]uint64, missing)...)
			}
			words[row.position/64] |= 1 << (row.position % 64)
		}
	}
	s.kept[split] = words
}

// narrow selects the marked rows of each split.
func (s *side) narrow() {
	for _, u := range s.units {
		if u.Part > 0 {
			continue
		}
		u.Split.Rows = nil
		for i, word := range s.kept[u.Split] {
			for start, length := range rowset.RunsOfBits(word) {
				u.Split.Rows = u.Split.Rows.Append(int64(64*i+start), int64(64*i+start+length))
			}
		}
	}
}

type digestedRow struct {
	digest   digest
	position int64
}

// digester holds the rows of one batch at a time.
type digester struct {
	rows     []digestedRow
	spelling []byte
}

// load takes the rows of a batch that are in the tally's share, and releases the batch.
func (d *digester) load(env *query.Env, batch column.Batch, t *tally) {
	defer batch.Release()
	positions := column.Flatten(env.Mem, batch.Columns[0])
	defer positions.Release()
	spell := sortkey.Of(batch.Columns[1:]...)
	d.rows = d.rows[:0]
	for row, position := range column.Raw[int64](positions.Data()) {
		d.spelling = spell(d.spelling[:0], row)
		if sum := digestOf(d.spelling); t.covers(sum) {
			d.rows = append(d.rows, digestedRow{sum, position})
		}
	}
}
