// Package schema reads Paimon's schema files. A Schema is immutable, and goroutines may share it.
package schema

import (
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/types"
)

// Schema is one version of a table's columns, keys and options.
type Schema struct {
	ID             int64
	Fields         []types.Field
	HighestFieldID int
	PartitionKeys  []types.Field // in the order of the partition's directories
	PrimaryKeys    []types.Field // as declared, partition columns included
	SortKeys       []types.Field // PrimaryKeys without the partition columns: the order of rows in a file
	Config         *config.Config
	Comment        string
	TimeMillis     int64
}
