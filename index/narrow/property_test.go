package narrow_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"duckdb-paimon-go/index/narrow"
	"duckdb-paimon-go/index/probe"
	"duckdb-paimon-go/paimon/javatext"
	"duckdb-paimon-go/paimon/paimontest"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

type random struct{ *rand.Rand }

func pick[T any](r random, items ...T) T { return items[r.IntN(len(items))] }

// value returns one of a few awkward values of a field.
func (r random) value(field int) types.Value {
	switch fields[field].Type.Kind {
	case types.Float:
		return types.FloatValue(pick(r, math.Inf(-1), -1.5, math.Copysign(0, -1), 0, 0.25, math.Inf(1), math.NaN()))
	case types.Varchar:
		return types.BytesValue(pick(r, "", "a", "a\xff", "ab", "b", "é", "\xff", "\xa3", "\xe4\xb8", "中", "中\x80", "中文", "\uFFFD", "😀"))
	default:
		return types.IntValue(pick[int64](r, -128, -1, 0, 1, 2, 3, 127))
	}
}

// literal also returns values that no key of the field can equal.
func (r random) literal(field int) types.Value {
	switch v := r.value(field); {
	case r.IntN(6) > 0 || fields[field].Type.Kind == types.Varchar:
		return v
	case v.IsFloat():
		return types.FloatValue(v.Float() + 1e-12)
	default:
		return types.IntValue(v.Int() + pick[int64](r, -1<<32, 256))
	}
}

func (r random) filter(depth int) *predicate.P {
	if depth > 0 && r.IntN(4) > 0 {
		return pick(r, predicate.And, predicate.And, predicate.Or)(r.filter(depth-1), r.filter(depth-1))
	}
	field := 1 + r.IntN(tags)
	op := predicate.In + predicate.Op(r.IntN(int(predicate.StartsWith-predicate.In)))
	switch {
	case field == tags:
		op = pick(r, predicate.HasAny, predicate.HasAll)
	case r.IntN(3) == 0:
		op = predicate.In
	case fields[field].Type.Kind == types.Varchar:
		op = pick(r, op, predicate.StartsWith, predicate.EndsWith, predicate.Contains)
	}
	switch op {
	case predicate.IsNull, predicate.NotNull:
		return predicate.Leaf(op, field)
	case predicate.In, predicate.NotIn, predicate.HasAny, predicate.HasAll:
		return predicate.Leaf(op, field, r.literal(field), r.literal(field))
	}
	return predicate.Leaf(op, field, r.literal(field))
}

const files, fileRows = 4, 40

// table returns a table with every column indexed. Unless it is sound, indexes are partial, missing or truncated.
func (r random) table(sound bool) *fixture {
	data := make([][][]types.Value, files*fileRows)
	for row := range data {
		for field := range tags {
			data[row] = append(data[row], []types.Value{pick(r, types.Value{}, r.value(field), r.value(field), r.value(field))})
		}
		data[row] = append(data[row], []types.Value{r.value(tags), r.value(tags), r.value(tags)}[:r.IntN(4)])
	}
	x := newFixture(r.IntN(3) == 0, files, fileRows, func(row int64, field int) []types.Value { return data[row][field] })
	keys := []string{"a", "b", "c", "f", "s", "tags"}
	if !x.table.HasPrimaryKey() {
		keys = append(keys, "a,b", "b,a,c", "s,f", "f,a,s")
	}
	for _, columns := range keys {
		indexType := "btree"
		if columns == "tags" {
			indexType = "multivalue"
		} else if len(columns) == 1 && r.IntN(3) == 0 {
			indexType = "bitmap"
		}
		for first := 0; first < files; {
			last := first + r.IntN(files-first)
			if sound && x.table.HasPrimaryKey() {
				last = files - 1
			}
			parts := []group{x.group(indexType, columns, first, last)}
			first = last + 1
			if !x.table.HasPrimaryKey() && r.IntN(2) == 0 {
				parts = parts[0].halves()
			}
			if !sound && r.IntN(4) == 0 {
				continue
			}
			for _, part := range parts {
				switch path := x.add(part).Path; {
				case sound || r.IntN(4) > 0:
				case r.IntN(2) == 0:
					delete(x.stored, path)
				default:
					x.stored[path] = x.stored[path][:r.IntN(len(x.stored[path]))]
				}
			}
		}
	}
	return x
}

func (x *fixture) matching(filter *predicate.P) (rows rowset.Set) {
	for row := range int64(files * fileRows) {
		if filter.Rewrite(func(leaf *predicate.P) *predicate.P {
			values := x.values(row, leaf.Field)
			has := func(v types.Value) bool { return slices.Contains(values, v) }
			if leaf.Op == predicate.HasAny && slices.ContainsFunc(leaf.Values, has) ||
				leaf.Op == predicate.HasAll && !slices.ContainsFunc(leaf.Values, func(v types.Value) bool { return !has(v) }) ||
				leaf.Field != tags && leaf.Accepts(values[0]) {
				return nil
			}
			return predicate.False
		}) == nil {
			rows = rows.Append(row, row+1)
		}
	}
	return rows
}

// asRead returns a stored value as a query sees it.
func asRead(v types.Value) types.Value {
	if v.Bytes() == "" {
		return v
	}
	return types.BytesValue(string(javatext.AppendUTF8(nil, []byte(v.Bytes()))))
}

// overText rebuilds the leaves on text with test, as a query would have them.
func overText(filter *predicate.P, test func(predicate.Op, int, ...types.Value) *predicate.P) *predicate.P {
	return filter.Rewrite(func(leaf *predicate.P) *predicate.P {
		if fields[leaf.Field].Type.Kind != types.Varchar {
			return leaf
		}
		var values []types.Value
		for _, v := range leaf.Values {
			values = append(values, asRead(v))
		}
		return test(leaf.Op, leaf.Field, values...)
	})
}

func TestFiltersKeepTextThatMatchesAsItIsRead(t *testing.T) {
	for seed := range uint64(10) {
		r := random{rand.New(rand.NewPCG(seed, 2))}
		x := r.table(true)
		env, read := paimontest.EnvOver(t, x), *x
		read.values = func(row int64, field int) []types.Value {
			if values := x.values(row, field); field == tags {
				return values
			}
			return []types.Value{asRead(x.values(row, field)[0])}
		}
		for range 100 {
			filter, splits := r.filter(2), x.splits()
			err := narrow.ByFilter(t.Context(), env, x.table, nil, splits, overText(filter, predicate.Text))
			if got, want := rowsOf(splits), read.matching(overText(filter, predicate.Leaf)); err != nil || len(rowset.Subtract(want, got)) > 0 {
				t.Fatalf("seed %d, %v: got %v, %v; want %v", seed, filter, got, err, want)
			}
		}
	}
}

// Sound indexes name exactly the matching rows, and others lose none of them.
func TestFiltersKeepEveryMatchingRow(t *testing.T) {
	for seed := range uint64(30) {
		r, sound := random{rand.New(rand.NewPCG(seed, 0))}, seed%2 == 0
		x := r.table(sound)
		env := paimontest.EnvOver(t, x)
		for range 50 {
			filter, splits := r.filter(3), x.splits()
			err := narrow.ByFilter(t.Context(), env, x.table, nil, splits, filter)
			got, want := rowsOf(splits), x.matching(filter)
			if err != nil || len(rowset.Subtract(want, got)) > 0 || sound && !slices.Equal(got, want) {
				t.Fatalf("seed %d, %v: got %v, %v; want %v", seed, filter, got, err, want)
			}
		}
	}
}

func TestWalksKeepTheFirstRowsAndTheirTies(t *testing.T) {
	for seed := range uint64(30) {
		r := random{rand.New(rand.NewPCG(seed, 1))}
		x := r.table(seed%2 == 0)
		for i := range 40 {
			top := narrow.Top{Field: 1 + r.IntN(tags-1), Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0, Limit: 1 + r.Int64N(files*fileRows)}
			var filter *predicate.P
			passes := func(types.Value) bool { return true }
			if i%2 == 1 {
				// The condition also turns down a value of which the filter says nothing.
				for filter == nil || !probe.IsOn(filter, top.Field) {
					filter = r.filter(1)
				}
				unwanted, condition := r.value(top.Field), overText(filter, predicate.Leaf)
				filter = overText(filter, predicate.Text)
				passes = func(v types.Value) bool {
					return v != unwanted && condition.Matches(func(int) (types.Value, bool) { return v, true })
				}
				top.Limit = 1 + top.Limit/4
				top.AllPass = func(_ context.Context, keys []types.Value) (bool, error) {
					return !slices.ContainsFunc(keys, func(v types.Value) bool { return !passes(v) }), nil
				}
			}
			order := func(a, b types.Value) int {
				switch {
				case a.IsNull() != b.IsNull() && a.IsNull() == top.NullsFirst:
					return -1
				case a.IsNull() != b.IsNull():
					return 1
				case top.Descending:
					return types.Compare(b, a)
				}
				return types.Compare(a, b)
			}
			var column, passing []types.Value
			for row := range int64(files * fileRows) {
				v := asRead(x.values(row, top.Field)[0])
				if column = append(column, v); passes(v) {
					passing = append(passing, v)
				}
			}
			slices.SortFunc(passing, order)
			var want rowset.Set
			for row, v := range column {
				if passes(v) && order(v, passing[min(int(top.Limit), len(passing))-1]) <= 0 {
					want = want.Append(int64(row), int64(row)+1)
				}
			}
			env, splits := paimontest.EnvOver(t, x), x.splits()
			narrowed, err := narrow.ByTop(t.Context(), env, x.table, nil, splits, filter, top)
			got, exact := rowsOf(splits), seed%2 == 0 && narrowed && fields[top.Field].Type.Kind != types.Varchar
			if err != nil || len(rowset.Subtract(want, got)) > 0 || exact && !slices.Equal(got, want) {
				t.Fatalf("seed %d, %+v where %v: got %v, %v; want %v", seed, top, filter, got, err, want)
			}
		}
	}
}
