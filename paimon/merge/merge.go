// Package merge turns the stored versions of a primary-key table's keys into its rows, and compares two such states.
//
// It works in three steps, and holds about one batch of each run:
//
//  1. A window takes from every run the keys that no later batch can hold, and sorts references to those rows.
//  2. The merge engine goes through each key's versions and decides whether a row comes out, and from which versions.
//  3. Each column is gathered once, or folded by its aggregate function.
//
// Runs that are too many for that are first narrowed to the versions that win, or go through an external sort: see window.relieve.
//
// The rules are those of Java Paimon 2.1.1. Rows come out in the order of their keys. A stream does no I/O before its first Next.
package merge

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/merge/aggregate"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// Request says what to merge.
type Request struct {
	Schema *schema.Schema
	// Fields are the columns to return. ValueKind is the kind of the merged row; any other system field is that of
	// the version which decided the row, or of the newest.
	Fields []types.Field
	// Runs are chains of files with ascending keys. Within a single run nothing is compared or combined.
	Runs [][]*plan.File
	// Open streams some rows of a file in order, and may be called by several goroutines. Of several runs it may leave out
	// rows by their key alone; such keys may then come out with the wrong values. env has the file's share of memory.
	// Of many runs, a file may be opened several times.
	Open func(ctx context.Context, env *query.Env, f *plan.File, fields []types.Field, rows rowset.Set) (column.Stream, error)
	// HasPositions says that Open can give types.Position. Without it, it is always asked for all rows.
	HasPositions bool
	// Low and High, unless nil, are values of the schema's SortKeys: keys from Low up to but without High come out.
	Low, High []types.Value
	// KeepDeleted lets a key whose merged row is a retraction come out all the same.
	KeepDeleted bool
}

// New returns the merged rows, or refuses by name what the table's options ask for.
func New(env *query.Env, r Request) (column.Stream, error) {
	s, err := newMerge(env, r)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func newMerge(env *query.Env, r Request) (*stream, error) {
	keyed := len(r.Runs) > 1 || r.Low != nil || r.High != nil
	rules, err := rulesOf(r.Schema, r.Fields, keyed)
	if err != nil {
		return nil, err
	}
	if keyed && isChain(r.Runs) {
		// Each partition has its own levels and sequence numbers.
		rules.numbered, rules.lookup = true, false
	} else if keyed {
		if rules.numbered, err = needsNumbers(r.Schema, r.Runs); err != nil {
			return nil, err
		}
	}
	s := newStream(env, rules, r.Low, r.High)
	s.keepDeleted, s.mayWinnow = r.KeepDeleted, r.HasPositions && PicksRows(r.Schema)
	for _, files := range r.Runs {
		var chain []*file
		for _, f := range files {
			chain = append(chain, &file{
				path: f.Path, rows: f.Rows, level: f.Level, age: ageOf(f), hasKinds: rules.wantsKinds || f.MayRetract(),
				open: func(ctx context.Context, env *query.Env, fields []types.Field, rows rowset.Set) (column.Stream, error) {
					return r.Open(ctx, env, f, fields, rows)
				},
			})
		}
		s.runs = append(s.runs, newRun(chain))
	}
	return s, nil
}

// stream is a merge under way.
type stream struct {
	*window
	keepDeleted bool
	rows        selection
	scratch     []byte
}

func newStream(env *query.Env, rules *rules, low, high []types.Value) *stream {
	return &stream{
		window: &window{env: env, rules: rules, low: low, high: high},
		rows:   selection{groups: make([]groupSelection, len(rules.groups))},
	}
}

func (s *stream) Next(ctx context.Context) (column.Batch, error) {
	for {
		if err := query.Checkpoint(ctx); err != nil {
			return column.Batch{}, err
		}
		if len(s.entries) == 0 {
			if err := s.advance(ctx); err != nil {
				return column.Batch{}, err
			}
		}
		if err := s.decide(); err != nil {
			return column.Batch{}, err
		}
		if len(s.rows.newest) > 0 {
			return s.assemble()
		}
	}
}

// assemble makes a batch of the rows that were decided.
func (s *stream) assemble() (column.Batch, error) {
	var made column.Batch
	defer func() { made.Release() }()
	sources, adjacent := make([]arrow.Array, len(s.chunks)), areAdjacent(s.rows.newest)
	for _, out := range s.outputs {
		values, err := s.column(out, sources, adjacent)
		if err != nil {
			return column.Batch{}, err
		}
		made.Columns = append(made.Columns, values)
		if out.narrow != nil {
			narrowed, err := out.narrow(s.env.Mem, values)
			if err != nil {
				return column.Batch{}, err
			}
			made.Columns[len(made.Columns)-1] = narrowed
			values.Release()
		}
	}
	batch := column.Batch{Rows: len(s.rows.newest), Columns: made.Columns}
	made = column.Batch{}
	return batch, nil
}

func (s *stream) column(out output, sources []arrow.Array, adjacent bool) (arrow.Array, error) {
	mem, rows := s.env.Mem, &s.rows
	if out.from == fromKind {
		return column.Fill(mem, arrow.PrimitiveTypes.Int8, len(rows.kinds), nil, func(to []int8) { copy(to, rows.kinds) }), nil
	}
	for i, c := range s.chunks {
		sources[i] = nil
		if c.start < c.stop {
			sources[i] = c.batch.Columns[out.input]
		}
	}
	refs, steps := rows.newest, rows.steps
	switch first := rows.newest[0]; {
	case adjacent && (out.from == fromNewest || rows.allLone):
		return array.NewSlice(sources[first.Source], int64(first.Row), int64(first.Row)+int64(len(refs))), nil
	case out.from == fromNewest || rows.allLone:
	case out.from == fromGroupOrder:
		refs = rows.groups[out.group].order
	case out.from == fromGroupValues:
		refs = rows.groups[out.group].values
	case out.from == fromGroupFunction:
		steps = rows.groups[out.group].steps
		fallthrough
	default:
		return out.function.Fold(mem, aggregate.Input{Sources: sources, Versions: rows.versions, Steps: steps, Ends: rows.ends})
	}
	return column.GatherCompact(mem, s.inputs[out.input].Type.Arrow(), sources, refs), nil
}

func areAdjacent(refs []column.Ref) bool {
	next := refs[0]
	return !slices.ContainsFunc(refs, func(ref column.Ref) bool {
		differs := ref != next
		next.Row++
		return differs
	})
}
