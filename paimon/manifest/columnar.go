package manifest

import (
	"context"
	"errors"
	"io"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// eachRow reads a manifest of an older release through the reader of a data file format.
func eachRow(ctx context.Context, env *query.Env, open format.Opener, f fileio.File, shape *types.Type, a *arena, use func(fields) error) error {
	file, err := open(ctx, env, f, format.Options{Rows: format.UnknownRows, Zone: time.UTC})
	if err != nil {
		return err
	}
	stream, err := file.Read(ctx, shape.Fields, rowset.Span(0, file.Rows()))
	if err != nil {
		return err
	}
	defer stream.Close()
	var record value
	useBatch := func(batch column.Batch) error {
		defer batch.Release()
		for row := range batch.Rows {
			if err := record.fillRecord(shape, func(i int) arrow.Array { return batch.Columns[i] }, row, a); err != nil {
				return fault.Corrupt(f.Path(), "%w", err)
			}
			if err := use(record.items); err != nil {
				return err
			}
		}
		return nil
	}
	for {
		batch, err := stream.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = useBatch(batch)
		}
		if err != nil {
			return err
		}
	}
}

func (v *value) fillRecord(shape *types.Type, member func(i int) arrow.Array, row int, a *arena) error {
	v.resize(len(shape.Fields))
	for i, f := range shape.Fields {
		if err := v.items[i].fill(f.Type, member(i), row, a); err != nil {
			return err
		}
	}
	return v.checkComplete(shape)
}

func (v *value) fill(shape *types.Type, values arrow.Array, row int, a *arena) error {
	if v.set = values.IsValid(row); !v.set {
		return nil
	}
	switch values := values.(type) {
	case *array.Dictionary:
		return v.fill(shape, values.Dictionary(), values.GetValueIndex(row), a)
	case *array.Struct:
		return v.fillRecord(shape, values.Field, row, a)
	case *array.List:
		start, end := values.ValueOffsets(row)
		if end-start > maxListLength {
			return errLongList
		}
		v.resize(int(end - start))
		for i := range v.items {
			if err := v.items[i].fill(shape.Elem, values.ListValues(), int(start)+i, a); err != nil {
				return err
			}
		}
		return nil
	case *array.Binary:
		v.text = a.text(values.Value(row))
		return nil
	case *array.String:
		v.text = a.text(unsafe.Slice(unsafe.StringData(values.Value(row)), values.ValueLen(row)))
		return nil
	}
	scalar := column.ValueAt(values, row)
	v.number = scalar.Int()
	if shape.Kind.IsTimestamp() {
		v.number, _ = scalar.Timestamp()
	}
	return nil
}
