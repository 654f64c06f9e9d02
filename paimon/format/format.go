// Package format says what the reader of a data file format must do. Its sub-packages are the formats.
package format

import (
	"context"
	"time"

	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/config"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// UnknownRows stands for a row count that no manifest gives.
const UnknownRows = -1

// Options is what a file cannot tell about itself.
type Options struct {
	// Rows is the manifest's row count, or UnknownRows. A file that turns out to have another is corrupt.
	Rows int64
	// Zone is the writer's time zone as the user gave it. If it is nil, values that depend on that zone take the one that
	// the file names, or else call TableZone.
	Zone      *time.Location
	TableZone func() (*time.Location, error)
	// LegacyLocalZone is the table option orc.timestamp-ltz.legacy.type.
	LegacyLocalZone bool
	// CodedMembers lets the members of a ROW outside any list be dictionaries, which package column's kernels do not take.
	CodedMembers bool
	// StoredText leaves strings as they are stored. Otherwise what is not UTF-8 is replaced by U+FFFD.
	StoredText bool
	// Naming says how fields are found.
	Naming Naming
	// Layout is all that the file stores, in order, for the formats that name no columns.
	Layout []types.Field
	// Table is the table's options, for the formats that are text.
	Table *config.Config
}

// Opener reads as little of f as it must, and keeps in env.Cache what is worth keeping of its metadata.
// The caller closes f, after the streams.
type Opener func(ctx context.Context, env *query.Env, f fileio.File, options Options) (File, error)

// File is an open data file, for one goroutine at a time. Rows are numbered from 0 through the whole file.
//
// Fields are found as Options.Naming says, and have the types of the schema that the file was written with, except
// that a ROW may list only some of its members. A field or member that the file lacks reads as NULL. One that it stores
// as another type is converted, or refused with fault.ErrUnsupported.
type File interface {
	// Rows returns the number of rows.
	Rows() int64
	// Cut returns the last row at or before row where reading can start without repeating much of the work for the
	// rows before it. It never falls as row rises; Cut(0) is 0 and Cut(Rows()) is Rows().
	Cut(ctx context.Context, row int64) (int64, error)
	// Prune returns those of rows that might pass filter by the file's statistics. The filter names fields by id.
	Prune(ctx context.Context, fields []types.Field, filter *predicate.P, rows rowset.Set) (rowset.Set, error)
	// Read streams exactly these rows, in order, and touches as little else as the format allows.
	Read(ctx context.Context, fields []types.Field, rows rowset.Set) (column.Stream, error)
}
