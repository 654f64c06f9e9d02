package read

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// kindDelete is the ValueKind of -D.
const kindDelete = 3

var (
	versionFields  = []types.Field{types.ValueKind, types.SequenceNumber}
	trackingFields = []types.Field{types.RowID, types.SequenceNumber}
	// rowKindNames are by ValueKind.
	rowKindNames = [...]string{"+I", "-U", "+U", "-D"}
)

// storedSystemFields returns the system fields that are to be looked for in a file.
func storedSystemFields(t *table.Table, f *plan.File) []types.Field {
	switch {
	case t.HasPrimaryKey() && orderedBySnapshot(t, f):
		return versionFields[:1]
	case t.HasPrimaryKey():
		return versionFields
	case t.EvolvesData() && f.FirstRowID != manifest.Unknown:
		return slices.DeleteFunc(slices.Clone(trackingFields), func(field types.Field) bool {
			return !slices.Contains(f.WriteCols, field.Name)
		})
	case t.TracksRows():
		return trackingFields
	}
	return nil
}

// orderedBySnapshot reports whether the versions in a file count as numbered by their commit, whatever it stores.
func orderedBySnapshot(t *table.Table, f *plan.File) bool {
	return f.Source == manifest.SourceAppend && t.Schema.Config.SnapshotOrdering
}

// withValueKind returns fields with the stored ValueKind in the place of each RowKind.
func withValueKind(fields []types.Field) []types.Field {
	for i, f := range fields {
		if f.ID == types.RowKind.ID {
			fields = slices.Clone(fields)
			fields[i] = types.ValueKind
		}
	}
	return fields
}

// systemColumn returns the next n rows of a system field, given what the file stores of it, if anything.
func (s *fileStream) systemColumn(i int, stored arrow.Array, n int) (arrow.Array, error) {
	switch field := s.fields[i]; field.ID {
	case types.Position.ID:
		return s.completed(nil, n, func(out []int64) { s.rest.number(out, 0) }), nil
	case types.RowID.ID:
		switch {
		case s.file.FirstRowID != manifest.Unknown:
			return s.completed(stored, n, func(out []int64) { s.rest.number(out, s.file.FirstRowID) }), nil
		case stored != nil:
			return head(stored, n), nil
		}
		return s.constant(i, types.Value{}, n), nil
	case types.SequenceNumber.ID:
		if side := s.split.Side; side != 0 {
			return s.constant(i, types.IntValue(orderInDiff(side == plan.Removed)), n), nil
		}
		return s.sequenceNumbers(stored, n)
	case types.ValueKind.ID, types.RowKind.ID:
		return s.kinds(i, stored, n)
	case types.Level.ID:
		return s.constant(i, types.IntValue(int64(s.file.Level)), n), nil
	case types.Filename.ID:
		return s.constant(i, types.BytesValue(s.path), n), nil
	case types.SnapshotID.ID:
		return s.constant(i, types.IntValue(s.split.SnapshotID), n), nil
	default:
		return nil, fault.Invalid("data files have no column %q", field.Name)
	}
}

// orderInDiff is the SequenceNumber of a diff's row. Stored numbers would not do: an overwrite starts them anew.
func orderInDiff(isRemoved bool) int64 {
	if isRemoved {
		return 0
	}
	return 1
}

func (s *fileStream) sequenceNumbers(stored arrow.Array, n int) (arrow.Array, error) {
	ofFile := s.file.MaxSequence
	if s.split.Table.HasPrimaryKey() {
		if stored != nil && stored.NullN() > 0 {
			return nil, fault.Corrupt(s.path, "a row has no %s", types.SequenceNumber.Name)
		}
		ofFile = s.file.MinSequence
	}
	return s.completed(stored, n, func(out []int64) {
		for i := range out {
			out[i] = ofFile
		}
	}), nil
}

// completed returns the stored BIGINTs, and what derive gives for rows that have none.
func (s *fileStream) completed(stored arrow.Array, n int, derive func(out []int64)) arrow.Array {
	if stored != nil && stored.NullN() == 0 {
		return column.Flatten(s.env.Mem, stored)
	}
	return column.Fill(s.env.Mem, arrow.PrimitiveTypes.Int64, n, nil, func(out []int64) {
		if derive(out); stored == nil || stored.NullN() == n {
			return
		}
		flat := column.Flatten(s.env.Mem, stored)
		defer flat.Release()
		for row, v := range column.Raw[int64](flat.Data()) {
			if flat.IsValid(row) {
				out[row] = v
			}
		}
	})
}

// kinds returns ValueKind or RowKind. The files of append tables store neither: their rows are inserts, unless a diff removes them.
func (s *fileStream) kinds(i int, stored arrow.Array, n int) (arrow.Array, error) {
	named := s.fields[i].ID == types.RowKind.ID
	var ofSplit int64
	if s.split.Side == plan.Removed {
		ofSplit = kindDelete
	}
	switch {
	case stored == nil && named:
		return s.constant(i, types.BytesValue(rowKindNames[ofSplit]), n), nil
	case stored == nil:
		return s.constant(i, types.IntValue(ofSplit), n), nil
	}
	flat := column.Flatten(s.env.Mem, stored)
	defer flat.Release()
	kinds := column.Raw[uint8](flat.Data())
	var bits uint8
	for _, kind := range kinds {
		bits |= kind
	}
	if flat.NullN() > 0 || int(bits) >= len(rowKindNames) {
		return nil, fault.Corrupt(s.path, "a row has no valid %s", types.ValueKind.Name)
	}
	switch {
	case named:
		return nameKinds(s.env.Mem, kinds), nil
	case len(s.retracted) > 0:
		return s.withRetractions(kinds[:n]), nil
	}
	return head(flat, n), nil
}

// withRetractions returns the ValueKind of the next rows, given the stored.
func (s *fileStream) withRetractions(stored []uint8) arrow.Array {
	positions := make([]int64, len(stored))
	s.rest.number(positions, 0)
	return column.Fill(s.env.Mem, arrow.PrimitiveTypes.Int8, len(stored), nil, func(out []int8) {
		for row, position := range positions {
			if out[row] = int8(stored[row]); s.retracted.Contains(position) {
				out[row] = kindDelete
			}
		}
	})
}

// nameKinds turns ValueKind into RowKind.
func nameKinds(mem memory.Allocator, kinds []uint8) arrow.Array {
	indices := column.Fill(mem, arrow.PrimitiveTypes.Int32, len(kinds), nil, func(out []int32) {
		for row, kind := range kinds {
			out[row] = int32(kind)
		}
	})
	defer indices.Release()
	builder := array.NewStringBuilder(mem)
	defer builder.Release()
	builder.AppendValues(rowKindNames[:], nil)
	names := builder.NewArray()
	defer names.Release()
	return array.NewDictionaryArray(&arrow.DictionaryType{IndexType: indices.DataType(), ValueType: names.DataType()}, indices, names)
}
