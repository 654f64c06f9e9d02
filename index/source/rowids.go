package source

import (
	"strings"

	"duckdb-paimon-go/paimon/plan"
)

// HasUnreliableRowIDs reports whether an index that Java built over a data file may name the wrong rows. Java 2.1 looks
// for a row id after each row of a file in the row format, and takes the bytes of the next row for it.
func HasUnreliableRowIDs(f *plan.File) bool { return strings.HasSuffix(f.Name, ".row") }
