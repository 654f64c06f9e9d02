// Package sharedmap reads the MAP columns that Paimon stores under map.storage-layout=shared-shredding, in any format
// that has room for their description.
//
// Such a map is a ROW in the file, and its keys are numbers that the file's footer explains:
//
//	__field_mapping  ARRAY<INT>   for each shared column, the key whose value it has in this row, or -1
//	__col_0 ...      T            the shared columns
//	__overflow       MAP<INT, T>  the entries that found no column
//
// Each file tells its own layout, whatever the table's options are or were.
package sharedmap

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"duckdb-paimon-go/paimon/cache"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// Described is a file whose footer may have Arrow's description of its columns.
type Described interface {
	format.File
	// ArrowSchema returns the value of the key ARROW:schema, or nil.
	ArrowSchema() []byte
}

// Keys has, by field id, the only keys that are looked up in some MAP columns. Other entries may be left out.
type Keys map[int][]string

// MayHold reports whether a column's type allows the layout.
func MayHold(t *types.Type) bool { return t.Kind == types.Map && t.Key.Kind == types.Varchar }

type file struct {
	Described
	env  *query.Env
	path string
	keys Keys
}

// Wrap returns a file in which shredded maps read as any others do.
func Wrap(env *query.Env, path string, f format.File, keys Keys) format.File {
	if described, ok := f.(Described); ok && described.ArrowSchema() != nil {
		return &file{described, env, path, keys}
	}
	return f
}

// layoutOf returns nil for a column that is not shredded.
func (f *file) layoutOf(ctx context.Context, field types.Field) (*layout, error) {
	if !MayHold(field.Type) {
		return nil, nil
	}
	return cache.Load(ctx, f.env.Cache, cache.Key{Path: f.path, Part: int64(field.ID)}, func() (*layout, int64, error) {
		l, err := parseLayout(fieldMetadata(f.ArrowSchema(), field.Name))
		if err != nil {
			return nil, 0, blame(f.path, field.Name, err)
		}
		return l, l.size(), nil
	})
}

// Prune decides the tests of a key that the file lacks. Its statistics say nothing else of a shredded map.
func (f *file) Prune(ctx context.Context, fields []types.Field, filter *predicate.P, rows rowset.Set) (rowset.Set, error) {
	var plain []types.Field
	for _, field := range fields {
		l, err := f.layoutOf(ctx, field)
		if err != nil {
			return nil, err
		} else if l == nil {
			plain = append(plain, field)
			continue
		}
		filter = filter.Rewrite(func(leaf *predicate.P) *predicate.P {
			if leaf.Field != field.ID {
				return leaf
			}
			if _, known := l.numbers[leaf.MapKey.Bytes()]; !known && !leaf.MapKey.IsNull() && leaf.Op != predicate.IsNull {
				return predicate.False
			}
			return nil
		})
	}
	switch {
	case filter == nil:
		return rows, nil
	case filter.IsFalse():
		return nil, nil
	}
	return f.Described.Prune(ctx, plain, filter, rows)
}

func (f *file) Read(ctx context.Context, fields []types.Field, rows rowset.Set) (column.Stream, error) {
	stored, maps := slices.Clone(fields), map[int]*assembler{}
	for i, field := range fields {
		l, err := f.layoutOf(ctx, field)
		if err != nil {
			return nil, err
		} else if l != nil {
			maps[i] = newAssembler(field, l, f.keys[field.ID])
			stored[i].Type = maps[i].storedType()
		}
	}
	in, err := f.Described.Read(ctx, stored, rows)
	if err != nil || len(maps) == 0 {
		return in, err
	}
	return &stream{in, f, maps}, nil
}

type stream struct {
	column.Stream
	file *file
	maps map[int]*assembler // by place in the batch
}

func (s *stream) Next(ctx context.Context) (column.Batch, error) {
	batch, err := s.Stream.Next(ctx)
	if err != nil {
		return column.Batch{}, err
	}
	defer func() { batch.Release() }()
	for i, a := range s.maps {
		maps, err := a.assemble(s.file.env.Mem, batch.Columns[i])
		if err != nil {
			return column.Batch{}, blame(s.file.path, a.field.Name, err)
		}
		batch.Columns[i].Release()
		batch.Columns[i] = maps
	}
	whole := batch
	batch = column.Batch{}
	return whole, nil
}

func blame(path, name string, err error) error {
	if errors.Is(err, fault.ErrUnsupported) {
		return fmt.Errorf("cannot read the shredded map %q of %s: %w", name, path, err)
	}
	return fault.Corrupt(path, "the shredded map %q: %w", name, err)
}
