package variant

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

// Assemble returns a column of VARIANTs, each checked and unshredded, from the struct that a file stores: metadata,
// value and perhaps typed_value. Typed integers must be int64 and timestamps microseconds, and stored has no offset.
// Errors do not name the file. They are fault.ErrUnsupported, or else mean damage.
func Assemble(mem memory.Allocator, stored *array.Struct) (arrow.Array, error) {
	root, err := parseShredded(stored)
	if err != nil {
		return nil, err
	}
	metadata, ok := member(stored, "metadata").(*array.Binary)
	if !ok {
		return nil, errLayout
	}
	if root.typed == nil && root.value != nil && root.value.NullN() == stored.NullN() {
		if err := checkAll(root, metadata); err != nil {
			return nil, err
		}
		return structOf(stored, metadata, root.value), nil
	}
	return rebuild(mem, root, metadata)
}

func checkAll(root *shredded, metadata *array.Binary) error {
	var w writer
	for i := range metadata.Len() {
		if root.group.IsNull(i) {
			continue
		}
		if err := w.setMetadata(metadata.Value(i)); err != nil {
			return err
		}
		if _, err := check(root.value.Value(i), w.original, 0); err != nil {
			return err
		}
	}
	return nil
}

func rebuild(mem memory.Allocator, root *shredded, metadata *array.Binary) (arrow.Array, error) {
	newMetadata := array.NewBinaryBuilder(mem, arrow.BinaryTypes.Binary)
	defer newMetadata.Release()
	newValues := array.NewBinaryBuilder(mem, arrow.BinaryTypes.Binary)
	defer newValues.Release()
	var w writer
	for i := range metadata.Len() {
		if root.group.IsNull(i) {
			newMetadata.AppendNull()
			newValues.AppendNull()
			continue
		}
		if err := w.setMetadata(metadata.Value(i)); err != nil {
			return nil, err
		}
		w.out = w.out[:0]
		if err := w.write(root, i, 0); err != nil {
			return nil, err
		}
		keys := w.metadata
		if len(w.keys) > w.original {
			w.header = appendMetadata(w.header[:0], w.keys)
			keys = w.header
		}
		if max(newValues.DataLen()+len(w.out), newMetadata.DataLen()+len(keys)) > math.MaxInt32 {
			return nil, fault.Unsupported("a batch of VARIANTs takes over 2 GiB")
		}
		newMetadata.Append(keys)
		newValues.Append(w.out)
	}
	keys := newMetadata.NewArray()
	defer keys.Release()
	values := newValues.NewArray()
	defer values.Release()
	return structOf(root.group, keys, values), nil
}

// structOf is NULL where stored is.
func structOf(stored *array.Struct, metadata, values arrow.Array) arrow.Array {
	data := array.NewData(types.Of(types.Variant).Arrow(), stored.Len(), stored.Data().Buffers()[:1],
		[]arrow.ArrayData{metadata.Data(), values.Data()}, stored.NullN(), 0)
	defer data.Release()
	return array.NewStructData(data)
}
