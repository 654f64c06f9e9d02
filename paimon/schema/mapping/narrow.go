package mapping

import (
	"duckdb-paimon-go/paimon/schema/cast"
	"duckdb-paimon-go/paimon/types"
)

// Narrow returns what drops from arrays of a whole type the ROW members that part leaves out.
func Narrow(whole, part *types.Type) (cast.Func, error) { return converter(whole, part, nil) }
