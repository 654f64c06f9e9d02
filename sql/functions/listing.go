package functions

import (
	"context"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/types"
)

// A listing is the columns of a result that is one row for each T in memory.
type listing[T any] []attribute[T]

// An attribute is one column of a listing.
type attribute[T any] struct {
	name   string
	typ    *types.Type
	append func(b array.Builder, item T)
}

func scalar[T any](name string, t *types.Type, get func(T) types.Value) attribute[T] {
	return attribute[T]{name, t, func(b array.Builder, item T) { column.AppendValue(b, get(item)) }}
}

func text[T any](name string, get func(T) string) attribute[T] {
	return scalar(name, types.Of(types.Varchar), func(item T) types.Value { return textValue(get(item)) })
}

func bigint[T any](name string, get func(T) int64) attribute[T] {
	return scalar(name, types.Of(types.BigInt), func(item T) types.Value { return types.IntValue(get(item)) })
}

func texts[T any](name string, get func(T) []string) attribute[T] {
	return attribute[T]{name, &types.Type{Kind: types.Array, Elem: types.Of(types.Varchar)}, func(b array.Builder, item T) {
		list := b.(*array.ListBuilder)
		list.Append(true)
		for _, element := range get(item) {
			column.AppendValue(list.ValueBuilder(), textValue(element))
		}
	}}
}

// textValue mends text that comes from damaged files, since DuckDB accepts only UTF-8.
func textValue(s string) types.Value { return types.BytesValue(strings.ToValidUTF8(s, "\uFFFD")) }

// call returns a call whose rows are what load gives when it starts.
func (l listing[T]) call(load func(ctx context.Context, env *query.Env) ([]T, error)) *Call {
	fields := make([]types.Field, len(l))
	for i, a := range l {
		fields[i] = types.Field{ID: i, Name: a.name, Type: a.typ}
	}
	start := func(ctx context.Context, env *query.Env, request Request) (*Source, error) {
		items, err := load(ctx, env)
		if err != nil {
			return nil, err
		}
		open := func(_ context.Context, unit int) (column.Stream, error) {
			part := items[unit*column.BatchRows : min((unit+1)*column.BatchRows, len(items))]
			return column.StreamOf(l.batch(env.Mem, request.Fields, part)), nil
		}
		return &Source{Units: (len(items) + column.BatchRows - 1) / column.BatchRows, Open: open}, nil
	}
	return &Call{Columns: visible(fields...), EstimatedRows: unknownRows, Start: start}
}

func (l listing[T]) batch(mem memory.Allocator, fields []types.Field, items []T) column.Batch {
	batch := column.Batch{Rows: len(items)}
	for _, f := range fields {
		builder := array.NewBuilder(mem, f.Type.Arrow())
		for _, item := range items {
			l[f.ID].append(builder, item)
		}
		batch.Columns = append(batch.Columns, builder.NewArray())
		builder.Release()
	}
	return batch
}
