package merge

import (
	"slices"

	"duckdb-paimon-go/paimon/merge/aggregate"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/types"
)

// PicksRows reports whether a merged row is always one of its key's versions.
func PicksRows(s *schema.Schema) bool {
	return s.Config.MergeEngine == "deduplicate" || s.Config.MergeEngine == "first-row"
}

// PicksValues reports whether a column's merged value is always NULL or that of one of the versions.
func PicksValues(s *schema.Schema, field types.Field) bool {
	picking := []string{"", aggregate.Default, "last_value", "first_value", "first_non_null_value", "first_not_null_value", "min", "max"}
	return PicksRows(s) || !isCombined(s, field) || slices.Contains(picking, functionName(s, field))
}
