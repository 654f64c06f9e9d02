// Package indexer makes vector index files from a column of a table's data files.
//
// New settles the metric and the other options, and Write makes a file over any splits. The other methods are what package
// builder needs for an index that the table itself is to have.
package indexer

import (
	"context"
	"errors"
	"io"

	"duckdb-paimon-go/index/builder"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fault"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/vectorsearch/ivfwrite"
)

// Request is an index as a call names it.
type Request struct {
	Type string
	// Metric, if empty, is that of Options, or else the one that a search of the column would use.
	Metric string
	// Options override the table's. Those that Indexer.Options does not name are ignored.
	Options config.Options
}

// Indexer implements builder.VectorWriter. Goroutines may share it.
type Indexer struct {
	// Format is what the files are like.
	Format ivfwrite.Options
	column types.Field
}

// New returns the indexer of a column. For an ARRAY it may read a first vector, to learn the length of all.
func New(ctx context.Context, env *query.Env, t *table.Table, column types.Field, r Request) (*Indexer, error) {
	if c := column.Type; c.Kind != types.Vector && c.Kind != types.Array || c.Elem.Kind != types.Float {
		return nil, fault.Unsupported("an %s index needs a VECTOR or ARRAY of FLOAT, but %s is %v; cast vectors with ::FLOAT[] when you write the table", r.Type, column.Name, c)
	}
	x := &Indexer{Format: ivfwrite.Options{Type: r.Type}, column: column}
	if err := x.configure(ctx, env, t, r); err != nil {
		return nil, err
	}
	return x, x.Format.Check()
}

// Metric implements builder.VectorWriter.
func (x *Indexer) Metric() string { return x.Format.Metric.String() }

// Memory implements builder.VectorWriter.
func (x *Indexer) Memory(ids int64) int64 { return x.Format.Memory(ids) }

// Write implements builder.VectorWriter. It leaves out NULLs, and the rows that the splits' deletion vectors delete.
func (x *Indexer) Write(ctx context.Context, env *query.Env, room fileio.Room, rows builder.Rows, out io.Writer, progress func(share float64)) (int64, error) {
	s := source{env: env, column: x.column, dimension: x.Format.Dimension, rows: rows}
	vectors, err := ivfwrite.Write(ctx, env, room, ivfwrite.Source{IDs: rows.IDs, Read: s.read}, x.Format, out, progress)
	if bad, ok := errors.AsType[*ivfwrite.BadVector](err); ok {
		var advice string
		if t := rows.Splits[0].Table; t.HasPrimaryKey() || t.Schema.Config.DeletionVectors {
			advice = ". If that version of the row has since been deleted or replaced, paimon_compact drops it"
		}
		return 0, fault.Invalid("%s(%s) cannot be built: the vector of %s %s%s", x.Format.Type, x.column.Name, s.nameRow(ctx, int64(bad.ID)), bad.Problem, advice)
	}
	return vectors, err
}
