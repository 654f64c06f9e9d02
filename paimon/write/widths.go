package write

import (
	"slices"
	"strings"
	"unicode/utf8"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/types"
)

// checkWidths refuses rows with a key of a fixed width that other writers would spell otherwise, and so take for another.
// Spark and Flink pad such a value, while the key of an old row is right as a scan gave it. ORC stores the padding and
// hashes it, but reads without it, so no Parquet file can repeat a key that has any.
func (s *Statement) checkWidths(rows column.Batch, areNew bool) error {
	schema := s.table.Schema
	for i, f := range schema.Fields {
		if f.Type.Kind != types.Char && f.Type.Kind != types.Binary {
			continue
		}
		isPartition, isPrimary := types.IndexOf(schema.PartitionKeys, f.ID) >= 0, types.IndexOf(schema.PrimaryKeys, f.ID) >= 0
		losesPadding := f.Type.Kind == types.Char && schema.Config.FileFormat == "orc" && isPrimary && !isPartition
		if isKey := isPartition || isPrimary || slices.Contains(schema.Config.BucketKey, f.Name); !losesPadding && (!isKey || !areNew) {
			continue
		}
		for row := range rows.Rows {
			v := column.ValueAt(rows.Columns[i], row)
			switch text := v.Bytes(); {
			case v.IsNull():
			case losesPadding && utf8.RuneCountInString(strings.TrimRight(text, " ")) < f.Type.Length:
				return fault.Unsupported("the row of %s whose %s is '%s' cannot be written, since ORC files lose the padding of a %v key",
					s.table.Path, f.Name, text, f.Type)
			case f.Type.Kind == types.Char && utf8.RuneCountInString(text) < f.Type.Length:
				return fault.Invalid("the key %q is %v, and Spark and Flink would take '%s' for another key than their padded one: "+
					"pad it with rpad(x, %d, ' ')", f.Name, f.Type, text, f.Type.Length)
			case f.Type.Kind == types.Binary && len(text) < f.Type.Length:
				return fault.Invalid("the key %q is %v, and Flink would take 0x%x for another key than its padded one: append zero bytes",
					f.Name, f.Type, text)
			}
		}
	}
	return nil
}
