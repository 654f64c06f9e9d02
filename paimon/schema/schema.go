// Package schema reads and encodes Paimon's schema files. A Schema is immutable, and goroutines may share it.
package schema

import (
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/types"
)

// Version is that of the schema files that Java writes today. Older ones imply other defaults.
const Version = 3

// Schema is one version of a table's columns, keys and options.
type Schema struct {
	Version        int // of the file's format
	ID             int64
	Fields         []types.Field
	HighestFieldID int
	PartitionKeys  []types.Field // in the order of the partition's directories
	PrimaryKeys    []types.Field // as declared, partition columns included
	SortKeys       []types.Field // PrimaryKeys without the partition columns: the order of rows in a file
	Config         *config.Config
	Comment        string
	TimeMillis     int64

	unparsed func() *unparsed // nil if there is nothing
}

// Names returns the names of some fields. It is never nil.
func Names(fields []types.Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}
