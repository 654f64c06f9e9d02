package functions

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/read"
	"duckdb-paimon-go/paimon/types"
)

// bindBinlog reads the audit log with each of the table's values in a list. Only a streaming read has two in one.
func bindBinlog(ctx context.Context, env *query.Env, in Input) (*Call, error) {
	call, err := bindAuditLog(ctx, env, in)
	if err != nil {
		return nil, err
	}
	for i, c := range call.Columns {
		if !c.IsSystem() {
			call.Columns[i].Type = &types.Type{Kind: types.Array, Elem: c.Type}
		}
	}
	call.Start = func(ctx context.Context, env *query.Env, request Request) (*Source, error) {
		fields := slices.Clone(request.Fields)
		for i, f := range fields {
			if !f.IsSystem() {
				fields[i].Type = f.Type.Elem
			}
		}
		p, err := planAuditLog(ctx, env, call.Table, nil) // a filter is one on the lists
		if err != nil {
			return nil, err
		}
		reader := read.New(env, fields, nil)
		units := reader.Units(p.Splits)
		open := reader.Opener(units)
		return &Source{Units: len(units), Open: func(ctx context.Context, unit int) (column.Stream, error) {
			stream, err := open(ctx, unit)
			if err != nil {
				return nil, err
			}
			return enlisted{stream, env.Mem, request.Fields}, nil
		}}, reader.Check(ctx, p.Splits)
	}
	return call, nil
}

// enlisted puts each value of the table's own columns into a list.
type enlisted struct {
	column.Stream
	mem    memory.Allocator
	fields []types.Field
}

func (s enlisted) Next(ctx context.Context) (column.Batch, error) {
	batch, err := s.Stream.Next(ctx)
	if err != nil {
		return batch, err
	}
	defer batch.Release()
	offsets := column.Fill(s.mem, arrow.PrimitiveTypes.Int32, batch.Rows+1, nil, func(out []int32) {
		for i := range out {
			out[i] = int32(i)
		}
	})
	defer offsets.Release()
	var lists column.Batch
	defer func() { lists.Release() }()
	for i, values := range batch.Columns {
		lists.Columns = append(lists.Columns, column.Flatten(s.mem, values))
		if flat := lists.Columns[i]; !s.fields[i].IsSystem() {
			data := array.NewData(s.fields[i].Type.Arrow(), batch.Rows, offsets.Data().Buffers(), []arrow.ArrayData{flat.Data()}, 0, 0)
			lists.Columns[i] = array.MakeFromData(data)
			data.Release()
			flat.Release()
		}
	}
	made := column.Batch{Rows: batch.Rows, Columns: lists.Columns}
	lists = column.Batch{}
	return made, nil
}
