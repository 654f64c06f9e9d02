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
	"duckdb-paimon-go/paimon/schema/cast"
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
	written   *schema.Schema
	field     int
	position  int  // in written.Fields, or -1
	key       int  // in written.SortKeys, or -1
	unchanged bool // the values that are read are those that were stored
}

func locateColumn(read, written *schema.Schema, field int) *storedColumn {
	c := &storedColumn{
		written: written, field: field,
		position: types.IndexOf(written.Fields, field), key: types.IndexOf(written.SortKeys, field),
	}
	if i := types.IndexOf(read.Fields, field); i >= 0 && c.position >= 0 {
		c.unchanged = cast.Keeps(written.Fields[c.position].Type, read.Fields[i].Type)
	}
	return c
}

func (c *storedColumn) isIn(f *File) bool {
	return c.position >= 0 && f.holds(c.written, c.written.Fields[c.position])
}

func (c *storedColumn) isRow() bool { return c.written.Fields[c.position].Type.Kind == types.Row }

func (c *storedColumn) stats(f *File) predicate.Stats {
	switch {
	case c.field == types.RowID.ID && hasConsecutiveIDs(f):
		return rowIDStats(f)
	case c.field < 0:
		return predicate.Stats{}
	case !c.isIn(f):
		return predicate.Stats{AllNulls: types.IndexOf(c.written.PartitionKeys, c.field) < 0}
	case !c.unchanged || f.WriteCols != nil && f.IsSidecar() || mayBeAdopted(f, c.written):
		return predicate.Stats{}
	}
	stored := &c.written.Fields[c.position]
	var s predicate.Stats
	if c.key >= 0 {
		s = decodeStats(&f.KeyStats, c.key, len(c.written.SortKeys), stored.Type, f.Rows)
	}
	if s == (predicate.Stats{}) {
		position, count := c.inValueStats(f)
		s = decodeStats(&f.ValueStats, position, count, stored.Type, f.Rows)
	}
	if kind := stored.Type.Kind; (kind == types.Char || kind == types.Date || kind.IsTimestamp()) && isORC(f) {
		s.Min, s.Max = correctORC(kind, s.Min, s.Max)
	}
	return s
}

// inValueStats returns the column's position in f.ValueStats, or -1, and how many columns those have.
func (c *storedColumn) inValueStats(f *File) (position, count int) {
	if names := valueStatsColumns(f, c.written); names != nil {
		return slices.Index(names, c.written.Fields[c.position].Name), len(names)
	}
	return c.position, len(c.written.Fields)
}

// RecordedStats is what a manifest says of one column of a file, for showing. Whatever it does not say is NULL.
type RecordedStats struct {
	Type            *types.Type // of Min and Max
	Min, Max, Nulls types.Value
}

// RecordedStats returns the statistics of a field, given the schema that the file was written with.
func (f *File) RecordedStats(fileSchema *schema.Schema, field int) RecordedStats {
	c := locateColumn(fileSchema, fileSchema, field)
	if !c.isIn(f) {
		return RecordedStats{Nulls: types.IntValue(f.Rows)}
	}
	s := RecordedStats{Type: fileSchema.Fields[c.position].Type}
	position, count := c.inValueStats(f)
	if s.Type.Kind.IsScalar() {
		bounds := decodeStats(&f.ValueStats, position, count, s.Type, f.Rows)
		s.Min, s.Max = bounds.Min, bounds.Max
	}
	if nulls := f.ValueStats.NullCounts; position >= 0 && len(nulls) == count && nulls[position] != manifest.Unknown {
		s.Nulls = types.IntValue(nulls[position])
	}
	return s
}

// valueStatsColumns returns the columns of f.ValueStats, or nil for all of its schema.
func valueStatsColumns(f *File, written *schema.Schema) []string {
	switch c := written.Config; {
	case f.ValueStatsCols != nil:
		return f.ValueStatsCols
	case f.WriteCols == nil && c.ShortWriteCols,
		c.NestedFieldFiles && slices.ContainsFunc(f.WriteCols, func(path string) bool { return strings.Contains(path, ".") }):
		return schema.Names(f.HeldFields(written))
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
