package read

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/merge"
	"duckdb-paimon-go/paimon/merge/sortkey"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowfilter"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// Versions returns, for each file of a Merge split, its rows of those keys of which some candidate might pass a filter.
// There are candidates for each file. It gives up, with nil, once there are more than so many keys.
func Versions(ctx context.Context, env *query.Env, s *plan.Split, candidates []rowset.Set, filter *predicate.P, mostKeys int) ([]rowset.Set, error) {
	if isLoneRun(s) {
		return candidates, nil
	}
	r, keys := New(env, nil, nil), &keySet{fields: s.Table.Schema.SortKeys, spellings: map[string]bool{}}
	keys.values = make([][]types.Value, len(keys.fields))
	for i, f := range s.Files {
		if err := r.addKeys(ctx, s, f, candidates[i], filter, keys, mostKeys); err != nil || len(keys.spellings) > mostKeys {
			return nil, err
		}
	}
	versions, wanted := make([]rowset.Set, len(s.Files)), keys.filter()
	if len(keys.spellings) == 0 {
		return versions, nil
	}
	return versions, env.Fetch(ctx, s.Bucket.Dir, len(s.Files), func(ctx context.Context, i int) (err error) {
		if mightHoldKeys(s.Files[i], keys.fields[0], wanted) {
			versions[i], err = r.findKeys(ctx, s, s.Files[i], keys, wanted)
		}
		return err
	})
}

// keySet has keys as the merge compares them, and by column as a filter takes them.
type keySet struct {
	fields    []types.Field
	spellings map[string]bool
	values    [][]types.Value
}

// filter passes the keys at least. It says nothing of columns that a filter compares otherwise than a merge.
func (k *keySet) filter() *predicate.P {
	var parts []*predicate.P
	for i, f := range k.fields {
		isOdd := func(v types.Value) bool { return v.IsNull() || f.Type.Kind.IsString() && !utf8.ValidString(v.Bytes()) }
		if f.Type.Kind.IsScalar() && !f.Type.Kind.IsFloat() && sortkey.Exact(f.Type) && !slices.ContainsFunc(k.values[i], isOdd) {
			parts = append(parts, predicate.Leaf(predicate.In, f.ID, k.values[i]...))
		}
	}
	return predicate.And(parts...)
}

func (r *Reader) addKeys(ctx context.Context, s *plan.Split, f *plan.File, rows rowset.Set, filter *predicate.P, keys *keySet, most int) error {
	if len(rows) == 0 {
		return nil
	}
	fields := slices.Clone(keys.fields)
	// An index's hits would only be read for nothing.
	var tests *rowfilter.Filter
	if rows.Count() > fewRows {
		tests = rowfilter.New(filter, s.Table.Schema.Fields)
	}
	if tests != nil {
		fields = append(fields, tests.Fields...)
	}
	stream, err := r.openFile(ctx, r.env, s, f, fields, filter, rows)
	if err != nil {
		return err
	}
	defer stream.Close()
	err = column.Drain(ctx, stream, func(b column.Batch) error {
		var marks, spelling []byte
		if tests != nil {
			marks = tests.Mark(column.Batch{Rows: b.Rows, Columns: b.Columns[len(keys.fields):]})
		}
		spell := sortkey.Of(b.Columns[:len(keys.fields)]...)
		for row := range b.Rows {
			if marks != nil && marks[row] == 0 {
				continue
			}
			spelling = spell(spelling[:0], row)
			keys.spellings[string(spelling)] = true
			for i, field := range keys.fields {
				if field.Type.Kind.IsScalar() {
					keys.values[i] = append(keys.values[i], column.ValueAt(b.Columns[i], row))
				}
			}
		}
		if len(keys.spellings) > most {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

var errEnough = errors.New("enough")

func (r *Reader) findKeys(ctx context.Context, s *plan.Split, f *plan.File, keys *keySet, wanted *predicate.P) (rows rowset.Set, err error) {
	stream, err := r.openFile(ctx, r.env, s, f, append(slices.Clone(keys.fields), types.Position), wanted, rowset.Everything())
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	sorted := slices.Sorted(maps.Keys(keys.spellings))
	err = column.Drain(ctx, stream, func(b column.Batch) error {
		spell, positions := sortkey.Of(b.Columns[:len(keys.fields)]...), column.Raw[int64](b.Columns[len(keys.fields)].Data())
		// Both ascend, so each side skips ahead to the other.
		var spelling []byte
		for row := 0; row < b.Rows && len(sorted) > 0; {
			row += sort.Search(b.Rows-row, func(i int) bool { spelling = spell(spelling[:0], row+i); return string(spelling) >= sorted[0] })
			if row == b.Rows {
				break
			}
			spelling = spell(spelling[:0], row)
			at, found := slices.BinarySearch(sorted, string(spelling))
			if sorted = sorted[at:]; found {
				rows, row = rows.Append(positions[row], positions[row]+1), row+1
			}
		}
		return nil
	})
	return rows, err
}

// winners is cached for the files of a Merge split.
type winners []rowset.Set

// Winners returns, for each file of a Merge split, the rows that come out of the merge. The engine must pick whole rows.
func Winners(ctx context.Context, env *query.Env, s *plan.Split) ([]rowset.Set, error) {
	name, starts := []string{s.Bucket.Key, fmt.Sprint(s.Table.Schema.ID, s.Table.Schema.TimeMillis, s.Table.GivenZone)}, []int64{0}
	for i, f := range s.Files {
		name, starts = append(name, f.Name), append(starts, starts[i]+f.Rows)
	}
	key := cache.Key{Path: strings.Join(name, "\x00"), Part: int64(s.Table.Schema.Config.Digest)}
	return cache.Load(ctx, env.Cache, key, func() (winners, int64, error) {
		r := New(env, nil, nil)
		stream, err := r.newMerge(s, merge.Request{
			Fields: []types.Field{types.Position},
			Open: func(ctx context.Context, env *query.Env, f *plan.File, fields []types.Field, rows rowset.Set) (column.Stream, error) {
				stream, err := r.openFile(ctx, env, s, f, fields, nil, rows)
				return &shifted{stream, r.env, types.IndexOf(fields, types.Position.ID), starts[slices.Index(s.Files, f)]}, err
			},
		})
		if err != nil {
			return nil, 0, err
		}
		defer stream.Close()
		won, bytes := make(winners, len(s.Files)), int64(0)
		err = column.Drain(ctx, stream, func(b column.Batch) error {
			for _, number := range column.Raw[int64](b.Columns[0].Data())[:b.Rows] {
				i := sort.Search(len(won), func(i int) bool { return starts[i+1] > number })
				won[i] = won[i].Append(number-starts[i], number-starts[i]+1)
			}
			return nil
		})
		for _, rows := range won {
			bytes += 16 * int64(cap(rows))
		}
		return won, bytes, err
	})
}

// shifted adds to the positions in a stream, so that they also tell the file.
type shifted struct {
	column.Stream
	env    *query.Env
	column int
	by     int64
}

func (s *shifted) Next(ctx context.Context) (column.Batch, error) {
	b, err := s.Stream.Next(ctx)
	if err != nil {
		return b, err
	}
	defer b.Release()
	numbers := column.Fill(s.env.Mem, arrow.PrimitiveTypes.Int64, b.Rows, nil, func(out []int64) {
		for row, position := range column.Raw[int64](b.Columns[s.column].Data())[:b.Rows] {
			out[row] = position + s.by
		}
	})
	defer numbers.Release()
	return column.Batch{Rows: b.Rows, Columns: slices.Replace(slices.Clone(b.Columns), s.column, s.column+1, numbers)}.Slice(0, b.Rows), nil
}
