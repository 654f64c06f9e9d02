package functions

import "duckdb-paimon-go/paimon/types"

// Rank says that a search returns the first k rows in an order of one of its columns. If the call gives no k, and the
// query keeps more than defaultK rows in that order, the shell binds the call again with that number for k.
type Rank uint8

// The orders.
const (
	Ascending Rank = iota + 1
	Descending
)

// rankBy marks the column of a field, if there is one.
func rankBy(columns []Column, field types.Field, rank Rank) {
	for i := range columns {
		if columns[i].ID == field.ID {
			columns[i].Rank = rank
		}
	}
}
