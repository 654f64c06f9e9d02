// Package functions defines the SQL functions. All lists them, and the shell registers what it lists,
// so a new function needs no C++.
//
// A function goes through three steps. Bind checks the arguments and pins the snapshot; Call.Start plans for the
// columns and conditions that the optimizer left; Source.Open reads one unit of the result on one of DuckDB's threads.
package functions

import (
	"context"
	"os"
	"slices"

	"duckdb-paimon-go/paimon/catalog"
	"duckdb-paimon-go/paimon/column"
	"duckdb-paimon-go/paimon/fileio"
	"duckdb-paimon-go/paimon/format/sharedmap"
	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/query"
	"duckdb-paimon-go/paimon/schema"
	"duckdb-paimon-go/paimon/table"
	"duckdb-paimon-go/paimon/types"
	"duckdb-paimon-go/sql/expr"
	"duckdb-paimon-go/vectorsearch"
)

// All returns the functions.
func All() []Function {
	return slices.Concat(
		[]Function{scanFunction(), changesFunction(), searchFunction(), textSearchFunction(), hybridSearchFunction()},
		[]Function{indexesFunction(), statsFunction(), resourcesFunction()},
		historyFunctions(), contentsFunctions(),
		[]Function{createIndexFunction(), dropIndexFunction(), refreshIndexesFunction(), compactFunction()}, tagFunctions(),
	)
}

// Function is a table function.
type Function struct {
	Name, Description, Example string
	// Forms are the lists of positional parameters that a call may use.
	Forms [][]Param
	Named []Param
	// Filters asks for the query's conditions, join keys and ORDER BY ... LIMIT as hints.
	Filters bool
	// Lateral names the parameters that may be columns of another table, in their order.
	Lateral []string
	Bind    func(ctx context.Context, env *query.Env, in Input) (*Call, error)
}

// Param is a parameter. The shell casts an argument to the SQL type.
type Param struct{ Name, Type string }

// Input is what a function is bound with.
type Input struct {
	Args Args
	// Attached, unless nil, takes the place of the arguments that name a table.
	Attached *Attached
	// Listed says that only its columns are wanted.
	Listed bool
	// Pin, unless nil, makes a table stand still for the statement or transaction.
	Pin func(catalog.Table) catalog.Table
	// Owner, unless nil, returns the attached table that lies in a directory, or nil.
	Owner func(catalog.Directory) (*Attached, error)
	// Lateral says that the arguments that Function.Lateral names are missing from Args, and come with each row.
	Lateral bool
	Settings
	// History is the scans of the connection's last query that had any.
	History   []Scanned
	Resources func() Resources
}

// Settings are those of the host that functions obey.
type Settings struct {
	UseIndexes         bool
	ApproximateOrderBy bool
	// MemoryLimit and TempLimit are in bytes. TempDirectory is empty if nothing may be spilled.
	MemoryLimit, TempLimit int64
	TempDirectory          string
}

// Room returns what a sort may use. The other half of the memory is for reading, for the caches and for other queries.
func (s Settings) Room(w fileio.Writer) fileio.Room {
	room := fileio.Room{Memory: s.MemoryLimit / 2, Disk: s.TempLimit}
	if dir := fileio.Normalize(s.TempDirectory); dir != "" && fileio.IsLocal(dir) {
		room.Scratch = func() (*os.File, error) { return fileio.Scratch(w, dir) }
	}
	return room
}

const unknownRows = -1

// Call is a function bound to its arguments. It may be started several times, also at once.
type Call struct {
	Columns       []Column
	EstimatedRows int64 // or unknownRows
	// Table is set by calls that paimon_scan_stats() reports.
	Table *table.Table
	// Definition has the comments and constraints of an attached table whose own columns the call returns.
	Definition *schema.Schema
	// View is set for an attached name that is a view's. The host runs its query, so there is no Start.
	View  *catalog.View
	Facts []Fact
	Start func(ctx context.Context, env *query.Env, request Request) (*Source, error)
	// Repeatable says that Start changes nothing, unless Request.SharesRows, so that it may be cancelled and called again.
	Repeatable bool
}

// Column is a column of a call's result.
type Column struct {
	types.Field
	// Virtual columns are left out of SELECT *, and come last.
	Virtual bool
	// Prefilter asks for the conditions on this column in the call's own WHERE to come before the top k.
	Prefilter bool
	// Role is set for an attached table that FROM names.
	Role Role
	Rank Rank
}

// Role is what a column does in a DELETE or an UPDATE.
type Role uint8

// The roles, which add up.
const (
	// Locates marks the columns that name a row, and LocatesFirst the one of them that comes first and is never NULL.
	Locates Role = 1 << iota
	LocatesFirst
	// Rewritten marks those that an update must send, whether or not it sets them.
	Rewritten
)

// Fact is a line of EXPLAIN.
type Fact struct{ Label, Text string }

// Request is what a query needs of a call.
type Request struct {
	// Fields are the columns to return. A ROW may list only some of its members.
	Fields []types.Field
	// MapKeys has the only keys that the query looks up in some MAP columns.
	MapKeys sharedmap.Keys
	// Filter is a hint: DuckDB filters the rows again.
	Filter *predicate.P
	// Exact, unless nil, evaluates the conditions that come before a search or before Top or Extremes.
	Exact    *vectorsearch.Condition
	Top      *Top
	Extremes *Extremes
	// PerInput asks a search for Source.OpenFor.
	PerInput bool
	// Writer is lent only here, so that nothing is written before a query runs.
	Writer fileio.Writer
	// Progress takes the share of the work that is done, from a call that does it all in Start.
	Progress func(share float64)
}

// asRead returns a column as Fields has it, which may be clamped.
func (r Request) asRead(column types.Field) types.Field {
	if at := types.IndexOf(r.Fields, column.ID); at >= 0 {
		return r.Fields[at]
	}
	return column
}

// Top says that of the rows that pass Request.Exact, the query keeps only the first Limit by Key.
type Top struct {
	Key                    expr.Expr
	Descending, NullsFirst bool
	Limit                  int64
	// Ties says that further keys decide among rows with an equal Key.
	Ties bool
}

// Extremes says that of the rows that pass Request.Exact, the query takes only min and max.
type Extremes struct {
	// Keys are ascending for min and descending for max, and say nothing else.
	Keys []Top
	// Counted says that it takes count(*) too.
	Counted bool
}

// Source is a planned result. Goroutines may open streams at once.
type Source struct {
	// Units is the number of parts of the result, in its order.
	Units int
	Open  func(ctx context.Context, unit int) (column.Stream, error)
	// OpenFor answers a search for one row of its input: the lateral arguments, and the rows that pass its WHERE.
	OpenFor func(ctx context.Context, input any) (column.Stream, error)
	// Close, if there is one, follows that of the last stream.
	Close func()
}

// single returns a source of one unit.
func single(open func(ctx context.Context) (column.Stream, error)) *Source {
	return &Source{Units: 1, Open: func(ctx context.Context, _ int) (column.Stream, error) { return open(ctx) }}
}
