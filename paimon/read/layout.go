package read

import (
	"slices"

	"duckdb-paimon-go/paimon/manifest"
	"duckdb-paimon-go/paimon/plan"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
)

// layoutOf returns all that a file stores, in order, or nil if its format names its columns.
func layoutOf(t *table.Table, f *plan.File, written *schema.Schema) (layout []types.Field) {
	if name := formatOf(f.Name); name != "csv" && name != "row" {
		return nil
	}
	if t.HasPrimaryKey() {
		if !written.Config.ThinFiles {
			for _, key := range written.SortKeys {
				layout = append(layout, types.Field{Name: "_KEY_" + key.Name, Type: key.Type})
			}
		}
		layout = append(layout, types.SequenceNumber, types.ValueKind)
	}
	layout = append(layout, f.HeldFields(written)...)
	// A compaction stores these, and the manifest then has no first row id.
	storesBoth := t.TracksRows() && f.WriteCols == nil && f.FirstRowID == manifest.Unknown && f.Source == manifest.SourceCompaction
	for _, tracking := range []types.Field{types.RowID, types.SequenceNumber} {
		if storesBoth || slices.Contains(f.WriteCols, tracking.Name) {
			layout = append(layout, tracking)
		}
	}
	return layout
}
