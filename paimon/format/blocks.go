package format

import (
	"context"

	"duckdb-paimon-go/paimon/predicate"
	"duckdb-paimon-go/paimon/rowset"
	"duckdb-paimon-go/paimon/types"
)

// Block is consecutive rows that share statistics.
type Block struct {
	rowset.Range
	predicate.Stats
}

// Blocked is a File with statistics of its parts.
type Blocked interface {
	// Blocks returns, in order, what is known of a field in each row group or stripe. Those that have some of the rows fine
	// give their pages or strides instead, if they can.
	Blocks(ctx context.Context, field types.Field, fine rowset.Set) ([]Block, error)
}
