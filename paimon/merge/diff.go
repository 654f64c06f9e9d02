package merge

import (
	"bytes"
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/merge/sortkey"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// The ages of a diff's two states.
const (
	stateBefore = iota
	stateAfter
)

// Diff returns the keys whose merged rows differ between the runs before and those of the request, in any column.
//
// A new or changed row has the ValueKind with which it came out of the merge. A removed key is a delete: with the
// values of its retraction while that is still stored, as in Java, and otherwise with those of the old row.
func Diff(env *query.Env, r Request, before [][]*plan.File) (column.Stream, error) {
	rules := &rules{engine: difference, outputs: make([]output, len(r.Fields))}
	if err := rules.planKeys(r.Schema); err != nil {
		return nil, err
	}
	for i, field := range r.Fields {
		if err := rules.bind(i, field, wholeField(r.Schema, field)); err != nil {
			return nil, err
		}
	}
	for _, field := range r.Schema.Fields {
		if isCombined(r.Schema, field) {
			c := comparedColumn{input: rules.input(field)}
			if name := functionName(r.Schema, field); name != "" {
				// A merge that needs the function refuses it below.
				f, err := newFunction(r.Schema, name, field)
				c.unordered = err == nil && f.Unordered
			}
			rules.compared = append(rules.compared, c)
		}
	}

	s := newStream(env, rules, r.Low, r.High)
	s.keepDeleted = true
	for age, runs := range [...][][]*plan.File{stateBefore: before, stateAfter: r.Runs} {
		if len(runs) == 0 {
			continue
		}
		state := &file{path: runs[0][0].Path, age: int64(age), hasKinds: true}
		r.Runs, r.Fields = runs, rules.fieldsOf(state)
		merged, err := newMerge(env.Divided(2), r)
		if err != nil {
			return nil, err
		}
		merged.keepDeleted = age == stateAfter
		state.open = func(context.Context, *query.Env, []types.Field, rowset.Set) (column.Stream, error) {
			return merged, nil
		}
		s.runs = append(s.runs, &run{files: []*file{state}})
	}
	return s, nil
}

// comparedColumn is a column that may make two rows of a key differ.
type comparedColumn struct {
	input int
	// unordered marks arrays that Java's compaction writes in another order than our merge gives.
	unordered bool
}

func (c *chunk) encoderOf(mem memory.Allocator, compared comparedColumn) sortkey.Encoder {
	if compared.unordered {
		if lists, ok := c.flat(mem, compared.input).(array.ListLike); ok {
			return sortkey.AnyOrder(lists)
		}
	}
	return sortkey.Of(c.batch.Columns[compared.input])
}

// difference returns the row to report for a key, if any.
func (s *stream) difference(versions []column.Ref) (column.Ref, int8) {
	first, last := versions[0], versions[len(versions)-1]
	existed, kind := s.chunks[first.Source].age == stateBefore, s.kind(last)
	exists := s.chunks[last.Source].age == stateAfter && !retracts(kind)
	switch {
	case existed && !exists:
		return last, kindDelete
	case exists && (!existed || !s.sameRow(first, last)):
		return last, kind
	}
	return column.NullRef, kind
}

func (s *stream) sameRow(a, b column.Ref) bool {
	left, right := s.chunks[a.Source].compared, s.chunks[b.Source].compared
	for i := range left {
		s.scratch = left[i](s.scratch[:0], int(a.Row))
		n := len(s.scratch)
		if s.scratch = right[i](s.scratch, int(b.Row)); !bytes.Equal(s.scratch[:n], s.scratch[n:]) {
			return false
		}
	}
	return true
}
