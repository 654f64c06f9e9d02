package functions

import (
	"context"
	"strings"
	"time"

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

func integer[T any](name string, get func(T) int) attribute[T] {
	return scalar(name, types.Of(types.Int), func(item T) types.Value { return types.IntValue(int64(get(item))) })
}

func boolean[T any](name string, get func(T) bool) attribute[T] {
	return scalar(name, types.Of(types.Boolean), func(item T) types.Value { return types.BoolValue(get(item)) })
}

// textOrNull shows empty text as NULL.
func textOrNull[T any](name string, get func(T) string) attribute[T] {
	return scalar(name, types.Of(types.Varchar), func(item T) (v types.Value) {
		if s := get(item); s != "" {
			v = textValue(s)
		}
		return v
	})
}

func bigintOrNull[T any](name string, get func(T) *int64) attribute[T] {
	return scalar(name, types.Of(types.BigInt), func(item T) (v types.Value) {
		if n := get(item); n != nil {
			v = types.IntValue(*n)
		}
		return v
	})
}

func instantType() *types.Type { return &types.Type{Kind: types.TimestampLTZ, Precision: 6} }

// instant shows the zero time as NULL.
func instant[T any](name string, get func(T) time.Time) attribute[T] {
	return scalar(name, instantType(), func(item T) (v types.Value) {
		if t := get(item); !t.IsZero() {
			v = types.TimestampValue(t.UnixMilli(), int64(t.Nanosecond())%int64(time.Millisecond))
		}
		return v
	})
}

// unknown is always NULL.
func unknown[T any](name string, t *types.Type) attribute[T] {
	return attribute[T]{name, t, func(b array.Builder, _ T) { b.AppendNull() }}
}

func itself[T any](item T) T { return item }

func texts[T any](name string, get func(T) []string) attribute[T] {
	return list(text(name, itself[string]), func(item T) ([]string, bool) { return get(item), true })
}

// list is a LIST under its element's name. It is NULL where get returns false.
func list[T, E any](element attribute[E], get func(T) ([]E, bool)) attribute[T] {
	return attribute[T]{element.name, &types.Type{Kind: types.Array, Elem: element.typ}, func(b array.Builder, item T) {
		elements, valid := get(item)
		builder := b.(*array.ListBuilder)
		builder.Append(valid)
		for _, e := range elements {
			element.append(builder.ValueBuilder(), e)
		}
	}}
}

// record is a STRUCT. It must lie within a list, since a query may ask for only some members of a column that is one.
func record[T any](name string, members listing[T]) attribute[T] {
	return attribute[T]{name, &types.Type{Kind: types.Row, Fields: members.fields()}, func(b array.Builder, item T) {
		builder := b.(*array.StructBuilder)
		builder.Append(true)
		for i, member := range members {
			member.append(builder.FieldBuilder(i), item)
		}
	}}
}

// mapOf is a MAP from the first column of entry to the second.
func mapOf[T, E any](name string, entry listing[E], get func(T) []E) attribute[T] {
	key, value := entry[0], entry[1]
	return attribute[T]{name, &types.Type{Kind: types.Map, Key: key.typ, Elem: value.typ}, func(b array.Builder, item T) {
		builder := b.(*array.MapBuilder)
		builder.Append(true)
		for _, e := range get(item) {
			key.append(builder.KeyBuilder(), e)
			value.append(builder.ItemBuilder(), e)
		}
	}}
}

// textValue repairs text that comes from damaged files, since DuckDB accepts only UTF-8.
func textValue(s string) types.Value { return types.BytesValue(strings.ToValidUTF8(s, "\uFFFD")) }

// through shows an attribute of a part of each item.
func through[T, P any](a attribute[P], part func(T) P) attribute[T] {
	return attribute[T]{a.name, a.typ, func(b array.Builder, item T) { a.append(b, part(item)) }}
}

// only returns the columns that have these names, in that order.
func (l listing[T]) only(names ...string) (some listing[T]) {
	for _, name := range names {
		some = append(some, l[types.IndexOfName(l.fields(), name)])
	}
	return some
}

func (l listing[T]) fields() []types.Field {
	fields := make([]types.Field, len(l))
	for i, a := range l {
		fields[i] = types.Field{ID: i, Name: a.name, Type: a.typ}
	}
	return fields
}

// listedRows is the rows of a unit. They are slow to make, and an interruption waits for a whole unit.
const listedRows = 1024

type loader[T any] = func(ctx context.Context, env *query.Env) ([]T, error)

// of returns a call with these rows.
func (l listing[T]) of(items []T) *Call {
	return l.call(func(context.Context, *query.Env) ([]T, error) { return items, nil })
}

// call returns a call whose rows are what load gives when it starts.
func (l listing[T]) call(load loader[T]) *Call {
	start := func(ctx context.Context, env *query.Env, request Request) (*Source, error) {
		items, err := load(ctx, env)
		if err != nil {
			return nil, err
		}
		open := func(_ context.Context, unit int) (column.Stream, error) {
			part := items[unit*listedRows : min((unit+1)*listedRows, len(items))]
			return column.StreamOf(l.batch(env.Mem, request.Fields, part)), nil
		}
		return &Source{Units: (len(items) + listedRows - 1) / listedRows, Open: open}, nil
	}
	return &Call{Columns: visible(l.fields()...), EstimatedRows: unknownRows, Start: start}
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
