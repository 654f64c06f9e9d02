// Package orc reads ORC files.
package orc

import (
	"context"

	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format"
	"duckdb-paimon-go/paimon/query"
)

// Open is the format.Opener of ORC.
func Open(_ context.Context, _ *query.Env, f fileio.File, _ format.Options) (format.File, error) {
	return nil, fault.Unsupported("%s: ORC files cannot be read", f.Path())
}
