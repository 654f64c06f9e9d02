// Package expr holds DuckDB's expressions as the shell passes them on, and weakens conditions into predicates.
package expr

import (
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"duckdb-paimon-go/paimon/types"
)

// Expr is a Column, Constant, Call or Cast. nil is an expression that the shell does not describe.
type Expr interface{ isExpr() }

// Column is a column of the function's result, by position.
type Column int

// Constant holds nil (NULL), bool, int64, float64, string, []any, Decimal, Date, Time, Timestamp or Opaque.
// A function's arguments have the same forms.
type Constant struct{ Value any }

// Call is a function, or an operator under its SQL spelling in lower case, such as "<=", "is null" or "and".
type Call struct {
	Name string
	Args []Expr
}

// Cast converts Arg, and fails rather than give NULL.
type Cast struct {
	Type  string // DuckDB's name without parameters
	Scale int    // of a DECIMAL
	Arg   Expr
}

func (Column) isExpr()   {}
func (Constant) isExpr() {}
func (Call) isExpr()     {}
func (Cast) isExpr()     {}

type (
	// Decimal is also any integer beyond 64 bits.
	Decimal struct {
		Unscaled decimal128.Num
		Scale    int
	}
	// Date is days since 1970.
	Date int64
	// Time is microseconds since midnight.
	Time int64
	// Timestamp is an instant if Zoned, and otherwise a wall-clock time.
	Timestamp struct {
		Value types.Value
		Zoned bool
	}
	// Opaque is a value of any other type.
	Opaque struct{}
)
