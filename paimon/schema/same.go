package schema

import (
	"maps"
	"slices"

	"duckdb-paimon-go/paimon/types"
)

// SameDefinition reports whether two schemas declare the same table, whatever their ids and their fields'.
func (s *Schema) SameDefinition(other *Schema) bool {
	isSame := func(a, b types.Field) bool {
		x, _ := s.Default(a.ID)
		y, _ := other.Default(b.ID)
		return a.Name == b.Name && a.Type.String() == b.Type.String() && a.Description == b.Description && x == y
	}
	own := maps.Clone(s.Config.Options)
	delete(own, "path") // a catalog may add it
	if _, isSet := other.Config.Options["scalar-index.search-mode"]; !isSet && s.Config.ScalarSearchMode == "full" {
		delete(own, "scalar-index.search-mode") // and an index build this
	}
	return slices.EqualFunc(s.Fields, other.Fields, isSame) && slices.EqualFunc(s.PrimaryKeys, other.PrimaryKeys, isSame) &&
		slices.EqualFunc(s.PartitionKeys, other.PartitionKeys, isSame) && s.Comment == other.Comment && maps.Equal(own, other.Config.Options)
}
