package plan

import (
	"context"
	"slices"
	"strings"

	"duckdb-paimon-go/paimon/binaryrow"
	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// FileStats returns what the manifest proves about the stored rows of a file, deleted ones included, for each field of
// the table's schema and for _ROW_ID. A column that the file does not hold is all NULL, even if another file of the same
// rows holds it.
func FileStats(ctx context.Context, env *query.Env, t *table.Table, f *File) (func(field int) predicate.Stats, error) {
	written, err := t.FileSchema(ctx, env, f.SchemaID)
	if err != nil {
		return nil, err
	}
	return func(field int) predicate.Stats { return locateColumn(t.Schema, written, field).stats(f) }, nil
}

// storedColumn is what the files of one schema have of a field that is read.
type storedColumn struct {
	written  *schema.Schema
	field    int
	position int         // in written.Fields, or -1
	key      int         // in written.SortKeys, or -1
	readAs   *types.Type // nil if the field is not a column, or if the cast to it may change its values
}

func locateColumn(read, written *schema.Schema, field int) storedColumn {
	c := storedColumn{
		written: written, field: field,
		position: types.IndexOf(written.Fields, field), key: types.IndexOf(written.SortKeys, field),
	}
	if i := types.IndexOf(read.Fields, field); i >= 0 && c.position >= 0 && keepsValues(written.Fields[c.position].Type, read.Fields[i].Type) {
		c.readAs = read.Fields[i].Type
	}
	return c
}

// keepsValues reports whether a cast leaves every Value as it is.
func keepsValues(from, to *types.Type) bool {
	switch {
	case from.Kind.IsInteger() && to.Kind.IsInteger():
		return from.Kind <= to.Kind
	case from.Kind != to.Kind:
		return false
	case from.Kind == types.Varchar || from.Kind == types.Varbinary:
		return from.Length <= to.Length
	case from.Kind == types.Decimal:
		return from.Scale == to.Scale && from.Precision <= to.Precision
	}
	return from.Same(to)
}

func (c storedColumn) isIn(f *File) bool {
	return c.position >= 0 && (f.WriteCols == nil || slices.Contains(f.WriteCols, c.written.Fields[c.position].Name))
}

func (c storedColumn) stats(f *File) predicate.Stats {
	switch {
	case c.field == types.RowID.ID && hasConsecutiveIDs(f):
		return predicate.Stats{Min: types.IntValue(f.FirstRowID), Max: types.IntValue(f.FirstRowID + f.Rows - 1), NoNulls: true}
	case c.field < 0:
		return predicate.Stats{}
	case !c.isIn(f):
		return predicate.Stats{AllNulls: true}
	case c.readAs == nil || f.IsSidecar():
		return predicate.Stats{}
	}
	stored := c.written.Fields[c.position]
	var s predicate.Stats
	if c.key >= 0 {
		s = decodeStats(&f.KeyStats, c.key, len(c.written.SortKeys), stored.Type, f.Rows)
	}
	if s == (predicate.Stats{}) {
		position, count := c.position, len(c.written.Fields)
		if names := valueStatsColumns(f); names != nil {
			position, count = slices.Index(names, stored.Name), len(names)
		}
		s = decodeStats(&f.ValueStats, position, count, stored.Type, f.Rows)
	}
	if isORC(f) {
		s.Min, s.Max = correctORC(stored.Type.Kind, s.Min, s.Max)
	}
	return s
}

// hasConsecutiveIDs is false for files that store row ids, as those do that were rewritten from others.
func hasConsecutiveIDs(f *File) bool {
	return f.FirstRowID != manifest.Unknown && !slices.Contains(f.WriteCols, types.RowID.Name)
}

// valueStatsColumns returns the columns of f.ValueStats, or nil for all of its schema.
func valueStatsColumns(f *File) []string {
	if f.ValueStatsCols != nil {
		return f.ValueStatsCols
	}
	return f.WriteCols
}

// decodeStats returns what is known of column i of count. Statistics of another shape, or that contradict themselves,
// prove nothing. rows may be manifest.Unknown.
func decodeStats(all *manifest.Stats, i, count int, t *types.Type, rows int64) (s predicate.Stats) {
	if n, err := binaryrow.Count(all.Min); i < 0 || err != nil || n != count {
		return s
	}
	low, lowErr := binaryrow.Field(all.Min, i, t)
	high, highErr := binaryrow.Field(all.Max, i, t)
	if lowErr != nil || highErr != nil {
		return s
	}
	if !low.IsNull() && !high.IsNull() && types.Compare(low, high) <= 0 {
		s.Min, s.Max = asRead(t, low), asRead(t, high)
	}
	if len(all.NullCounts) == count {
		s.NoNulls = all.NullCounts[i] == 0
		s.AllNulls = all.NullCounts[i] == rows && rows > 0
	}
	return s
}

// asRead drops the nanoseconds that readers drop, so that a bound compares as the value that the host will see.
func asRead(t *types.Type, v types.Value) types.Value {
	if v.IsNull() || !t.Kind.IsTimestamp() || t.Kind == types.Timestamp && t.Precision > 6 {
		return v
	}
	millis, nanos := v.Timestamp()
	return types.TimestampValue(millis, nanos-nanos%1000)
}

func isORC(f *File) bool {
	return strings.HasSuffix(f.Name, ".orc") || strings.Contains(f.Name, ".orc.")
}

// correctORC returns bounds that hold for what is read from an ORC file, given those that Java took from its footer.
func correctORC(kind types.Kind, low, high types.Value) (_, _ types.Value) {
	const firstGregorianDay = -141_427
	millis, _ := low.Timestamp()
	switch {
	case low.IsNull():
	case kind == types.Char: // they are padded, and values are read without their padding
	case kind == types.TimestampLTZ: // they went through the writer's zone
	case kind == types.Date && low.Int() < firstGregorianDay, kind == types.Timestamp && millis < 0: // java.sql moves these
	case kind == types.Timestamp: // old writers cut them to milliseconds
		last, _ := high.Timestamp()
		return types.TimestampValue(millis, 0), types.TimestampValue(last, 999_999)
	default:
		return low, high
	}
	return types.Value{}, types.Value{}
}

// partitionStats returns what a manifest list knows of the partitions in a manifest.
func partitionStats(t *table.Table, m *manifest.Meta) func(field int) predicate.Stats {
	keys := t.Schema.PartitionKeys
	return func(field int) predicate.Stats {
		i := types.IndexOf(keys, field)
		return decodeStats(&m.PartitionStats, i, len(keys), keys[i].Type, manifest.Unknown)
	}
}
